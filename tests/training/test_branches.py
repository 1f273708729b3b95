"""Branches and classic mistakes, against loops written by hand."""

import numpy as np
import pytest
from msgspec.structs import replace

from gdstudio.experiment.edits import branching
from gdstudio.experiment.experiment import Experiment, Run
from gdstudio.experiment.lab import study_of
from gdstudio.experiment.lessons import lesson
from gdstudio.experiment.storage import decode, encode
from gdstudio.experiment.view import View
from gdstudio.problems.problem import Surface
from gdstudio.training.optimizers import OPTIMIZERS
from gdstudio.training.settings import Training

BOWL, H = Surface("x^2 + x*y + 2y^2"), np.array([[2.0, 1], [1, 4]])
START = {"x": 3.0, "y": -2.0}


def experiment(optimizer="gd", problem=BOWL, **settings):
    defaults = {"rate": 0.05, "steps": 30, "tolerance": 0, "start": START}
    return Experiment(problem, (Run(Training(optimizer, **defaults | settings)),))


def path(made):
    return study_of(made).results[-1].trajectory.params


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_an_unchanged_branch_keeps_the_state_and_so_the_path(optimizer):
    whole = experiment(
        optimizer, Surface("rosenbrock", noise=0.1), rate=1e-5, steps=300, schedule="plateau"
    )
    np.testing.assert_array_equal(path(branching(branching(whole, 0, 7), 1, 140)), path(whole))


def test_a_branch_keeps_the_velocity_when_the_rate_changes():
    theta, velocity = np.array([3.0, -2]), 0
    for k in range(30):
        velocity = 0.9 * velocity + H @ theta
        theta = theta - (0.05 if k < 10 else 0.01) * velocity
    made = branching(experiment("momentum"), 0, 10).with_training(1, rate=0.01)
    reopened, _ = decode(b"".join(encode(made, View())), "file")
    assert path(reopened)[-1] == pytest.approx(theta, rel=1e-12)


def test_a_new_optimizer_and_a_new_schedule_start_afresh_at_the_branch():
    made = branching(experiment(), 0, 10)
    changed = replace(
        made.runs[1].training, optimizer="adam", schedule="cosine", settings={"warmup": 4}
    )
    steps = np.diff(path(made.with_run(1, training=changed)), axis=0)
    assert np.abs(steps[10]) == pytest.approx(0.05 / 4, rel=1e-6)  # Adam's first step is its rate
    steps = np.diff(
        points := path(made.with_training(1, schedule="inverse", settings={"half_life": 1})), axis=0
    )
    assert steps[11] == pytest.approx(-0.05 / 2 * H @ points[11])


def test_epochs_add_up_across_a_change_of_batch():
    made = branching(lesson("mini-batches")[0], 1, 30).with_training(3, batch=120, steps=36)
    run = study_of(made).results[3].trajectory
    assert run.positions("epoch")[[15, 30, 36]] == pytest.approx([1, 2, 5])
    assert (len(run.epoch_losses), run.batches_at(29).size, run.batches_at(30).size) == (6, 16, 120)


@pytest.mark.parametrize("mistake", ["not-zeroed", "wrong-sign", "one-by-one", "uncorrected"])
def test_each_mistake_is_the_one_that_a_learner_makes(mistake):
    theta, grad, m, v = np.array([3.0, -2]), 0, 0, 0
    for _ in range(30):
        if mistake == "not-zeroed":
            grad = grad + H @ theta
            theta = theta - 0.05 * grad
        elif mistake == "wrong-sign":
            theta = theta + 0.05 * H @ theta
        elif mistake == "one-by-one":
            theta[0] -= 0.05 * (H @ theta)[0]
            theta[1] -= 0.05 * (H @ theta)[1]
        else:
            m, v = 0.9 * m + 0.1 * H @ theta, 0.999 * v + 0.001 * (H @ theta) ** 2
            theta = theta - 0.05 * m / (np.sqrt(v) + 1e-8)
    optimizer = "adam" if mistake == "uncorrected" else "gd"
    assert path(experiment(optimizer, mistake=mistake))[-1] == pytest.approx(theta, rel=1e-9)
