"""Turning an experiment into a lesson: its title, question, notes and bookmarks."""

from msgspec.structs import replace
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QDialog, QGridLayout, QLineEdit, QPlainTextEdit, QVBoxLayout, QWidget

from gdstudio.experiment.experiment import Bookmark
from gdstudio.gui.dialogs.footer import add_footer
from gdstudio.gui.session import Session
from gdstudio.gui.widgets import Check, Scroller, button, described, label
from gdstudio.notation import number

_TIPS = {
    "Title": "Shown on the window and on exported figures",
    "Question": "Asked on opening. The paths ahead, the verdicts and the notes wait for Reveal.",
    "Notes": "A few sentences, shown above the plots",
}


class NotesDialog(QDialog):
    """With `bookmark`, the present frame is listed as a new one, ready for its text."""

    def __init__(self, parent: QWidget, session: Session, bookmark: bool = False) -> None:
        super().__init__(parent)
        self.setWindowTitle("Notes and bookmarks")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.session = session
        experiment, view = session.experiment, session.view
        self.title = QLineEdit(experiment.title)
        self.question = self._paragraph(experiment.question, lines=3)
        self.notes = self._paragraph(experiment.notes, lines=5)
        self.marks: list[tuple[Bookmark, Check, QLineEdit]] = []

        body = QWidget()
        self._grid = QGridLayout(body)
        self._grid.setContentsMargins(0, 0, 0, 0)
        fields = self.title, self.question, self.notes
        for line, (name, field) in enumerate(zip(_TIPS, fields, strict=True)):
            described(field, name, _TIPS[name])
            self._grid.addWidget(label(name, wrap=False), line, 0)
            self._grid.addWidget(field, line, 1)
        for mark in experiment.bookmarks:
            self._list(mark)
        first = self.title
        if bookmark and (timeline := session.timeline):
            at = timeline.resolved(view.playhead)
            first = self._list(Bookmark(at, "", view.unit, session.selected))
        self._grid.setRowStretch(self._grid.rowCount(), 1)

        scroller = Scroller(body)  # many bookmarks would push the buttons off the screen
        QVBoxLayout(self).addWidget(scroller)
        done = button("OK", "Keep these words with the experiment", self._apply, "primary")
        add_footer(self, done, "Cancel", "Change nothing")
        height = body.sizeHint().height() + done.sizeHint().height() + 40
        self.resize(680, min(height, parent.height() - 60))
        first.setFocus()
        QTimer.singleShot(0, self, lambda: scroller.ensureWidgetVisible(first))

    def _paragraph(self, text: str, lines: int) -> QPlainTextEdit:
        field = QPlainTextEdit(text, tabChangesFocus=True)
        field.setFixedHeight(lines * self.fontMetrics().lineSpacing() + 12)
        return field

    def _list(self, mark: Bookmark) -> QLineEdit:
        count, line = len(self.marks) + 1, self._grid.rowCount()
        kept = Check(f"{mark.unit.capitalize()} {number(mark.at, 7)}")
        caption = QLineEdit(mark.text)
        kept.setChecked(True)
        described(kept, f"Keep bookmark {count}", "Untick it to remove this bookmark")
        described(caption, f"Bookmark {count}", "What to notice at this frame")
        self._grid.addWidget(kept, line, 0)
        self._grid.addWidget(caption, line, 1)
        self.marks.append((mark, kept, caption))
        return caption

    def _apply(self) -> None:
        edited = replace(
            self.session.experiment,
            title=self.title.text().strip(),
            question=self.question.toPlainText().strip(),
            notes=self.notes.toPlainText().strip(),
            bookmarks=tuple(
                replace(mark, text=caption.text().strip())
                for mark, kept, caption in self.marks
                if kept.isChecked()
            ),
        )
        self.session.edit("Change the notes", edited)
        self.session.look(concealed=False)
        self.accept()
