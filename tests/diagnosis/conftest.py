"""Runs that go wrong, each for one known reason."""

import numpy as np
import pytest

from gdstudio.data.dataset import Dataset, Values
from gdstudio.experiment.experiment import Experiment, Run
from gdstudio.problems.generated import Curve
from gdstudio.problems.problem import Fit, Surface
from gdstudio.training.settings import Training


def table(**columns):
    *inputs, target = columns
    return Dataset("table", tuple(inputs), target, Values(np.column_stack([*columns.values()])))


def alone(problem, **settings):
    return Experiment(problem, (Run(Training(**settings)),))


RIDES = table(km=[2, 5, 8, 12], minutes=[11, 21, 28, 42])
ROUND = Fit(RIDES, standardize=True)
DOSES = np.array([100.0, 200, 400, 800])
RISE = Fit(table(x=DOSES, y=10 * (1 - np.exp(-0.005 * DOSES))), "a*(1 - exp(-k*x))")

FAULTY = {
    "mistake": alone(ROUND, rate=0.1, mistake="wrong-sign", steps=200),
    "outside-domain": alone(Surface("x log(x)"), rate=1.5, start={"x": 2.0}),
    "no-gradient": alone(Surface("(x - 2)^2 + sqrt(x^2)"), start={"x": 0.0}),
    "overflow": alone(Surface("exp(x) - x"), start={"x": 800.0}),
    "summed-loss": alone(Fit(Curve(count=50), loss="sse"), rate=0.02, steps=1000),
    "rate-too-high": alone(Fit(RIDES), rate=0.017, steps=2000),
    "weight-decay": alone(ROUND, rate=0.1, settings={"weight_decay": 0.5}, steps=500),
    "saddle": alone(Surface("saddle"), rate=0.1, start={"x": 1.0, "y": 0.0}, steps=500),
    "local-minimum": alone(Surface("curve"), rate=0.05, start={"x": 3.0}),
    "no-minimum": alone(Fit(table(x=[-2, -1, 1, 2], y=[0, 0, 1, 1]), "logistic", "log-loss")),
    "flat-region": alone(RISE, rate=0.1, start={"a": 1.0, "k": 1.0}, steps=500),
    "stopped-early": alone(ROUND, rate=0.1, tolerance=3.0),
    "batch-noise": alone(Fit(Curve(count=40), standardize=True), rate=0.2, batch=1, steps=800),
    "jitter": alone(ROUND, optimizer="lion", rate=0.5, steps=1000),
    "rate-too-low": alone(ROUND, rate=1e-6, steps=500),
    "ill-conditioned": alone(Fit(table(x=[2019, 2020, 2021], y=[3, 5, 7])), rate=2e-7, steps=999),
    "too-few-steps": alone(ROUND, rate=0.3, steps=2),
    "stuck": alone(
        Surface("3abs(x - 2y) + abs(x + y)"),
        optimizer="line-search",
        start={"x": 2.0, "y": 1.0},
        steps=100,
    ),
    "collinear": alone(
        Fit(table(m=[1, 2, 3, 4], cm=[100, 200, 300, 400], t=[3, 5, 8, 9]), standardize=True)
    ),
}


@pytest.fixture
def faulty():
    return FAULTY


@pytest.fixture(params=FAULTY)
def code(request):
    return request.param
