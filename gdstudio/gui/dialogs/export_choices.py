"""What can be exported and what is chosen, where each choice narrows those after it."""

from dataclasses import replace
from typing import Any

from gdstudio.export.options import GROUNDS, MOVIES, SIZES, Options
from gdstudio.export.tables import TABLES
from gdstudio.figures.plots import OVERVIEW, PLOTS, available
from gdstudio.gui.session import Session
from gdstudio.notation import counted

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


class ExportChoices:
    def __init__(self, session: Session) -> None:
        self.session, self.options = session, Options()
        self.what, self.series, self.kind = OVERVIEW, "still", "png"

    @property
    def drawn(self) -> bool:
        return self.what not in _TEXTS

    @property
    def in_pixels(self) -> bool:
        return self.drawn and self.kind not in ("svg", "pdf")

    @property
    def ending(self) -> str:
        if self.what == "script":
            return "py"
        return "csv" if self.what in TABLES else self.kind

    def chosen(self, name: str) -> str:
        if name == "size":
            return self.options.page
        return str(getattr(self if name in _OWN else self.options, name))

    def offered(self, name: str) -> dict[str, str]:
        """The titles of a row's choices. While a question is open, none shows what lies ahead."""
        match name:
            case "what":
                return self._subjects()
            case "series":
                many = self.drawn and not self.session.view.concealed
                marked = many and self.session.experiment.bookmarks
                wanted = {"still": True, "animate": many, "bookmarks": marked}
                return {key: title for key, title in _SERIES.items() if wanted[key]}
            case "kind":
                return _FILMS if self.series == "animate" else _STILLS
            case "size":
                inches = {size: replace(self.options, size=size).inches for size in SIZES}
                return {s: f"{s.capitalize()}, {w:g} × {h:g} in" for s, (w, h) in inches.items()}
            case "ground":
                opaque = self.kind in MOVIES
                return {g: g.capitalize() for g in GROUNDS if not (opaque and g == "transparent")}
            case _:
                return {"pacing": _PACINGS, "script": _LIBRARIES}[name]

    def change(self, **changes: Any) -> None:
        """Apply a choice. Those that it leaves without sense go back to the first on offer."""
        if changes.get("series") == "animate" and self.series != "animate":
            self.kind = "gif"
        for name in _OWN:
            key, offered = changes.pop(name, self.chosen(name)), self.offered(name)
            setattr(self, name, key if key in offered else next(iter(offered)))
        if self.options.ground not in self.offered("ground"):
            changes["ground"] = "light"
        self.options = replace(
            self.options,
            figure=OVERVIEW if self.what == "script" else self.what,
            animate=self.series == "animate",
            bookmarks=self.series == "bookmarks",
            **changes,
        )

    def summary(self) -> str:
        options, session = self.options, self.session
        said = f"At {session.scene.moment(session.view.playhead)}." if session.scene else ""
        if options.animate:
            said = f"{options.frames:,} frames, by {session.view.unit}."
        elif options.bookmarks:
            said = f"{counted(len(session.experiment.bookmarks), 'numbered picture')}, same axes."
        width, height = options.pixels
        return f"{said} {width} × {height} pixels." if self.in_pixels else said

    def _subjects(self) -> dict[str, str]:
        session = self.session
        plots = available(session.scene.study) if session.scene else []
        told, rows = not session.view.concealed, bool(session.objective.rows)
        wanted = {"steps": told, "epochs": told and rows, "data": rows, "script": told}
        texts = {key: title for key, title in _TEXTS.items() if wanted[key]}
        return {OVERVIEW: "Overview", **{p: PLOTS[p].title for p in plots}, "line": "", **texts}
