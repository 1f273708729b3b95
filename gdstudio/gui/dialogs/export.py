"""Choosing what to export, with a preview of the file that will be written."""

import io
from dataclasses import replace
from itertools import islice
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase, QPixmap
from PySide6.QtWidgets import QDialog, QVBoxLayout

from gdstudio.export.options import GROUNDS, SIZES, Options
from gdstudio.export.tables import TABLES, aligned
from gdstudio.export.writing import check_export, export
from gdstudio.figures.plots import OVERVIEW, PLOTS, available
from gdstudio.figures.scene import Scene
from gdstudio.gui.dialogs.messages import choose_file
from gdstudio.gui.docks.form import Form
from gdstudio.gui.status import Status
from gdstudio.gui.widgets import button, label, row
from gdstudio.gui.worker import Job, Priority
from gdstudio.notation import read_whole
from gdstudio.work import Work

_TABLES = {
    "steps": "Table of every step",
    "epochs": "Table of the loss by epoch",
    "data": "The data",
}
_KINDS = {"png": "PNG picture", "svg": "SVG drawing", "pdf": "PDF drawing"}
_PREVIEW = (620, 420)


def picture(scene: Scene, options: Options) -> Work[bytes]:
    from gdstudio.export.images import write_image  # matplotlib is slow to import

    file = io.BytesIO()
    yield from write_image(file, "png", scene, options)
    return file.getvalue()


class ExportDialog(QDialog):
    """It lives as long as the window, and so remembers its choices."""

    def __init__(self, status: Status) -> None:
        super().__init__(status.window())
        self.setWindowTitle("Export")
        self.status, self.session = status, status.session
        self.options, self.kind = Options(), "png"
        self.preview = label(wrap=False)
        self.preview.setFixedSize(*_PREVIEW)
        self.preview.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.preview.setAccessibleName("Preview")

        self.form = form = Form()
        form.setFixedWidth(300)
        form.choice(
            "What",
            "The plot or table to export",
            self._choices,
            lambda: self.options.figure,
            lambda key: self._set(figure=key),
        )
        image = form.part(lambda: self.options.figure not in TABLES)
        image.choice(
            "Format",
            "The kind of file",
            lambda: _KINDS,
            lambda: self.kind,
            lambda key: setattr(self, "kind", key),
        )
        sizes = {name: f"{name.capitalize()}, {w:g} × {h:g} in" for name, (w, h) in SIZES.items()}
        image.choice(
            "Size",
            "Type keeps its size in points on every page",
            lambda: sizes,
            lambda: self.options.page,
            lambda key: self._set(size=key),
        )
        image.text(
            "Resolution",
            "Pixels to the inch",
            lambda: str(self.options.dpi),
            lambda text: self._set(dpi=read_whole(text, "resolution")),
        )
        image.choice(
            "Ground",
            "The colour behind the plot",
            lambda: {g: g.capitalize() for g in GROUNDS},
            lambda: self.options.ground,
            lambda key: self._set(ground=key),
        )
        image.hint(self._summary)

        self.go = button("Export…", "Choose where to write the file", self._choose, "primary")
        layout = QVBoxLayout(self)
        layout.addLayout(row(form, self.preview))
        layout.addLayout(row(None, button("Close", "Export nothing", self.reject), self.go))
        self.go.setDefault(True)

    def present(self) -> None:
        self._set(
            figure=self.options.figure if self.options.figure in self._choices() else OVERVIEW
        )
        self.form.refresh()
        self.open()

    def write(self, path: Path) -> None:
        """Export once the runs are complete. If the path is refused, the choices are still here."""
        options = self.options

        def start(scene: Scene) -> None:
            work = export(path, scene, options)
            self.status.perform(
                f"Writing {path.name}", work, lambda _: self.status.say(f"Exported {path}.")
            )

        if self.form.attempt(self.form.first, check_export, path, options):
            self.accept()
            self.session.when_settled(start)

    def _choices(self) -> dict[str, str]:
        study = self.session.scene.study if self.session.scene else None
        plots = {name: PLOTS[name].title for name in (available(study) if study else ())}
        tables = _TABLES if self.session.objective.rows else {"steps": _TABLES["steps"]}
        return {OVERVIEW: "Overview", **plots, "line": "", **tables}

    def _summary(self) -> str:
        width, height = (round(inches * self.options.dpi) for inches in self.options.inches)
        scene = self.session.scene
        moment = f"At {scene.moment(self.session.view.playhead)}." if scene else ""
        return moment + f" {width} × {height} pixels." * (self.kind == "png")

    def _set(self, **changes: object) -> None:
        self.options = replace(self.options, **changes)  # type: ignore[arg-type]
        if not self.session.scene:
            return
        scene, worker = replace(self.session.scene, view=self.session.view), self.session.worker
        worker.cancel("preview")
        if self.options.figure in TABLES:
            self.preview.setAlignment(Qt.AlignmentFlag.AlignTop)
            self.preview.setText(aligned(islice(TABLES[self.options.figure](scene.study), 24)))
            return
        fit = min(
            pixels / inches for pixels, inches in zip(_PREVIEW, self.options.inches, strict=True)
        )
        small = replace(self.options, dpi=int(fit * self.devicePixelRatioF()))
        worker.submit(
            "preview",
            Job(
                picture(scene, small),
                Priority.EXTRAS,
                done=self._show,
                refused=self.preview.setText,
            ),
        )

    def _show(self, png: bytes) -> None:
        pixmap = QPixmap()
        pixmap.loadFromData(png)
        pixmap.setDevicePixelRatio(self.devicePixelRatioF())
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.preview.setPixmap(pixmap)

    def _choose(self) -> None:
        kind = "csv" if self.options.figure in TABLES else self.kind
        choose_file(
            self,
            "Export",
            f"{kind.upper()} (*.{kind})",
            self.write,
            f"{self.options.figure}.{kind}",
        )
