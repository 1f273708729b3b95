from itertools import combinations

import numpy as np
import pytest
from msgspec.structs import replace

from gdstudio.experiment.experiment import Experiment
from gdstudio.experiment.fresh import fresh_experiment, fresh_fit, with_model
from gdstudio.experiment.lab import Lab, study_of
from gdstudio.experiment.lessons import lesson
from gdstudio.experiment.race import race
from gdstudio.problems.generated import Curve
from gdstudio.problems.problem import Surface
from gdstudio.work import complete


def test_an_edit_recomputes_only_the_run_that_it_changed():
    lab, (experiment, _) = Lab(), lesson("four-rates")
    before = complete(lab.study(experiment)).results
    after = complete(
        lab.study(experiment.with_training(1, rate=0.005).with_run(0, hidden=True))
    ).results
    assert [a is b for a, b in zip(before, after, strict=True)] == [True, False, True, True]


def test_a_study_does_not_depend_on_what_was_computed_or_abandoned_before():
    rng, lab, (experiment, _) = np.random.default_rng(0), Lab(), lesson("mini-batches")
    for _ in range(40):
        changes = [
            {"steps": int(rng.integers(0, 5000))},
            {"steps": int(rng.integers(0, 500))},
            {"rate": ["auto", 0.05, 3.0][rng.integers(3)]},
            {"tolerance": [None, 0.0, 0.5][rng.integers(3)]},
            {"schedule": ["constant", "cosine"][rng.integers(2)]},
        ][rng.integers(5)]
        experiment = experiment.with_training(int(rng.integers(3)), **changes)
        if rng.random() < 0.1:
            experiment = replace(experiment, problem=replace(experiment.problem, l2=rng.random()))
        work = lab.study(experiment)
        if rng.random() < 0.4:
            next(work, None)
            continue
        for reused, fresh in zip(complete(work).results, study_of(experiment).results, strict=True):
            np.testing.assert_array_equal(reused.trajectory.params, fresh.trajectory.params)
            assert (reused.verdict, reused.trajectory.ending) == (
                fresh.verdict,
                fresh.trajectory.ending,
            )


def test_the_nearest_of_many_minima_follows_the_start():
    lab, experiment = Lab(), Experiment(Surface("(x + y)^2"))
    for start, nearest in ({"x": 2, "y": 0}, [1, -1]), ({"x": 0, "y": 6}, [-3, 3]):
        study = complete(lab.study(experiment.with_training(0, start=start)))
        np.testing.assert_allclose(study.optimum.point, nearest)


def test_bookmarks_stay_with_their_runs_through_a_removal_and_a_race():
    def marked(experiment):
        return [(mark.at, experiment.runs[mark.run].training.rate) for mark in experiment.bookmarks]

    experiment = lesson("four-rates")[0].without(1)
    assert marked(experiment) == [(14, 0.017), (450, 0.016), (2000, 0.001)]
    assert marked(complete(race(study_of(experiment), 0, ["adam"], 5))) == marked(experiment)


@pytest.mark.parametrize("degree", range(1, 9))
def test_a_polynomial_with_the_windows_defaults_ends_at_least_squares(degree):
    data = Curve("sin(x)", 1, 9, 40, 0.1)
    study = study_of(fresh_experiment(with_model(fresh_fit(data), f"poly:{degree}")))
    x, y = data.dataset().rows.array.T
    ours = np.roll(study.results[0].trajectory.own_params[-1], 1)
    np.testing.assert_allclose(ours, np.polynomial.polynomial.polyfit(x, y, degree), rtol=1e-4)


def fresh_residuals(data, degree, loss):
    """The powers of x, y, and the residuals where the window's default run ends."""
    study = study_of(fresh_experiment(replace(fresh_fit(data), model=f"poly:{degree}", loss=loss)))
    x, y = data.dataset().rows.array.T
    ours = np.roll(study.results[0].trajectory.own_params[-1], 1)
    powers = np.vander((x - x.mean()) / x.std(), degree + 1)
    return powers, y, np.polynomial.polynomial.polyval(x, ours) - y


@pytest.mark.parametrize(("loss", "cap"), [("mse", np.inf), ("huber", 1)])
@pytest.mark.parametrize("degree", [2, 3, 5, 10])
def test_a_fresh_polynomial_ends_where_a_smooth_loss_is_level(degree, loss, cap):
    powers, _, residuals = fresh_residuals(Curve("20sin(x)", 3, 9, 40, 3), degree, loss)
    slopes = np.linalg.qr(powers).Q.T @ residuals.clip(-cap, cap)
    np.testing.assert_allclose(slopes, 0, atol=1e-3)


@pytest.mark.parametrize("degree", [1, 2, 3, 4])
def test_a_fresh_polynomial_ends_at_the_least_absolute_error(degree):
    powers, y, residuals = fresh_residuals(Curve("20sin(x)", 1, 9, 12, 3), degree, "mae")
    # The best such curve passes through as many points as it has parameters.
    subsets = map(list, combinations(range(len(y)), degree + 1))
    best = min(np.abs(powers @ np.linalg.solve(powers[s], y[s]) - y).mean() for s in subsets)
    assert np.abs(residuals).mean() == pytest.approx(best, rel=1e-3)
