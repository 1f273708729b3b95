"""Choosing what to export, with a preview of the file that will be written."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QDialog, QVBoxLayout

from gdstudio.export.numbered import numbered
from gdstudio.export.options import GROUNDS, IMAGES, MOVIES, SIZES, Options
from gdstudio.export.tables import TABLES
from gdstudio.export.writing import check_export, check_kind, export
from gdstudio.figures.plots import OVERVIEW, PLOTS, available
from gdstudio.figures.scene import Scene
from gdstudio.gui.dialogs.export_preview import Preview
from gdstudio.gui.dialogs.messages import choose_file
from gdstudio.gui.docks.form import Form, When, always
from gdstudio.gui.status import Status
from gdstudio.gui.widgets import button, row
from gdstudio.notation import counted, exact, read_number, read_whole

_TEXTS = {
    "steps": "Table of every step",
    "epochs": "Table of the loss by epoch",
    "data": "The data",
    "script": "Python script",
}
_SERIES = {"still": "This frame", "animate": "Animation", "bookmarks": "Every bookmark"}
_STILLS = {"png": "PNG picture", "svg": "SVG drawing", "pdf": "PDF drawing"}
_FILMS = {"gif": "GIF", "mp4": "MP4 video", "png": "Numbered PNG frames"}
_PACINGS = {"early": "Linger on the early steps", "even": "Even"}
_LIBRARIES = {"numpy": "NumPy", "torch": "PyTorch"}
_OWN = ("what", "series", "kind")  # choices that Options does not hold; each narrows the next


class ExportDialog(QDialog):
    """It lives as long as the window, and so remembers its choices."""

    def __init__(self, status: Status) -> None:
        super().__init__(status.window())
        self.setWindowTitle("Export")
        self.status, self.session = status, status.session
        self.options, self.what, self.series, self.kind = Options(), OVERVIEW, "still", "png"
        self.preview = Preview(self.session)
        self.form = Form()
        self.form.setFixedWidth(320)
        self._rows(self.form)

        self.go = button("Export…", "Choose where to write the file", self._choose, "primary")
        layout = QVBoxLayout(self)
        layout.addLayout(row(self.form, self.preview))
        layout.addLayout(row(None, button("Close", "Export nothing", self.reject), self.go))
        self.go.setDefault(True)
        self.session.changed.connect(self._follow)
        self.finished.connect(self.preview.cancel)

    def _rows(self, form: Form) -> None:
        def choice(title: str, tip: str, name: str, when: When) -> None:
            offered, chosen = partial(self._offered, name), partial(self._chosen, name)
            form.choice(title, tip, offered, chosen, lambda key: self._set(**{name: key}), when)

        def amount(title: str, tip: str, name: str, what: str, blank: str = "") -> None:
            def get() -> str:
                value = getattr(self.options, name)
                return "" if value is None else exact(value)

            def put(text: str) -> None:
                self._set(**{name: read_number(text, what) if text else getattr(Options, name)})

            form.text(title, tip, get, put, lambda: self.options.animate, blank=blank)

        def drawn() -> bool:
            return self.what not in _TEXTS

        choice("What", "The plot, table or script to export", "what", always)
        choice("Library", "What the script computes with", "script", lambda: self.what == "script")
        choice("Show", "One picture, or many", "series", lambda: len(self._offered("series")) > 1)
        choice("Format", "The kind of file", "kind", drawn)
        amount("From", "The step or epoch to start at", "first", "animation's start")
        amount("To", "The step or epoch to end at", "last", "animation's end", "the end")
        amount("Seconds", "The length, at 25 frames a second", "seconds", "length in seconds")
        choice("Pacing", "How the time is shared out", "pacing", lambda: self.options.animate)
        choice("Size", "The page that the plot is laid out for", "size", drawn)
        form.text(
            "Resolution",
            "Pixels to the inch",
            lambda: str(self.options.resolution),
            lambda text: self._set(dpi=read_whole(text, "resolution") if text else None),
            lambda: drawn() and self.kind not in ("svg", "pdf"),
        )
        choice("Ground", "The colour behind the plot", "ground", drawn)
        form.hint(self._summary, drawn)

    def present(self) -> None:
        self.form.attempt(self.form.first, self._set)
        self.open()

    def write(self, path: Path) -> None:
        """Export once the runs are complete. If the path is refused, the choices are still here."""
        options, written = self.options, str(path)
        count = len(self.session.experiment.bookmarks) if options.bookmarks else options.frames
        if path.suffix[1:].lower() in IMAGES and self.series != "still":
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

    def _chosen(self, name: str) -> str:
        if name == "size":
            return self.options.page
        return str(getattr(self if name in _OWN else self.options, name))

    def _offered(self, name: str) -> dict[str, str]:
        """The titles of a row's choices. While a question is open, none shows what lies ahead."""
        session, told = self.session, not self.session.view.concealed
        if name == "what":
            plots = available(session.scene.study) if session.scene else []
            rows = bool(session.objective.rows)
            wanted = {"steps": told, "epochs": told and rows, "data": rows, "script": told}
            texts = {key: title for key, title in _TEXTS.items() if wanted[key]}
            return {OVERVIEW: "Overview", **{p: PLOTS[p].title for p in plots}, "line": "", **texts}
        if name == "series":
            many = told and self.what not in _TEXTS
            wanted = {"animate": many, "bookmarks": many and bool(session.experiment.bookmarks)}
            return {key: title for key, title in _SERIES.items() if wanted.get(key, True)}
        inches = {size: replace(self.options, size=size).inches for size in SIZES}
        return {
            "kind": _FILMS if self.series == "animate" else _STILLS,
            "size": {s: f"{s.capitalize()}, {w:g} × {h:g} in" for s, (w, h) in inches.items()},
            "ground": {g: g.capitalize() for g in GROUNDS[: 2 if self.kind in MOVIES else 3]},
            "pacing": _PACINGS,
            "script": _LIBRARIES,
        }[name]

    def _summary(self) -> str:
        options, session = self.options, self.session
        said = f"At {session.scene.moment(session.view.playhead)}." if session.scene else ""
        if options.animate:
            said = f"{options.frames:,} frames, by {session.view.unit}."
        elif options.bookmarks:
            said = f"{counted(len(session.experiment.bookmarks), 'numbered picture')}, same axes."
        width, height = options.pixels
        return said if self.kind in ("svg", "pdf") else f"{said} {width} × {height} pixels."

    def _set(self, **changes: Any) -> None:
        """Apply a choice. Those that it leaves without sense go back to the first on offer."""
        if changes.get("series", self.series) != self.series:
            self.kind = "gif" if changes["series"] == "animate" else self.kind
        for name in _OWN:
            key, offered = changes.pop(name, self._chosen(name)), self._offered(name)
            setattr(self, name, key if key in offered else next(iter(offered)))
        if self.options.ground not in self._offered("ground"):
            changes["ground"] = "light"
        self.options = replace(
            self.options,
            figure=OVERVIEW if self.what == "script" else self.what,
            animate=self.series == "animate",
            bookmarks=self.series == "bookmarks",
            **changes,
        )
        self.preview.request(self.what, self.options)
        check_kind(self._ending(), self.options)

    def _ending(self) -> str:
        return "csv" if self.what in TABLES else "py" if self.what == "script" else self.kind

    def _follow(self) -> None:
        if self.isVisible() and self.session.settled:
            self.preview.request(self.what, self.options)
            self.form.refresh()

    def _choose(self) -> None:
        kind = self._ending()
        if self.form.attempt(self.form.first, check_kind, kind, self.options):
            choose_file(
                self, "Export", f"{kind.upper()} (*.{kind})", self.write, f"{self.what}.{kind}"
            )
