"""How a run turned out. The rules work on arrays of runs, and none depends on the data's units."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from gdstudio.analysis.optimum import Optimum
from gdstudio.analysis.stability import Stability
from gdstudio.arrays import Array, Indices
from gdstudio.problems.curvature import newton_step
from gdstudio.problems.fitting import FitObjective
from gdstudio.problems.objective import Objective
from gdstudio.training.stopping import overflowed
from gdstudio.training.trajectory import Trajectory

Status = Literal["converged", "unfinished", "stalled", "diverged"]
STATUSES: tuple[Status, ...] = get_args(Status)
Flags = NDArray[np.bool_]

NEAR = 0.005  # of the parameters' size, or of the way that they have come


@dataclass(frozen=True)
class Verdict:
    status: Status
    first_within_1pct: int | None


def verdict_of(
    trajectory: Trajectory, optimum: Optimum | None, stability: Stability | None, rates: Array
) -> Verdict:
    objective, loss = trajectory.batches.objective, trajectory.loss
    start, end = trajectory.params[:1], trajectory.params[-1:]
    theory = 0
    if stability and stability.kind == "exact":
        load, direction = stability.stiffest(rates)
        with np.errstate(all="ignore"):
            excited = load > 1 + 1e-12 and direction @ objective.slope(end[0])[1] != 0
        theory = 1 if excited and trajectory.steps > trajectory.branched else -1
    own = loss[trajectory.branched :]  # a branch is judged on its own steps
    samples = own[None, sampled_steps(len(own) - 1)]
    (status,) = judge(objective, optimum, start, end, samples, np.array([theory]))

    first = None
    if optimum:
        (within,) = np.nonzero(loss < target(objective, optimum.loss, loss[0]))
        first = int(within[0]) if len(within) else None
    return Verdict(STATUSES[status], first)


def sampled_steps(steps: int) -> Indices:
    """The steps whose losses show a run's trend."""
    return np.linspace(0, steps, min(steps, 32) + 1).round().astype(np.intp)


@np.errstate(all="ignore")
def target(objective: Objective, best: Array | float, start_loss: Array | float) -> Array:
    """A loss below this is within 1% of `best`.

    A share of a zero or negative loss means nothing. There the run must instead close all but a
    millionth of its gap at the start, or of the problem's own scale if that is smaller.
    """
    rounding = 1e-15 * (objective.scale + np.abs(best))
    gap = np.fmin(np.abs(start_loss - best), objective.scale)
    return np.where(best > 1e-12 * objective.scale, 1.01 * best, best + 1e-6 * gap + rounding)


@np.errstate(all="ignore")
def judge(
    objective: Objective,
    optimum: Optimum | None,
    start: Array,
    end: Array,
    samples: Array,
    theory: Indices,
) -> Indices:
    """Each run's index into STATUSES.

    `samples` holds its losses at `sampled_steps`. `theory` is 1 where it is known to be unstable,
    -1 where it is known to be stable, and 0 elsewhere.
    """
    first, last = samples[:, 0], samples[:, -1]
    lost = overflowed(end, last)
    improving, growing = _trend(samples, objective.scale)
    arrived = np.zeros(len(end), bool)
    arrived[~lost] = at_minimum(
        objective, optimum, start[~lost], end[~lost], first[~lost], last[~lost]
    )
    diverged = lost | (theory > 0) | (growing & (theory == 0))
    return np.select([arrived, diverged, improving], [0, 3, 1], 2)


def _trend(samples: Array, scale: float) -> tuple[Flags, Flags]:
    """Whether each run is still improving, and whether it is growing."""
    count = samples.shape[1]
    if count == 1:
        return np.zeros(len(samples), bool), np.zeros(len(samples), bool)
    quarter = max(1, count // 4)
    lately, before = samples[:, -quarter:], samples[:, -2 * quarter : -quarter]
    first, last = samples[:, 0], samples[:, -1]
    rounding = 1e-13 * (np.abs(last) + 1e-3 * scale)
    # Batch noise lowers and raises the loss by turns. A typical loss lately must beat the best
    # before it, or the worst of them must be shrinking fast, as a ringing run's does.
    floor = np.minimum(samples.min(axis=1), 0)
    improving = np.median(lately, axis=1) < before.min(axis=1) - rounding
    improving |= lately.max(axis=1) - floor < 0.5 * (before.max(axis=1) - floor) - rounding
    climbing = (np.diff(samples[:, -2 * quarter :], axis=1) > rounding[:, None]).all(axis=1)
    blown_up = last - first > 100 * (np.abs(first) + scale)
    return improving, (last > first) & (climbing | (blown_up & ~improving))


def at_minimum(
    objective: Objective,
    optimum: Optimum | None,
    start: Array,
    end: Array,
    start_loss: Array,
    loss: Array,
) -> Flags:
    """Whether both the loss and the parameters are close to those of a minimum.

    The loss alone would not do: in a slow valley it is nearly the best long before they are.
    """
    reach = NEAR * np.maximum(_length(end), _length(end - start))
    found = np.zeros(len(end), bool)
    if optimum:
        allowed = target(objective, optimum.loss, start_loss) - optimum.loss
        for point in (optimum.point, *optimum.twins):
            found |= (loss - optimum.loss < allowed) & (_length(end - point) <= reach)
        # No loss is lower, so this is a minimum even where a whole line of points is one.
        found |= loss - optimum.loss <= (1e-3 * allowed if not optimum.unique else 0)
    elif isinstance(objective, FitObjective) and not objective.classifies:
        found |= loss < 1e-6 * objective.scale  # a fit's loss cannot fall below zero
    if not objective.convex and not found.all():
        rest = ~found
        hessian = objective.hessian(end[rest])
        step, drop = newton_step(hessian, objective.slope(end[rest])[1])
        allowed = target(objective, loss[rest], start_loss[rest]) - loss[rest]
        # On a plateau, moving a parameter by its own size changes nothing.
        size = np.abs(end[rest]) + np.abs(start[rest]) + 0.2 * reach[rest, None]
        rise = np.diagonal(hessian, axis1=1, axis2=2) * np.where(size > 0, size, 1) ** 2
        firm = (rise > 1e-12 * objective.scale).all(axis=1)
        found[rest] = firm & (drop < 0.1 * allowed) & (_length(step) <= reach[rest])
    return found


def _length(vectors: Array) -> Array:
    return np.asarray(np.hypot.reduce(np.abs(vectors), axis=-1))
