"""A legend that stands below the plots, so that it never covers data."""

import math
from collections.abc import Sequence

from matplotlib.lines import Line2D

from gdstudio.export.drawing import marker_style
from gdstudio.export.lettering import FONT, shortened, width_of
from gdstudio.figures.marks import Entry, Figure, Points
from gdstudio.figures.scene import Scene

_GAP = 16
_LEAST = 120  # pixels of a name that are kept, however many names there are


def entries_of(scene: Scene, figures: Sequence[Figure]) -> list[Entry]:
    """The runs that are drawn, which in some plots is only the selected one, and then the keys."""
    drawn = {
        getattr(mark, "colour", None)
        for figure in figures
        for mark in (*figure.marks, *(t.line for t in figure.trails), *figure.moving(None))
    }
    keys = dict.fromkeys(entry for figure in figures for entry in figure.key)
    return [*(entry for entry in scene.legend if entry.colour in drawn), *keys]


class Legend:
    """To fit its room it takes smaller type, then shorter names, and lastly fewer of them."""

    def __init__(self, entries: Sequence[Entry], width: float, height: float) -> None:
        self.size = FONT - 0.5
        self.indent = 38 if any(entry.dash for entry in entries) else 30  # patterns need length
        columns = self._columns(entries, width, height)
        if not columns:
            self.size = FONT - 2.5
            columns = self._columns(entries, width, height)
        if not columns:
            rows, most = int(height / self._line), int(width / (_LEAST + self.indent + _GAP))
            across = min(most, math.ceil(len(entries) / rows))
            if (kept := rows * across - 1) < len(entries) - 1:
                entries = [*entries[:kept], Entry(f"and {len(entries) - kept} more", "none")]
            room = width / max(across, 1) - self.indent - _GAP
            entries = [e._replace(text=shortened(e.text, room, self.size)) for e in entries]
            columns = self._columns(entries, width + 1, height)

        self.height = self._line * max(map(len, columns), default=0)
        self.places: list[tuple[float, float, Entry]] = []  # from the top left
        x = (width - sum(map(self._width, columns)) + _GAP) / 2
        for column in columns:
            self.places += [(x, (row + 0.5) * self._line, e) for row, e in enumerate(column)]
            x += self._width(column)

    def sample(self, entry: Entry, x: float, y: float, point: float, bold: bool) -> Line2D:
        """What stands before an entry's text: a line, a symbol, or a symbol on a broken line."""
        length = self.indent - 8
        spot = length / 2 if entry.dash else length - 4  # a lone symbol stands close to its text
        line = Line2D([x, x + spot, x + length], [y] * 3, markevery=[1], color=entry.colour)
        if entry.symbol:
            size = 11 if entry.symbol == "square" else 8  # squares stand for pale areas
            line.set(**marker_style(Points((), (), entry.colour, size, entry.symbol), point))
        if entry.dash or not entry.symbol:
            line.set(linewidth=(2.6 if bold else 1.4) * point, dashes=entry.dash)
        return line

    @property
    def _line(self) -> float:
        return 1.4 * self.size

    def _width(self, column: Sequence[Entry]) -> float:
        return self.indent + max(width_of(entry.text[:500], self.size) for entry in column) + _GAP

    def _columns(
        self, entries: Sequence[Entry], width: float, height: float
    ) -> list[Sequence[Entry]]:
        """In as few rows as will fit, if any will."""
        for rows in range(1, int(height / self._line) + 1):
            columns = [entries[at : at + rows] for at in range(0, len(entries), rows)]
            if sum(map(self._width, columns)) <= width:
                return columns
        return []
