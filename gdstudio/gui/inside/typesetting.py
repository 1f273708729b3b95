"""Typesetting a formula: fractions, roots, powers, hats and tall brackets.

As in TeX, everything is a box, and larger boxes are made by placing smaller ones. Lengths are in
pixels, y grows downwards, and `em` is the height of a line of text.
"""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF
from PySide6.QtGui import QFont, QFontMetricsF, QPainter, QPainterPath

from gdstudio.diagnosis.inside.maths import Piece, word

Ink = tuple[str, QFont] | QPainterPath


class Box(NamedTuple):
    """Measured from the left end of its axis, the height at which a fraction's bar lies."""

    width: float
    up: float
    down: float
    inks: Sequence[tuple[float, float, Ink]] = ()

    def paint(self, painter: QPainter, x: float, y: float) -> None:
        for across, down, ink in self.inks:
            level = round(y + down)  # on whole pixels, bars and letters stay sharp
            if isinstance(ink, QPainterPath):
                painter.drawPath(ink.translated(x + across, level + 0.5))
            else:
                text, font = ink
                painter.setFont(font)
                painter.drawText(QPointF(x + across, level), text)


def typeset(piece: Piece, font: QFont) -> Box:
    em = QFontMetricsF(font).height()
    if not piece.parts:
        return _text(piece, font, em)
    if piece.kind in ("power", "index"):
        base, script = typeset(piece.parts[0], font), typeset(piece.parts[1], scaled(font, 0.75))
        y = 0.25 * em if piece.kind == "index" else 0.55 * em - base.up - script.down
        return _placed((0, 0, base), (base.width, y, script))
    parts = [typeset(part, font) for part in piece.parts]
    match piece.kind:
        case "row":
            return beside(*parts)
        case "hat":
            return _hat(parts[0], em)
        case "root":
            return _root(parts[0], em)
        case "fraction":
            return _fraction(parts[0], parts[1], em)
        case "cases":
            return _cases(parts[0], parts[1], em)
        case _:
            return _fenced(parts[0], piece.text, font, em)


def beside(*boxes: Box) -> Box:
    return _placed(*((sum(b.width for b in boxes[:i]), 0, box) for i, box in enumerate(boxes)))


def scaled(font: QFont, factor: float) -> QFont:
    font = QFont(font)
    font.setPointSizeF(font.pointSizeF() * factor)
    return font


def _placed(*boxes: tuple[float, float, Box]) -> Box:
    """One box around several, each given after its x and y."""
    return Box(
        max(x + box.width for x, _, box in boxes),
        max(box.up - y for _, y, box in boxes),
        max(box.down + y for _, y, box in boxes),
        [(x + u, y + v, ink) for x, y, box in boxes for u, v, ink in box.inks],
    )


def _stroke(*points: tuple[float, float], curved: bool = False, least_width: float = 0) -> Box:
    """Straight lines through the points, or a curve that the middle one of three bends."""
    first, *rest = (QPointF(*point) for point in points)
    path = QPainterPath(first)
    if curved:
        path.quadTo(rest[0], rest[1])
    else:
        for point in rest:
            path.lineTo(point)
    bounds = path.boundingRect()
    return Box(max(bounds.right(), least_width), -bounds.top(), bounds.bottom(), [(0, 0, path)])


def _text(piece: Piece, font: QFont, em: float) -> Box:
    font = QFont(font)
    font.setItalic(piece.kind == "letter")
    text = "\N{THIN SPACE}·\N{THIN SPACE}" if piece.text == "·" else piece.text
    width = QFontMetricsF(font).horizontalAdvance(text)
    if font.italic():
        width += 0.06 * em  # it leans into its neighbour
    return Box(width, 0.52 * em, 0.48 * em, [(0, 0.28 * em, (text, font))])


def _hat(letter: Box, em: float) -> Box:
    x, y = 0.58 * letter.width, -0.3 * em
    hat = _stroke((x - 0.17 * em, y), (x, y - 0.16 * em), (x + 0.17 * em, y))
    return _placed((0, 0, letter), (0, 0, hat))


def _root(inner: Box, em: float) -> Box:
    top, bottom = -inner.up, inner.down
    tick = (0, 0.1 * em), (0.14 * em, 0), (0.3 * em, bottom - 0.1 * em), (0.55 * em, top)
    sign = _stroke(*tick, (0.7 * em + inner.width, top))
    return _placed((0, 0, sign._replace(up=inner.up + 0.15 * em)), (0.62 * em, 0, inner))


def _fraction(above: Box, below: Box, em: float) -> Box:
    width = max(above.width, below.width) + 0.5 * em
    return _placed(
        (0, 0, _stroke((0.12 * em, 0), (width - 0.12 * em, 0), least_width=width)),
        ((width - above.width) / 2, -above.down - 1, above),
        ((width - below.width) / 2, below.up + 1, below),
    )


def _cases(first: Box, second: Box, em: float) -> Box:
    half = (first.up + first.down + second.up + second.down) / 2
    arm = [(0.5 * em, -half), (0.3 * em, 0.2 * em - half), (0.3 * em, -0.2 * em), (0.1 * em, 0)]
    brace = _stroke(*arm, *((x, -y) for x, y in reversed(arm)))
    return _placed(
        (0, 0, brace), (0.7 * em, first.up - half, first), (0.7 * em, half - second.down, second)
    )


def _fenced(inner: Box, fences: str, font: QFont, em: float) -> Box:
    """Between round brackets, bars or a floor's feet. Fonts lack tall ones, so those are drawn."""
    top, bottom = -inner.up, inner.down
    if bottom - top < 1.6 * em:
        return beside(typeset(word(fences[0]), font), inner, typeset(word(fences[1]), font))
    if fences == "()":
        left = [(0.4 * em, top), (0, 0), (0.4 * em, bottom)]
    else:
        foot = 0 if fences == "||" else 0.2 * em
        left = [(0.2 * em, top), (0.2 * em, bottom), (0.2 * em + foot, bottom)]
    right = [(0.4 * em - x, y) for x, y in left]
    opening, closing = (
        _stroke(*side, curved=fences == "()", least_width=0.45 * em) for side in (left, right)
    )
    return beside(opening, inner, closing)
