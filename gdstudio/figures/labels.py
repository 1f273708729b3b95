"""Finding each label a place where it covers no path, symbol or other label.

Points of the plot are complex numbers here, in pixels, so that a product turns them.
"""

import cmath
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from gdstudio.arrays import Array, Indices
from gdstudio.figures.marks import Figure, Label, Mark, Points, Text
from gdstudio.figures.placing import Placed, Strokes, place, width_of
from gdstudio.figures.viewport import Viewport

Spots = NDArray[np.complex128]

_CELL = 4.0  # pixels
_MOST_SPOTS = 10_000  # along paths; longer ones are so dense that sparser spots still find them
_PATH, _TAKEN = 1, 8  # the cost of covering a cell: with a path, and with a symbol or words


def beside(text: Text, reach: float) -> Label:
    """A label that stands as given if it can, and otherwise on another side of its point."""
    tall, slant = reach + 6, 0.75 * reach
    sides = [(0.0, reach, 0.0), (1.0, -reach, 0.0), (0.5, 0.0, -tall), (0.5, 0.0, tall)]
    for down in -slant - 6, slant + 6:
        sides += [(0.0, slant, down), (1.0, -slant, down)]
    others = (replace(text, align=align, offset=(right, down)) for align, right, down in sides)
    return Label((text, *others))


class Cells:
    """A number for each small square of a plot. A rim of cells stands for all that is outside."""

    def __init__(self, viewport: Viewport, outside: int) -> None:
        self.viewport = viewport
        grid = np.full(_shape(viewport), outside, np.int8)
        grid[1:-1, 1:-1] = 0
        self.values = grid.ravel()

    def at(self, spots: Spots) -> Indices:
        return _cells_at(spots, self.viewport)


def _shape(viewport: Viewport) -> tuple[int, int]:
    return math.ceil(viewport.height / _CELL) + 2, math.ceil(viewport.width / _CELL) + 2


def _cells_at(spots: Spots, viewport: Viewport) -> Indices:
    rows, columns = _shape(viewport)
    row = np.minimum(np.maximum(spots.imag / _CELL + 1, 0), rows - 1).astype(np.intp)
    column = np.minimum(np.maximum(spots.real / _CELL + 1, 0), columns - 1).astype(np.intp)
    return row * columns + column


def along(segments: Array) -> Spots:
    """Spots about a cell apart on rows of (x0, y0, x1, y1)."""
    ends = np.ascontiguousarray(segments).view(np.complex128)
    starts, ways = ends[:, 0], ends[:, 1] - ends[:, 0]
    lengths = np.abs(ways)
    counts = (lengths / max(_CELL, lengths.sum() / _MOST_SPOTS)).astype(np.intp) + 1
    rank = np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)
    return np.asarray(starts.repeat(counts) + rank * (ways / counts).repeat(counts))


@lru_cache(maxsize=128)
def patch(width: float, height: float) -> Spots:
    """Spots that fill a rectangle around 0."""
    x, y = (np.linspace(-s / 2, s / 2, math.ceil(s / _CELL) + 1) for s in (width, height))
    return np.asarray(np.add.outer(x, 1j * y)).ravel()


@lru_cache(maxsize=512)  # a drag asks about the same contours' labels on every frame
def _footprint(text: Text, viewport: Viewport) -> tuple[list[Placed], Indices]:
    """A text's lines in pixels, and the cells under them."""
    placed, spots = place(text, viewport), [np.empty(0, np.complex128)]
    for line in placed:
        assert isinstance(line, Text)
        width = width_of(line)
        around = patch(width + 4, 11 if line.small else 14) + (0.5 - line.align) * width
        spots.append(complex(line.x, line.y) + around * cmath.rect(1, math.radians(line.angle)))
    return placed, _cells_at(np.concatenate(spots), viewport)


class Arrangement:
    """Where the labels of one figure stand. `drawn` is its trails and still marks, as placed.

    It goes by whole paths and by the figure at step 0, so that no label moves during playback.
    """

    def __init__(
        self, figure: Figure, relief: Sequence[Mark], viewport: Viewport, drawn: Sequence[Placed]
    ) -> None:
        self._figure, self._relief, self._viewport, self._drawn = figure, relief, viewport, drawn

    def place(self, mark: Mark) -> list[Placed]:
        if isinstance(mark, Label) and mark in self._chosen:
            return self._chosen[mark]
        return place(mark, self._viewport)

    @cached_property
    def _chosen(self) -> dict[Label, list[Placed]]:
        cells = Cells(self._viewport, outside=_TAKEN)
        still, moving = self._figure.marks, self._figure.moving(0)
        paths = [p.segments for p in self._drawn if isinstance(p, Strokes) and not p.style.scenery]
        if paths:
            cells.values[cells.at(along(np.concatenate(paths)))] = _PATH
        for mark in *still, *moving:
            if isinstance(mark, Points) and not mark.pinned:  # the pinned ones are balls
                cells.values[cells.at(self._under(mark))] = _TAKEN
            elif isinstance(mark, Text):
                cells.values[_footprint(mark, self._viewport)[1]] = _TAKEN
        labels = [mark for mark in (*moving, *still, *self._relief) if isinstance(mark, Label)]
        return {label: self._claim(label, cells) for label in labels}

    def _under(self, points: Points) -> Spots:
        x, y = self._viewport.to_pixels(np.atleast_1d(points.x), np.atleast_1d(points.y))
        sound, side = np.isfinite(x) & np.isfinite(y), max(points.size - _CELL, 0)
        return np.add.outer(x[sound] + 1j * y[sound], patch(side, side)).ravel()

    def _claim(self, label: Label, cells: Cells) -> list[Placed]:
        """The first choice that is clear, or else the one that covers least."""
        tried = []
        for text in label.choices:
            placed, under = _footprint(text, self._viewport)
            cost = int(cells.values[under].sum())
            if placed:
                tried.append((cost, placed, under))
                if not cost:
                    break
        if not tried:
            return []
        cost, placed, under = min(tried, key=lambda choice: choice[0])
        if cost and label.optional:
            return []
        cells.values[under] = _TAKEN
        return placed
