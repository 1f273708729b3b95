"""Choosing the plane that the landscape shows when there are more than two parameters."""

from PySide6.QtWidgets import QWidget

from gdstudio.gui.session import Session
from gdstudio.gui.widgets import Choice, described, label, row

_PATH = " path"  # no parameter's name starts with a space


class SliceBar(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.across, self.up = session, Choice(), Choice()
        described(
            self.across,
            "Slice across",
            "The parameter on the horizontal axis, or the plane that holds most of the "
            "selected path",
        )
        described(self.up, "Slice up", "The parameter on the vertical axis")
        self.across.setMinimumContentsLength(16)
        self.setLayout(row(label("Slice along", "hint", wrap=False), self.across, self.up, None))
        self.setContentsMargins(10, 4, 10, 0)
        self.hide()
        self.across.activated.connect(self._choose)
        self.up.activated.connect(self._choose)
        session.changed.connect(self._refresh)

    def _refresh(self) -> None:
        scene = self.session.scene
        assert scene
        names = scene.study.objective.names
        self.setVisible(len(names) > 2)
        if len(names) > 2:
            pair, titles = scene.plane.pair, {name: name for name in names}
            self.across.offer(
                {_PATH: "the path's own plane", **titles}, names[pair[0]] if pair else _PATH
            )
            self.up.offer(titles, names[pair[1] if pair else 1])
            self.up.setVisible(bool(pair))

    def _choose(self) -> None:
        across, up = self.across.currentData(), self.up.currentData()
        if across == up:
            up = self.up.itemData(0 if self.up.currentIndex() else 1)
        ranges = {k: v for k, v in self.session.view.ranges.items() if k != "landscape"}
        self.session.look(plane="path" if across == _PATH else (across, up), ranges=ranges)
