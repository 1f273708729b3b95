"""Telling apart the minima that a map's runs reach."""

import numpy as np

from gdstudio.analysis.maps import CONVERGED, MOST_ENDS, Outcomes
from gdstudio.analysis.sweep import Points, Sweep
from gdstudio.analysis.verdict import NEAR, NEAR_IF_JITTERING
from gdstudio.arrays import Array, Indices
from gdstudio.work import Work

_MOST_MINIMA = 200


def has_basins(sweep: Sweep) -> bool:
    """Whether there may be several minima, each of them a point."""
    objective, optimum = sweep.objective, sweep.optimum
    single = objective.convex or objective.quadratic
    return not single and len(sweep.start) <= MOST_ENDS and (not optimum or optimum.unique)


def best_minima(sweep: Sweep) -> list[Array]:
    """The optimum and its twins, in an order that does not depend on the start."""
    points = (sweep.optimum.point, *sweep.optimum.twins) if sweep.optimum else ()
    return sorted(points, key=lambda point: [float(f"{value:.3g}") for value in point])


def basins_of(
    sweep: Sweep, points: Points, outcomes: Outcomes, minima: list[Array]
) -> Work[Indices]:
    """Each run's index into `minima`, or -1. Minima that are met for the first time are added."""
    basins = np.full(len(outcomes.status), -1)
    left = np.flatnonzero(outcomes.status == CONVERGED)
    starts = np.broadcast_to(sweep.starts(points), outcomes.end.shape)[left].T
    ends = outcomes.end[left].T.copy()
    size = np.maximum(np.abs(ends).max(axis=0), np.abs(ends - starts).max(axis=0))
    # A run may circle one of the best minima. At any other it counts only once it is at rest.
    reach = size * np.where(outcomes.within[left] < 0, 6 * NEAR, 2 * NEAR_IF_JITTERING)
    for index in range(_MOST_MINIMA):
        if not len(left):
            break
        if index == len(minima):
            minima.append(ends[:, 0].copy())
        near = np.abs(ends - minima[index][:, None]).max(axis=0) <= reach
        basins[left[near]] = index
        left, ends, reach = left[~near], ends[:, ~near], reach[~near]
        yield
    return basins
