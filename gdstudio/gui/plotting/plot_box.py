"""The area between a canvas's axes. It has the marks painted on it, and takes the mouse."""

from typing import TYPE_CHECKING, Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

if TYPE_CHECKING:
    from gdstudio.gui.plotting.canvas import Canvas


class PlotBox(pg.ViewBox):  # type: ignore[misc]
    """A drag moves the handle that it began on, and otherwise pans."""

    def __init__(self, canvas: "Canvas") -> None:
        super().__init__(enableMenu=False, defaultPadding=0)
        self.canvas = canvas
        self.disableAutoRange()
        self._held: int | None = None

    def paint(self, painter: QPainter, *options: Any) -> None:
        area = QRectF(0, 0, self.width(), self.height())
        painter.setClipRect(area, Qt.ClipOperation.IntersectClip)
        self.canvas.paint_marks(painter)
        super().paint(painter, *options)  # the border, if it has one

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
