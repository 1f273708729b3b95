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
        self.notes, self.caption = label(), label(role="heading")
        self.count = label(role="hint", wrap=False)
        self.reveal_button = button(
            "Reveal", "Show the paths ahead and the verdicts", self.reveal, "primary"
        )
        self.back = button("‹", "The previous bookmark (Page Up)", lambda: self.walk(-1))
        self.next = button("›", "The next bookmark (Page Down)", lambda: self.walk(1))
        self.back.setAccessibleName("Previous bookmark")
        self.next.setAccessibleName("Next bookmark")
        close = button("×", "Close these notes", lambda: self.switch(False), "quiet")
        close.setAccessibleName("Close the notes")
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

    def arrive(self) -> None:
        """Show the newest bookmark that stands at the playhead, if there is one."""
        for index, mark in enumerate(self.session.experiment.bookmarks):
            if self._is_here(mark):
                self._visited = self.session.document, index
        self.refresh()

    @property
    def _place(self) -> int:
        """The bookmark that was last gone to, or -1."""
        if self._visited is None:
            return -1
        document, index = self._visited
        last = len(self.session.experiment.bookmarks) - 1
        return min(index, last) if document is self.session.document else -1

    def _is_here(self, mark: Bookmark) -> bool:
        view = self.session.view
        if view.playhead is None and (timeline := self.session.timeline):
            return (mark.at, mark.unit) == (timeline.end, view.unit)
        return (mark.at, mark.unit) == (view.playhead, view.unit)

    def refresh(self) -> None:
        experiment, asking = self.session.experiment, self.session.view.concealed
        marks, place = experiment.bookmarks, self._place
        captioned = place >= 0 and not asking and self._is_here(marks[place])
        self.notes.setText(experiment.question if asking else experiment.notes)
        self.notes.setVisible(bool(self.notes.text()))
        self.caption.setText(marks[place].text if captioned else "")
        self.caption.setVisible(bool(self.caption.text()))
        self.count.setText(f"{place + 1} of {len(marks)}" if place >= 0 else "Bookmarks")
        self.reveal_button.setVisible(asking)
        for widget in (self.back, self.count, self.next):
            widget.setVisible(bool(marks) and not asking)
        self.setVisible(self.has_content and self._closed is not self.session.document)
