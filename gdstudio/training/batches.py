"""What each step sees: all the data, a batch of reshuffled rows, or a noisy surface's tilt."""

from typing import Any

import numpy as np

from gdstudio.arrays import Indices
from gdstudio.problems.objective import Batch, Objective
from gdstudio.problems.terrain import SurfaceObjective

_BLOCK = 1 << 14  # random numbers drawn at once


class Batches:
    """Any step's batch can be asked for in any order, from any thread.

    Random numbers are drawn in blocks of whole epochs, and only the generator's state at the start
    of each block is kept.
    """

    def __init__(self, objective: Objective, size: int | None, seed: int) -> None:
        self.objective = objective
        self.size = min(size or objective.rows, objective.rows)
        self.per_epoch = -(-objective.rows // self.size) if self.size else 1
        self.noise = objective.noise if isinstance(objective, SurfaceObjective) else 0.0
        self.random = self.per_epoch > 1 or self.noise > 0
        width = objective.rows or len(objective.names)
        self._shape = (max(1, _BLOCK // width), width)
        self.per_block = self._shape[0] * self.per_epoch
        self._states: dict[int, Any] = {0: np.random.PCG64(seed).state} if self.random else {}
        self._last: tuple[int, Any] = (-1, None)

    def at(self, step: int) -> Batch:
        """The batch of the update that follows `step`."""
        if not self.random:
            return self.objective.whole
        ((_, stacked),) = self.stacks(step, 1)
        return tuple(part[0, ...] for part in stacked)

    def rows_at(self, step: int) -> Indices:
        """The rows of the update that follows `step`. A surface has none."""
        if self.per_epoch == 1:
            return np.arange(self.objective.rows)
        block, offset = divmod(step, self.per_block)
        epoch, index = divmod(offset, self.per_epoch)
        return np.array(self._draw(block)[epoch, index * self.size : (index + 1) * self.size])

    def stacks(self, first: int, count: int) -> list[tuple[Indices, Batch]]:
        """Batches for steps within one block, stacked by their shape: the short last batch of
        each epoch has its own. With each stack come its positions among the `count` steps."""
        block, offset = divmod(first, self.per_block)
        drawn = self._draw(block)
        if self.noise:
            return [(np.arange(count), (drawn[offset : offset + count],))]
        epoch, index = np.divmod(np.arange(offset, offset + count), self.per_epoch)
        begin = index * self.size
        lengths = np.minimum(self.size, self.objective.rows - begin)
        stacks = []
        for length in {int(lengths.min()), int(lengths.max())}:
            (which,) = np.nonzero(lengths == length)
            rows = drawn[epoch[which, None], begin[which, None] + np.arange(length)]
            stacks.append((which, self.objective.batch(rows)))
        return stacks

    def _draw(self, block: int) -> Any:
        last, drawn = self._last
        if last == block:
            return drawn
        rng = np.random.default_rng(0)
        known = min(block, len(self._states) - 1)
        rng.bit_generator.state = self._states[known]
        for number in range(known, block + 1):
            if self.noise:
                drawn = rng.normal(0, self.noise, self._shape)
            else:  # the same numbers as one rng.permutation(rows) for each epoch
                drawn = rng.permuted(
                    np.broadcast_to(np.arange(self._shape[1]), self._shape), axis=1
                )
            self._states[number + 1] = rng.bit_generator.state
        self._last = (block, drawn)
        return drawn
