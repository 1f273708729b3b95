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
from gdstudio.figures.levels import levels_of
from gdstudio.figures.marks import Arrows, Image, Line, Mark, Text
from gdstudio.figures.palette import Palette
from gdstudio.figures.placing import LETTER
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
    levels = np.nan_to_num(np.clip(shares[::-1], 0, 1) * 255, nan=256).astype(np.intp)
    dx, dy = (x[1] - x[0]) / 2, (y[1] - y[0]) / 2
    pixels = _ramp(colours).take(levels, axis=0)
    return Image(pixels, ((x[0] - dx, x[-1] + dx), (y[0] - dy, y[-1] + dy)))


@cache
def _ramp(colours: tuple[str, ...]) -> NDArray[np.uint8]:
    stops = np.array([list(bytes.fromhex(colour[1:] + "ff")) for colour in colours])
    places = np.linspace(0, len(stops) - 1, 256)
    ramp = np.column_stack([np.interp(places, range(len(stops)), part) for part in stops.T])
    return np.vstack([ramp, np.zeros(4)]).round().astype(np.uint8)


def contours(x: Array, y: Array, heights: Array, levels: Sequence[float]) -> list[Array]:
    """For each level its points, with a row of NaN between separate lines."""
    tracer = contourpy.contour_generator(x, y, heights, line_type="ChunkCombinedNan")
    found = [tracer.lines(level)[0][0] for level in levels]
    return [np.empty((0, 2)) if points is None else np.array(points) for points in found]


@np.errstate(all="ignore")
def _relief(field: Heights, viewport: Viewport, x: Array, y: Array, heights: Array) -> list[Mark]:
    heights, shares, levels, _ = levels_of(heights, field.shading, field.floor)
    lines = contours(x, y, heights, levels)
    labels = _label(lines, distinct_labels(levels), viewport, field.palette.contour)
    return [
        shaded(x, y, shares, field.palette.relief),
        *(Line(line[:, 0], line[:, 1], field.palette.contour, 1.0, opacity=0.45) for line in lines),
        *labels,
        *(_arrows(field, viewport) if levels else []),
    ]


def _label(lines: list[Array], texts: list[str], viewport: Viewport, colour: str) -> list[Text]:
    """Label each contour where there is room, and cut it out from under its label."""
    labels: list[Text] = []
    taken: list[tuple[complex, float]] = []
    for line, text in zip(lines[::-1], texts[::-1], strict=True):
        x, y = viewport.to_pixels(line[:, 0], line[:, 1])
        spots, half = x + 1j * y, 0.45 * LETTER * len(text) + 3
        edge = np.minimum(np.minimum(x, viewport.width - x), np.minimum(y, viewport.height - y))
        breaks = [-1, *np.flatnonzero(np.isnan(x)), len(x)]
        pieces = sorted(map(range, np.add(breaks[:-1], 1), breaks[1:]), key=len)[:-4:-1]
        for piece in pieces:
            index = np.array(piece[3:-3], int)
            if np.abs(np.diff(spots[index])).sum() < 8 * half:
                continue
            free = edge[index] > half + 4
            for spot, radius in taken:
                free &= np.abs(spots[index] - spot) > half + radius
            if free.any():
                # Labels that gather at one height read across the lines like a scale.
                index = index[free]
                best = index[np.abs(y[index] - 0.4 * viewport.height).argmin()]
                angle = math.degrees(np.angle(spots[best + 3] - spots[best - 3]))
                upright, at = (angle + 90) % 180 - 90, line[best]
                labels.append(Text(at[0], at[1], text, colour, 0.5, angle=upright, small=True))
                taken.append((spots[best], half))
                line[np.abs(spots - spots[best]) < half] = np.nan
    return labels


def _arrows(field: Heights, viewport: Viewport) -> list[Mark]:
    """The way that a step would go from each of a grid of points."""
    if not field.arrows:
        return []
    x, y = np.meshgrid(np.arange(22, viewport.width, 38.0), np.arange(22, viewport.height, 38.0))
    points = np.column_stack(viewport.to_data(x.ravel(), y.ravel()))
    downhill = -field.section.slope(points)
    pixel = np.ptp(viewport.box, axis=1) / (viewport.width, viewport.height)
    way = 16 * downhill / np.hypot(*(downhill / pixel).T)[:, None]
    (x, y), (dx, dy) = (points - way / 2).T, way.T
    return [Arrows(x, y, dx, dy, field.palette.contour, opacity=0.8)]
