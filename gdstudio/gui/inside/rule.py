"""An update's equations, broken into lines that fit the dock."""

from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from gdstudio.diagnosis.inside.maths import Piece, plain, row, word
from gdstudio.diagnosis.inside.words import Equation
from gdstudio.gui.inside.typesetting import Box, beside, scaled, typeset
from gdstudio.gui.plotting.painting import pen

_SYMBOLS, _NUMBERS, _RESULT = range(3)  # the stages of working an equation out


class _Part(NamedTuple):
    x: float
    box: Box
    stage: int


def _terms(piece: Piece) -> list[Piece]:
    """A sum's terms, each with the sign before it."""
    terms: list[list[Piece]] = [[]]
    for part in row(piece).parts:
        if part.text in (" + ", " − "):
            terms.append([])
        terms[-1].append(part)
    return [row(*term) for term in terms]


def _within(piece: Piece, font: QFont, room: float) -> list[Box]:
    """A term whole if it fits, or else its factors, in smaller type where even they do not."""
    box = typeset(piece, font)
    if box.width <= room or room <= 0:
        return [box]
    if piece.kind == "row":
        return [box for part in piece.parts for box in _within(part, font, room)]
    return [typeset(piece, scaled(font, 0.96 * room / box.width))]


class RuleView(QWidget):
    """Each line in symbols, and once the update is reached, in numbers too."""

    def __init__(self) -> None:
        super().__init__()
        self._equations: list[Equation] = []
        self._worked = False
        self._lines: list[tuple[float, list[_Part]]] = []  # each after the y of its axis

    def display(self, equations: list[Equation], worked: bool) -> None:
        self._equations, self._worked = equations, worked
        lines = (
            f"{plain(equation.target)} ← {' = '.join(map(plain, self._stages(equation)))}"
            for equation in equations
        )
        self.setAccessibleDescription("\n".join(lines))
        self._lay_out()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = self.palette()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for y, line in self._lines:
                for x, box, stage in line:
                    brush = colours.text() if stage == _SYMBOLS else colours.link()
                    painter.setPen(pen(brush.color().name(), self.fontMetrics().height() / 15))
                    box.paint(painter, x, y)

    def _stages(self, equation: Equation) -> list[Piece]:
        if self._worked:
            return [equation.symbols, equation.numbers, equation.result]
        return [equation.symbols]

    def _lay_out(self) -> None:
        em, y = self.fontMetrics().height(), 0.0
        self._lines = []
        for equation in self._equations:
            y += 0.5 * em
            for line in self._broken(equation, self.width() - 0.6 * em, em):
                y += max(part.box.up for part in line)
                self._lines.append((y, line))
                y += max(part.box.down for part in line) + 0.15 * em
        self.setFixedHeight(round(y + 0.3 * em))
        self.update()

    def _broken(self, equation: Equation, room: float, em: float) -> list[list[_Part]]:
        """Break before an equals sign if that is enough, and else between terms."""
        font, bold = self.font(), self.font()
        bold.setBold(True)
        margin, target = 0.6 * em, typeset(equation.target, font)
        indent = margin + min(target.width, 1.5 * em)
        widest = room - indent - 1.5 * em
        lines, x = [[_Part(margin, target, _SYMBOLS)]], margin + target.width
        for stage, piece in enumerate(self._stages(equation)):
            if stage == _NUMBERS and piece == equation.result:
                continue
            face = bold if stage == _RESULT else font
            boxes = [box for term in _terms(piece) for box in _within(term, face, widest)]
            sign = word(" ← " if stage == _SYMBOLS else " = ")
            boxes[0] = beside(typeset(sign, font), boxes[0])
            overflows = stage != _SYMBOLS and x + sum(box.width for box in boxes) > room
            # Long symbols always get a line of their own, so that playback does not reflow them.
            if overflows or (stage == _NUMBERS and x > room / 2.6):
                lines.append([])
                x = indent
            for box in boxes:
                if x + box.width > room and x > indent + em:
                    lines.append([])
                    x = indent + em
                lines[-1].append(_Part(x, box, stage))
                x += box.width
        return lines
