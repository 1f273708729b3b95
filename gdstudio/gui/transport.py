"""The bar with the step buttons, the scrubber and the speed."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QToolButton, QWidget

from gdstudio.gui.epochs_table import has_epochs
from gdstudio.gui.playback import Playback
from gdstudio.gui.theme import icon
from gdstudio.gui.widgets import Choice, Slider, button, described, label, row, tip_of


class Transport(QWidget):
    _STEPS = ("first", "epoch-back", "back", "forward", "epoch-forward", "last")

    def __init__(self, playback: Playback, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self.playback, self.session = playback, playback.session
        self.buttons = {name: QToolButton(self) for name in self._STEPS}
        for name, made in self.buttons.items():
            action = actions[name]
            described(made, action.iconText(), tip_of(action))
            made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            made.setAutoRepeat(name not in ("first", "last"))
            made.setStyleSheet("padding: 3px 5px")
            made.clicked.connect(action.trigger)
        self.play = button("Play", tip_of(actions["play"]), playback.toggle, "primary")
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
        self.inside.setMinimumWidth(50)  # or the docks would be squeezed before it makes way

        steps = list(self.buttons.values())
        buttons = *steps[:3], self.play, *steps[3:]
        rest = self.scrubber, self.moment, self.speed, self.inside
        self.setLayout(row(*buttons, *rest, stretch=self.scrubber))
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
        longest = scene.moment(None) + (".000" if scene.view.unit == "epoch" else "")
        self.moment.setFixedWidth((self.fontMetrics().horizontalAdvance(longest) // 20 + 1) * 20)
        self._follow()

    def _follow(self) -> None:
        scene, timeline = self.session.scene, self.session.timeline
        playhead = self.session.view.playhead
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
