"""A debugger for the selected run's step at the playhead."""

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow

from gdstudio.diagnosis.inside.step import Phase, Step, step_of
from gdstudio.figures.marks import Mark
from gdstudio.figures.scene import Scene
from gdstudio.figures.step import step_marks
from gdstudio.gui.session import Session
from gdstudio.gui.widgets import resize_docks
from gdstudio.gui.worker import Job, Priority
from gdstudio.work import Work

if TYPE_CHECKING:
    from gdstudio.gui.inside.panel import Panel

_LINES = 25  # the dock's width, in heights of a line of text


class _Frame(NamedTuple):
    scene: Scene
    step: Step
    marks: dict[Phase, list[Mark]]


def _frame(scene: Scene, number: int, chosen: int) -> Work[_Frame]:
    index = scene.selected.index
    step = yield from step_of(scene.study.results[index].trajectory, number, chosen)
    marks = (yield from step_marks(scene, step)) if index in scene.study.shown else {}
    return _Frame(scene, step, marks)


class StepDock(QDockWidget):
    """It has one step with the worker at a time, so fast playback skips steps and never waits."""

    def __init__(self, session: Session) -> None:
        super().__init__("Inside this step")
        self.setObjectName("Inside this step")
        self.session, self.phase = session, Phase.FORWARD
        self.frame: _Frame | None = None
        self._parameter = ""  # the one that the rule is worked out for
        self._asked: tuple[Scene, int, int] | None = None
        self._busy = False  # the worker has a step
        self._entering = False  # a phase was chosen, and has yet to be shown
        self._behind = False  # the panel shows an older frame than the arrows do
        self._rest = QTimer(self, singleShot=True, interval=60)
        self._rest.timeout.connect(self._catch_up)
        session.changed.connect(self._ask)
        session.moved.connect(self._ask)

    @cached_property
    def panel(self) -> "Panel":
        from gdstudio.gui.inside.panel import Panel

        panel = Panel()
        panel.advanced.connect(self.advance)
        panel.entered.connect(self._enter)
        panel.parameter.activated.connect(self._choose)
        return panel

    def advance(self, by: int) -> None:
        """Go one phase forward (1) or back (-1). A closed dock only opens."""
        session, result = self.session, self.session.result
        if self.isHidden() or not result:
            self.show()
            return
        run, view = result.trajectory, session.view
        now = run.step_at(view.playhead, view.unit)
        number, phase = divmod(len(Phase) * now + self.phase + by, len(Phase))
        if not 0 <= number <= run.steps:
            session.said.emit(f"This is the run's {'first' if by < 0 else 'last'} step.")
            return
        if number != now:
            session.seek(run.position(number, view.unit))
        self._enter(Phase(phase))

    def setVisible(self, visible: bool) -> None:
        if visible and self.widget() is None:
            self.setWidget(self.panel)
        super().setVisible(visible)

    def showEvent(self, event: QShowEvent) -> None:
        self._suit_font()
        self._ask()

    def hideEvent(self, event: QHideEvent) -> None:
        self.session.worker.cancel("inside")
        self.frame, self._asked, self._busy = None, None, False
        self.session.overlaid.emit("inside", "landscape", [])

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange and self.isVisible():
            self._suit_font()

    def _suit_font(self) -> None:
        window, line = self.parent(), self.fontMetrics().height()
        self.panel.setMinimumWidth(18 * line)
        if isinstance(window, QMainWindow) and self.width() < _LINES * line:
            resize_docks(window, {self: _LINES * line}, Qt.Orientation.Horizontal)

    def _enter(self, phase: Phase) -> None:
        self.phase, self._entering = phase, True
        if not self._busy:
            self._display()
            self._mark()

    def _choose(self) -> None:
        self._parameter = self.panel.parameter.currentData()
        self._ask()

    def _ask(self) -> None:
        scene = self.session.scene
        if self._busy or not (scene and self.isVisible()):
            return
        run = scene.study.results[scene.selected.index].trajectory
        names = scene.study.objective.names
        chosen = names.index(self._parameter) if self._parameter in names else 0
        wanted = scene, run.step_at(self.session.view.playhead, scene.view.unit), chosen
        if wanted != self._asked:
            self._asked, self._busy = wanted, True
            job = Job(_frame(*wanted), Priority.LANDSCAPES, done=self._take, refused=self._refused)
            self.session.worker.submit("inside", job)

    def _take(self, frame: _Frame) -> None:
        other_step = self.frame is not None and self.frame.step.number != frame.step.number
        self.frame, self._busy = frame, False
        # Nobody reads numbers at the rate of playback, so they rest while the arrows go on.
        self._behind = self._rest.isActive() and other_step
        if self._entering or not self._behind:
            self._display()
        self._mark()
        self._ask()

    def _catch_up(self) -> None:
        if self._behind:
            self._display()

    def _refused(self, message: str) -> None:
        self._busy = False
        self.session.said.emit(message)

    def _display(self) -> None:
        if not self.frame:
            return
        scene, step, _ = self.frame
        self._behind = False
        self._rest.start()
        self.panel.display(step, self.phase, scene.selected.name, scene.view.concealed)
        if self._entering:
            self._entering = False
            self.panel.scroll_to_phase()
            self.panel.graph.filling.stop()
            self.panel.graph.filling.start()

    def _mark(self) -> None:
        if not self.frame:
            return
        _, step, marks = self.frame
        scene, reached = self.session.scene, []
        if scene and scene.study.objective is step.objective:
            reached = [mark for phase in marks if phase <= self.phase for mark in marks[phase]]
        self.session.overlaid.emit("inside", "landscape", reached)
