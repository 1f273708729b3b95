"""A figure is two axes and some marks, in the data's own coordinates. Sizes are in pixels."""

from collections.abc import Callable, Generator, Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gdstudio.arrays import Array, Indices
from gdstudio.experiment.view import Box, Range
from gdstudio.figures.scale import Scale

if TYPE_CHECKING:
    from gdstudio.figures.viewport import Viewport

Playhead = float | None
Symbol = Literal["circle", "ring", "square", "star", "diamond", "pointer"]
Dash = tuple[float, ...]  # lengths on and off, in line widths

SOLID: Dash = ()
DASHED: Dash = (4, 3)
DOTTED: Dash = (1, 2.5)
LONG_DASHED: Dash = (9, 3)
DASH_DOT: Dash = (6, 2, 1, 2)
DASH_DOT_DOT: Dash = (4, 2, 1, 2, 1, 2)
HALO = 0.85  # the opacity of a text's backing
_POLYGONS = {  # the angle of the first corner, and how far out each corner is
    "square": (45, [0.66] * 4),
    "diamond": (0, [0.66] * 4),
    "star": (-90, [0.62, 0.31] * 5),
    "pointer": (0, [0.7] * 3),
}


@dataclass(frozen=True, eq=False)
class Line:
    x: Array
    y: Array  # NaN breaks the line
    colour: str
    width: float = 1.5
    dash: Dash = SOLID
    opacity: float = 1.0
    escapes: bool = False  # a diverging path is not followed once it has left the view for good
    scenery: bool = False  # labels need not keep off it


@dataclass(frozen=True, eq=False)
class Trail:
    """A line with a point for each step: strong up to the playhead, and faint beyond it."""

    line: Line
    step_at: Callable[[Playhead], int]


@dataclass(frozen=True, eq=False)
class Rule:
    """A line right across the plot, at one value of an axis."""

    axis: Literal["x", "y"]
    value: float
    colour: str
    dash: Dash = SOLID


@dataclass(frozen=True, eq=False)
class Arrows:
    x: Array
    y: Array
    dx: Array
    dy: Array
    colour: str
    width: float = 1.0
    opacity: float = 1.0


@dataclass(frozen=True, eq=False)
class Points:
    x: ArrayLike
    y: ArrayLike
    colour: str
    size: float = 8.0
    symbol: Symbol = "circle"
    outline: str = ""
    opacity: float = 1.0
    pinned: bool = False  # if out of view, it waits at the edge and points the way
    angle: float = 0.0  # degrees clockwise


@dataclass(frozen=True, eq=False)
class Text:
    """Plain text, never markup. `align` puts its left (0), middle (0.5) or right (1) at x."""

    x: float
    y: float
    text: str
    colour: str
    align: float = 0.0
    offset: tuple[float, float] = (0.0, 0.0)  # rightwards and downwards
    angle: float = 0.0
    halo: str = ""  # a colour to back it with, where it may lie over lines
    small: bool = False
    in_corner: bool = False  # x and y are shares of the plot's width and height, from the top left


@dataclass(frozen=True, eq=False)
class Label:
    """A text that takes the first of its choices of place where nothing is in the way."""

    choices: tuple[Text, ...]
    optional: bool = False  # it is left out rather than cover anything


@dataclass(frozen=True, eq=False)
class Image:
    pixels: NDArray[np.uint8]  # rows from the top, columns, and RGBA
    box: Box
    smooth: bool = True


Mark = Line | Rule | Arrows | Points | Text | Label | Image


class Field(Protocol):
    """Marks that take a while to compute, and depend on what is in view. The worker makes them."""

    @property
    def subject(self) -> Hashable:
        """Fields with equal subjects give equal marks."""

    def survey(
        self, viewport: "Viewport", finest: float
    ) -> Generator[list[Mark] | None, None, None]:
        """Yield ever sharper marks, down to `finest` pixels a cell, and None between them."""


class Handles(NamedTuple):
    """Things that can be dragged, each with a number that tells their owner which it is."""

    numbers: Indices
    x: Array
    y: Array


class Entry(NamedTuple):
    """A line of a legend."""

    text: str
    colour: str
    dash: Dash = SOLID
    symbol: Symbol | None = None


@dataclass(frozen=True)
class Axis:
    label: str
    range: Range
    scale: Scale = Scale()  # noqa: RUF009 - immutable
    whole: bool = False  # it counts, so ticks fall on whole numbers
    ticked: bool = True


@dataclass(frozen=True, eq=False)
class Figure:
    """Drawn in this order: the field, the marks, the trails, and whatever moves."""

    x: Axis
    y: Axis
    title: str = ""
    field: Field | None = None
    marks: Sequence[Mark] = ()
    trails: Sequence[Trail] = ()
    moving: Callable[[Playhead], Sequence[Mark]] = lambda playhead: ()
    backdrop: Callable[[Playhead], Sequence[Mark]] = lambda playhead: ()  # moves, behind all else
    key: Sequence[Entry] = ()  # explains the marks that are not runs
    round: bool = False  # a unit is as long on both axes, so a round bowl looks round
    timed: bool = True  # whether the playhead makes a difference to it
    handles: Handles | None = None
    readout: Callable[[float, float], str] | None = None


def alike(a: Mark, b: Mark) -> bool:
    """Whether two marks would be drawn the same."""
    return type(a) is type(b) and all(map(_same, vars(a).values(), vars(b).values()))


def _same(a: object, b: object) -> bool:
    if a is b:
        return True
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        if a.size < 10_000:
            return a.shape == b.shape and a.tobytes() == b.tobytes()
        # Views of one array are the usual case, and need no look at a million values.
        same_view = a.__array_interface__ == b.__array_interface__
        return same_view or np.array_equal(a, b, equal_nan=True)
    return type(a) is type(b) and a == b


def outline_of(symbol: Symbol, angle: float) -> Array | None:
    """A symbol's corners for a size of 1, with y downwards. None for the round ones."""
    if symbol not in _POLYGONS:
        return None
    first, radii = _POLYGONS[symbol]
    turns = np.radians(first + angle + np.arange(len(radii)) * 360 / len(radii))
    return np.column_stack([radii * np.cos(turns), radii * np.sin(turns)])
