"""The dock for the selected run."""

from functools import partial

from msgspec.structs import replace

from gdstudio.experiment.names import run_names
from gdstudio.gui.docks.dock import Dock
from gdstudio.gui.docks.essentials import batch_row, rate_rows
from gdstudio.gui.docks.form import Form
from gdstudio.gui.docks.start import StartRows
from gdstudio.gui.docks.tuning import tuning_rows
from gdstudio.gui.session import Session
from gdstudio.gui.widgets import literal
from gdstudio.notation import exact, read_number, read_whole
from gdstudio.training.optimizers import COMMON, OPTIMIZERS

_TITLES = {name: optimizer.title for name, optimizer in OPTIMIZERS.items()}
# The common ones come first, above a dividing line.
_OPTIMIZERS = {name: _TITLES[name] for name in COMMON} | {"line": ""} | _TITLES


class RunDock(Dock):
    def __init__(self, session: Session) -> None:
        super().__init__("Run", session)
        form = self.form
        form.choice(
            "Optimizer",
            "How a gradient becomes a step",
            lambda: _OPTIMIZERS,
            lambda: session.training.optimizer,
            partial(_set_optimizer, session),
        )
        rate_rows(form, session)
        batch_row(form, session)
        form.text(
            "Steps",
            "The most updates to make",
            lambda: f"{session.training.steps:,}",
            partial(_set_steps, session),
        )
        self.start = StartRows(form.fold("Start"), session)
        tuning = form.fold("Settings, schedule, mistakes", lambda: session.training.needs_rate)
        tuning_rows(tuning, session)
        _stopping_rows(form.fold("Stopping, seed"), session)
        self.refresh()

    def refresh(self) -> None:
        name = run_names(self.session.experiment.runs)[self.session.selected]
        self.setWindowTitle(literal(f"Run: {name}"))
        self.toggleViewAction().setText("Run")
        super().refresh()


def _set_optimizer(session: Session, name: str) -> None:
    """A rate carries over only between optimizers for which it means the same."""

    def kind(name: str) -> tuple[bool, bool]:
        return OPTIMIZERS[name].bound is None, OPTIMIZERS[name].search is None

    old = session.training
    if name != old.optimizer:
        rate = old.rate if kind(name) == kind(old.optimizer) else "auto"
        training = replace(old.using(name), rate=rate)
        edited = session.experiment.with_run(session.selected, training=training)
        session.edit("Change the optimizer", edited)


def _set_steps(session: Session, text: str) -> None:
    session.edit_training("Change the number of steps", steps=read_whole(text, "number of steps"))


def _stopping_rows(form: Form, session: Session) -> None:
    def set_tolerance(text: str) -> None:
        tolerance = read_number(text, "tolerance") if text else None
        freeze = session.training.freeze and bool(tolerance)
        session.edit_training("Change the tolerance", tolerance=tolerance, freeze=freeze)

    form.text(
        "Tolerance",
        "Stop once every part of the gradient is below this. 0 never stops. If empty, the "
        "run stops when no step could lower the loss any further.",
        lambda: "" if session.training.tolerance is None else exact(session.training.tolerance),
        set_tolerance,
        blank="automatic",
    )
    form.check(
        "Rest a parameter that is under it",
        "A parameter whose own gradient is under the tolerance skips that step",
        lambda: session.training.freeze,
        lambda on: session.edit_training("Change resting", freeze=on),
        lambda: session.training.tolerance and session.training.needs_rate,
    )
    form.text(
        "Seed",
        "For the order of the batches, gradient noise and a network's first weights",
        lambda: str(session.training.seed),
        lambda text: session.edit_training("Change the seed", seed=read_whole(text, "seed")),
    )
