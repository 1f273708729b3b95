"""One figure on a pyqtgraph plot, which gives it axes, panning and zooming."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QPainter

from gdstudio.figures.marks import Figure, Mark, Playhead, Text
from gdstudio.figures.palette import Palette
from gdstudio.figures.viewport import Viewport
from gdstudio.gui.plotting.axes import Axes
from gdstudio.gui.plotting.layers import Layers
from gdstudio.gui.plotting.plot_box import PlotBox
from gdstudio.gui.worker import Job, Priority, Worker

_GRIP = 11  # pixels within which a handle can be taken
_FINEST = 1.6  # pixels to a cell of a field
_RESTYLING = (QEvent.Type.DevicePixelRatioChange, QEvent.Type.FontChange)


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
        self.relief: Sequence[Mark] = ()  # the field's latest marks
        self._axes: Axes | None = None
        self._surveyed: tuple[object, Viewport | None] = (None, None)
        self._cursor: QPointF | None = None

        self.box = PlotBox(self)
        self.plot = pg.PlotItem(viewBox=self.box, enableMenu=False)
        self.plot.hideButtons()
        self.plot.layout.setContentsMargins(4, 7, 12, 2)
        self.setCentralItem(self.plot)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setMinimumSize(150, 70)
        self.box.sigResized.connect(self._fit)
        self.box.sigRangeChangedManually.connect(self._announce_range)
        self.scene().sigMouseMoved.connect(self._hover)

    def display(self, figure: Figure, palette: Palette) -> None:
        self.figure = figure
        if not self._axes or palette is not self._axes.palette:
            self._restyle(palette)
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
        if not (self.figure and self.layers and self._axes):
            return
        figure, palette = self.figure, self._axes.palette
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
        elif self.figure and self._axes and event.type() in _RESTYLING:
            self._restyle(self._axes.palette)
            self._fit()
        return bool(super().event(event))

    def _restyle(self, palette: Palette) -> None:
        self.setBackground(palette.ground)
        self._axes, self.layers = Axes(self.plot, palette, self.font()), None

    def _fit(self) -> None:
        """Suit the axes, the layers and the relief to the figure and the room it has."""
        figure = self.figure
        if not (figure and self._axes):
            return
        viewport = Viewport.of(figure, self.box.width(), self.box.height())
        if not (self.layers and self.layers.viewport == viewport):
            self.layers = Layers(viewport, self.devicePixelRatioF(), self.font())
            across, up = viewport.scaled_box
            self.box.setRange(xRange=across, yRange=up, padding=0)
            self._axes.show(viewport, self.names_x)
        self._survey(figure, self.layers.viewport)
        self.box.update()

    def _survey(self, figure: Figure, viewport: Viewport) -> None:
        field = figure.field
        wanted = (field and field.subject, viewport)
        if wanted == self._surveyed:
            return
        last = self._surveyed[1]
        same_axes = last and (last.x.label, last.y.label) == (viewport.x.label, viewport.y.label)
        if not (field and same_axes):
            self.relief = ()  # an old relief stands in only while its axes mean the same
            self.worker.cancel(self.name)
        self._surveyed = wanted
        if field:
            job = Job(field.survey(viewport, _FINEST), Priority.LANDSCAPES, self._show_relief)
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
        shape = Qt.CursorShape.OpenHandCursor if on_handle else Qt.CursorShape.CrossCursor
        self.viewport().setCursor(shape)
        if self.layers:
            self.hovered.emit(None if self._cursor is None else self.to_data(self._cursor))
        self.box.update()
