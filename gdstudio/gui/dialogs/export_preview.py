"""A small picture of what an export will write, drawn by the worker."""

import io
from dataclasses import replace
from itertools import islice
from operator import truediv

import msgspec.structs
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase, QImage, QPainter, QPixmap
from PySide6.QtWidgets import QLabel

from gdstudio.export.options import Options
from gdstudio.export.tables import TABLES, aligned
from gdstudio.figures.scene import Scene
from gdstudio.gui.session import Session
from gdstudio.gui.widgets import described
from gdstudio.gui.worker import Job, Priority
from gdstudio.work import Work

_SIZE = (620, 420)


def picture(scene: Scene, options: Options) -> Work[bytes]:
    """A PNG of the playhead's frame, or of the first bookmark."""
    from gdstudio.export.bookmarks import deck_of  # matplotlib is slow to import
    from gdstudio.export.sheet import Sheet

    if options.bookmarks:
        sheet = Sheet((yield from deck_of(scene, options)), options)
    else:
        sheet = Sheet.of(scene, options)
    yield from sheet.save(file := io.BytesIO(), "png")
    return file.getvalue()


def _preview(scene: Scene, what: str, options: Options) -> Work[bytes | str]:
    """A text's first lines, the first bookmark, or the picture that an animation ends on."""
    if what in TABLES:
        return aligned(islice(TABLES[what](scene.study), 24))
    if what == "script":
        from gdstudio.export.scripts import script_of

        lines = script_of(scene.study, options.script).split("\n")
        return "\n".join(line[:120] for line in lines[:30])
    if options.animate:
        from gdstudio.export.film import playheads_of

        last = playheads_of(scene, replace(options, seconds=1))[-1]
        scene = replace(scene, view=msgspec.structs.replace(scene.view, playhead=last))
    return (yield from picture(scene, options))


class Preview(QLabel):
    def __init__(self, session: Session) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.session = session
        self.setFixedSize(*_SIZE)
        self.setIndent(12)
        self.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        described(self, "Preview", "The file's start, the first bookmark, or an animation's end")

    def request(self, what: str, options: Options) -> None:
        self.cancel()
        if scene := self.session.scene:
            dpi = int(min(map(truediv, _SIZE, options.inches)) * self.devicePixelRatioF())
            work = _preview(replace(scene, view=self.session.view), what, replace(options, dpi=dpi))
            job = Job(work, Priority.FILES, done=self._show, refused=self._refused)
            self.session.worker.submit("preview", job)

    def cancel(self) -> None:
        self.session.worker.cancel("preview")

    def _show(self, shown: bytes | str) -> None:
        self.setWordWrap(False)
        if isinstance(shown, str):
            self.setAlignment(Qt.AlignmentFlag.AlignTop)
            self.setText(shown)
        else:
            image = QImage.fromData(shown)
            pixmap = QPixmap(image.size())
            pixmap.fill("#efe9dc")  # behind a transparent ground, whose lettering is dark
            with QPainter(pixmap) as painter:
                painter.drawImage(0, 0, image)
            pixmap.setDevicePixelRatio(self.devicePixelRatioF())
            self.setAlignment(Qt.AlignmentFlag.AlignCenter)
            self.setPixmap(pixmap)

    def _refused(self, message: str) -> None:
        self._show(message)
        self.setWordWrap(True)
