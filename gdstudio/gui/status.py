"""Messages, and long work with its progress and its Cancel button."""

from collections.abc import Callable, Generator
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QProgressBar, QStatusBar

from gdstudio.gui.session import Session
from gdstudio.gui.widgets import button, described, label
from gdstudio.gui.worker import Job, Priority


class Status(QStatusBar):
    refused = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__(sizeGripEnabled=False)
        self.session = session
        self.doing = label(role="hint", wrap=False)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setMaximumWidth(140)
        described(self.bar, "Progress", "How much of this work is done")
        self.cancel = button("Cancel", "Stop this work", self.cancel_work, "quiet")
        for widget in (self.doing, self.bar, self.cancel):
            self.addPermanentWidget(widget)
            widget.hide()
        self.setMinimumHeight(self.cancel.sizeHint().height() + 4)
        self._tasks: dict[object, str] = {}
        self._said = ""
        self._share: float | None = None
        self._delay = QTimer(self, singleShot=True, interval=150)  # quick work shows no progress
        self._delay.timeout.connect(self._refresh)
        session.said.connect(self.say)
        session.edited.connect(self._soon)
        session.changed.connect(self._soon)

    def say(self, message: str) -> None:
        self._said = message
        self.showMessage(message, 12_000)

    @property
    def speaking(self) -> bool:
        return bool(self._said) and self.currentMessage() == self._said

    def perform(
        self,
        doing: str,
        work: Generator[Any, None, Any],
        done: Callable[[Any], None],
        refused: Callable[[str], None] | None = None,
    ) -> None:
        """Do work that ends only when it is done or cancelled. It may yield its share done."""
        lane = object()

        def ending(then: Callable[[Any], None]) -> Callable[[Any], None]:
            def end(value: Any) -> None:
                self._tasks.pop(lane, None)
                self._refresh()
                then(value)

            return end

        self._tasks[lane], self._share = doing, None
        succeed, fail = ending(done), ending(refused or self.refused.emit)
        self.session.worker.submit(lane, Job(work, Priority.FILES, self._progress, succeed, fail))
        self._soon()

    def cancel_work(self) -> None:
        """Stop loads and exports. If there are none, end the unfinished runs where they are."""
        for lane in self._tasks:
            self.session.worker.cancel(lane)
        if self._tasks:
            self._tasks.clear()
            self.say("Cancelled.")
        elif not self.session.settled:
            self.session.cut_short()
        self._refresh()

    def _progress(self, share: object) -> None:
        if isinstance(share, float):
            self._share = share
            self._refresh()

    def _soon(self) -> None:
        if self.session.settled and not self._tasks:
            self._delay.stop()
            self._refresh()
        elif not self._delay.isActive():
            self._delay.start()

    def _refresh(self) -> None:
        study, share = self.session.study, self._share
        doing = next(reversed(self._tasks.values()), "")
        if not doing and not self.session.settled:
            doing, share = "Training", study.progress if study and not study.done else None
        self.doing.setText(doing + "…")
        self.bar.setMaximum(0 if share is None and doing else 100)
        self.bar.setValue(round(100 * (share or 0)))
        for widget in (self.doing, self.bar, self.cancel):
            widget.setVisible(bool(doing))
