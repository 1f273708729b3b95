"""Drawing a map's outcomes: a curve for one axis, and coloured cells for two."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gdstudio.analysis.maps import CONVERGED, DIVERGED, Outcomes, grid_points
from gdstudio.analysis.sweep import Sweep
from gdstudio.arrays import Array, Indices
from gdstudio.experiment.dials import Dial
from gdstudio.experiment.view import Box, Range
from gdstudio.figures.map_colours import (
    KEY,
    basin_hues,
    below_key,
    by_status,
    cells_image,
    colour_key,
    graded,
)
from gdstudio.figures.marks import DASHED, Axis, Image, Line, Mark, Points, Text
from gdstudio.figures.palette import Palette
from gdstudio.figures.relief import contours
from gdstudio.figures.scale import Scale
from gdstudio.figures.viewport import Viewport
from gdstudio.notation import counted, number


def in_view(dial: Dial, axis: Axis) -> Range:
    """The part of an axis that runs can be on."""
    room = 0.5 * dial.whole
    return max(axis.range[0], dial.allowed[0] - room), min(axis.range[1], dial.allowed[1] + room)


def spread(axis: Axis, ends: Range, count: int) -> Array:
    """Values that lie evenly on an axis."""
    low, high = axis.scale.forward(ends)
    return axis.scale.inverse(np.linspace(low, high, count))


@dataclass(frozen=True)
class Chart:
    dials: tuple[Dial, ...]
    viewport: Viewport
    palette: Palette

    @cached_property
    def box(self) -> Box:
        x, y = self.axes
        up = in_view(self.dials[1], y) if len(self.dials) > 1 else y.range
        return in_view(self.dials[0], x), up

    @cached_property
    def axes(self) -> tuple[Axis, Axis]:
        """The part of the plot that is mapped."""
        x, y = self.viewport.x, self.viewport.y
        return x, below_key(y) if len(self.dials) > 1 else y

    def note(self, text: str) -> Text:
        ink, ground = self.palette.ink, self.palette.ground
        return Text(0.5, KEY, text, ink, 0.5, (0, 13), halo=ground, small=True, in_corner=True)

    def marks(
        self, sweep: Sweep, values: dict[str, Array], outcomes: Outcomes, basins: Indices | None
    ) -> list[Mark]:
        if basins is not None and basins.max() < 1 and not (sweep.optimum and sweep.optimum.twins):
            basins = None  # one minimum is better shown by pace alone
        colours = by_status(outcomes.status, self.palette)
        if len(values) == 1:
            over = self._curve(values[self.dials[0].name], outcomes.pace, basins)
        else:
            over = self._grade(colours, sweep, outcomes, basins)
        return [self._cells(values, colours), *self._limit(sweep), *over]

    def _grade(
        self, colours: NDArray[np.uint8], sweep: Sweep, outcomes: Outcomes, basins: Indices | None
    ) -> list[Mark]:
        """Fill in the colours of the runs that did well, and return the key to them."""
        shown = outcomes.status == CONVERGED
        # With no optimum to reach, as for a network, few runs ever count as converged.
        if sweep.optimum or shown.mean() >= 0.5:
            title, measure, scale = "steps to converge", outcomes.pace[shown], Scale(True, knee=1.0)
            basins = None if basins is None else basins[shown]
        else:
            shown, basins = outcomes.status != DIVERGED, None
            title, measure = "final loss", outcomes.loss[shown]
            scale = Scale(log=bool((measure > 0).all()))
        if not shown.any():
            return []
        colours[shown], ends = graded(measure, scale, basins, self.palette)
        return colour_key(title, ends, basins is not None, self.viewport, self.palette.ink)

    def _cells(self, values: dict[str, Array], colours: NDArray[np.uint8]) -> Image:
        grid = colours.reshape(len(values[self.dials[0].name]), -1, 3)
        for i, dial in enumerate(self.dials):
            if dial.whole:  # its values are uneven, so each strip takes the nearest
                sizes = values[dial.name]
                strips = spread(self.axes[i], self.box[i], 400)
                grid = grid.take(np.searchsorted((sizes[1:] + sizes[:-1]) / 2, strips), axis=i)
        return cells_image(grid.transpose(1, 0, 2)[::-1], self.box)

    def _curve(self, x: Array, pace: Array, basins: Indices | None) -> list[Mark]:
        ink, ground = self.palette.ink, self.palette.ground
        if np.isnan(pace).all():
            return [Text(0.5, 0.5, "No run converges here", ink, 0.5, halo=ground, in_corner=True)]
        marks: list[Mark] = [Line(x, pace, ink, 1.6)]
        gaps = np.pad(np.isnan(pace), 1, constant_values=True)
        alone = (gaps[:-2] & gaps[2:]) | self.dials[0].whole
        marks.append(Points(x[alone], pace[alone], ink, 6 if self.dials[0].whole else 3))
        if basins is not None:
            hues = basin_hues(self.palette)
            for i, hue in enumerate(hues):
                mine = basins % len(hues) == i
                marks.append(Points(x[mine], pace[mine], hue, 5))
        if self.dials[0].name.startswith("start."):
            return marks  # the best start is the minimum itself
        ties = np.flatnonzero(pace == np.nanmin(pace))
        best = ties[len(ties) // 2]
        text = f"best found: {counted(int(pace[best]), 'step')} at {number(x[best], 3)}"
        marks.append(Points(x[best], pace[best], ink, 15, "star", ground))
        return [*marks, Text(x[best], pace[best], text, ink, 1, (-6, 18), halo=ground)]

    @np.errstate(all="ignore")
    def _limit(self, sweep: Sweep) -> list[Mark]:
        """Where the load on the stiffest direction reaches 1."""
        if not sweep.stability or len(sweep.start) > 30:
            return []
        count = 80 if len(sweep.start) < 3 else 24
        x, y = (spread(axis, ends, count) for axis, ends in zip(self.axes, self.box, strict=True))
        values = {dial.name: dial.nearest(v) for dial, v in zip(self.dials, (x, y), strict=False)}
        load = sweep.stiffest(grid_points(values))[0]
        if not load.ndim:
            return []
        (line,) = contours(x, y, np.broadcast_to(load.reshape(count, -1), (count, count)).T, [1])
        x, y = line.T
        ink, ground = self.palette.ink, self.palette.ground
        marks: list[Mark] = [Line(x, y, ground, 3.5, opacity=0.6), Line(x, y, ink, 1.5, DASHED)]
        if len(x) and len(values) == 1:
            top = self.viewport.y.range[1] * (1 - 1e-9)
            marks.append(Text(x[0], top, f"limit {number(x[0])}", ink, 0, (8, 32), halo=ground))
        return marks
