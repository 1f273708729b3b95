"""One figure on a pyqtgraph plot, which gives it axes, panning and zooming."""

import html
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFontMetrics, QPainter

from gdstudio.figures.marks import Figure, Mark, Playhead, Text
from gdstudio.figures.palette import Palette
from gdstudio.figures.viewport import Viewport
from gdstudio.gui.plotting.layers import Layers
from gdstudio.gui.worker import Job, Priority, Worker

_GRIP = 11  # pixels within which a handle can be taken


def _lines(text: str, metrics: QFontMetrics, length: float, most: int) -> list[str]:
    """An axis's name, broken in two if it must and may be, and then shortened to fit."""
    words, lines = text.split(), [text]
    if most > 1 and len(words) > 1 and metrics.horizontalAdvance(text) > length:
        halves = ([" ".join(words[:i]), " ".join(words[i:])] for i in range(1, len(words)))
        lines = min(halves, key=lambda two: max(map(len, two)))
    return [
        metrics.elidedText(one, Qt.TextElideMode.ElideRight, int(length)) for one in lines if one
    ]


class _Box(pg.ViewBox):  # type: ignore[misc]
    """The area between the axes. It paints the marks, in pixels, and takes the mouse."""

    def __init__(self, canvas: "Canvas") -> None:
        super().__init__(enableMenu=False, defaultPadding=0)
        self.canvas = canvas
        self.disableAutoRange()
        self._held: int | None = None

    def paint(self, painter: QPainter, *_: Any) -> None:
        painter.setClipRect(
            QRectF(0, 0, self.width(), self.height()), Qt.ClipOperation.IntersectClip
        )
        self.canvas.paint_marks(painter)

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        canvas = self.canvas
        if event.isStart():
            left = event.button() == Qt.MouseButton.LeftButton and axis is None
            self._held = canvas.handle_at(event.buttonDownPos()) if left else None
            if self._held is not None:
                canvas.grabbed.emit(self._held)
        if self._held is None:
            super().mouseDragEvent(event, axis)
        else:
            event.accept()
            x = min(max(event.pos().x(), 0), self.width())
            y = min(max(event.pos().y(), 0), self.height())
            canvas.dragged.emit(self._held, *canvas.to_data(QPointF(x, y)))

    def mouseClickEvent(self, event: Any) -> None:
        event.accept()
        handle = self.canvas.handle_at(event.pos())
        if event.button() == Qt.MouseButton.RightButton:
            if handle is not None:
                self.canvas.dismissed.emit(handle)
        elif event.double():
            self.canvas.ranged.emit(None)
        elif handle is None:
            self.canvas.clicked.emit(*self.canvas.to_data(event.pos()), event.modifiers())


class Canvas(pg.GraphicsView):  # type: ignore[misc]
    ranged = Signal(object)  # the box that the user chose, or None to let the figure choose
    clicked = Signal(float, float, object)  # with the keyboard's modifiers
    hovered = Signal(object)  # a point, or None on leaving
    grabbed = Signal(int)  # these three give a handle's number
    dragged = Signal(int, float, float)
    dismissed = Signal(int)

    def __init__(self, name: str, worker: Worker) -> None:
        self.figure: Figure | None = None  # Qt sends events before this constructor is done
        super().__init__()
        self.name, self.worker = name, worker
        self.handles_on = self.names_x = True
        self.playhead: Playhead = None
        self.overlays: dict[str, Sequence[Mark]] = {}
        self.layers: Layers | None = None
        self._palette: Palette | None = None
        self.relief: Sequence[Mark] = ()
        self._surveyed: tuple[object, Viewport | None] = (None, None)
        self._cursor: QPointF | None = None
        self._labels: dict[str, str] = {}

        self.box = _Box(self)
        self.plot = pg.PlotItem(viewBox=self.box, enableMenu=False)
        self.plot.hideButtons()
        self.plot.layout.setContentsMargins(2, 7, 12, 2)
        self.setCentralItem(self.plot)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setMinimumSize(150, 70)
        self.box.sigResized.connect(self._fit)
        self.box.sigRangeChangedManually.connect(self._announce_range)
        self.scene().sigMouseMoved.connect(self._hover)

    def display(self, figure: Figure, palette: Palette) -> None:
        self.figure = figure
        if palette is not self._palette:
            self._palette, self._labels = palette, {}
            self.setBackground(palette.ground)
            for side in ("left", "bottom"):
                self.plot.getAxis(side).setPen(palette.faint)
                self.plot.getAxis(side).setTextPen(palette.muted)
                self.plot.getAxis(side).setStyle(tickLength=4, hideOverlappingLabels=False)
        self._fit()

    def seek(self, playhead: Playhead) -> None:
        self.playhead = playhead
        self.box.update()

    def to_data(self, point: QPointF) -> tuple[float, float]:
        assert self.layers
        x, y = self.layers.viewport.to_data(point.x(), point.y())
        return float(x), float(y)

    def handle_at(self, point: QPointF) -> int | None:
        handles = self.figure and self.handles_on and self.figure.handles
        if not (handles and self.layers and len(handles.x)):
            return None
        x, y = self.layers.viewport.to_pixels(handles.x, handles.y)
        distance = np.nan_to_num(np.hypot(x - point.x(), y - point.y()), nan=np.inf)[::-1]
        return int(handles.numbers[::-1][distance.argmin()]) if distance.min() < _GRIP else None

    def paint_marks(self, painter: QPainter) -> None:
        figure, palette = self.figure, self._palette
        if not (figure and self.layers and palette):
            return
        self.layers.paint(painter, figure, self.relief, self.playhead)
        for marks in self.overlays.values():
            self.layers.paint_marks(painter, marks)
        if self._cursor is not None and figure.readout:
            text = figure.readout(*self.to_data(self._cursor))
            note = Text(1, 1, text, palette.ink, 1, (-8, -13), halo=palette.ground, in_corner=True)
            self.layers.paint_marks(painter, [note])

    def event(self, event: QEvent) -> bool:
        if self.figure and event.type() == QEvent.Type.Leave:
            self._hover(None)
        elif self.figure and event.type() in (
            QEvent.Type.DevicePixelRatioChange,
            QEvent.Type.FontChange,
        ):
            self.layers, self._labels = None, {}
            self._fit()
        return bool(super().event(event))

    def _fit(self) -> None:
        """Suit the axes, the layers and the relief to the figure and the room it has."""
        figure = self.figure
        if figure is None:
            return
        viewport = Viewport.of(figure, self.box.width(), self.box.height())
        if not (self.layers and self.layers.viewport == viewport and self._labels):
            self.layers = Layers(viewport, self.devicePixelRatioF(), self.font())
            across, up = viewport.scaled_box
            self.box.setRange(xRange=across, yRange=up, padding=0)
            self._set_axes(viewport)
        self._survey(figure, self.layers.viewport)
        self.box.update()

    def _set_axes(self, viewport: Viewport) -> None:
        assert self._palette
        metrics, ticks = self.fontMetrics(), viewport.ticks()
        if not viewport.x.label:  # it shares the axis of the panel below
            ticks = [], ticks[1]
        # The y axis's name is centred on the plot, with a little room above it.
        across = _lines(viewport.x.label * self.names_x, metrics, viewport.width, 1)
        up = _lines(viewport.y.label, metrics, viewport.height + 12, 2)
        for side, axis, lines, its_ticks in zip(
            ("bottom", "left"), (viewport.x, viewport.y), (across, up), ticks, strict=True
        ):
            item = self.plot.getAxis(side)
            item.setTicks([[(float(axis.scale.forward(v)), text) for v, text in its_ticks], []])
            label = "<br>".join(map(html.escape, lines))
            if self._labels.get(side) != label:
                self._labels[side] = label
                item.setTickFont(self.font())
                item.label.setFont(self.font())
                item.setLabel(label, color=self._palette.muted)
                item.enableAutoSIPrefix(False)
                item.resizeEvent()  # only this centres the new label
        # The margin changes in coarse steps, so that it does not tremble during a pan.
        widest = max((metrics.horizontalAdvance(text) for _, text in ticks[1]), default=0)
        line = metrics.height()
        left = max(line * len(up) + widest + 20, 2 * line + 42) // 14 * 14
        self.plot.getAxis("left").setWidth(left + 8)
        self.plot.getAxis("bottom").setHeight(
            (line + 4) * (bool(viewport.x.label) + len(across)) + 2
        )

    def _survey(self, figure: Figure, viewport: Viewport) -> None:
        field = figure.field
        wanted = (field and field.subject, viewport)
        if wanted == self._surveyed:
            return
        last = self._surveyed[1]
        if (
            not field
            or not last
            or (last.x.label, last.y.label) != (viewport.x.label, viewport.y.label)
        ):
            self.relief = ()  # an old relief stands in only while its axes mean the same
            self.worker.cancel(self.name)
        self._surveyed = wanted
        if field:
            job = Job(field.survey(viewport, 1.6), Priority.LANDSCAPES, self._show_relief)
            self.worker.submit(self.name, job)

    def _show_relief(self, relief: Sequence[Mark]) -> None:
        self.relief = relief
        self.box.update()

    def _announce_range(self) -> None:
        assert self.layers
        viewport = self.layers.viewport
        axes = zip((viewport.x, viewport.y), self.box.viewRange(), strict=True)
        box = tuple(tuple(axis.scale.inverse(ends).tolist()) for axis, ends in axes)
        # Closer in, floats cannot tell pixels apart; further out, they overflow.
        if all(1e-11 * max(abs(a), abs(b), 1e-280) < b - a < 1e300 for a, b in box):
            self.ranged.emit(box)
        else:
            self.layers = None
            self._fit()

    def _hover(self, position: QPointF | None) -> None:
        point = None if position is None else self.box.mapFromScene(position)
        self._cursor = point if point is not None and self.box.rect().contains(point) else None
        on_handle = self._cursor is not None and self.handle_at(self._cursor) is not None
        self.viewport().setCursor(
            Qt.CursorShape.OpenHandCursor if on_handle else Qt.CursorShape.CrossCursor
        )
        if self.layers:
            self.hovered.emit(None if self._cursor is None else self.to_data(self._cursor))
        self.box.update()
