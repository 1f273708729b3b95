"""Choosing who takes part in a race."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QGridLayout, QVBoxLayout

from gdstudio.errors import InputError, check_range
from gdstudio.experiment.experiment import Experiment
from gdstudio.experiment.race import BUDGET, race
from gdstudio.figures.scene import Scene
from gdstudio.gui.dialogs.footer import add_footer
from gdstudio.gui.docks.form import Form
from gdstudio.gui.status import Status
from gdstudio.gui.widgets import Check, button, described, label
from gdstudio.notation import read_whole
from gdstudio.training.optimizers import COMMON, OPTIMIZERS

_RULES = (
    "Each optimizer gets the selected run's start and batches, and the rate that serves it best "
    "within the budget. The runs that are there now are hidden."
)


class RaceDialog(QDialog):
    def __init__(self, status: Status) -> None:
        super().__init__(status.window())
        self.setWindowTitle("Race")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.status, self.budget = status, max(1, min(status.session.training.steps, BUDGET))
        layout, grid = QVBoxLayout(self), QGridLayout()
        grid.setHorizontalSpacing(18)
        layout.setSpacing(10)
        layout.addWidget(label(_RULES))
        layout.addLayout(grid)
        self.boxes = {name: Check(optimizer.title) for name, optimizer in OPTIMIZERS.items()}
        for i, (name, box) in enumerate(self.boxes.items()):
            described(box, box.text(), f"Enter {box.text()} in the race")
            box.setChecked(name in COMMON)
            grid.addWidget(box, i % 6, i // 6)
        self.form = Form()
        self.field = self.form.text(
            "Budget", "The steps that each may take", lambda: f"{self.budget:,}", self._set_budget
        )
        self.form.refresh()
        layout.addWidget(self.form)
        start = partial(self.form.attempt, self.field, self._start)
        self.go = button("Race", "Tune the rates and add the runs", start, "primary")
        add_footer(self, self.go, "Cancel", "Change nothing")

    def _set_budget(self, text: str) -> None:
        budget = read_whole(text, "budget")
        check_range(budget, 1, 100_000, "budget")
        self.budget = budget

    def _start(self) -> None:
        self._set_budget(self.field.text())
        names = [name for name, box in self.boxes.items() if box.isChecked()]
        if not names:
            raise InputError("Tick at least one optimizer.")
        self.accept()
        self.status.session.when_settled(partial(_run, self.status, names, self.budget))


def _run(status: Status, names: list[str], budget: int, scene: Scene) -> None:
    session = status.session

    def done(experiment: Experiment) -> None:
        if session.experiment is scene.study.experiment:
            session.edit("Race", experiment, select=0)
        else:
            status.say("The experiment changed while the rates were tuned, so the race is off.")

    status.perform("Tuning the rates", race(scene.study, scene.selected.index, names, budget), done)
