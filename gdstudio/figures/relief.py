"""Surveying a field: shading, labelled contours and arrows for the part in view."""

import math
from collections.abc import Generator, Hashable, Sequence
from dataclasses import dataclass
from functools import cache

import contourpy
import numpy as np
from numpy.typing import NDArray

from gdstudio.analysis.section import Section
from gdstudio.arrays import Array
from gdstudio.experiment.view import Shading
from gdstudio.figures.contour_labels import contour_labels
from gdstudio.figures.levels import levels_of
from gdstudio.figures.marks import Arrows, Image, Line, Mark, Text
from gdstudio.figures.palette import Palette, blended, hex_of
from gdstudio.figures.scale import distinct_labels
from gdstudio.figures.viewport import Viewport

_BUDGETS = (2e6, 2e7, 2e8)  # numbers handled by each pass, from a first look to the last


@dataclass(frozen=True, eq=False)
class Heights:
    """A field of heights over the plane."""

    subject: Hashable  # equal subjects have equal heights
    section: Section
    floor: float | None  # the lowest height anywhere, if known
    shading: Shading
    palette: Palette
    arrows: bool

    def survey(self, viewport: Viewport, finest: float) -> Generator[list[Mark] | None, None, None]:
        pixels, cost = np.array([viewport.width, viewport.height]), self.section.cost
        cells = [max(finest, math.sqrt(pixels.prod() * cost / budget)) for budget in _BUDGETS]
        for cell in sorted(set(cells), reverse=True):
            columns, rows = np.maximum(pixels / cell, 8).astype(int)
            x, y = np.linspace(*viewport.x.range, columns), np.linspace(*viewport.y.range, rows)
            yield _relief(self, viewport, x, y, (yield from self.section.over(x, y)))


def shaded(x: Array, y: Array, shares: Array, colours: tuple[str, ...]) -> Image:
    """Colour a grid of values from 0 to 1. NaN is left clear."""
    dx, dy = (x[1] - x[0]) / 2, (y[1] - y[0]) / 2
    box = (x[0] - dx, x[-1] + dx), (y[0] - dy, y[-1] + dy)
    return Image(_coloured(shares[::-1], colours), box)


def _coloured(shares: Array, colours: tuple[str, ...]) -> NDArray[np.uint8]:
    steps = np.nan_to_num(np.clip(shares, 0, 1) * 255, nan=256).astype(np.intp)
    return _ramp(colours).take(steps, axis=0)


@cache
def _ramp(colours: tuple[str, ...]) -> NDArray[np.uint8]:
    """256 opaque colours, and a clear one."""
    ramp = np.column_stack([blended(np.linspace(0, 1, 256), colours), np.full(256, 255)])
    return np.vstack([ramp, np.zeros(4)]).round().astype(np.uint8)


def contours(x: Array, y: Array, heights: Array, levels: Sequence[float]) -> list[Array]:
    """For each level its points, with a row of NaN between separate lines."""
    tracer = contourpy.contour_generator(x, y, heights, line_type="ChunkCombinedNan")
    found = [tracer.lines(level)[0][0] for level in levels]
    return [np.empty((0, 2)) if points is None else np.array(points) for points in found]


@np.errstate(all="ignore")
def _relief(field: Heights, viewport: Viewport, x: Array, y: Array, heights: Array) -> list[Mark]:
    palette, levels = field.palette, levels_of(heights, field.shading, field.floor)
    lines = contours(x, y, levels.heights, levels.contours)
    # A label is backed with the shading's own colour, and so seems to cut a gap in its line.
    backings = _coloured(np.array(levels.contour_shares), palette.relief)
    texts = [
        Text(0, 0, text, palette.contour, 0.5, halo=hex_of(backing), small=True)
        for text, backing in zip(distinct_labels(levels.contours), backings, strict=True)
    ]
    return [
        shaded(x, y, levels.shares, palette.relief),
        *(Line(line[:, 0], line[:, 1], palette.contour, 1.0, opacity=0.45) for line in lines),
        *([_arrows(field, viewport)] if field.arrows and lines else []),
        *contour_labels(lines, texts, viewport),
    ]


def _arrows(field: Heights, viewport: Viewport) -> Arrows:
    """The way that a step would go from each of a grid of points."""
    x, y = np.meshgrid(np.arange(22, viewport.width, 38.0), np.arange(22, viewport.height, 38.0))
    points = np.column_stack(viewport.to_data(x.ravel(), y.ravel()))
    downhill = -field.section.slope(points)
    pixel = np.ptp(viewport.box, axis=1) / (viewport.width, viewport.height)
    way = 16 * downhill / np.hypot(*(downhill / pixel).T)[:, None]
    (x, y), (dx, dy) = (points - way / 2).T, way.T
    return Arrows(x, y, dx, dy, field.palette.contour, opacity=0.8)
