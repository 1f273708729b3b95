"""What the menu items do that takes more than a line."""

from functools import partial
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QMessageBox

from gdstudio.errors import InputError
from gdstudio.experiment.edits import branching
from gdstudio.experiment.experiment import Run
from gdstudio.figures.plots import PLOTS
from gdstudio.figures.scene import Scene
from gdstudio.gui.dialogs.messages import TABLES, choose_file, message_box
from gdstudio.gui.session import Session
from gdstudio.gui.status import Status
from gdstudio.training.settings import Training
from gdstudio.training.trajectory import Unit
from gdstudio.work import Work


def add_run(session: Session) -> None:
    """A default run, from the selected run's start and with its steps."""
    old = session.training
    training = Training(
        steps=old.steps, start=old.start, start_ranges=old.start_ranges, start_seed=old.start_seed
    )
    append_run(session, "Add a run", Run(training))


def duplicate_run(session: Session) -> None:
    run = session.experiment.runs[session.selected]
    append_run(session, "Duplicate a run", replace(run, hidden=False, name=""))


def branch_run(session: Session) -> None:
    if result := session.result:
        step = result.trajectory.step_at(session.view.playhead, session.view.unit)
        edited = branching(session.experiment, session.selected, step)
        session.edit("Branch a run", edited, select=len(session.experiment.runs))
        session.said.emit(f"Whatever you change in the new run applies from step {step:,} on.")


def append_run(session: Session, name: str, run: Run) -> None:
    session.edit(name, session.experiment.adding(run), select=len(session.experiment.runs))


def remove_run(session: Session) -> None:
    index, count = session.selected, len(session.experiment.runs)
    if count == 1:
        raise InputError("An experiment needs one run. Add another before removing this one.")
    session.edit("Remove a run", session.experiment.without(index), select=min(index, count - 2))


def set_hidden(session: Session, index: int, hidden: bool) -> None:
    edited = session.experiment.with_run(index, hidden=hidden)
    session.edit("Hide a run" if hidden else "Show a run", edited)


def toggle_hidden(session: Session) -> None:
    set_hidden(session, session.selected, not session.experiment.runs[session.selected].hidden)


def select_next(session: Session, by: int) -> None:
    session.look(selected=(session.selected + by) % len(session.experiment.runs))


def count_in(session: Session, unit: Unit) -> None:
    """Change the playhead's unit, keeping the selected run at the step that it is on."""
    playhead = session.view.playhead
    if session.scene and playhead is not None:
        run = session.scene.selected
        playhead = run.trajectory.position(run.step_at(playhead), unit)
    rescale(session, unit=unit, playhead=playhead)


def rescale(session: Session, **changes: object) -> None:
    """Change the axes of the plots over time. Ranges chosen on the old ones no longer apply."""
    timed = [name for name, plot in PLOTS.items() if plot.home == "time"]
    session.look(ranges={k: v for k, v in session.view.ranges.items() if k not in timed}, **changes)


def copy_plot(status: Status, name: str) -> None:
    from gdstudio.export.options import Options
    from gdstudio.gui.dialogs.export_preview import picture

    def done(png: bytes) -> None:
        QApplication.clipboard().setImage(QImage.fromData(png))
        status.say(f"Copied the {name} plot.")

    def start(scene: Scene) -> None:
        status.perform("Copying", picture(scene, Options(name)), done)

    status.session.when_settled(start)


def check_numbers(status: Status) -> None:
    """Compare a file of the user's own history with the selected run."""
    from gdstudio.diagnosis.checking.printouts import read_history
    from gdstudio.diagnosis.comparing import Comparison, compare

    session = status.session

    def start(path: Path, scene: Scene) -> None:
        def work() -> Work[Comparison]:
            return (yield from compare(scene.study, scene.selected.index, read_history(path)))

        def done(comparison: Comparison) -> None:
            if session.experiment is scene.study.experiment:
                session.edit("Check my numbers", comparison.experiment)
            message_box(status.window(), comparison.message, QMessageBox.Icon.Information).open()

        status.perform(f"Checking {path.name}", work(), done)

    choose_file(
        status.window(),
        "Check my numbers",
        TABLES,
        lambda path: session.when_settled(partial(start, path)),
    )
