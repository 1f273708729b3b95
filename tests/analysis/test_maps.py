"""A map is held to single runs, and to the theory of a bowl."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from gdstudio.analysis import maps
from gdstudio.analysis.basins import basins_of, best_minima
from gdstudio.analysis.maps import DIVERGED, grid_points, outcomes_of
from gdstudio.analysis.verdict import STATUSES
from gdstudio.data.dataset import Dataset, Values
from gdstudio.experiment.dials import chosen_dials, sweep_of
from gdstudio.experiment.experiment import Experiment, Run
from gdstudio.experiment.lab import study_of
from gdstudio.problems.problem import Fit, Surface
from gdstudio.training.optimizers import OPTIMIZERS
from gdstudio.training.schedules import SCHEDULES
from gdstudio.training.settings import Training
from gdstudio.work import complete


def fit(rows, **options):
    inputs = tuple(f"x{i + 1}" for i in range(len(rows[0]) - 1))
    return Fit(Dataset("rows", inputs, "y", Values(np.array(rows, float))), **options)


RIDES = fit([[2, 11], [5, 21], [8, 28], [12, 42]], standardize=False)
TABLE = np.random.default_rng(0).normal(size=(60, 31))
RATES = np.geomspace(1e-3, 1, 12)


def mapped(problem, training, axes):
    sweep = sweep_of(study_of(Experiment(problem, (Run(training),))), 0)
    points = grid_points(axes)
    return sweep, points, complete(outcomes_of(sweep, points))


def agrees(problem, training, axes, every=1):
    """Each sampled pixel is computed again as an experiment of its own."""
    sweep, points, outcomes = mapped(problem, training, axes)
    for i in range(0, len(outcomes.loss), every):
        alone = sweep.at({name: values[i] for name, values in points.items()}).training
        (result,) = study_of(Experiment(problem, (Run(alone),))).results
        first, path = result.verdict.first_within_1pct, result.trajectory
        assert (STATUSES[outcomes.status[i]], outcomes.steps[i], outcomes.within[i]) == (
            result.verdict.status,
            path.steps,
            -1 if first is None else first,
        ), alone
        np.testing.assert_allclose(outcomes.loss[i], path.loss[-1], 1e-5, 1e-12)
    return outcomes


def test_the_border_of_rate_and_momentum_is_the_theoretical_one():
    rates, momenta = np.geomspace(0.01, 0.05, 96), np.linspace(0, 0.99, 48)
    training = Training("momentum", 0.01, steps=2000)
    _, _, outcomes = mapped(RIDES, training, {"lr": rates, "momentum": momenta})
    beyond = rates[:, None] > 2 * (1 + momenta) / 120.044
    np.testing.assert_array_equal(outcomes.status == DIVERGED, beyond.ravel())
    # The losses alone, which know nothing of the theory, put it within a pixel of there.
    grew = ~(outcomes.loss.reshape(beyond.shape) < 777.5)
    assert np.abs(grew.argmax(axis=0) - beyond.argmax(axis=0)).max() <= 1


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_pixels_are_single_runs_for_each_optimizer(optimizer):
    training = Training(optimizer, steps=150)
    if training.needs_rate:
        training = replace(training, rate=0.003)
    axes = {"start.x": np.linspace(-4, 4, 4), "start.y": np.linspace(-3.5, 4, 3)}
    agrees(Surface("himmelblau"), training, axes, every=3)


STARTS = {"start.x": np.linspace(-2, 2, 5), "start.y": np.linspace(-1, 1, 3)}
CASES = {
    "default rule": (
        RIDES,
        Training("momentum", steps=1500),
        {"lr": RATES[:6], "momentum": np.linspace(0, 0.9, 4)},
    ),
    "loose tolerance": (RIDES, Training(tolerance=0.8, steps=900), {"lr": RATES / 30}),
    "resting": (RIDES, Training(tolerance=0.01, freeze=True, steps=900), {"lr": RATES / 30}),
    "own rates": (RIDES, Training(steps=300), {"lr.w": RATES[:6], "lr.b": RATES[-4:]}),
    "setting that is zero": (
        RIDES,
        Training(rate=0.016, steps=300),
        {"weight_decay": np.arange(12.0)},
    ),
    "batches": (RIDES, Training(steps=200), {"batch": np.arange(1.0, 5), "lr": RATES / 30}),
    "no steps": (RIDES, Training(steps=0), {"lr": RATES}),
    "mistake": (RIDES, Training(mistake="one-by-one", steps=200), {"lr": RATES / 30}),
    "standardized": (
        replace(RIDES, standardize=True),
        Training(rate=0.3),
        {"start.w": np.arange(12.0)},
    ),
    "collinear": (fit(TABLE[:, [0, 0, 1]]), Training(steps=300), {"lr": RATES}),
    "many inputs": (fit(TABLE), Training(steps=400), {"lr": RATES}),
    "many inputs in batches": (fit(TABLE), Training(batch=25, steps=60), {"lr": RATES / 9}),
    "network": (fit(TABLE[:, :2], model="net:8"), Training("adam", steps=40), {"lr": RATES / 9}),
    "logistic": (
        fit(np.column_stack([TABLE[:, 0], TABLE[:, 1] > 0]), model="logistic", loss="log-loss"),
        Training(steps=200),
        {"lr": RATES * 3},
    ),
    "typed model": (replace(RIDES, model="a*x1^p"), Training(steps=200), {"lr": RATES / 3000}),
    "saddle": (Surface("saddle"), Training(rate=0.1, steps=400), STARTS),
    "local minima": (Surface("rastrigin"), Training(rate=0.002, steps=200), STARTS),
    "plateau": (
        Surface("plateau"),
        Training(rate=0.5, steps=99, tolerance=1e-3),
        {"start.x": np.arange(12.0)},
    ),
    "noise": (Surface("bowl", noise=0.1), Training(rate=0.05, steps=99), STARTS),
    "outside the domain": (
        Surface("x - log(x)"),
        Training(rate=0.5, steps=99),
        {"start.x": np.arange(-3.0, 9)},
    ),
    "constant slope": (Surface("x + y^2"), Training("adam", 0.1, steps=50), STARTS),
}


@pytest.mark.parametrize("case", CASES)
def test_pixels_are_single_runs(case):
    agrees(*CASES[case])


@settings(max_examples=12)
@given(
    optimizer=st.sampled_from(["gd", "momentum", "nesterov", "adam", "adagrad"]),
    schedule=st.sampled_from(list(SCHEDULES)),
    tolerance=st.sampled_from([None, 0.0, 0.05]),
    batch=st.sampled_from([None, 3]),
    steps=st.integers(1, 300),
)
def test_any_mix_of_settings_agrees(optimizer, schedule, tolerance, batch, steps):
    training = Training(optimizer, 0.1, schedule, batch=batch, steps=steps, tolerance=tolerance)
    agrees(replace(RIDES, standardize=True), training, {"lr": RATES / 3}, every=4)


def test_blocks_on_several_threads_give_the_same_map(monkeypatch):
    monkeypatch.setattr(maps, "_BLOCK", 16)
    axes = {"lr": RATES / 30, "momentum": np.linspace(0, 0.9, 9)}
    agrees(RIDES, Training("momentum", batch=2, steps=150), axes, every=7)


def test_a_double_well_has_its_basins_on_either_side_of_zero():
    x = np.linspace(-1.9, 1.9, 20)
    sweep, points, outcomes = mapped(Surface("(x^2 - 1)^2"), Training(rate=0.01), {"start.x": x})
    minima = best_minima(sweep)
    basins = complete(basins_of(sweep, points, outcomes, minima))
    np.testing.assert_allclose(np.ravel(minima)[basins], np.sign(x), atol=1e-6)


def test_local_minima_are_basins_of_their_own():
    x = np.linspace(-2.9, 2.9, 30)  # the slope is (x + 2)(x - 0.5)(x - 1.5)
    sweep, points, outcomes = mapped(Surface("curve"), Training(rate=0.03), {"start.x": x + 0.01})
    minima = best_minima(sweep)
    basins = complete(basins_of(sweep, points, outcomes, minima))
    np.testing.assert_allclose(np.ravel(minima)[basins], np.where(x < 0.49, -2, 1.5), atol=1e-4)


@pytest.mark.parametrize(
    ("problem", "training", "names"),
    [
        (RIDES, Training(), ["lr"]),
        (RIDES, Training("adam"), ["lr", "beta1"]),
        (RIDES, Training(rate={"w": 0.01, "b": 0.1}), ["lr.w", "lr.b"]),
        (RIDES, Training("newton"), ["start.w", "start.b"]),
        (Surface("himmelblau"), Training(), ["start.x", "start.y"]),
    ],
)
def test_axes_that_no_longer_apply_give_way_to_the_usual_ones(problem, training, names):
    sweep = sweep_of(study_of(Experiment(problem, (Run(replace(training, steps=5)),))), 0)
    assert [dial.name for dial in chosen_dials(sweep, ("lr", "momentum"))] == names
