"""Typesetting an update's lines: fractions, roots, powers, hats and tall brackets."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QWidget

from gdstudio.diagnosis.inside.maths import Piece, plain, row, word
from gdstudio.diagnosis.inside.words import Equation
from gdstudio.gui.plotting.painting import pen

_Ink = tuple[str, QFont] | QPainterPath


class _Box(NamedTuple):
    """Measured from the left end of its axis, the height at which a fraction's bar lies."""

    width: float
    up: float
    down: float
    inks: Sequence[tuple[float, float, _Ink]] = ()


def _placed(*boxes: tuple[float, float, _Box]) -> _Box:
    return _Box(
        max(x + box.width for x, _, box in boxes),
        max(box.up - y for _, y, box in boxes),
        max(box.down + y for _, y, box in boxes),
        [(x + u, y + v, ink) for x, y, box in boxes for u, v, ink in box.inks],
    )


def _beside(*boxes: _Box) -> _Box:
    return _placed(*((sum(b.width for b in boxes[:i]), 0, box) for i, box in enumerate(boxes)))


def _stroke(*points: tuple[float, float], curved: bool = False, room: float = 0) -> _Box:
    first, *rest = (QPointF(*point) for point in points)
    path = QPainterPath(first)
    if curved:
        path.quadTo(rest[0], rest[1])
    for point in rest * (not curved):
        path.lineTo(point)
    bounds = path.boundingRect()
    return _Box(max(bounds.right(), room), -bounds.top(), bounds.bottom(), [(0, 0, path)])


def _scaled(font: QFont, factor: float) -> QFont:
    font = QFont(font)
    font.setPointSizeF(font.pointSizeF() * factor)
    return font


def _box(piece: Piece, font: QFont) -> _Box:
    metrics = QFontMetricsF(font)
    em = metrics.height()
    if not piece.parts:
        font = QFont(font)
        font.setItalic(piece.kind == "letter")
        text = "\N{THIN SPACE}·\N{THIN SPACE}" if piece.text == "·" else piece.text
        width = QFontMetricsF(font).horizontalAdvance(text) + 0.06 * em * font.italic()
        return _Box(width, 0.52 * em, 0.48 * em, [(0, 0.28 * em, (text, font))])
    if piece.kind == "row":
        return _beside(*(_box(part, font) for part in piece.parts))
    a = _box(piece.parts[0], font)
    top, bottom = -a.up, a.down
    match piece.kind:
        case "power" | "index":
            b = _box(piece.parts[1], _scaled(font, 0.75))
            y = 0.25 * em if piece.kind == "index" else top + 0.55 * em - b.down
            return _placed((0, 0, a), (a.width, y, b))
        case "hat":
            x, y = 0.58 * a.width, -0.3 * em
            hat = _stroke((x - 0.17 * em, y), (x, y - 0.16 * em), (x + 0.17 * em, y))
            return _placed((0, 0, a), (0, 0, hat))
        case "root":
            tick = (0, 0.1 * em), (0.14 * em, 0), (0.3 * em, bottom - 0.1 * em), (0.55 * em, top)
            sign = _stroke(*tick, (0.7 * em + a.width, top))
            return _placed((0, 0, sign._replace(up=a.up + 0.15 * em)), (0.62 * em, 0, a))
        case "fraction":
            b = _box(piece.parts[1], font)
            width = max(a.width, b.width) + 0.5 * em
            return _placed(
                (0, 0, _stroke((0.12 * em, 0), (width - 0.12 * em, 0), room=width)),
                ((width - a.width) / 2, -a.down - 1, a),
                ((width - b.width) / 2, b.up + 1, b),
            )
        case "cases":
            b = _box(piece.parts[1], font)
            half = (a.up + a.down + b.up + b.down) / 2
            arm = [(0.5, -half), (0.3, 0.2 * em - half), (0.3, -0.2 * em), (0.1, 0)]
            brace = _stroke(*((x * em, y) for x, y in arm + [(x, -y) for x, y in arm[::-1]]))
            return _placed((0, 0, brace), (0.7 * em, a.up - half, a), (0.7 * em, half - b.down, b))
    if bottom - top < 1.6 * em:
        return _beside(_box(word(piece.text[0]), font), a, _box(word(piece.text[1]), font))
    left, right = ([(x * em, top), ((0.4 - x) * em, 0), (x * em, bottom)] for x in (0.4, 0.0))
    if piece.text != "()":  # bars, with feet if it is a floor
        foot = 0.2 * em * (piece.text != "||")
        bar = [(0.2 * em, top), (0.2 * em, bottom)]
        left, right = ([*bar, (0.2 * em + way * foot, bottom)] for way in (1, -1))
    ends = [_stroke(*end, curved=piece.text == "()", room=0.45 * em) for end in (left, right)]
    return _beside(ends[0], a, ends[1])


def _terms(piece: Piece) -> list[Piece]:
    """A sum's terms, each with the sign before it."""
    terms: list[list[Piece]] = [[]]
    for part in row(piece).parts:
        terms += [[]] if part.text in (" + ", " − ") else []
        terms[-1].append(part)
    return [row(*term) for term in terms]


def _within(piece: Piece, font: QFont, room: float) -> list[_Box]:
    """A term whole if it fits, or else its factors, in smaller type where even they do not."""
    box = _box(piece, font)
    if box.width <= room or room <= 0:
        return [box]
    if piece.kind == "row":
        return [box for part in piece.parts for box in _within(part, font, room)]
    return [_box(piece, _scaled(font, 0.96 * room / box.width))]


class RuleView(QWidget):
    """Each line in symbols, and once the update is reached, in numbers too."""

    def __init__(self) -> None:
        super().__init__()
        self._equations: list[Equation] = []
        self._worked = False
        self._boxes: list[tuple[float, float, _Box, int]] = []

    def display(self, equations: list[Equation], worked: bool) -> None:
        self._equations, self._worked = equations, worked
        lines = (
            f"{plain(e.target)} ← " + " = ".join(map(plain, e[1 : 4 if worked else 2]))
            for e in equations
        )
        self.setAccessibleDescription("\n".join(lines))
        self._lay_out()

    def resizeEvent(self, event: object) -> None:
        self._lay_out()

    def _lay_out(self) -> None:
        em, y = self.fontMetrics().height(), 0.0
        self._boxes = []
        for equation in self._equations:
            y += 0.5 * em
            for line in self._broken(equation, self.width() - 0.6 * em, em):
                y += max(box.up for _, box, _ in line)
                self._boxes += [(x, y, box, stage) for x, box, stage in line]
                y += max(box.down for _, box, _ in line) + 0.15 * em
        self.setFixedHeight(round(y + 0.3 * em))
        self.update()

    def _broken(
        self, equation: Equation, room: float, em: float
    ) -> list[list[tuple[float, _Box, int]]]:
        """Break before an equals sign if that is enough, and else between terms."""
        font, bold = self.font(), self.font()
        bold.setBold(True)
        target = _box(equation.target, font)
        x, indent = 0.6 * em + target.width, 0.6 * em + min(target.width, 1.5 * em)
        lines = [[(0.6 * em, target, 0)]]
        for stage, piece in enumerate(equation[1 : 4 if self._worked else 2]):
            if stage == 1 and piece == equation.result:
                continue
            face, most = bold if stage == 2 else font, room - indent - 1.5 * em
            sign = word(" = " if stage else " ← ")
            boxes = [box for term in _terms(piece) for box in _within(term, face, most)]
            boxes[0] = _beside(_box(sign, font), boxes[0])
            # Long symbols always get a line of their own, so that playback does not reflow them.
            if stage and (
                x + sum(b.width for b in boxes) > room or (stage == 1 and x > room / 2.6)
            ):
                lines.append([])
                x = indent
            for box in boxes:
                if x + box.width > room and x > indent + em:
                    lines.append([])
                    x = indent + em
                lines[-1].append((x, box, stage))
                x += box.width
        return lines

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = self.palette()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for x, y, box, stage in self._boxes:
                colour = (colours.link() if stage else colours.text()).color().name()
                painter.setPen(pen(colour, self.fontMetrics().height() / 15))
                for u, v, ink in box.inks:
                    if isinstance(ink, QPainterPath):
                        painter.drawPath(ink.translated(x + u, round(y + v) + 0.5))
                    else:
                        painter.setFont(ink[1])
                        painter.drawText(QPointF(x + u, round(y + v)), ink[0])
