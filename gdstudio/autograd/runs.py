"""Replaying one step after another for many runs at once."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from gdstudio.arrays import Array, Indices
from gdstudio.autograd.operations import Shape
from gdstudio.autograd.program import is_small
from gdstudio.autograd.recycling import aligned
from gdstudio.autograd.replay import Packed, Replay, pack_runs
from gdstudio.autograd.source import Compiled


class Runs:
    """The arguments of a step, each either shared or with a leading axis for the runs.

    A step's last results replace the first `carried` of them, so if one may come to differ between
    runs, it must have that axis from the start.
    """

    def __init__(
        self, arrays: Sequence[Array], shapes: Sequence[Shape], count: int, carried: int
    ) -> None:
        self._shapes, self._carried = shapes, carried
        pairs = list(zip(arrays, shapes, strict=True))
        self._varied = tuple(array.ndim > len(shape) for array, shape in pairs)
        self.values = [pack_runs(array, shape) for array, shape in pairs]
        self.keep(np.arange(count))  # which also makes copies that steps may write over

    def step(self, replay: Replay, *shared: Packed) -> Sequence[Packed]:
        """Gives the results that are not carried. They last until the next step."""
        if replay not in self._ready:
            recycling = replay.recycling(self._varied + (False,) * len(shared), self._carried)
            self._ready[replay] = partial(recycling.function, recycling.spares(self._runs))
        results = self._ready[replay](*self.values, *shared)
        self.values[: self._carried] = results[-self._carried :]
        return results[: -self._carried]

    def keep(self, chosen: Indices) -> None:
        """Go on with only these runs."""
        self._runs, self._ready = chosen.shape, dict[Replay, Compiled]()

        def select(value: Packed, shape: Shape) -> Packed:
            if shape and is_small(shape):
                return [select(element, ()) for element in value]
            if np.ndim(value) == len(shape):
                return np.array(value)
            return value.take(chosen, 0, aligned(chosen.shape + shape), "clip")

        self.values = list(map(select, self.values, self._shapes))
