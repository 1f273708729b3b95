"""Painting placed marks with Qt."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetrics,
    QImage,
    QPainter,
    QPen,
    QPixmap,
    QPolygonF,
    QTransform,
)

from gdstudio.figures.marks import HALO, Dash, Image, Points, Symbol, Text, outline_of
from gdstudio.figures.placing import SMALL, Placed, Strokes
from gdstudio.figures.thinning import ink

_LONG = 1200  # pixels of ink
_SMOOTH = QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform


def blank(width: float, height: float, ratio: float) -> QPixmap:
    pixmap = QPixmap(max(1, round(width * ratio)), max(1, round(height * ratio)))
    pixmap.setDevicePixelRatio(ratio)
    pixmap.fill(Qt.GlobalColor.transparent)
    return pixmap


def pen(colour: str, width: float, dash: Dash = ()) -> QPen:
    made = QPen(QColor(colour), width)
    made.setCapStyle(Qt.PenCapStyle.FlatCap if dash else Qt.PenCapStyle.RoundCap)
    made.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    if dash:
        made.setDashPattern(list(dash))
    return made


def paint(painter: QPainter, marks: Iterable[Placed], font: QFont) -> None:
    painter.setRenderHints(_SMOOTH)
    for mark in marks:
        match mark:
            case Strokes():
                paint_strokes(painter, mark)
            case Points():
                _points(painter, mark)
            case Text() if mark.angle:
                _turned_text(painter, mark, font)
            case Text():
                _text(painter, mark, font)
            case Image():
                _image(painter, mark)
        painter.setOpacity(1)


def paint_strokes(
    painter: QPainter, strokes: Strokes, start: int = 0, stop: int | None = None
) -> None:
    style, segments = strokes.style, strokes.segments[start:stop]
    if not len(segments):
        return
    line = pen(style.colour, style.width, style.dash)
    line.setCosmetic(style.width <= 1 and not style.dash)  # Qt has a far faster way with hairlines
    painter.setRenderHints(_SMOOTH)
    # A hairline is one device pixel wide, so on a dense screen it makes up for that in strength.
    thinner = painter.device().devicePixelRatioF() if line.isCosmetic() else 1
    painter.setOpacity(min(1, style.opacity * thinner))
    if style.dash or style.width <= 1 or ink(segments) < min(_LONG, 6 * len(segments)):
        if style.width < 3:  # round joins are slow, and too small to see
            line.setJoinStyle(Qt.PenJoinStyle.BevelJoin)
        x, y = strokes.joined(start, stop).T
        painter.strokePath(pg.arrayToQPath(x, y, connect="finite"), line)
    else:  # a wide path is slow to fill. Qt draws separate segments 30 times faster, if not round
        # Square ends close the joints, but would overlap as dark beads on a translucent line.
        line.setCapStyle(Qt.PenCapStyle.FlatCap if style.opacity < 1 else Qt.PenCapStyle.SquareCap)
        painter.setPen(line)
        painter.drawLines([QLineF(*segment) for segment in segments.tolist()])


def _points(painter: QPainter, points: Points) -> None:
    ratio = painter.device().devicePixelRatioF()
    angle = round(points.angle)
    stamp = _stamp(points.symbol, points.size, points.colour, points.outline, angle, ratio)
    half = stamp.width() / ratio / 2
    painter.setOpacity(points.opacity)
    for x, y in (np.column_stack([points.x, points.y]) - half).tolist():
        painter.drawImage(QPointF(x, y), stamp)


@lru_cache(maxsize=256)
def _stamp(
    symbol: Symbol, size: float, colour: str, outline: str, angle: int, ratio: float
) -> QImage:
    """A symbol drawn once, to be copied wherever it stands."""
    side = 2 * int(0.7 * size + 2)
    image = blank(side, side, ratio).toImage()
    with QPainter(image) as painter:
        painter.setRenderHints(_SMOOTH)
        painter.translate(side / 2, side / 2)
        if symbol == "ring":
            painter.setPen(pen(colour, 1.6))
        else:
            painter.setPen(pen(outline, 1.2) if outline else QPen(Qt.PenStyle.NoPen))
            painter.setBrush(QColor(colour))
        corners = outline_of(symbol, angle)
        if corners is None:
            painter.drawEllipse(QPointF(), size / 2, size / 2)
        else:
            painter.drawPolygon(QPolygonF([QPointF(*corner) for corner in corners * size]))
    return image


def _text(painter: QPainter, text: Text, font: QFont) -> None:
    painter.save()
    font = QFont(font)
    font.setPointSizeF(font.pointSizeF() * (SMALL if text.small else 1))
    painter.setFont(font)
    painter.translate(text.x, text.y)
    painter.rotate(text.angle)
    metrics = painter.fontMetrics()
    width, height = metrics.horizontalAdvance(text.text), metrics.height()
    box = QRectF(-text.align * width - 3, -height / 2, width + 6, height)
    if text.halo:
        halo = QColor(text.halo)
        halo.setAlphaF(HALO)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(halo)
        painter.drawRoundedRect(box, 3, 3)
    painter.setPen(QColor(text.colour))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text.text)
    painter.restore()


def _turned_text(painter: QPainter, text: Text, font: QFont) -> None:
    ratio = painter.device().devicePixelRatioF()
    stamp, corner = _text_stamp(text, font.toString(), ratio)
    painter.drawImage(corner, stamp)


@lru_cache(maxsize=64)
def _text_stamp(text: Text, font_name: str, ratio: float) -> tuple[QImage, QPointF]:
    """Turned letters are slow to draw, and a drag needs a contour's label on every frame."""
    font = QFont()
    font.fromString(font_name)
    metrics = QFontMetrics(font)
    width, height = metrics.horizontalAdvance(text.text), metrics.height()
    turn = QTransform().translate(text.x, text.y).rotate(text.angle)
    box = turn.mapRect(QRectF(-text.align * width - 4, -height / 2, width + 8, height))
    corner = QPointF((box.topLeft() * ratio).toPoint()) / ratio  # on a whole pixel, to stay sharp
    image = blank(box.width() + 1, box.height() + 1, ratio).toImage()
    with QPainter(image) as painter:
        painter.setRenderHints(_SMOOTH)
        painter.translate(-corner)
        _text(painter, text, font)
    return image, corner


def _image(painter: QPainter, image: Image) -> None:
    (left, right), (top, bottom) = image.box
    if max(right - left, bottom - top) < 1e6:  # an old picture, while a deep zoom is redrawn
        pixels = np.ascontiguousarray(image.pixels)
        height, width, _ = pixels.shape
        picture = QImage(pixels.data, width, height, QImage.Format.Format_RGBA8888)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, image.smooth)
        painter.drawImage(QRectF(left, top, right - left, bottom - top), picture)
