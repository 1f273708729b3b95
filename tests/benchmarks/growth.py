"""Ten times the work, beside the work itself."""

import tracemalloc

import numpy as np
from timing import best, cold, dataset, milliseconds, rides

from gdstudio.analysis.maps import grid_points, outcomes_of
from gdstudio.analysis.plane import pair_plane
from gdstudio.analysis.section import Section
from gdstudio.experiment.dials import sweep_of
from gdstudio.experiment.experiment import Experiment, Run
from gdstudio.experiment.lab import study_of
from gdstudio.problems.preparation import objective_of
from gdstudio.problems.problem import Fit, Surface
from gdstudio.training.settings import Training
from gdstudio.work import complete


def study(rows, steps, loss="mse", batch=None):
    run = Run(Training(rate=0.001, steps=steps, batch=batch, tolerance=0))
    experiment = Experiment(Fit(dataset(*rides(rows)), loss=loss), (run,))
    return cold(lambda: study_of(experiment))


def landscape(pixels):
    objective = objective_of(Fit(dataset(*rides(50)), loss="huber"))
    section = Section(objective, pair_plane(objective, (0, 1), np.zeros(2)), objective.whole)
    axis = np.linspace(0, 5, round(pixels**0.5))
    return lambda: complete(section.over(axis, axis))


def basins(pixels):
    run = Run(Training("adam", 0.1, steps=500, tolerance=0))
    sweep = sweep_of(study_of(Experiment(Surface("himmelblau"), (run,))), 0)
    axis = np.linspace(-5, 5, round(pixels**0.5))
    return lambda: complete(outcomes_of(sweep, grid_points({"start.x": axis, "start.y": axis})))


def cost(work):
    """Seconds, and the most megabytes held at once."""
    seconds, _ = best(work, 3)
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return np.array([seconds, peak / 1e6])


def table():
    yield "| Work | Time | Memory | Beside a tenth of the work |"
    yield "|---|---|---|---|"
    for name, size, work in (
        ("1,000,000 steps", 10**6, lambda steps: study(240, steps)),
        ("1,000,000 steps in batches", 10**6, lambda steps: study(240, steps, batch=8)),
        ("Huber loss, 100,000 rows, 200 steps", 10**5, lambda rows: study(rows, 200, "huber")),
        ("Landscape of 1,000,000 pixels", 10**6, landscape),
        ("Map of 1024×1024 starts, 500 steps", 2**20, basins),
    ):
        whole = seconds, memory = cost(work(size))
        time, room = whole / cost(work(size // 10))
        times = f"{time:.1f}× the time, {room:.1f}× the memory"
        yield f"| {name} | {milliseconds(seconds)} | {memory:.0f} MB | {times} |"
