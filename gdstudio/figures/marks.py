"""A figure is two axes and some marks, in the data's own coordinates. Sizes are in pixels."""

from collections.abc import Callable, Generator, Hashable, Sequence
from dataclasses import dataclass, fields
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


@dataclass(frozen=True, eq=False)
class Line:
    x: Array
    y: Array  # NaN breaks the line
    colour: str
    width: float = 1.5
    dash: Dash = SOLID
    opacity: float = 1.0
    escapes: bool = False  # a diverging path is not followed once it has left the view for good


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
class Image:
    pixels: NDArray[np.uint8]  # rows from the top, columns, and RGBA
    box: Box
    smooth: bool = True


Mark = Line | Rule | Arrows | Points | Text | Image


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


def alike(a: object, b: object) -> bool:
    """Whether two marks would be drawn the same."""
    if type(a) is not type(b) or not isinstance(a, Mark):
        return False
    for field in fields(a):
        mine, theirs = getattr(a, field.name), getattr(b, field.name)
        arrays = isinstance(mine, np.ndarray)
        if mine is not theirs and not (_same(mine, theirs) if arrays else mine == theirs):
            return False
    return True


def _same(a: Array, b: Array) -> bool:
    # Views of one array are the usual case, and need no look at a million values.
    same_view = a.__array_interface__ == getattr(b, "__array_interface__", None)
    return same_view or np.array_equal(a, b, equal_nan=True)


def outline_of(symbol: Symbol, angle: float) -> Array | None:
    """A symbol's corners for a size of 1, with y downwards. None for the round ones."""
    radii = {
        "square": [0.66] * 4,
        "diamond": [0.66] * 4,
        "star": [0.62, 0.31] * 5,
        "pointer": [0.7] * 3,
    }.get(symbol)
    if radii is None:
        return None
    first = {"square": 45, "star": -90}.get(symbol, 0) + angle
    turns = np.radians(first + np.arange(len(radii)) * 360 / len(radii))
    return np.column_stack([radii * np.cos(turns), radii * np.sin(turns)])
