"""Putting marks into a viewport. What comes out is in pixels, ready for either renderer."""

import math
import textwrap
from dataclasses import dataclass, replace

import numpy as np

from gdstudio.arrays import Array, Indices
from gdstudio.figures.marks import Arrows, Image, Label, Line, Mark, Points, Rule, Text
from gdstudio.figures.thinning import ink, thin
from gdstudio.figures.viewport import Viewport

AHEAD = 0.36  # the opacity of a trail beyond the playhead
LINE = 17.0  # from one line of text to the next
SMALL = 0.88  # the size of small type, as a share of the usual
_LETTER = 6.6  # a typical letter's width
_DENSE = 6000  # pixels of ink from which a wide line would be a blot, and slow to draw


@dataclass(frozen=True, eq=False)
class Strokes:
    segments: Array  # rows of (x0, y0, x1, y1)
    ends: Indices  # the step at which each segment ends
    style: Line

    def count_until(self, step: int) -> int:
        return int(np.searchsorted(self.ends, step, "right"))

    def joined(self, start: int = 0, stop: int | None = None) -> Array:
        """Some segments as one list of points, with a row of NaN wherever the pen lifts."""
        segments = self.segments[start:stop]
        gaps = np.abs(segments[1:, :2] - segments[:-1, 2:]) > 1e-6
        if not gaps.any():
            return np.concatenate([segments[:1, :2], segments[:, 2:]])
        lifts = np.append(True, gaps.any(axis=1))
        points = np.hstack([np.full((len(segments), 2), np.nan), segments]).reshape(-1, 3, 2)
        return np.asarray(points[np.column_stack([lifts, lifts, np.ones_like(lifts)])][1:])


Placed = Strokes | Points | Text | Image


def place(mark: Mark, viewport: Viewport) -> list[Placed]:
    match mark:
        case Line():
            return [strokes(mark, viewport)]
        case Rule():
            at = np.full(2, mark.value)
            x, y = (at, viewport.y.range) if mark.axis == "x" else (viewport.x.range, at)
            return [strokes(Line(np.array(x), np.array(y), mark.colour, 1.0, mark.dash), viewport)]
        case Arrows():
            return [_arrows(mark, viewport)]
        case Points():
            return [_points(mark, viewport)]
        case Text():
            return _text(mark, viewport)
        case Label():
            return _text(mark.choices[0], viewport)
        case Image():
            x, y = viewport.to_pixels(*mark.box)
            return [replace(mark, box=((float(x[0]), float(x[1])), (float(y[1]), float(y[0]))))]


def strokes(line: Line, viewport: Viewport) -> Strokes:
    segments, ends = thin(line, viewport)
    dense = line.width > 1 and ink(segments) > _DENSE
    return Strokes(segments, ends, replace(line, width=1.0) if dense else line)


@np.errstate(all="ignore")
def _arrows(mark: Arrows, viewport: Viewport) -> Strokes:
    """Points are complex numbers here, so that a product turns a barb."""
    x, y = viewport.to_pixels([mark.x, mark.x + mark.dx], [mark.y, mark.y + mark.dy])
    tail, tip = x + 1j * y
    length = np.abs(tip - tail)
    barb = (tail - tip) / length * np.minimum(0.4 * length, 3 + 3 * mark.width)
    turn, gap = np.exp(0.45j), np.full(len(tip), np.nan)
    path = np.column_stack([tail, tip, gap, tip + barb * turn, tip, tip + barb / turn, gap]).ravel()
    x, y = viewport.to_data(path.real, path.imag)
    return strokes(Line(x, y, mark.colour, mark.width, opacity=mark.opacity), viewport)


def _points(mark: Points, viewport: Viewport) -> Points:
    x, y = viewport.to_pixels(np.atleast_1d(mark.x), np.atleast_1d(mark.y))
    inside = (x > -1) & (x < viewport.width + 1) & (y > -1) & (y < viewport.height + 1)
    if mark.pinned and not inside[0] and not np.isnan(x[0]) and not np.isnan(y[0]):
        return _pointer(mark, np.array([x[0], y[0]]), viewport)
    return replace(mark, x=x[inside], y=y[inside])


def _pointer(mark: Points, point: Array, viewport: Viewport) -> Points:
    """Stands at the edge for a point that is out of view."""
    middle = np.array([viewport.width, viewport.height]) / 2
    away = point.clip(-1e150, 1e150) - middle
    beyond, reach = np.abs(away) > middle, np.abs(away) / np.maximum(middle - mark.size, 1)
    if not beyond.all() and (viewport.x.whole or reach.max() < 3):
        at, towards = middle + away / np.maximum(reach, 1), away * beyond  # level with the point
    else:
        at, towards = middle + away / reach.max(), away  # on the way to it from the middle
    angle = math.degrees(math.atan2(towards[1], towards[0]))
    return replace(mark, x=at[:1], y=at[1:], symbol="pointer", angle=angle, size=mark.size + 2)


def width_of(text: Text) -> float:
    """An estimate, since only a renderer knows the font."""
    return _letter(text) * len(text.text)


def _letter(text: Text) -> float:
    return _LETTER * SMALL if text.small else _LETTER


def _text(mark: Text, viewport: Viewport) -> list[Placed]:
    if mark.in_corner:
        x, y = mark.x * viewport.width, mark.y * viewport.height
    else:
        x, y = map(float, viewport.to_pixels(mark.x, mark.y))
    if not (0 <= x <= viewport.width and 0 <= y <= viewport.height):
        return []
    if not (mark.angle or mark.in_corner):
        return [_kept_within(mark, x, y, viewport)]
    x, y, lines = x + mark.offset[0], y + mark.offset[1], [mark.text]
    if mark.in_corner and mark.align == 0 and x + width_of(mark) > viewport.width:
        lines = textwrap.wrap(mark.text, max(12, int((viewport.width - x) / _letter(mark))))
    return [replace(mark, x=x, y=y + LINE * i, text=line) for i, line in enumerate(lines)]


def _kept_within(mark: Text, x: float, y: float, viewport: Viewport) -> Text:
    """Near an edge, a text flips to the other side of its point."""
    (right, down), align, width = mark.offset, mark.align, width_of(mark)
    if align == 0 and x + right + width > viewport.width and x > viewport.width / 2:
        right, align = -right, 1.0
    elif align == 1 and x + right < width and x < viewport.width / 2:
        right, align = -right, 0.0
    elif align == 0.5:
        half = 0.65 * width  # with room for large type
        x = min(max(x + right, half), viewport.width - half) - right
    if not 8 < y + down < viewport.height - 8:
        down = -down
    return replace(mark, x=x + right, y=y + down, align=align)
