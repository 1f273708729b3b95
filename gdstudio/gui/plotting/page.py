"""One plot in the window: its heading and its canvases, kept up with the session."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QLineF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from gdstudio.experiment.view import Box
from gdstudio.figures.marks import Entry, Mark, Points
from gdstudio.figures.plots import PLOTS
from gdstudio.figures.scene import Scene
from gdstudio.gui.plotting.canvas import Canvas
from gdstudio.gui.plotting.painting import paint, pen
from gdstudio.gui.session import Session
from gdstudio.gui.widgets import column


class PlotPage(QWidget):
    """Its figures are made only while it can be seen."""

    def __init__(self, name: str, session: Session) -> None:
        super().__init__()
        self.name, self.plot, self.session = name, PLOTS[name], session
        self.heading = _Heading(session)
        self.canvases = {panel: Canvas(panel, session.worker) for panel in self.plot.panels}
        self.layout_ = column(self.heading)
        self.setLayout(self.layout_)
        for panel, canvas in self.canvases.items():
            self.layout_.addWidget(canvas, 1)
            canvas.setAccessibleName(f"{self.plot.title} plot")
            canvas.setStatusTip("Drag to pan, scroll to zoom, double-click to fit.")
            canvas.ranged.connect(partial(self.set_range, panel))
        self.scene: Scene | None = None
        session.changed.connect(self.refresh)
        session.moved.connect(self._follow)
        session.overlaid.connect(self._overlay)

    @property
    def canvas(self) -> Canvas:
        return next(iter(self.canvases.values()))

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        scene = self.session.scene
        if (
            scene
            and scene is not self.scene
            and self.isVisible()
            and self.plot.applies(scene.study)
        ):
            self.scene = scene
            figures = [make(scene) for make in self.plot.panels.values()]
            for canvas, figure in zip(self.canvases.values(), figures, strict=True):
                canvas.display(figure, scene.palette)
            self.heading.display(figures[0].title, list(figures[0].key))
        self._follow()

    def set_range(self, panel: str, box: Box | None) -> None:
        """Stacked panels share their x range."""
        ranges = {k: v for k, v in self.session.view.ranges.items() if k not in self.canvases}
        for name, canvas in self.canvases.items():
            if box and canvas.layers:
                ranges[name] = box if name == panel else (box[0], canvas.layers.viewport.y.range)
        self.session.look(ranges=ranges)

    def hold_range(self) -> None:
        """Keep the view as it is, so that it does not slide away under a drag."""
        if self.canvas.layers:
            self.set_range(self.canvas.name, self.canvas.layers.viewport.box)

    def _overlay(self, owner: str, panel: str, marks: Sequence[Mark]) -> None:
        if canvas := self.canvases.get(panel):
            canvas.overlays[owner] = marks
            canvas.box.update()

    def _follow(self) -> None:
        for canvas in self.canvases.values():
            canvas.seek(self.session.view.playhead)


class _Heading(QWidget):
    """A figure's title on the left, and the key to its marks on the right."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.title, self.key = session, "", list[Entry]()

    def display(self, title: str, key: list[Entry]) -> None:
        self.setFixedHeight(self.fontMetrics().height() + 4)
        if (title, key) != (self.title, self.key):
            self.title, self.key = title, key
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        palette, metrics, height = self.session.palette, self.fontMetrics(), self.height()
        middle, right = height / 2 + 2, self.width() - 10
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(palette.ground))
            for entry in reversed(self.key):
                width = metrics.horizontalAdvance(entry.text)
                if right - width < 26:
                    break
                painter.setPen(QColor(palette.muted))
                painter.drawText(
                    right - width, 4, width, height - 4, Qt.AlignmentFlag.AlignVCenter, entry.text
                )
                right -= width + 5
                if entry.symbol:
                    paint(
                        painter,
                        [Points([right - 5], [middle], entry.colour, 8, entry.symbol)],
                        self.font(),
                    )
                else:
                    painter.setPen(pen(entry.colour, 1.3, entry.dash))
                    painter.drawLine(QLineF(right - 20, middle, right, middle))
                right -= 22 if entry.symbol else 32
            painter.setPen(QColor(palette.ink))
            title = metrics.elidedText(self.title, Qt.TextElideMode.ElideMiddle, right - 10)
            painter.drawText(10, 4, right, height - 4, Qt.AlignmentFlag.AlignVCenter, title)
