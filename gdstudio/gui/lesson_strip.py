"""The strip above the plots that holds an experiment's notes."""

from PySide6.QtWidgets import QFrame

from gdstudio.gui.session import Document, Session
from gdstudio.gui.widgets import button, label, row


class LessonStrip(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.notes = session, label()
        self.setProperty("role", "note")
        self._closed: Document | None = None
        self.setLayout(
            row(
                self.notes,
                button("×", "Close these notes", self._close, "quiet"),
                stretch=self.notes,
            )
        )
        self.setContentsMargins(10, 4, 4, 4)
        session.edited.connect(self.refresh)

    def refresh(self) -> None:
        self.notes.setText(self.session.experiment.notes)
        self.setVisible(bool(self.notes.text()) and self._closed is not self.session.document)

    def _close(self) -> None:
        self._closed = self.session.document
        self.hide()
