"""Ten times the work, beside the work itself."""

import numpy as np
from timing import best, cold, dataset, rides

from gdstudio.arrays import grid
from gdstudio.experiment.experiment import Experiment, Run
from gdstudio.experiment.lab import study_of
from gdstudio.problems.preparation import objective_of
from gdstudio.problems.problem import Fit
from gdstudio.training.settings import Training


def study(rows, steps, loss="mse", batch=None):
    run = Run(Training(rate=0.001, steps=steps, batch=batch, tolerance=0))
    experiment = Experiment(Fit(dataset(*rides(rows)), loss=loss), (run,))
    return best(cold(lambda: study_of(experiment)), 3)[0]


def landscape(side):
    objective, axis = objective_of(Fit(dataset(*rides(50)), loss="huber")), np.linspace(0, 5, side)
    return best(lambda: objective.loss(grid(axis, axis)), 3)[0]


def rows():
    yield "1,000,000 steps", study(240, 10**6), {"a tenth": study(240, 10**5)}
    yield (
        "1,000,000 steps in batches",
        study(240, 10**6, batch=8),
        {"a tenth": study(240, 10**5, batch=8)},
    )
    yield (
        "Huber loss, 100,000 rows, 200 steps",
        study(10**5, 200, "huber"),
        {"a tenth": study(10**4, 200, "huber")},
    )
    yield "Landscape of 1,000,000 pixels", landscape(1000), {"a tenth": landscape(316)}
