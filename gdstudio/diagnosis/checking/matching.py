"""Measuring a history against a trial, with room for rounding and for nothing else."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gdstudio.arrays import Array, Indices
from gdstudio.diagnosis.checking.alignments import Alignment
from gdstudio.diagnosis.checking.records import LOSS, Record
from gdstudio.diagnosis.checking.trials import Trial
from gdstudio.training.trajectory import Trajectory
from gdstudio.work import Work

HEAD = 4  # rows by which alignments are screened, before any whole run is made
DOUBLE, SINGLE = 1e-13, 6e-8  # the relative error of a step; summing in another order adds to it
_HUGE = 1e30  # from here on, a float32 loop may overflow
_PARAMS, _LOSSES = np.s_[:, :-2], np.s_[:, -2:]  # the columns of `_entries`


@dataclass(frozen=True, eq=False)
class Match:
    """A history beside a trial. Columns are the parameters, then the loss."""

    alignment: Alignment
    theirs: Array
    ours: Array
    agree: NDArray[np.bool_]  # with our loss multiplied by `factor`
    lag: int  # 1 if each loss is that of the step before its row
    factor: float
    plain: NDArray[np.bool_]  # with our loss as it is
    horizon: int | None  # the step from which rounding alone would change the path

    @property
    def reach(self) -> int:
        """How many rows agree, by their parameters if they have any."""
        return int(_leading(np.asarray(self.agree[:, self.alignment.params or [LOSS]].all(axis=1))))

    @property
    def whole(self) -> bool:
        return self.reach == len(self.theirs)


def _leading(agree: NDArray[np.bool_]) -> Indices:
    return np.asarray(np.logical_and.accumulate(agree, axis=-1).sum(axis=-1))


def _entries(trial: Trial, run: Trajectory, alignment: Alignment, steps: Indices) -> Array:
    """The parameters in the file's units, the loss, and the loss a step earlier."""
    at = np.minimum(steps, run.steps)
    params = trial.own(run.params[at])
    params = alignment.scaling.to_trained(params) if alignment.scaling else params
    entries = np.column_stack([params, run.loss[at], run.loss[np.maximum(at - 1, 0)]])
    entries[(steps > at) & (run.ending == "overflow")] = np.inf
    return entries


def _factors(trial: Trial) -> Array:
    """What a reported loss is often multiplied by: it may be halved, or summed."""
    rows = trial.objective.rows or 1
    return np.array([1, 0.5, 2, rows, rows / 2, 1 / rows, 2 / rows])


def misfit(record: Record, trial: Trial, alignment: Alignment) -> Work[float]:
    """How far the first rows are from the trial, from 0 to 1."""
    steps = alignment.steps[:HEAD]
    run = yield from trial.run(alignment.to_own(alignment.start), int(steps[-1]))
    used = alignment.params or [LOSS]
    head = np.s_[:HEAD, [alignment.layout[i] for i in used]]
    theirs, slack = record.values[head], record.slack[head]
    ours = _entries(trial, run, alignment, steps)[:, :-1][:, used]
    with np.errstate(all="ignore"):
        ours = ours * (np.ones(1) if alignment.params else _factors(trial))[:, None, None]
        gaps = (np.abs(ours - theirs) - slack) / (np.abs(ours) + np.abs(theirs) + 1e-300)
    gaps = np.where(np.isfinite(theirs), np.nan_to_num(gaps - 1e-5, nan=1).clip(0, 1), 0)
    return float(gaps.mean(axis=(1, 2)).min())


def match(record: Record, trial: Trial, alignment: Alignment, error: float) -> Work[Match]:
    """Compare every row, unless the first few already disagree."""
    found = yield from _match(record, trial, alignment, error, HEAD)
    if found.whole and len(alignment.steps) > HEAD:
        return (yield from _match(record, trial, alignment, error, len(alignment.steps)))
    return found


def _match(
    record: Record, trial: Trial, alignment: Alignment, error: float, rows: int
) -> Work[Match]:
    steps, start = alignment.steps[:rows], alignment.to_own(alignment.start)
    theirs, slack = (alignment.laid_out(part[:rows]) for part in (record.values, record.slack))
    run = yield from trial.run(start, last := int(steps[-1]))
    # A twin that differs only by rounding shows how fast this run magnifies such errors.
    runs = [run, (yield from trial.run(start * (1 + 4 * error), last, 1 + 4 * error))]
    # A start that is read from the file is rounded, so runs from beside it are right too.
    for shift in _shifts(np.nan_to_num(slack[0, :-1])) if alignment.from_row else ():
        runs.append((yield from trial.run(alignment.to_own(alignment.start + shift), last)))

    with np.errstate(all="ignore"):
        ours, twin, *beside = (_entries(trial, each, alignment, steps) for each in runs)
        allowed, noise = _arithmetic(run, twin, ours, alignment, steps, error)
        for other in beside:
            allowed += 1.5 * np.nan_to_num(np.abs(other - ours), posinf=0)
        wild = ~(np.abs(ours[:, -2:-1]) < _HUGE)

        def close(mine: Array, yours: Array, room: Array) -> NDArray[np.bool_]:
            lost = wild & (np.abs(yours) > _HUGE) & ~(np.isfinite(mine) & np.isfinite(yours))
            near = np.isfinite(mine - yours) & (np.abs(mine - yours) <= room)
            return np.asarray(np.isnan(yours) | near | lost)

        params = close(ours[_PARAMS], theirs[:, :-1], slack[:, :-1] + allowed[_PARAMS])
        factors = _factors(trial)[:, None, None]
        room = slack[:, -1:] + factors * allowed[_LOSSES]
        losses = close(factors * ours[_LOSSES], theirs[:, -1:], room)  # by factor, row and lag
    losses[:, 0, 1] |= steps[0] == 0  # the loss before the start is unknown
    # Choose the factor and the lag under which the losses agree longest. A lag shows only beside
    # parameters, and its first row agrees for free.
    reaches = _leading(losses.swapaxes(1, 2))[:, : 1 + bool(alignment.params)]
    reaches[:, 1:] *= reaches[:, 1:] > 1
    which, lag = map(int, np.unravel_index(reaches.argmax(), reaches.shape))
    return Match(
        alignment=alignment,
        theirs=theirs,
        ours=np.column_stack([ours[_PARAMS], ours[_LOSSES][:, lag]]),
        agree=np.column_stack([params, losses[which, :, lag]]),
        lag=lag,
        factor=float(factors[which, 0, 0]),
        plain=np.column_stack([params, losses[0, :, lag]]),
        horizon=int(steps[(noise > 0.05).argmax()]) if noise[-1] > 0.05 else None,
    )


def _shifts(slack: Array) -> Array:
    """Moves of the start that its rounding could hide: one for each parameter, or a sample."""
    if len(slack) <= 4:
        return np.diag(slack)
    return np.asarray(slack * np.random.default_rng(0).choice([-1.0, 1.0], (6, len(slack))))


def _arithmetic(
    run: Trajectory, twin: Array, ours: Array, alignment: Alignment, steps: Indices, error: float
) -> tuple[Array, Array]:
    """How far a correct loop may be from each of our entries, and that as a share of their size."""
    sizes = np.fmax(np.fmax.accumulate(np.abs(ours[_PARAMS])), np.abs(alignment.start))
    sizes += 0.05 * sizes.max(axis=1, keepdims=True)
    drift = np.abs(twin - ours)[_PARAMS] / sizes
    drift = np.maximum.accumulate(np.nan_to_num(drift, posinf=0).max(axis=1))
    noise = error * (30 + steps / 4) + 10 * drift  # errors add up, most of all once steps are tiny
    at = np.minimum(np.column_stack([steps, np.maximum(steps - 1, 0)]), run.steps)
    moved = noise[:, None] * np.abs(run.params[at]).max(axis=-1) * run.gradient_size[at]
    loss = np.abs(ours[_LOSSES])
    scale = loss + abs(run.loss[0]) + run.batches.objective.scale
    rounded = 30 * error * np.sqrt(loss) * np.sqrt(scale) + (error + noise[:, None] ** 2) * scale
    return np.column_stack([noise[:, None] * sizes, moved + rounded]), noise
