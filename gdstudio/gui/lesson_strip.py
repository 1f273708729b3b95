"""The strip above the plots: an experiment's question, then its notes and bookmarks."""

from PySide6.QtWidgets import QFrame

from gdstudio.experiment.experiment import Bookmark
from gdstudio.gui.commands import rescale
from gdstudio.gui.session import Document, Session
from gdstudio.gui.widgets import button, column, label, row


class LessonStrip(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.setProperty("role", "note")
        self.notes, self.caption, self.count = (
            label(),
            label(role="heading"),
            label(role="hint", wrap=False),
        )
        self.reveal_button = button(
            "Reveal", "Show the paths ahead and the verdicts", self.reveal, "primary"
        )
        self.back = button("‹", "The previous bookmark (Page Up)", lambda: self.walk(-1))
        self.next = button("›", "The next bookmark (Page Down)", lambda: self.walk(1))
        self.back.setAccessibleName("Previous bookmark")
        self.next.setAccessibleName("Next bookmark")
        close = button("×", "Close these notes", lambda: self.switch(False), "quiet")
        layout = row(self.reveal_button, self.back, self.count, self.next, close)
        layout.insertLayout(0, column(self.notes, self.caption, spacing=2), 1)
        self.setLayout(layout)
        self.setContentsMargins(10, 4, 4, 4)
        self._closed: Document | None = None
        self._visited: tuple[Document, int] | None = None
        for signal in (session.edited, session.changed, session.moved):
            signal.connect(self.refresh)

    @property
    def has_content(self) -> bool:
        experiment = self.session.experiment
        return bool(experiment.notes or experiment.question or experiment.bookmarks)

    def switch(self, on: bool) -> None:
        self._closed = None if on else self.session.document
        if not on:
            self.session.look(concealed=False)
        self.refresh()

    def reveal(self) -> None:
        self.session.look(concealed=False)

    def walk(self, by: int) -> None:
        """Go to the next or the previous bookmark. The first move on answers the question."""
        session, marks = self.session, self.session.experiment.bookmarks
        if session.view.concealed and by > 0:
            self.reveal()
        if marks:
            index = min(max(self._place + by, 0), len(marks) - 1)
            self._visited, mark = (session.document, index), marks[index]
            if mark.unit != session.view.unit:
                rescale(session, unit=mark.unit)
            if mark.run is not None:
                session.look(selected=mark.run)
            session.seek(mark.at)
            self.refresh()

    @property
    def _place(self) -> int:
        """The bookmark that was last gone to, or -1."""
        here = self._visited and self._visited[0] is self.session.document
        return (
            min(self._visited[1], len(self.session.experiment.bookmarks) - 1)
            if here and self._visited
            else -1
        )

    def _current(self) -> Bookmark | None:
        view, marks = self.session.view, self.session.experiment.bookmarks
        mark = marks[self._place] if self._place >= 0 else None
        return mark if mark and (mark.at, mark.unit) == (view.playhead, view.unit) else None

    def refresh(self) -> None:
        experiment, asking = self.session.experiment, self.session.view.concealed
        marks, mark = experiment.bookmarks, self._current()
        self.notes.setText(experiment.question if asking else experiment.notes)
        self.notes.setVisible(bool(self.notes.text()))
        self.caption.setText(mark.text if mark and not asking else "")
        self.caption.setVisible(bool(self.caption.text()))
        self.count.setText(
            f"{self._place + 1} of {len(marks)}" if self._place >= 0 else "Bookmarks"
        )
        self.reveal_button.setVisible(asking)
        for widget in (self.back, self.count, self.next):
            widget.setVisible(bool(marks) and not asking)
        self.setVisible(self.has_content and self._closed is not self.session.document)
