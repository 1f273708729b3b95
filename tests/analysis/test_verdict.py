import numpy as np
import pytest

from gdstudio.analysis.verdict import STATUSES, judge
from gdstudio.data.dataset import Dataset, Values
from gdstudio.experiment.experiment import Experiment, Run
from gdstudio.experiment.lab import study_of
from gdstudio.problems.problem import Fit, Surface
from gdstudio.training.settings import Training
from gdstudio.training.stopping import sampled_steps


def line(x, y, **settings):
    return Fit(Dataset("table", ("x",), "y", Values(np.column_stack([x, y]))), **settings)


def verdict(problem, **settings):
    return study_of(Experiment(problem, (Run(Training(**settings)),))).results[0].verdict


@pytest.mark.parametrize("scale", 10.0 ** np.arange(-9, 10, 3))
def test_verdicts_on_random_quadratics_agree_with_theory(scale):
    rng = np.random.default_rng(round(np.log10(scale)) + 9)
    for _ in range(6):
        x = rng.normal(rng.uniform(-1, 1), rng.uniform(0.5, 2), 12)
        y = scale * (rng.uniform(1, 3) * x + rng.uniform(1, 3) + rng.normal(0, 0.3, 12))
        design = np.column_stack([x, np.ones(12)])
        low, high = np.linalg.eigvalsh(2 * design.T @ design / 12)
        # Each step multiplies the error along a direction by 1 − rate × its eigenvalue.
        enough = int(np.log(1e-6) / np.log(1 - low / high)) + 2
        for rate, steps, expected in (
            (1 / high, enough, "converged"),
            (1e-4 / high, 100, "unfinished"),
            (1.9999 / high, 100, "unfinished"),
            (rng.uniform(2.001, 2.1) / high, 20, "diverged"),
            (3 / high, 2000, "diverged"),
        ):
            assert verdict(line(x, y), rate=rate, steps=steps).status == expected


@pytest.mark.parametrize("scale", [1e-9, 1.0, 1e9])
@pytest.mark.parametrize("offset", [0, -3])
def test_within_one_percent_of_zero_or_less_is_a_millionth_of_the_gap(scale, offset):
    bowl = Surface(f"{scale}*(x^2 + {offset})")
    found = verdict(bowl, rate=0.25 / scale, start={"x": 0.5})
    assert (found.status, found.first_within_1pct) == ("converged", 10)  # 4⁻¹⁰ < 1e-6 < 4⁻⁹


@pytest.mark.parametrize("tolerance", [None, 1e-4])
@pytest.mark.parametrize(
    ("formula", "start"),
    [
        ("x^2 - y^2 + y^4", {"x": 1.0, "y": 0.0}),
        ("cos(x)", {"x": 0.0}),
        ("x^3 + 1", {"x": 1.0}),
        ("plateau", {"x": 6.0, "y": 5.0}),
        ("exp(x)", {"x": -40.0}),
        ("1e-9(x - 5)^2 + y^2 + 100", {"x": 0.0, "y": 1.0}),
    ],
)
def test_a_stop_on_a_saddle_plateau_or_slow_valley_is_not_converged(formula, start, tolerance):
    status = verdict(Surface(formula), rate=0.1, start=start, tolerance=tolerance).status
    assert status in ("stalled", "unfinished")


@pytest.mark.parametrize("unit", [1e-6, 1.0, 1e6])
def test_a_wrong_slope_is_seen_in_any_unit_even_if_the_loss_is_nearly_the_best(unit):
    x, y = np.array([-1.0, -1, 1, 1]) * unit, np.array([0.0, 20, 2, 22])  # w = 1/unit, b = 11
    near = verdict(line(x, y), steps=0, start={"w": 0.5 / unit, "b": 11.0})
    assert (near.status, near.first_within_1pct) == ("unfinished", 0)
    assert verdict(line(x, y), steps=0, start={"w": 1.001 / unit, "b": 11.0}).status == "converged"


def test_a_run_at_the_limit_neither_improves_nor_grows():
    assert verdict(Surface("x^2"), rate=1.0, steps=100).status == "stalled"


def test_an_unstable_run_is_diverged_even_while_it_is_still_near_the_minimum():
    bowl = Surface("(x - 9)^2 + 1")
    assert verdict(bowl, rate=1.01, steps=20, start={"x": 9.001}).status == "diverged"


def test_a_local_minimum_is_converged_but_never_within_one_percent():
    found = verdict(Surface("curve"), rate=0.05, start={"x": 3.0})
    assert (found.status, found.first_within_1pct) == ("converged", None)


def test_many_runs_are_judged_at_once():
    study = study_of(Experiment(Surface("x^2"), (Run(Training(steps=0)),)))
    paths = (1 - 2 * np.array([[0.4], [1e-4], [1.0], [1.2]])) ** sampled_steps(100)
    found = judge(
        study.objective, study.optimum, paths[:, :1], paths[:, -1:], paths**2, np.zeros(4, int)
    )
    assert [STATUSES[i] for i in found] == ["converged", "unfinished", "stalled", "diverged"]
