"""Playing, stepping and scrubbing."""

import time
from collections.abc import Mapping

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QToolButton, QWidget

from gdstudio.gui.epochs_table import has_epochs
from gdstudio.gui.session import Session
from gdstudio.gui.theme import icon
from gdstudio.gui.widgets import Choice, Slider, button, described, label, row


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
        self._position, self._then = (now if now < timeline.end else 0.0), time.monotonic()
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
        self._position = min(
            timeline.played(self._position, self.speed * (now - self._then)), timeline.end
        )
        self._then = now
        if self._position >= timeline.end and timeline.study.done:
            self.go(None)
        else:
            self._show(timeline.snapped(self._position))


class Transport(QWidget):
    _STEPS = ("first", "epoch-back", "back", "forward", "epoch-forward", "last")

    def __init__(self, playback: Playback, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self.playback, self.session = playback, playback.session
        self.buttons = {name: QToolButton(self) for name in self._STEPS}
        for name, made in self.buttons.items():
            action = actions[name]
            described(
                made, action.iconText(), f"{action.iconText()} ({action.shortcut().toString()})"
            )
            made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            made.setAutoRepeat(name not in ("first", "last"))
            made.setStyleSheet("padding: 3px 5px")
            made.clicked.connect(action.trigger)
        self.play = button("Play", "Play or pause (Space)", playback.toggle, "primary")
        self.play.setMinimumWidth(self.fontMetrics().horizontalAdvance("Pause") + 32)
        self.scrubber = Slider()
        described(self.scrubber, "Playhead", "Drag to any step. Early steps get the most room.")
        self.scrubber.slid.connect(self._scrub)
        self.moment = label(wrap=False)
        self.moment.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.speed = Choice()
        described(self.speed, "Speed", "How fast playback goes")
        self.speed.offer({str(s): f"{s:g}×" for s in (0.25, 0.5, 1.0, 2.0, 4.0, 8.0)}, "1.0")
        self.speed.setMinimumContentsLength(1)
        self.speed.activated.connect(self._set_speed)

        self.inside = button(
            "Inside this step",
            "Step through forward, backward and update (Ctrl+I)",
            actions["inside"].trigger,
        )

        steps = list(self.buttons.values())
        self.parts = row(
            *steps[:3],
            self.play,
            *steps[3:],
            self.scrubber,
            self.moment,
            self.speed,
            self.inside,
            stretch=self.scrubber,
        )
        self.setLayout(self.parts)
        self._ink = ""
        playback.toggled.connect(self._toggled)
        self.session.changed.connect(self._refresh)
        self.session.moved.connect(self._follow)

    def _refresh(self) -> None:
        scene = self.session.scene
        assert scene
        if self._ink != scene.palette.ink:
            self._ink = scene.palette.ink
            for name, made in self.buttons.items():
                made.setIcon(icon(name, self._ink))
        for name in ("epoch-back", "epoch-forward"):
            self.buttons[name].setVisible(has_epochs(scene.study))
        # A fixed width keeps the scrubber from changing size under the hand that drags it.
        longest = scene.moment(None) + ".000" * (scene.view.unit == "epoch")
        self.moment.setFixedWidth((self.fontMetrics().horizontalAdvance(longest) // 20 + 1) * 20)
        self._follow()

    def _follow(self) -> None:
        scene, timeline, playhead = (
            self.session.scene,
            self.session.timeline,
            self.session.view.playhead,
        )
        if scene and timeline:
            self.moment.setText(scene.moment(playhead))
            self.scrubber.display(timeline.to_share(playhead))

    def _scrub(self, share: float) -> None:
        if timeline := self.session.timeline:
            self.playback.go(None if share >= 1 else timeline.from_share(share))

    def _toggled(self, playing: bool) -> None:
        self.play.setText("Pause" if playing else "Play")

    def _set_speed(self) -> None:
        self.playback.speed = float(self.speed.currentData())
