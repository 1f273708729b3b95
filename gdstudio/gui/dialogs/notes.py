"""Turning an experiment into a lesson: its title, question, notes and bookmarks."""

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QPlainTextEdit, QWidget

from gdstudio.experiment.experiment import Bookmark
from gdstudio.gui.session import Session
from gdstudio.gui.widgets import Check, button, described, row
from gdstudio.notation import number


class NotesDialog(QDialog):
    """With `bookmark`, the present frame is listed as a new one, ready for its text."""

    def __init__(self, parent: QWidget, session: Session, bookmark: bool = False) -> None:
        super().__init__(parent)
        self.setWindowTitle("Notes and bookmarks")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.session, experiment, layout = session, session.experiment, QFormLayout(self)
        self.title = QLineEdit(experiment.title)
        self.question, self.notes = (
            QPlainTextEdit(experiment.question),
            QPlainTextEdit(experiment.notes),
        )
        for name, field, tip in (
            ("Title", self.title, "Shown on the window and on exported figures"),
            (
                "Question",
                self.question,
                "Asked on opening. The paths ahead, the verdicts and the notes wait for Reveal.",
            ),
            ("Notes", self.notes, "A few sentences, shown above the plots"),
        ):
            described(field, name, tip)
            layout.addRow(name, field)
        for text in (self.question, self.notes):
            text.setTabChangesFocus(True)
            text.setMaximumHeight(6 * self.fontMetrics().height())

        marks = list(experiment.bookmarks)
        if bookmark and (timeline := session.timeline):
            marks.append(
                Bookmark(
                    timeline.resolved(session.view.playhead),
                    "",
                    session.view.unit,
                    session.selected,
                )
            )
        self.marks = [
            (mark, Check(f"{mark.unit.capitalize()} {number(mark.at, 7)}"), QLineEdit(mark.text))
            for mark in marks
        ]
        for i, (_, kept, caption) in enumerate(self.marks, 1):
            kept.setChecked(True)
            described(kept, f"Keep bookmark {i}", "Untick it to remove this bookmark")
            described(caption, f"Bookmark {i}", "What to notice at this frame")
            layout.addRow(kept, caption)
        done = button("OK", "Keep these words with the experiment", self._apply, "primary")
        layout.addRow(row(None, button("Cancel", "Change nothing", self.reject), done))
        done.setDefault(True)
        (self.marks[-1][2] if bookmark and marks else self.title).setFocus()
        self.resize(640, 0)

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
