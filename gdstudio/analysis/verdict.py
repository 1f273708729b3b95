"""How a run turned out. The rules work on arrays of runs, and none depends on the data's units."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gdstudio.analysis.optimum import Optimum
from gdstudio.analysis.stability import Stability
from gdstudio.arrays import Array, Indices, lengths
from gdstudio.problems.curvature import newton_step
from gdstudio.problems.fitting import FitObjective
from gdstudio.problems.losses import LOSSES
from gdstudio.problems.models import Linear, Network
from gdstudio.problems.objective import Objective
from gdstudio.training.stopping import overflowed, sampled_steps
from gdstudio.training.trajectory import Trajectory

Status = Literal["converged", "unfinished", "stalled", "diverged"]
STATUSES: tuple[Status, ...] = get_args(Status)
Flags = NDArray[np.bool_]

NEAR = 0.005  # of the parameters' size, or of the way that they have come
NEAR_IF_JITTERING = 0.05  # a run that circles a minimum cannot be judged by one of its points


@dataclass(frozen=True)
class Verdict:
    status: Status
    first_within_1pct: int | None


def verdict_of(
    trajectory: Trajectory, optimum: Optimum | None, stability: Stability | None, rates: Array
) -> Verdict:
    objective, loss = trajectory.batches.objective, trajectory.loss
    start, end = trajectory.params[:1], trajectory.params[-1:]
    own = loss[trajectory.branched :]  # a branch is judged on its own steps
    theory = np.zeros(1, np.intp)
    if stability and stability.kind == "exact":
        theory = stability.theory(rates, objective.slope(end[0])[1][None], len(own) > 1)
    steps = trajectory.branched + sampled_steps(len(own) - 1)
    samples = loss[None, steps]
    if (gaps := trajectory.skipped[steps]).any():  # a run that ended early could not foresee these
        samples[0, gaps] = objective.loss(trajectory.params[steps[gaps]])
    cut_short = trajectory.ending == "limit"
    status = STATUSES[judge(objective, optimum, start, end, samples, theory, cut_short)[0]]
    if status == "unfinished" and trajectory.ending == "tolerance" and own[-1] == own[-2]:
        status = "stalled"  # a search that found no lower point

    first = None
    if optimum:
        (within,) = np.nonzero(loss < target(objective, optimum.loss, loss[0]))
        first = int(within[0]) if len(within) else None
    return Verdict(status, first)


@np.errstate(all="ignore")
def target(objective: Objective, best: Array | float, start_loss: Array | float) -> Array:
    """A loss below this is within 1% of `best`.

    A share of a zero or negative loss means nothing. There the run must instead close all but a
    thousandth of its distance, which is a millionth of a squared loss. The gap is that at the
    start, or the problem's own scale if that is smaller.
    """
    absolute = isinstance(objective, FitObjective) and objective.function.loss is LOSSES["mae"]
    share = 1e-3 if absolute else 1e-6
    rounding = 1e-15 * (objective.scale + np.abs(best))
    gap = np.fmin(np.abs(start_loss - best), objective.scale)
    return np.where(best > share**2 * objective.scale, 1.01 * best, best + share * gap + rounding)


@np.errstate(all="ignore")
def judge(
    objective: Objective,
    optimum: Optimum | None,
    start: Array,
    end: Array,
    samples: Array,
    theory: Indices,
    cut_short: bool = False,
) -> Indices:
    """Each run's index into STATUSES.

    `samples` holds its losses at `sampled_steps`. `theory` is 1 where it is known to be unstable,
    -1 where it is known to be stable, and 0 elsewhere. `cut_short` says that the runs had no more
    steps to take.
    """
    status = np.zeros(len(end), np.intp)
    # Most runs of a map have plainly arrived, and their trends need no look.
    rest = np.flatnonzero(
        ~(_at_optimum(objective, optimum, start, end, samples, NEAR) & (theory <= 0))
    )
    if len(rest):
        status[rest] = _weighed(
            objective, optimum, start[rest], end[rest], samples[rest], theory[rest]
        )
    if cut_short and samples.shape[1] == 1:  # they were given no step in which to improve
        status[status == STATUSES.index("stalled")] = STATUSES.index("unfinished")
    return status


def _at_optimum(
    objective: Objective,
    optimum: Optimum | None,
    start: Array,
    end: Array,
    samples: Array,
    near: ArrayLike,
) -> Flags:
    """The loss alone would not do: in a slow valley it is nearly the best long before the
    parameters are."""
    found = np.zeros(len(end), bool)
    if optimum:
        units = _units(objective, optimum)
        reach = _size(start, end, units) * np.asarray(near)
        for point in (optimum.point, *optimum.twins):
            found |= lengths((end - point) * units) <= reach
        found &= samples[:, -1] < target(objective, optimum.loss, samples[:, 0])
    return found & ~overflowed(end, samples[:, -1])


def _weighed(
    objective: Objective,
    optimum: Optimum | None,
    start: Array,
    end: Array,
    samples: Array,
    theory: Indices,
) -> Indices:
    first, last = samples[:, 0], samples[:, -1]
    lost = overflowed(end, last)
    improving, growing, rises, typical = _trend(samples, objective.scale)
    improving |= (theory < 0) & (rises > 0)  # a stable run that still rings will come to rest
    leaving = (theory > 0) & (rises > 0)

    units = _units(objective, optimum)
    arrived = np.zeros(len(end), bool)
    if optimum:
        goal = target(objective, optimum.loss, first)
        jitters = (theory == 0) & (rises > 1) & ~growing & (typical < goal)
        near = np.where(jitters, NEAR_IF_JITTERING, NEAR)
        arrived = _at_optimum(objective, optimum, start, end, samples, near)
        # No loss is lower, so this is a minimum even where a whole line of points is one.
        arrived |= last - optimum.loss <= (0 if optimum.unique else 1e-3 * (goal - optimum.loss))
        arrived |= (not optimum.unique) & jitters & (last < goal)
    elif isinstance(objective, FitObjective) and isinstance(objective.model, Network):
        arrived |= last < 1e-6 * objective.scale  # its loss cannot fall below zero
    if not objective.convex:
        rest = ~(arrived | lost)
        if len(objective.names) > 12:  # the Hessian is dear, so wait for the loss to stand still
            rest &= np.abs(samples[:, -2:][:, 0] - last) <= 1e-9 * np.abs(last)
            rest &= objective.affords_hessian
        if rest.any():
            arrived[rest] = _in_a_dip(objective, start[rest], end[rest], first[rest], units)
    diverged = lost | (theory > 0) | (growing & (theory == 0))
    return np.select([arrived & ~lost & ~leaving, diverged, improving], [0, 3, 1], 2)


def median(values: Array) -> Array:
    """Along the last axis. NumPy's own imports its masked arrays, which slows every launch."""
    count = values.shape[-1]
    return np.asarray(np.sort(values)[..., (count - 1) // 2 : count // 2 + 1].mean(axis=-1))


def _trend(samples: Array, scale: float) -> tuple[Flags, Flags, Indices, Array]:
    """Whether each run is improving, whether it is growing, how often its loss rose over the
    second half, and its typical loss lately."""
    first, last = samples[:, 0], samples[:, -1]
    if samples.shape[1] == 1:
        never = np.zeros(len(samples), bool)
        return never.copy(), never, never.astype(np.intp), last
    quarter = max(1, samples.shape[1] // 4)
    lately, before = samples[:, -quarter:], samples[:, -2 * quarter : -quarter]
    rounding = 1e-13 * (np.abs(last) + 1e-3 * scale)
    # Batch noise lowers and raises the loss by turns. A typical loss lately must beat the best
    # before it, or the worst of them must be shrinking fast, as a ringing run's does.
    floor, typical = np.minimum(samples.min(axis=1), 0), median(lately)
    improving = typical < before.min(axis=1) - rounding
    improving |= lately.max(axis=1) - floor < 0.2 * (before.max(axis=1) - floor) - rounding
    rose = np.diff(samples[:, -2 * quarter :], axis=1) > rounding[:, None]
    blown_up = last - first > 100 * (np.abs(first) + scale)
    growing = (last > first) & (rose.all(axis=1) | (blown_up & ~improving))
    return improving, growing, rose.sum(axis=1), typical


@lru_cache(maxsize=1)  # every run of every frame of a drag asks
def _units(objective: Objective, optimum: Optimum | None) -> Array:
    """How much each parameter moves the predictions. Weighed so, distances have no units."""
    if not (optimum and isinstance(objective, FitObjective)):
        return np.ones(len(objective.names))
    return np.nan_to_num(lengths(sampled_jacobian(objective, optimum.point).T), posinf=0)


def sampled_jacobian(objective: FitObjective, point: Array) -> Array:
    """The predictions' derivatives, on a few evenly spaced rows."""
    rows = np.linspace(0, objective.rows - 1, min(objective.rows, 256)).astype(np.intp)
    if isinstance(objective.model, Linear):
        return np.column_stack([objective.x[rows], np.ones(len(rows))])
    return objective.jacobian(point, objective.batch(rows))[1]


def _in_a_dip(objective: Objective, start: Array, end: Array, first: Array, units: Array) -> Flags:
    """Whether each run is at the bottom of a bowl of its own, wherever the optimum is."""
    (loss, gradient), hessian = objective.slope(end), objective.hessian(end)
    step, drop = newton_step(hessian, gradient)
    reach = NEAR * _size(start, end, units)
    length = lengths(step * units)
    # On a plateau, moving a parameter by its own size changes nothing.
    size = np.abs(end) + np.abs(start) + np.nan_to_num(0.2 * reach[:, None] / units, posinf=0)
    rise = np.diagonal(hessian, axis1=1, axis2=2) * np.where(size > 0, size, 1) ** 2
    found: Flags = (rise > 1e-12 * objective.scale).all(axis=1) & (length <= reach)
    found &= drop < 0.1 * (target(objective, loss, first) - loss)
    # The approach to an inflection, as of x³, looks like a bowl. Only beyond it does it fall on.
    beyond = objective.loss(end + step * np.nan_to_num(3 * reach / length, posinf=0)[:, None])
    return found & ~(beyond < loss - 2 * drop - 1e-13 * (np.abs(loss) + objective.scale))


def _size(start: Array, end: Array, units: Array) -> Array:
    """The parameters' size, or the way that they have come if that is longer."""
    return np.maximum(lengths(end * units), lengths((end - start) * units))
