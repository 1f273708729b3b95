"""What dragging and clicking on a plot do to the experiment."""

import numpy as np
from PySide6.QtCore import QObject, Qt

from gdstudio.arrays import Array
from gdstudio.errors import InputError
from gdstudio.experiment.edits import rounded_start, with_row, with_start
from gdstudio.gui.plotting.page import PlotPage
from gdstudio.problems.fitting import FitObjective
from gdstudio.problems.problem import Fit


class _Gesture(QObject):
    def __init__(self, page: PlotPage) -> None:
        super().__init__(page)
        self.page, self.session = page, page.session
        self._gesture = object()
        page.canvas.grabbed.connect(self.grab)

    def grab(self, number: int) -> None:
        self._gesture = object()
        self.page.hold_range()

    @property
    def pixel(self) -> Array:
        """How far one pixel is along each axis."""
        assert self.page.canvas.layers
        viewport = self.page.canvas.layers.viewport
        return np.asarray(np.ptp(viewport.box, axis=1) / (viewport.width, viewport.height))


class StartDragging(_Gesture):
    def __init__(self, page: PlotPage) -> None:
        super().__init__(page)
        page.canvas.dragged.connect(self._drag)
        page.canvas.setStatusTip("Drag the square to move the start. " + page.canvas.statusTip())

    def _drag(self, index: int, x: float, y: float) -> None:
        session, scene = self.session, self.session.scene
        if not (scene and session.study and index < len(session.study.results)):
            return  # a key that is pressed in mid-drag can replace the problem or remove the run
        objective = session.objective
        point = session.study.results[index].trajectory.params[0].copy()
        moved = list(scene.plane.pair or ()) if len(point) > 1 else [0]
        point[moved] = [x, y][: len(moved)]
        own, resolution = objective.to_own(point), np.zeros(len(point))
        if not objective.scaling:  # standardized, rounding one own value would move both axes
            resolution[moved] = self.pixel[: len(moved)]
        start = rounded_start(dict(zip(objective.names, own.tolist(), strict=True)), resolution)
        try:
            edited = with_start(session.experiment, index, session.starts_together, start=start)
            session.edit("Move the start", edited, self._gesture)
        except InputError as error:
            session.said.emit(str(error))


class PointEditing(_Gesture):
    """In edit mode a click adds a point, a drag moves one and a right click deletes one."""

    HELP = "Click to add a point, drag to move one, and right-click to delete one."

    def __init__(self, page: PlotPage) -> None:
        super().__init__(page)
        self._held: Array | None = None
        page.canvas.handles_on = False
        page.canvas.clicked.connect(self._add)
        page.canvas.dragged.connect(self._drag)
        page.canvas.dismissed.connect(self._delete)

    @property
    def on(self) -> bool:
        return bool(self.page.canvas.handles_on) and self.possible

    @property
    def possible(self) -> bool:
        """Whether the Fit plot shows the rows themselves: a curve, or two classes in a plane."""
        objective = self.session.objective
        if not isinstance(objective, FitObjective):
            return False
        return len(objective.data.inputs) <= (2 if objective.classifies else 1)

    @property
    def _planar(self) -> bool:
        objective = self.session.objective
        return isinstance(objective, FitObjective) and len(objective.data.inputs) == 2

    def switch(self, on: bool) -> None:
        self.page.canvas.handles_on = on
        if on:
            shift = " With Shift, a new point is of the second class." if self._planar else ""
            self.session.said.emit(self.HELP + shift)

    def grab(self, number: int) -> None:
        super().grab(number)
        self._held = self._row(number)

    def _row(self, number: int) -> Array:
        """Of the data that is drawn, which the session may just have replaced."""
        assert self.page.scene and isinstance(self.page.scene.study.objective, FitObjective)
        return np.array(self.page.scene.study.objective.data.rows.array[number])

    def _at(self, x: float, y: float, label: float) -> Array:
        x, y = rounded_start({"x": x, "y": y}, self.pixel).values()
        objective = self.session.objective
        assert isinstance(objective, FitObjective)
        if self._planar:
            return np.array([x, y, label])
        return np.array([x, float(y > 0.5) if objective.classifies else y])

    def _add(self, x: float, y: float, modifiers: Qt.KeyboardModifier) -> None:
        if self.on:
            self.page.hold_range()
            second = bool(modifiers & Qt.KeyboardModifier.ShiftModifier)
            self._change("Add a point", None, self._at(x, y, second))

    def _drag(self, number: int, x: float, y: float) -> None:
        if self._held is not None and self.on:
            old, self._held = self._held, self._at(x, y, self._held[-1])
            self._change("Move a point", old, self._held, self._gesture)

    def _delete(self, number: int) -> None:
        if self.on:
            self._change("Delete a point", self._row(number), None)

    def _change(
        self, name: str, old: Array | None, new: Array | None, gesture: object = None
    ) -> None:
        problem = self.session.experiment.problem
        try:
            if isinstance(problem, Fit):
                self.session.edit_problem(name, with_row(problem, old, new), gesture)
        except InputError as error:
            self.session.said.emit(str(error))
