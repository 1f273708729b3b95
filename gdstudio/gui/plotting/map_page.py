"""The map's tab: choosing its axes, previewing the run under the pointer, and adopting it."""

import time
from dataclasses import replace
from functools import cached_property

import numpy as np
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QApplication, QWidget

from gdstudio.analysis.sweep import Sweep
from gdstudio.analysis.verdict import Verdict
from gdstudio.errors import InputError
from gdstudio.experiment.dials import dials_of
from gdstudio.experiment.edits import rounded_start
from gdstudio.experiment.map_axes import MapAxes
from gdstudio.experiment.view import Box
from gdstudio.figures.map_colours import below_key
from gdstudio.figures.map_field import Runs
from gdstudio.figures.map_preview import point_text, preview_marks
from gdstudio.figures.maps import subject_of
from gdstudio.figures.marks import Mark
from gdstudio.figures.scene import Scene
from gdstudio.gui.plotting.map_inset import MapInset
from gdstudio.gui.plotting.page import PlotPage
from gdstudio.gui.session import Session
from gdstudio.gui.widgets import Choice, described, label, row
from gdstudio.gui.worker import Job, Priority
from gdstudio.training.trajectory import Trajectory
from gdstudio.work import Work

_PREVIEW = "map preview"  # the worker's lane, and the owner of the overlays
_NOTHING = " nothing"  # no axis's name starts with a space
_NOT_ADOPTED = (0.0, -1)

Preview = tuple[str, Trajectory, Verdict]


class MapPage(PlotPage):
    def __init__(self, name: str, session: Session) -> None:
        super().__init__(name, session)
        self.across, self.up, bar = Choice(), Choice(), QWidget()
        described(self.across, "Map across", "The setting that varies from left to right")
        described(self.up, "Map up", "A second setting that varies from bottom to top")
        vary, also = (label(text, "hint", wrap=False) for text in ("Vary", "and"))
        bar.setLayout(row(vary, self.across, also, self.up, None))
        bar.setContentsMargins(10, 4, 10, 4)
        self.layout_.insertWidget(0, bar)
        for choice in self.across, self.up:
            choice.setMinimumContentsLength(12)
            choice.activated.connect(self._choose)
        self.canvas.hovered.connect(self._hover)
        self.canvas.clicked.connect(self._adopt)
        tip = "Point to preview a run, click to adopt it."
        self.canvas.setStatusTip(f"{tip} {self.canvas.statusTip()}")
        self._offered: Scene | None = None
        self._previewed: dict[str, float] | None = None
        self._adopted = _NOT_ADOPTED  # when, and the place in the history that it led to

    @cached_property
    def inset(self) -> MapInset:
        return MapInset(self, self.session.worker)

    @property
    def _field(self) -> Runs | None:
        """What is on show, unless it is concealed or about to be replaced by another problem."""
        field = self.canvas.figure and self.canvas.figure.field
        return field if isinstance(field, Runs) and self.session.study else None

    def refresh(self) -> None:
        super().refresh()
        scene = self.session.scene
        if scene and scene is not self._offered and self.isVisible():
            self._offered = scene
            sweep, dials = subject_of(scene)
            titles = {name: dial.label for name, dial in dials_of(sweep).items()}
            self.across.offer(titles, dials[0].name)
            second = dials[1].name if len(dials) > 1 else _NOTHING
            self.up.offer({_NOTHING: "nothing else", **titles}, second)
            if not self._field:
                self._hover(None)

    def hideEvent(self, event: QHideEvent) -> None:
        self._hover(None)
        figure, scene = self.canvas.figure, self.session.scene
        if figure and scene and not self.session.worker.idle:  # it may still be sharpening
            self.canvas.display(replace(figure, field=None), scene.palette)
            self.scene = None

    def set_range(self, panel: str, box: Box | None) -> None:
        when, index = self._adopted
        recent = 1000 * (time.monotonic() - when) < QApplication.doubleClickInterval()
        if box is None and recent and index == self.session.history.index():
            self.session.history.undo()  # that was the first half of this double click
        if box and self._axes().y and self.canvas.figure:  # the figure adds the key's room again
            box = box[0], below_key(replace(self.canvas.figure.y, range=box[1])).range
        self._look(self._axes(), box)

    def _axes(self) -> MapAxes:
        return MapAxes(self.across.currentData(), self.up.currentData().replace(_NOTHING, ""))

    def _look(self, axes: MapAxes, box: Box | None) -> None:
        ranges = {k: v for k, v in self.session.view.ranges.items() if k != self.name}
        self.session.look(map=axes, ranges=ranges | ({self.name: box} if box else {}))

    def _choose(self) -> None:
        axes = self._axes()
        if axes.x == axes.y and self._offered:  # taking the other picker's choice swaps the two
            axes = MapAxes(*[dial.name for dial in subject_of(self._offered)[1]][::-1])
        self._look(axes, None)

    def _point(self, field: Runs, x: float, y: float) -> dict[str, float]:
        """The settings under the pointer, without the digits that are finer than a pixel."""
        assert self.canvas.layers
        viewport = self.canvas.layers.viewport
        across, down = viewport.to_pixels(x, y)
        pixel = np.abs(np.subtract(viewport.to_data(across + 1, down + 1), (x, y)))
        given = dict(zip((dial.name for dial in field.dials), (x, y), strict=False))
        rounded = rounded_start(given, pixel[: len(given)])
        return {d.name: float(d.nearest(np.array(rounded[d.name]))) for d in field.dials}

    def _on_key(self, y: float) -> bool:
        figure = self.canvas.figure
        return bool(figure and self._axes().y and y > below_key(figure.y).range[1])

    def _adopt(self, x: float, y: float) -> None:
        session, field, scene = self.session, self._field, self.session.scene
        if not (field and scene) or self._on_key(y):
            return
        point = self._point(field, x, y)
        if any(name.startswith("start.") for name in point):
            self.hold_range()  # the usual range of starts follows the start
        before = session.history.index()
        try:
            training = subject_of(scene)[0].at(point).training
            edited = session.experiment.with_run(session.selected, training=training)
            session.edit("Adopt a run from the map", edited)
        except InputError as error:
            session.said.emit(str(error))
        changed = session.history.index() != before
        self._adopted = (time.monotonic(), session.history.index()) if changed else _NOT_ADOPTED

    def _hover(self, at: tuple[float, float] | None) -> None:
        field = self._field
        point = self._point(field, *at) if field and at and not self._on_key(at[1]) else None
        if field and at and point:
            self._place_inset(*at)
            if point != self._previewed:
                work = _preview(field.sweep, point, point_text(field.dials, point))
                self.session.worker.submit(_PREVIEW, Job(work, Priority.RUNS, done=self._show))
        elif self._previewed:
            self.session.worker.cancel(_PREVIEW)
            self.inset.hide()
            self._overlay_all({"map": [], "loss": [], "landscape": []})
        self._previewed = point

    def _place_inset(self, x: float, y: float) -> None:
        assert self.canvas.layers
        area = self.canvas.box.sceneBoundingRect().toRect().translated(self.canvas.pos())
        self.inset.stand_clear(area, *map(float, self.canvas.layers.viewport.to_pixels(x, y)))

    def _show(self, preview: Preview) -> None:
        settings, trajectory, verdict = preview
        scene = self.session.scene
        if scene and trajectory.batches.objective is scene.study.objective:
            marks = preview_marks(scene, settings, trajectory, verdict)
            self._overlay_all(marks)
            self.inset.preview(scene, marks["landscape"])

    def _overlay_all(self, marks: dict[str, list[Mark]]) -> None:
        for panel, its_marks in marks.items():
            self.session.overlaid.emit(_PREVIEW, panel, its_marks)


def _preview(sweep: Sweep, point: dict[str, float], settings: str) -> Work[Preview]:
    trajectory, verdict = yield from sweep.at(point).run()
    return settings, trajectory, verdict
