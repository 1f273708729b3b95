import numpy as np
import pytest

from gdstudio.experiment.experiment import Experiment, Run
from gdstudio.experiment.lab import study_of
from gdstudio.problems.generated import Curve
from gdstudio.problems.problem import Fit, Surface
from gdstudio.training.settings import Training

BOWL = Surface("2x^2 + x y + y^2/2")
HESSIAN = np.array([[4.0, 1.0], [1.0, 1.0]])
STEEPEST = (5 + 13**0.5) / 2


def result(problem, **settings):
    return study_of(Experiment(problem, (Run(Training(**settings)),))).results[0]


@pytest.mark.parametrize(
    ("optimizer", "bound"), [("gd", 2), ("momentum", 2 * 1.9), ("nesterov", 2 * 1.9 / 2.8)]
)
def test_the_limit_divides_runs_that_shrink_from_runs_that_grow(optimizer, bound):
    below, above = (
        result(BOWL, optimizer=optimizer, rate=share * bound / STEEPEST, steps=1000)
        for share in (0.98, 1.02)
    )
    assert below.stability.limit == pytest.approx(bound / STEEPEST)
    assert below.trajectory.loss[-1] < 1e-9
    assert above.trajectory.loss[-1] > 1e9


def test_a_parameters_own_limit_puts_the_largest_eigenvalue_at_two():
    run = result(BOWL, rate={"x": 0.1, "y": 0.5}, steps=0)
    limit = run.stability.limit_of(0, run.rates)
    assert np.linalg.eigvals(np.diag([limit, 0.5]) @ HESSIAN).max() == pytest.approx(2)
    assert run.stability.limit_of(0, np.array([0.1, 2.5])) is None


def test_a_limit_says_how_far_it_can_be_trusted():
    assert result(BOWL, steps=0).stability.kind == "exact"
    assert result(Fit(Curve()), batch=2, steps=0).stability.kind == "full-batch"
    assert result(Surface("rosenbrock"), steps=0).stability.kind == "local"
    assert result(BOWL, optimizer="adam", steps=0).stability is None
