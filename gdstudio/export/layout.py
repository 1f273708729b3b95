"""Where each panel of a page goes, in pixels from the top left.

A panel is given as its figure on every slide of a deck, and gets the room that any of them needs.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gdstudio.export.lettering import FONT, width_of, wrapped
from gdstudio.figures.marks import Figure
from gdstudio.figures.placing import LINE
from gdstudio.figures.viewport import Viewport

Stack = Sequence[Sequence[Figure]]  # panels that stand above each other
_SPILL = 16  # to the right of a plot, for half of its last tick's label


class Cell(NamedTuple):
    x: float
    y: float
    width: float
    height: float


class Frame(NamedTuple):
    """One slide's panel: the cell within its axes, and the lines of text around that."""

    figure: Figure
    cell: Cell
    margin: float  # to the left, for the ticks and the label
    title: list[str]
    x_label: list[str]
    y_label: list[str]


def frames_of(columns: Sequence[Stack], slide: int, body: Cell, wide: bool) -> Iterator[Frame]:
    """The overview's side plots go beside the landscape on a wide page, and else below it."""
    (main, *sides), (x, y, width, height) = columns, body
    if not sides:
        yield from _stacked(main, slide, body)
    elif wide:
        yield from _stacked(main, slide, Cell(x, y, 0.57 * width, height))
        yield from _stacked(sides[0], slide, Cell(x + 0.57 * width, y, 0.43 * width, height))
    else:
        yield from _stacked(main, slide, Cell(x, y, width, 0.6 * height))
        each = width / len(sides[0])
        for i, panel in enumerate(sides[0]):
            below = Cell(x + i * each, y + 0.6 * height, each, 0.4 * height)
            yield from _stacked([panel], slide, below)


def _stacked(stack: Stack, slide: int, room: Cell) -> Iterator[Frame]:
    """They share one margin, so that their axes line up."""
    frames, margin, each = [], 0.0, room.height / len(stack)
    for row, figures in enumerate(stack):
        titles = [wrapped(figure.title, room.width - 80) for figure in figures]
        across = [wrapped(figure.x.label, room.width - 80) for figure in figures]
        above = 8 + LINE * max(map(len, titles))
        height = each - above - 24 * figures[0].x.ticked - LINE * max(map(len, across))
        up = [wrapped(figure.y.label, height + 16) for figure in figures]
        for figure, lines in zip(figures, up, strict=True):
            margin = max(margin, LINE * len(lines) + _ticks_width(figure, room.width, height))
        texts = titles[slide], across[slide], up[slide]
        frames.append((figures[slide], room.y + row * each + above, max(height, 1.0), texts))
    width = max(room.width - margin - _SPILL, 1.0)
    for figure, y, height, texts in frames:
        yield Frame(figure, Cell(room.x + margin, y, width, height), margin, *texts)


def _ticks_width(figure: Figure, room: float, height: float) -> float:
    """The ticks can depend on the plot's width, which depends on them. So several are tried."""
    widths = range(int(room) - 130, int(room), 20)
    texts = (text for width in widths for _, text in Viewport.of(figure, width, height).ticks()[1])
    return max((width_of(text, FONT - 1) + 11 for text in texts), default=0)
