"""Many runs side by side: `Descent`'s loop, with an array wherever that has a number.

Arrays here have an axis for the steps of a stretch, then one for the runs, then the parameters.
"""

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from gdstudio.analysis.sweep import Points, Sweep
from gdstudio.analysis.verdict import target
from gdstudio.arrays import Array, Indices
from gdstudio.autograd.program import is_small
from gdstudio.autograd.replay import Packed, Replay, pack_runs, store_runs
from gdstudio.autograd.runs import Runs
from gdstudio.problems.objective import Batch, Objective, traced
from gdstudio.training import stopping
from gdstudio.training.steppers import Replayer
from gdstudio.training.update import step

Flags = NDArray[np.bool_]

_STRETCH = 400_000  # numbers handled between two looks for runs that have ended


class Flock:
    """The runs of a sweep at some points. Their losses are kept at the `recorded` steps."""

    def __init__(self, sweep: Sweep, points: Points, recorded: Indices) -> None:
        self.sweep, training = sweep, sweep.training
        self._vector, count = sweep.start.shape, len(next(iter(points.values())))
        # A setting that is zero is left out of the trace, which would not do for an axis.
        varied = {k: min(s.high, 1.0) for k, s in training.available.items() if k in points}
        training = replace(training, settings=training.settings | varied)
        self._stepper = Replayer(training, sweep.batches, sweep.rates)
        self.start = np.broadcast_to(sweep.starts(points), (count, *self._vector))
        given = [
            self.start,
            np.ones(()),
            *(np.broadcast_to(value, self.start.shape) for value in self._stepper.state.values()),
            sweep.rates_at(points),
            *(points.get(k, np.array(v)) for k, v in self._stepper.numbers.items()),
        ]
        self._replays: dict[object, Replay] = {}
        self._runs = Runs(given, self._stepper.shapes(()), count, 2 + len(self._stepper.state))

        self.end, self.loss = np.empty(self.start.shape), np.empty(count)
        self.steps, self.within = np.zeros(count, np.intp), np.full(count, -1)
        self.samples = np.zeros((len(recorded), count))
        self.going = np.arange(count)
        self._recorded, self._count = recorded, 0
        self._goal = np.full(count, -np.inf)  # of each going run, until it has got within 1%
        self._before = np.full(self.start.shape, np.inf)  # no move led to the start

    @np.errstate(all="ignore")
    def advance(self) -> None:
        """Take a stretch of steps, and retire the runs that end in it."""
        sweep, first, going = self.sweep, self._count, self.going
        objective, tolerance = sweep.objective, sweep.training.tolerance
        length = min(max(1, _STRETCH // (len(going) * weight(sweep))), 128)
        params, loss, gradient = self._take(min(length, sweep.training.steps + 1 - first))
        self._count += len(loss)

        stopped = stopping.under_tolerance(gradient, tolerance) if tolerance else None
        if sweep.batches.random:  # the steps saw only their batches
            loss, gradient = objective.slope(params)
        ended = ~np.isfinite(loss)
        if not np.isfinite(params[-1]).all():  # a parameter that has overflowed stays so
            ended[-len(params) :] |= stopping.overflowed(params, loss[-len(params) :])
        if stopped is not None:
            ended |= stopped
        if tolerance is None:
            ended |= _settled(objective, params, self._before, loss, gradient)
        if self._count > sweep.training.steps:
            ended[-1] = True

        if sweep.optimum and not first:
            self._goal[:] = target(objective, sweep.optimum.loss, loss[0])
        below = loss < self._goal
        arrived = np.flatnonzero(below.any(axis=0))
        self.within[going[arrived]] = first + below.take(arrived, 1).argmax(axis=0)
        self._goal[arrived] = -np.inf
        for row in range(*np.searchsorted(self._recorded, [first, self._count])):
            self.samples[row, going if len(going) < len(self.loss) else ...] = loss[
                self._recorded[row] - first
            ]

        self._before, stops = params[-1], ended.any(axis=0)
        if len(over := np.flatnonzero(stops)):
            last, done = ended.take(over, 1).argmax(axis=0), going[over]
            self.end[done], self.loss[done] = params[last % len(params), over], loss[last, over]
            self.steps[done] = first + last
            self.within[done[self.within[done] > first + last]] = -1
            kept = np.flatnonzero(~stops)
            self.going, self._goal, self._before = going[kept], self._goal[kept], params[-1, kept]
            self._runs.keep(kept)

    def _take(self, length: int) -> tuple[Array, Array, Array]:
        """Where each step began, and its batch's loss and gradient there.

        Only what the stopping rule will look at is kept: with none, just the last place.
        """
        batches, runs, small = self.sweep.batches, self._runs, is_small(self._vector)
        stops, count = self.sweep.training.tolerance != 0, len(self.going)
        kept = length if stops or batches.random else 1
        loss = np.empty((length, count))
        if small:  # laid out as the replay packs them, since the rules too are faster that way
            params, gradient = np.empty((2, kept, *self._vector, count)).transpose(0, 1, 3, 2)
        else:
            params, gradient = np.empty((2, kept, count, *self._vector))
        for i in range(length):
            if not i or batches.random:
                replay, batch = self._replay(batches.at(self._count + i))
            if (row := i + kept - length) >= 0:
                store_runs(params[row], runs.values[0])
            loss[i], slope = runs.step(replay, *batch)
            if stops:
                store_runs(gradient[row], slope)
        return params, loss, gradient

    def _replay(self, batch: Batch) -> tuple[Replay, list[Packed]]:
        shapes = self._stepper.shapes(batch)
        if shapes not in self._replays:  # `traced` would hash the whole formula each time
            self._replays[shapes] = traced(step, self._stepper.update, shapes)
        return self._replays[shapes], [pack_runs(part, part.shape) for part in batch]


def weight(sweep: Sweep) -> int:
    """Roughly how many numbers one step of one run handles."""
    objective, batches = sweep.objective, sweep.batches
    width = len(objective.names)
    return max(objective.cost // 4, width // 2, 1) + batches.random * batches.size * width // 8


def _settled(
    objective: Objective, params: Array, before: Array, loss: Array, gradient: Array
) -> Flags:
    """Each run's first entry that meets the default rule.

    The rule solves an eigenproblem for a point, which costs as much as a hundred steps. So three
    looser tests first set aside the entries that could not meet it.
    """
    found = np.zeros(loss.shape, bool)

    def moves(steps: Indices, runs: Indices) -> Array:
        return params[steps, runs] - np.where(steps[:, None], params[steps - 1, runs], before[runs])

    def ask(steps: Indices, runs: Indices) -> None:
        at = steps, runs
        found[at] = stopping.settled(objective, params[at], moves(*at), loss[at], gradient[at])

    # Around a point that meets the rule, the loss all but stands still.
    lowest, change = np.fmin.reduce(loss), np.diff(loss, axis=0)
    move = params[-1] - (params[-2] if len(loss) > 1 else before)
    last = (gradient[-1] * move).sum(axis=-1)
    least = np.fmin(np.fmin.reduce(np.abs(change, out=change), initial=np.inf), np.abs(last))
    likely = least <= 2 * stopping.standstill(objective, lowest)
    if len(loss) > 1 and likely.any():
        # Newton's step gains at least what the best step along the last move would. The gradient's
        # change over that move gives the bend, though only roughly.
        bend = last - (gradient[-2] * move).sum(axis=-1)
        along = np.fmin.reduce(np.abs(np.einsum("srp,rp->sr", gradient, move)))
        likely &= ~((bend > 0) & (along**2 > 50 * bend * stopping.visible_gain(objective, lowest)))
    runs = np.flatnonzero(likely)
    if params.shape[-1] > stopping.FEW and not objective.quadratic:
        for run in runs[:, None]:  # here the rule expects the points of a single run
            ask(np.array([len(loss) - 1]), run)
    elif len(runs):
        places = params[(loss.take(runs, 1) == lowest[runs]).argmax(axis=0), runs]
        hessian = objective.hessian(places[:1] if objective.quadratic else places)
        visible = stopping.visible_gain(objective, lowest[runs])
        slopes = gradient.transpose(0, 2, 1).take(runs, 2).transpose(1, 0, 2)
        near = _least_drop(hessian, slopes) <= 1.02 * visible
        near, runs = near[:, near.any(axis=0)], runs[near.any(axis=0)]
        ask(near.argmax(axis=0), runs)
        steps, doubtful = np.nonzero(near & ~found[:, runs].any(axis=0))
        ask(steps, runs[doubtful])
    return found


def _least_drop(hessian: Array, slopes: Array) -> Array:
    """At most the drop gᵀH⁻¹g/2 of Newton's step, by elimination. `slopes` has the parameters
    first, and is used up."""
    matrix = hessian.transpose(1, 2, 0).copy()
    floors = 1e-9 * np.abs(np.diagonal(matrix)).T
    for i, floor in enumerate(floors):
        pivot = np.maximum(matrix[i, i], np.where(floor > 0, floor, 1e-9))
        shares = matrix[i + 1 :, i, None] / pivot
        slopes[i + 1 :] -= shares * slopes[i]
        matrix[i + 1 :] -= shares * matrix[i]
        slopes[i] *= slopes[i]
        slopes[i] *= np.where(matrix[i, i] < -1000 * floor, np.nan, 0.5 / pivot)  # NaN: no bottom
    return np.asarray(slopes.sum(axis=0))
