"""Where runs begin: at typed values, at random within ranges, or at the problem's default."""

import numpy as np
from msgspec.structs import replace

from gdstudio.analysis.optimum import Optimum, default_start
from gdstudio.arrays import Array
from gdstudio.problems.objective import Objective
from gdstudio.training.settings import Training
from gdstudio.work import Work


def start_of(objective: Objective, training: Training) -> Work[Array]:
    """The start in the space trained in."""
    given, ranges = {}, training.start_ranges
    if ranges:  # NumPy takes a while to import its generators
        rng = np.random.default_rng([training.start_seed, 2])
        given = {name: rng.uniform(*ranges[name]) for name in objective.names if name in ranges}
    given |= training.start
    if len(given) < len(objective.names):
        default = yield from default_start(objective, training.seed)
        if not given:
            return default
        given = dict(zip(objective.names, objective.to_own(default), strict=True)) | given
    return objective.to_trained(np.array([given[name] for name in objective.names], float))


def randomized(
    objective: Objective, training: Training, start: Array, optimum: Optimum | None
) -> Training:
    """The run with its start drawn from its own ranges, or else from some around the optimum."""
    goal = optimum.point if optimum else start
    ranges = training.start_ranges or ranges_around(objective, start, goal)
    fixed = {name: value for name, value in training.start.items() if name not in ranges}
    return replace(training, start=fixed, start_ranges=ranges)


def ranges_around(
    objective: Objective, start: Array, goal: Array
) -> dict[str, tuple[float, float]]:
    """Ranges for random starts about as far from `goal` as `start` is, in the data's own units."""
    centre = objective.to_own(goal)
    reach = np.abs(objective.to_own(start) - centre)
    reach = 1.5 * np.where(reach > 0, reach, reach.max() or 1.0)
    digits = 1 - np.floor(np.log10(reach)).astype(int)
    return {
        name: (round(float(c - r), int(d)), round(float(c + r), int(d)))
        for name, c, r, d in zip(objective.names, centre, reach, digits, strict=True)
    }
