"""What the window is showing. Widgets read from here, and every change goes through here."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec.structs
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from gdstudio.data.dataset import Dataset
from gdstudio.experiment.edits import changing_problem
from gdstudio.experiment.experiment import Experiment
from gdstudio.experiment.lab import Lab
from gdstudio.experiment.study import Result, Study
from gdstudio.experiment.timeline import Timeline
from gdstudio.experiment.view import View
from gdstudio.figures.marks import Playhead
from gdstudio.figures.palette import Palette
from gdstudio.figures.scene import Scene
from gdstudio.gui.worker import Job, Priority, Worker
from gdstudio.problems.objective import Objective
from gdstudio.problems.preparation import objective_of
from gdstudio.problems.problem import Problem
from gdstudio.training.settings import Training
from gdstudio.work import Work

_MOST_AT_ONCE = 500_000  # values; more would take over a frame to prepare


@dataclass(eq=False)
class Document:
    """Where an experiment came from, and what of it is safe on disk or built in."""

    kept: Experiment | None
    path: Path | None = None
    lesson: str = ""
    reimport: Callable[[], None] | None = None  # shows the table that its data was chosen from


@dataclass(frozen=True)
class _State:
    experiment: Experiment
    document: Document
    view: View


class Session(QObject):
    edited = Signal()  # the experiment or the selection changed; results follow later
    changed = Signal()  # the scene changed: new results, or another view of them
    moved = Signal()  # only the playhead changed
    said = Signal(str)
    overlaid = Signal(str, str, object)  # who asks, on which panel, for which marks over the figure

    def __init__(
        self, experiment: Experiment, view: View, document: Document, palette: Palette
    ) -> None:
        super().__init__()
        self.worker = Worker(self)
        self.history = QUndoStack(self, undoLimit=500)
        self.experiment, self.view = experiment, view
        self.document, self.palette = document, palette
        self.objective: Objective = experiment.checked()
        self.scene: Scene | None = None  # the latest results; they may lag behind an edit
        self.starts_together = True
        self.dragging = False  # whether the last edit was part of a gesture, so more may follow
        self._lab, self._was_reset = Lab(), False
        self._scene_of = document
        self._waiting: list[Callable[[Scene], None]] = []
        self._compute()

    # Reading

    @property
    def selected(self) -> int:
        return min(self.view.selected, len(self.experiment.runs) - 1)

    @property
    def training(self) -> Training:
        return self.experiment.runs[self.selected].training

    @property
    def study(self) -> Study | None:
        """The latest results, if they are for the problem and the runs that are set now."""
        study = self.scene.study if self.scene else None
        fits = (
            study
            and study.objective is self.objective
            and len(study.results) == len(self.experiment.runs)
        )
        return study if fits else None

    @property
    def result(self) -> Result | None:
        return self.study.results[self.selected] if self.study else None

    @property
    def settled(self) -> bool:
        study, staged = self.study, self._scene_of is self.document
        return bool(staged and study and study.done and study.experiment is self.experiment)

    @property
    def unsaved(self) -> bool:
        return self.experiment != self.document.kept

    @property
    def timeline(self) -> Timeline | None:
        if not self.scene:
            return None
        return Timeline(self.scene.study, self.view.unit, self.view.selected)

    def when_settled(self, use: Callable[[Scene], None]) -> None:
        """Call `use` with the scene as soon as every run is complete."""
        self._waiting.append(use)
        self._serve()

    # Editing: each of these can be undone, and raises InputError without changing anything

    def edit(
        self, name: str, experiment: Experiment, gesture: Hashable = None, select: int | None = None
    ) -> None:
        """Edits that follow each other with the same `gesture`, such as a drag, undo as one."""
        if experiment != self.experiment:
            experiment.checked()
            self.dragging = gesture is not None
            view = self.view
            if select is not None:
                view = msgspec.structs.replace(view, selected=select)
            self.history.push(_Edit(self, name, _State(experiment, self.document, view), gesture))

    def edit_training(self, name: str, gesture: Hashable = None, **changes: Any) -> None:
        self.edit(name, self.experiment.with_training(self.selected, **changes), gesture)

    def edit_problem(self, name: str, problem: Problem, gesture: Hashable = None) -> None:
        """Large data is first prepared in the worker, and a refusal is then only `said`."""
        data = getattr(problem, "data", None)
        if not isinstance(data, Dataset) or data.rows.array.size < _MOST_AT_ONCE:
            self._change_problem(name, problem, gesture)
            return

        def prepare() -> Work[None]:
            yield
            objective_of(problem)

        def done(_: None) -> None:
            if self.document is document:
                self._change_problem(name, problem, gesture)

        document = self.document
        self.worker.submit(
            "problem", Job(prepare(), Priority.RUNS, done=done, refused=self.said.emit)
        )

    def _change_problem(self, name: str, problem: Problem, gesture: Hashable) -> None:
        # A half-typed formula may lack a parameter, whose start and rate return with it.
        last = self.history.command(self.history.index() - 1)
        going_on = gesture is not None and isinstance(last, _Edit) and last.gesture == gesture
        base = last.before.experiment if isinstance(last, _Edit) and going_on else self.experiment
        experiment, reset = changing_problem(base, problem)
        self.edit(name, experiment, gesture)
        if reset:
            self.said.emit(
                f"The {' and the '.join(reset)} no longer applied, and went back to the default."
            )
        elif going_on and self._was_reset:
            self.said.emit("")
        self._was_reset = bool(reset)

    def cut_short(self) -> None:
        """End the unfinished runs where they are, by lowering their steps. With no results yet,
        take back the edit that is being computed."""
        self._waiting.clear()
        study = self.study
        if not (study and study.experiment is self.experiment):
            self.history.undo()
            return
        experiment = self.experiment
        for i, result in enumerate(study.results):
            if going := [r.trajectory.steps for r in (result, *result.crowd) if not r.verdict]:
                experiment = experiment.with_training(i, steps=min(going))
        self.edit("Stop training", experiment)

    def open(self, name: str, experiment: Experiment, view: View, document: Document) -> None:
        experiment.checked()
        self.history.push(_Edit(self, name, _State(experiment, document, view), None))

    # Looking: none of these is undone

    def look(self, **changes: Any) -> None:
        self.view = msgspec.structs.replace(self.view, **changes)
        if "selected" in changes:
            self.edited.emit()
        self._restage()

    def seek(self, playhead: Playhead) -> None:
        if playhead != self.view.playhead:
            self.view = msgspec.structs.replace(self.view, playhead=playhead)
            if self.view.concealed:  # plots end at the playhead, until it gets to the end
                timeline = self.timeline
                self.look(concealed=bool(timeline and timeline.resolved(playhead) < timeline.end))
            self.moved.emit()

    def recolour(self, palette: Palette) -> None:
        self.palette = palette
        self._restage()

    def restore(self, state: _State) -> None:
        other_document = state.document is not self.document
        self.experiment, self.document = state.experiment, state.document
        self.objective = self.experiment.checked()
        if other_document:
            self.view = state.view
            self.worker.cancel("runs")
        else:
            self.view = msgspec.structs.replace(self.view, selected=state.view.selected)
        self.edited.emit()
        self._compute()

    def _compute(self) -> None:
        work = self._lab.study(self.experiment)
        self.worker.submit("runs", Job(work, Priority.RUNS, self._show, self._show, self.said.emit))

    def _show(self, study: Study) -> None:
        old = self.scene
        if old and self._scene_of is self.document and old.study.objective is not study.objective:
            self.view = msgspec.structs.replace(
                self.view, ranges=old.ranges_that_suit(study, self.view)
            )
        self.scene, self._scene_of = Scene(study, self.view, self.palette), self.document
        with self.worker.held():
            self.changed.emit()
        self._serve()

    def _restage(self) -> None:
        if self.scene and self._scene_of is self.document:
            self.scene = replace(self.scene, view=self.view, palette=self.palette)
            self.changed.emit()

    def _serve(self) -> None:
        while self._waiting and self.settled and self.scene:
            self._waiting.pop(0)(replace(self.scene, view=self.view))


class _Edit(QUndoCommand):
    def __init__(self, session: Session, name: str, after: _State, gesture: Hashable) -> None:
        super().__init__(name.replace("&", "&&"))
        self.session, self.after, self.gesture = session, after, gesture
        self.before = after

    def redo(self) -> None:
        self.before = self._now()
        self.session.restore(self.after)

    def undo(self) -> None:
        self.after = self._now()
        self.session.restore(self.before)

    def id(self) -> int:
        return -1 if self.gesture is None else 1  # Qt merges only commands with an equal id

    def mergeWith(self, other: QUndoCommand) -> bool:
        if not (isinstance(other, _Edit) and other.gesture == self.gesture):
            return False
        self.after = other.after
        return True

    def _now(self) -> _State:
        return _State(self.session.experiment, self.session.document, self.session.view)
