"""Cutting a line down to what the pixels can show.

Drawing costs by the length of ink. A run near the stability limit crosses the view at every step,
and a long one has a million steps, yet neither needs more than a few thousand segments.
"""

import numpy as np
from numpy.typing import NDArray

from gdstudio.arrays import Array, Indices
from gdstudio.figures.marks import Line
from gdstudio.figures.viewport import Viewport
from gdstudio.training.outline import EXACT, extremes

_CELL = 1.5  # pixels
_EDGE = 4.0  # pixels beyond the view, so that wide lines end out of sight
_MOST_INK = 120_000  # pixels of length
_FAR = 1e9  # pixels; between two points further out, rounding decides where a line would cross


@np.errstate(all="ignore")
def thin(line: Line, viewport: Viewport) -> tuple[Array, Indices]:
    """Segments in view as rows of (x0, y0, x1, y1) in pixels, and the point at which each ends."""
    index = _worth_a_look(line, viewport)
    points = np.column_stack(viewport.to_pixels(line.x[index], line.y[index]))
    if len(points) > 16:
        cells = np.floor(points / _CELL)
        moved = np.append((cells[1:] != cells[:-1]).any(axis=1), True)
        moved[0] = True
        points, index = points[moved], index[moved]
    segments, ends = np.hstack([points[:-1], points[1:]]), index[1:]
    if not ((points > -_EDGE) & (points < (viewport.width + _EDGE, viewport.height + _EDGE))).all():
        segments, visible = _clip(points[:-1], points[1:], viewport)
        segments, ends = segments[visible], ends[visible]
    return _without_repeats(segments, ends)


def _without_repeats(segments: Array, ends: Indices) -> tuple[Array, Indices]:
    """Ink laid where there is ink already shows nothing. Long segments match ever more loosely."""
    cell, most = _CELL, _MOST_INK / 10
    while ink(segments) > most and cell < 30:
        sizes = np.where(_lengths(segments) > 8 * cell, cell, _CELL)
        cells = np.floor(segments / sizes[:, None]).astype(np.int64) + 16
        keys = cells @ (2 ** (15 * np.arange(4)))  # the cells of both ends, as one number
        keys[sizes > _CELL] *= -1  # loose cells are not the fine ones of the same number
        first = np.sort(np.unique(keys, return_index=True)[1])
        segments, ends = segments[first], ends[first]
        cell, most = cell * 1.6, _MOST_INK
    return segments, ends


def ink(segments: Array) -> float:
    return float(_lengths(segments).sum())


def _lengths(segments: Array) -> Array:
    return np.hypot(segments[:, 2] - segments[:, 0], segments[:, 3] - segments[:, 1])


def _worth_a_look(line: Line, viewport: Viewport) -> Indices:
    x, y, count = line.x, line.y, len(line.x)
    if count <= EXACT and not line.escapes:
        return np.arange(count)
    (left, right), (bottom, top) = viewport.box
    if line.escapes:
        near = (x >= left) & (x <= right) & (y >= bottom) & (y <= top)
    else:  # a segment can cross the view unless both its ends are beyond the same edge
        beyond = (x < left, x > right, y < bottom, y > top)
        near = ~np.logical_or.reduce([side[:-1] & side[1:] for side in beyond])
    if not near.any():
        return np.arange(0)
    first = max(0, int(near.argmax()) - 1)
    stop = min(count, len(near) - int(near[::-1].argmax()) + 1)
    return extremes((x, y), first, stop)


def _clip(a: Array, b: Array, viewport: Viewport) -> tuple[Array, NDArray[np.bool_]]:
    """Liang and Barsky's clipping, to just outside the view. Also says which segments remain."""
    low, high = np.full(2, -_EDGE), np.array([viewport.width, viewport.height]) + _EDGE
    # Measuring from the nearer end keeps its digits when the other is at 1e130.
    swap = (np.abs(a).max(axis=1) > np.abs(b).max(axis=1))[:, None]
    near, way = np.where(swap, b, a), np.where(swap, a - b, b - a)
    way = np.where(way == 0, 1e-200, way)
    to_low, to_high = (low - near) / way, (high - near) / way
    enter = np.minimum(to_low, to_high).max(axis=1, initial=0)[:, None]
    leave = np.maximum(to_low, to_high).min(axis=1, initial=1)[:, None]
    first, second = near + enter * way, near + leave * way
    segments = np.where(swap, np.hstack([second, first]), np.hstack([first, second]))
    sound = (np.abs(near).max(axis=1) < _FAR) & np.isfinite(segments).all(axis=1)
    return segments, (enter <= leave)[:, 0] & sound
