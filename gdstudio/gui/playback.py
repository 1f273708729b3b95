"""Playing and stepping."""

import time

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from gdstudio.gui.session import Session


class Playback(QObject):
    """Moves the playhead by the clock, so a slow frame is dropped rather than delaying the rest."""

    toggled = Signal(bool)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session, self.speed = session, 1.0
        self._timer = QTimer(self, interval=16, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._position = self._then = 0.0
        self._shown: float | None = None

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    def toggle(self) -> None:
        timeline = self.session.timeline
        if self.playing or not timeline:
            self.pause()
            return
        now = timeline.resolved(self.session.view.playhead)
        self._position = now if now < timeline.end else 0.0
        self._then = time.monotonic()
        self._show(self._position)
        self._timer.start()
        self.toggled.emit(True)

    def pause(self) -> None:
        self._timer.stop()
        self.toggled.emit(False)

    def go(self, position: float | None) -> None:
        self.pause()
        self.session.seek(position)

    def step(self, forward: bool, by_epoch: bool = False) -> None:
        if timeline := self.session.timeline:
            move = timeline.after if forward else timeline.before
            self.go(move(self.session.view.playhead, by_epoch))

    def _show(self, position: float | None) -> None:
        self._shown = position
        self.session.seek(position)

    def _tick(self) -> None:
        timeline, now = self.session.timeline, time.monotonic()
        assert timeline
        if self.session.view.playhead != self._shown:  # something else has moved it
            self._position = timeline.resolved(self.session.view.playhead)
        played = timeline.played(self._position, self.speed * (now - self._then))
        self._position = min(played, timeline.end)
        self._then = now
        if self._position >= timeline.end and timeline.study.done:
            self.go(None)
        else:
            self._show(timeline.snapped(self._position))
