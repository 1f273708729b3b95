"""The table of everything in the menus. Buttons and the list of shortcuts come from it too."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtWidgets import QApplication

from gdstudio.experiment.view import Shading
from gdstudio.gui import commands
from gdstudio.gui.dialogs import about, shortcuts
from gdstudio.gui.session import Session
from gdstudio.training.trajectory import Unit

if TYPE_CHECKING:
    from gdstudio.gui.window import MainWindow


@dataclass(frozen=True)
class Action:
    title: str
    do: Callable[[MainWindow], object]
    keys: str = ""
    on: Callable[[MainWindow], bool] | None = None  # whether it is ticked, if it can be
    applies: Callable[[MainWindow], object] = lambda window: True
    among: str = ""  # names the group, if just one of several can be ticked


def _switch(title: str, field: str, change: Callable[..., None] = Session.look) -> Action:
    """It turns one of the view's fields on and off."""

    def on(window: MainWindow) -> bool:
        return bool(getattr(window.session.view, field))

    return Action(title, lambda w: change(w.session, **{field: not on(w)}), on=on)


def _shading(title: str, shading: Shading) -> Action:
    return Action(
        title,
        lambda w: w.session.look(shading=shading),
        on=lambda w: w.session.view.shading == shading,
        among="shadings",
    )


def _unit(title: str, unit: Unit) -> Action:
    return Action(
        title,
        lambda w: commands.count_in(w.session, unit),
        on=lambda w: w.session.view.unit == unit,
        among="units",
    )


def _theme(title: str, name: str) -> Action:
    return Action(title, lambda w: w.set_theme(name), on=lambda w: w.theme == name, among="themes")


def _walk(title: str, by: int, keys: str) -> Action:
    def applies(window: MainWindow) -> object:  # going on also answers a question
        return window.session.experiment.bookmarks or (by > 0 and window.session.view.concealed)

    return Action(title, lambda w: w.strip.walk(by), keys, applies=applies)


ACTIONS = {
    "open": Action("&Open experiment…", lambda w: w.documents.choose_experiment(), "Ctrl+O"),
    "open-data": Action("Open &data…", lambda w: w.documents.choose_data(), "Ctrl+Shift+O"),
    "save": Action("&Save", lambda w: w.documents.save(), "Ctrl+S"),
    "save-as": Action("Save &as…", lambda w: w.documents.save(elsewhere=True), "Ctrl+Shift+S"),
    "export": Action("&Export…", lambda w: w.export_dialog.present(), "Ctrl+E"),
    "compare": Action("Check my &numbers…", lambda w: commands.check_numbers(w.status)),
    "uncompare": Action(
        "Remove my numbers",
        lambda w: w.session.edit("Remove my numbers", replace(w.session.experiment, history=None)),
        applies=lambda w: w.session.experiment.history,
    ),
    "quit": Action("&Quit", lambda w: w.close(), "Ctrl+Q"),
    "copy": Action(
        "&Copy plot", lambda w: commands.copy_plot(w.status, w.plots.in_focus), "Ctrl+C"
    ),
    "paste": Action(
        "&Paste data", lambda w: w.documents.take(QApplication.clipboard().mimeData()), "Ctrl+V"
    ),
    "edit-points": Action(
        "Edit p&oints",
        lambda w: w.edit_points(),
        "Ctrl+P",
        on=lambda w: w.plots.point_editing.on,
        applies=lambda w: w.plots.point_editing.possible,
    ),
    "shade-log": _shading("Logarithmic shading", "log"),
    "shade-linear": _shading("Linear shading", "linear"),
    "shade-relative": _shading("Divided by its maximum", "relative"),
    "arrows": _switch("Downhill arrows", "arrows"),
    "curvature-axes": _switch("Curvature axes", "curvature_axes"),
    "log-values": _switch("Logarithmic loss", "log_values", commands.rescale),
    "log-steps": _switch("Logarithmic steps", "log_steps", commands.rescale),
    "count-steps": _unit("Count steps", "step"),
    "count-epochs": _unit("Count epochs", "epoch"),
    "count-evaluations": _unit("Count evaluations", "evaluation"),
    "fit-views": Action("&Fit all plots", lambda w: w.session.look(ranges={}), "Ctrl+0"),
    "theme-system": _theme("As the system", "system"),
    "theme-light": _theme("Light", "light"),
    "theme-dark": _theme("Dark", "dark"),
    "play": Action("&Play or pause", lambda w: w.playback.toggle(), "Space"),
    "forward": Action("One step &forward", lambda w: w.playback.step(True), "Right"),
    "back": Action("One step &back", lambda w: w.playback.step(False), "Left"),
    "epoch-forward": Action(
        "One epoch forward", lambda w: w.playback.step(True, by_epoch=True), "Shift+Right"
    ),
    "epoch-back": Action(
        "One epoch back", lambda w: w.playback.step(False, by_epoch=True), "Shift+Left"
    ),
    "first": Action("First step", lambda w: w.playback.go(0.0), "Home"),
    "last": Action("Last step", lambda w: w.playback.go(None), "End"),
    "inside": Action(
        "&Inside this step",
        lambda w: w.step_dock.setVisible(w.step_dock.isHidden()),
        "Ctrl+I",
        on=lambda w: not w.step_dock.isHidden(),
    ),
    "phase-forward": Action(
        "Next phase of the step", lambda w: w.step_dock.advance(1), "Alt+Right"
    ),
    "phase-back": Action(
        "Previous phase of the step", lambda w: w.step_dock.advance(-1), "Alt+Left"
    ),
    "branch": Action("Branch from this frame", lambda w: commands.branch_run(w.session), "Ctrl+B"),
    "add": Action("&Add a run", lambda w: commands.add_run(w.session), "Ctrl+N"),
    "duplicate": Action(
        "&Duplicate the run", lambda w: commands.duplicate_run(w.session), "Ctrl+D"
    ),
    "hide": Action(
        "&Hide or show the run", lambda w: commands.toggle_hidden(w.session), "Ctrl+Shift+H"
    ),
    "remove": Action("&Remove the run", lambda w: commands.remove_run(w.session), "Ctrl+Del"),
    "next-run": Action(
        "Select the next run", lambda w: commands.select_next(w.session, 1), "Ctrl+Down"
    ),
    "previous-run": Action(
        "Select the previous run", lambda w: commands.select_next(w.session, -1), "Ctrl+Up"
    ),
    "reroll": Action("Re-roll a random start", lambda w: w.run_dock.start.reroll(), "Ctrl+R"),
    "race": Action("Ra&ce optimizers…", lambda w: w.race()),
    "next-bookmark": _walk("Next bookmark", 1, "PgDown"),
    "previous-bookmark": _walk("Previous bookmark", -1, "PgUp"),
    "bookmark": Action("&Bookmark this frame…", lambda w: w.write_notes(bookmark=True), "Ctrl+K"),
    "write-notes": Action("&Write notes and a question…", lambda w: w.write_notes()),
    "notes": Action(
        "Show the &notes",
        lambda w: w.strip.switch(w.strip.isHidden()),
        on=lambda w: not w.strip.isHidden(),
        applies=lambda w: w.strip.has_content,
    ),
    "present": Action("&Present", lambda w: w.presentation.switch(not w.presentation.on), "F5"),
    "end-presentation": Action(
        "End the presentation",
        lambda w: w.presentation.switch(False),
        "Esc",
        applies=lambda w: w.presentation.on,
    ),
    "shortcuts": Action("&Keyboard and mouse", shortcuts.show_shortcuts, "F1"),
    "about": Action("&About", about.show_about),
}

# A dash is a dividing line, and a name that is in no table above is filled in by `Menus`.
MENUS = {
    "&File": "open open-data recent - save save-as - compare uncompare - export - quit",
    "&Edit": "history - copy paste - edit-points",
    "&View": "Landscape Axes fit-views - docks - Theme",
    "&Run": "play forward back epoch-forward epoch-back first last - "
    "inside phase-forward phase-back - add duplicate branch hide remove next-run "
    "previous-run - reroll race",
    "&Lessons": "lessons - next-bookmark previous-bookmark notes present - bookmark write-notes",
    "&Help": "shortcuts about",
}
SUBMENUS = {
    "Landscape": "shade-log shade-linear shade-relative - arrows curvature-axes",
    "Axes": "log-values log-steps - count-steps count-epochs count-evaluations",
    "Theme": "theme-system theme-light theme-dark",
}
TOOLBAR = {  # each group's caption, and its buttons' texts
    "": {"open-data": "Open data…", "export": "Export…"},
    "Runs": {"add": "Add", "duplicate": "Duplicate", "remove": "Remove", "race": "Race…"},
}
