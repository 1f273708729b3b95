"""The part of a figure that is in view, and its place in pixels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike

from gdstudio.arrays import Array
from gdstudio.experiment.view import Box
from gdstudio.figures.marks import Axis, Figure

Ticks = Sequence[tuple[float, str]]  # values, and their labels


@dataclass(frozen=True)
class Viewport:
    """Pixels count from the top left."""

    x: Axis
    y: Axis
    width: float
    height: float

    @classmethod
    def of(cls, figure: Figure, width: float, height: float) -> "Viewport":
        x, y, width, height = figure.x, figure.y, max(width, 1.0), max(height, 1.0)
        if figure.round:
            unit = max(np.ptp(x.range) / width, np.ptp(y.range) / height)
            x, y = _spanning(x, unit * width), _spanning(y, unit * height)
        return cls(x, y, width, height)

    @property
    def box(self) -> Box:
        return self.x.range, self.y.range

    @cached_property
    def scaled_box(self) -> Box:
        """The box after each axis's scale, where it is linear in pixels."""
        left, right = self.x.scale.forward(self.x.range).tolist()
        bottom, top = self.y.scale.forward(self.y.range).tolist()
        return (left, right), (bottom, top)

    @np.errstate(all="ignore")
    def to_pixels(self, x: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
        (left, right), (bottom, top) = self.scaled_box
        return (
            (self.x.scale.forward(x) - left) * (self.width / (right - left)),
            (top - self.y.scale.forward(y)) * (self.height / (top - bottom)),
        )

    def to_data(self, x: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
        (left, right), (bottom, top) = self.scaled_box
        return (
            self.x.scale.inverse(left + np.asarray(x) * ((right - left) / self.width)),
            self.y.scale.inverse(top - np.asarray(y) * ((top - bottom) / self.height)),
        )

    def ticks(self) -> tuple[Ticks, Ticks]:
        across = _ticks(self.x, self.width / 62)
        longest = max((len(label) for _, label in across), default=0)
        if longest > 7:
            across = _ticks(self.x, self.width / (9 * longest))
        return across, _ticks(self.y, self.height / 36)


@lru_cache(maxsize=16)  # a drag often changes one axis alone
def _ticks(axis: Axis, room: float) -> Ticks:
    return axis.scale.ticks(*axis.range, room, axis.whole) if axis.ticked else []


def _spanning(axis: Axis, span: float) -> Axis:
    middle = sum(axis.range) / 2
    return replace(axis, range=(float(middle - span / 2), float(middle + span / 2)))
