"""Choosing what to export, with a preview of the file that will be written."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QDialog, QVBoxLayout

from gdstudio.export.numbered import numbered
from gdstudio.export.options import IMAGES, Options
from gdstudio.export.writing import check_export, check_kind, export
from gdstudio.figures.scene import Scene
from gdstudio.gui.dialogs.export_choices import ExportChoices
from gdstudio.gui.dialogs.export_preview import Preview
from gdstudio.gui.dialogs.footer import add_footer
from gdstudio.gui.dialogs.messages import choose_file
from gdstudio.gui.docks.form import Form, When, always
from gdstudio.gui.status import Status
from gdstudio.gui.widgets import button, row
from gdstudio.notation import exact, read_number, read_whole


class ExportDialog(QDialog):
    """It lives as long as the window, and so remembers its choices."""

    def __init__(self, status: Status) -> None:
        super().__init__(status.window())
        self.setWindowTitle("Export")
        self.status, self.session = status, status.session
        self.choices = ExportChoices(self.session)
        self.preview = Preview(self.session)
        self.form = Form()
        self.form.setFixedWidth(320)
        self._rows(self.form)

        self.go = button("Export…", "Choose where to write the file", self._choose, "primary")
        QVBoxLayout(self).addLayout(row(self.form, self.preview))
        add_footer(self, self.go, "Close", "Export nothing")
        self.session.changed.connect(self._follow)
        self.finished.connect(self.preview.cancel)

    def _rows(self, form: Form) -> None:
        choices = self.choices

        def choice(title: str, tip: str, name: str, when: When) -> None:
            offered, chosen = partial(choices.offered, name), partial(choices.chosen, name)
            form.choice(title, tip, offered, chosen, lambda key: self._set(**{name: key}), when)

        def amount(title: str, tip: str, name: str, what: str, blank: str = "") -> None:
            def get() -> str:
                value = getattr(choices.options, name)
                return "" if value is None else exact(value)

            def put(text: str) -> None:
                self._set(**{name: read_number(text, what) if text else getattr(Options, name)})

            form.text(title, tip, get, put, animated, blank=blank)

        def drawn() -> bool:
            return choices.drawn

        def scripted() -> bool:
            return choices.what == "script"

        def animated() -> bool:
            return choices.options.animate

        choice("What", "The plot, table or script to export", "what", always)
        choice("Library", "What the script computes with", "script", scripted)
        choice("Show", "One picture, or many", "series", lambda: len(choices.offered("series")) > 1)
        choice("Format", "The kind of file", "kind", drawn)
        amount("From", "The step or epoch to start at", "first", "animation's start")
        amount("To", "The step or epoch to end at", "last", "animation's end", "the end")
        amount("Seconds", "The length, at 25 frames a second", "seconds", "length in seconds")
        choice("Pacing", "How the time is shared out", "pacing", animated)
        choice("Size", "The page that the plot is laid out for", "size", drawn)
        form.text(
            "Resolution",
            "Pixels to the inch",
            lambda: str(choices.options.resolution),
            lambda text: self._set(dpi=read_whole(text, "resolution") if text else None),
            lambda: choices.in_pixels,
        )
        choice("Ground", "The colour behind the plot", "ground", drawn)
        form.hint(choices.summary, drawn)

    def present(self) -> None:
        self.form.attempt(self.form.first, self._set)
        self.open()

    def write(self, path: Path) -> None:
        """Export once the runs are complete. If the path is refused, the choices are still here."""
        options, written = self.choices.options, str(path)
        count = len(self.session.experiment.bookmarks) if options.bookmarks else options.frames
        if count and path.suffix[1:].lower() in IMAGES and self.choices.series != "still":
            files = numbered(path, count)
            written = f"{files[0]} to {files[-1].name}"

        def start(scene: Scene) -> None:
            work = export(path, scene, options)
            self.status.perform(
                f"Writing {path.name}", work, lambda _: self.status.say(f"Exported {written}.")
            )

        if self.form.attempt(self.form.first, check_export, path, options):
            self.accept()
            self.session.when_settled(start)

    def _set(self, **changes: Any) -> None:
        self.choices.change(**changes)
        self.preview.request(self.choices.what, self.choices.options)
        check_kind(self.choices.ending, self.choices.options)

    def _follow(self) -> None:
        if self.isVisible() and self.session.settled:
            self.preview.request(self.choices.what, self.choices.options)
            self.form.refresh()

    def _choose(self) -> None:
        kind = self.choices.ending
        if self.form.attempt(self.form.first, check_kind, kind, self.choices.options):
            name = f"{self.choices.what}.{kind}"
            choose_file(self, "Export", f"{kind.upper()} (*.{kind})", self.write, name)
