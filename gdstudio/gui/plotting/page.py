"""One plot in the window: its canvases and their key, kept up with the session."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from gdstudio.experiment.view import Box
from gdstudio.figures.marks import Mark
from gdstudio.figures.plots import PLOTS
from gdstudio.figures.scene import Scene
from gdstudio.gui.plotting.canvas import Canvas
from gdstudio.gui.plotting.strip import Strip
from gdstudio.gui.session import Session
from gdstudio.gui.widgets import column


class PlotPage(QWidget):
    """Its figures are made only while it can be seen."""

    def __init__(self, name: str, session: Session) -> None:
        super().__init__()
        self.name, self.plot, self.session = name, PLOTS[name], session
        # The small plots have no titles, and save a line by putting the key beside the axis's name.
        self.strip = Strip(session, below=self.plot.home != "main")
        self.canvases = {panel: Canvas(panel, session.worker) for panel in self.plot.panels}
        self.layout_ = column()
        self.setLayout(self.layout_)
        for panel, canvas in self.canvases.items():
            self.layout_.addWidget(canvas, 1)
            canvas.names_x = not self.strip.below
            canvas.setAccessibleName(f"{self.plot.title} plot")
            canvas.setStatusTip("Drag to pan, scroll to zoom, double-click to fit.")
            canvas.ranged.connect(partial(self.set_range, panel))
        self.layout_.insertWidget(-1 if self.strip.below else 0, self.strip)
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
        stale = scene is not self.scene and self.isVisible()
        if scene and stale and self.plot.applies(scene.study):
            self.scene = scene
            figures = [make(scene) for make in self.plot.panels.values()]
            for canvas, figure in zip(self.canvases.values(), figures, strict=True):
                canvas.display(figure, scene.palette)
            text = figures[-1].x.label if self.strip.below else figures[0].title
            self.strip.display(text, figures[0].key)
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
