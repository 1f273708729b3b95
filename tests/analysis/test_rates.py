import numpy as np
import pytest

from gdstudio.analysis.rates import best_rate
from gdstudio.data.dataset import Dataset, Values
from gdstudio.experiment.experiment import Experiment, Run
from gdstudio.experiment.lab import study_of
from gdstudio.problems.problem import Fit, Surface
from gdstudio.problems.surfaces import GALLERY
from gdstudio.training.optimizers import OPTIMIZERS
from gdstudio.training.settings import Training
from gdstudio.work import complete

RNG = np.random.default_rng(3)
X = RNG.uniform(0, 10, 60)
Y = 3 * X + 5 + RNG.normal(0, 2, 60)


def fit(y=Y, **settings):
    data = Dataset("table", ("x",), "y", Values(np.column_stack([X, y])))
    return Fit(data, standardize=True, **settings)


def study(problem, **settings):
    return study_of(Experiment(problem, (Run(Training(**settings)),)))


def test_auto_on_a_bowl_shrinks_both_directions_equally():
    assert study(Surface("x^2 + 4y^2")).results[0].rates[0] == 2 / (2 + 8)


@pytest.mark.parametrize("optimizer", [name for name, o in OPTIMIZERS.items() if not o.search])
def test_auto_finds_the_least_squares_line_with_every_optimizer(optimizer):
    (run,) = study(fit(), optimizer=optimizer).results
    assert run.verdict.status == "converged"
    assert run.trajectory.own_params[-1] == pytest.approx(np.polyfit(X, Y, 1), rel=0.03)


@pytest.mark.parametrize("optimizer", ["gd", "momentum", "adam"])
@pytest.mark.parametrize(
    ("problem", "batch"),
    [
        (fit(), 1),
        (fit(loss="sse"), 8),
        (fit(loss="mae"), None),
        (fit(1e4 * Y, loss="huber"), None),
        (fit(model="poly:2"), None),
        (fit(Y - 2 * X > 10, model="logistic", loss="log-loss"), None),
    ],
)
def test_auto_converges_despite_noise_and_kinks(problem, batch, optimizer):
    assert study(problem, optimizer=optimizer, batch=batch).results[0].verdict.status == "converged"


@pytest.mark.parametrize("surface", GALLERY)
def test_auto_ends_lower_than_it_began_on_every_surface(surface):
    for optimizer in ("gd", "nesterov", "rmsprop", "radam"):
        loss = study(Surface(surface), optimizer=optimizer, steps=300).results[0].trajectory.loss
        assert loss[-1] < loss[0]


def test_tuning_comes_close_to_the_rate_that_theory_calls_fastest():
    bowl = study(Surface("x^2 + 9y^2"), steps=200)
    start = np.array([3.0, 1.0])
    rate = complete(best_rate(bowl.objective, Training(steps=200), start, bowl.optimum, 0.001))
    assert rate == pytest.approx(2 / (2 + 18), rel=0.15)
