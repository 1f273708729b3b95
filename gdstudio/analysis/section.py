"""The loss over a plane through parameter space."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gdstudio.analysis.plane import Plane
from gdstudio.arrays import Array, grid
from gdstudio.problems.objective import Batch, Objective
from gdstudio.work import Work

_SLICE = 500_000  # numbers handled between two yields


@dataclass(frozen=True, eq=False)
class Section:
    """Points are the plane's two coordinates, along their last axis."""

    objective: Objective
    plane: Plane
    batch: Batch

    def height(self, points: Array) -> Array:
        return self.objective.loss(self.plane.lift(points), self.batch)

    def slope(self, points: Array) -> Array:
        _, gradient = self.objective.slope(self.plane.lift(points), self.batch)
        return np.asarray(gradient @ self.plane.basis.T)

    @property
    def cost(self) -> int:
        """Roughly the numbers handled for each point of a grid."""
        each = self.objective.cost_of(self.batch)
        return each if self._parabolic_axis is None else 1 + each // 30

    def over(self, x: Array, y: Array) -> Work[Array]:
        """The heights of a grid, with a row for each y."""
        heights, axis = np.empty((len(y), len(x))), self._parabolic_axis
        lines, along, across = (heights.T, y, x) if axis == 1 else (heights, x, y)
        step = max(1, _SLICE // (len(along) * self.cost))
        for at in range(0, len(across), step):
            some = slice(at, at + step)
            if axis is None:
                lines[some] = self.height(grid(along, across[some]))
            else:
                self._parabolas(axis, along, across[some], out=lines[some])
            yield
        return heights

    @cached_property
    def _parabolic_axis(self) -> int | None:
        """Most typed models are linear in some parameter, as a·exp(−kx) is in a. Along that one a
        squared loss is a parabola, so a line of pixels costs no more than a few of them."""
        axes = (i for i, way in enumerate(self.plane.basis) if self.objective.is_parabola(way))
        return next(axes, None)

    @np.errstate(all="ignore")
    def _parabolas(self, axis: int, along: Array, across: Array, out: Array) -> None:
        """Each is expanded about its lowest point in view, so that no terms cancel."""
        unit = 2.0 ** np.frexp(np.ptp(along))[1]  # in units of the view, no bend underflows
        way, along = self.plane.basis[axis] * unit, along / unit
        ends = np.array([[along.min()], [along.max()]])
        lines = self.plane.origin + across[:, None] * self.plane.basis[1 - axis]

        def at(places: Array) -> tuple[Array, Array]:
            height, gradient = self.objective.slope(lines + places[..., None] * way, self.batch)
            return height, gradient[..., way != 0] @ way[way != 0]  # the rest may be NaN

        _, (first, last) = at(ends)
        bend = (last - first) / np.ptp(ends)
        lowest = np.fmin(np.fmax(ends[0] - first / bend, ends[0]), ends[1])
        height, slope = at(lowest)
        offset = np.subtract(along, lowest[:, None], out=out)  # in place: fresh memory is slow
        mean_slope = offset * (bend / 2)[:, None]
        mean_slope += slope[:, None]
        out *= mean_slope
        out += height[:, None]
