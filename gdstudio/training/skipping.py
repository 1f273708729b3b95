"""Which steps of a mini-batch run on large data have their loss on all rows measured.

Measuring every one would cost as much as training on all rows.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdstudio.arrays import Array, Indices
from gdstudio.training.batches import Batches

FEWEST_ROWS = 10_000
_FEWEST_BATCHES = 16  # in an epoch
_DIGITS = 7  # binary ones: so the first 128 steps are measured, and 64 of each doubling after them


class Measured(NamedTuple):
    """Some steps' loss and gradient on all rows.

    A skipped step has a loss between those of its neighbours, and a gradient of NaN.
    """

    loss: Array
    gradient: Array
    skipped: NDArray[np.bool_] | None = None


def worth_skipping(batches: Batches) -> bool:
    rows = len(batches.objective.whole[0]) if batches.objective.rows else 0
    return rows >= FEWEST_ROWS and batches.per_epoch >= _FEWEST_BATCHES


class Skipper:
    """It never skips an epoch's end, a `judged` step, or one that may be the first below `goal`."""

    def __init__(self, batches: Batches, goal: float, judged: Indices, allowance: int) -> None:
        self._objective, self._per_epoch = batches.objective, batches.per_epoch
        self._goal, self._judged, self._allowance = goal, judged, allowance
        self._last: tuple[Array, float, Array] | None = None  # a point, its loss and its gradient

    def measure(self, first: int, params: Array, wanted: NDArray[np.bool_]) -> Measured:
        """As many of these steps as its allowance reaches."""
        steps = np.arange(first, first + len(params))
        spacing = 2 ** np.maximum(np.frexp(steps)[1] - _DIGITS, 0)
        wanted = wanted | (steps % spacing == 0) | (steps % self._per_epoch == 0)
        wanted |= (steps == self._judged[:, None]).any(axis=0)
        wanted[-1] = True
        loss, gradient = np.empty(len(params)), np.full(params.shape, np.nan)
        skipped, done = np.ones(len(params), bool), 0
        for _ in range(self._allowance):
            at = done + int((wanted[done:] | self._may_arrive(params[done:])).argmax())
            height, slope = self._objective.slope(params[at])
            while at > done and not np.isfinite(height):  # look for where it overflowed
                at = (done + at) // 2
                height, slope = self._objective.slope(params[at])
            if self._last:
                line = np.linspace(self._last[1], height, at - done + 2)[1:-1]
                loss[done:at] = np.maximum(line, self._goal)
            loss[at], gradient[at], skipped[at], done = height, slope, False, at + 1
            self._last = params[at], float(height), slope
            if height < self._goal:
                self._goal = -np.inf
            if done == len(params):
                break
        return Measured(loss[:done], gradient[:done], skipped[:done])

    def _may_arrive(self, points: Array) -> NDArray[np.bool_]:
        """A convex loss lies above its tangent, so where that is above the goal, so is the loss."""
        if self._last and self._goal == -np.inf:
            return np.zeros(len(points), bool)
        if not (self._last and self._objective.convex):
            return np.ones(len(points), bool)
        point, height, slope = self._last
        return ~(height + (points - point) @ slope > self._goal)
