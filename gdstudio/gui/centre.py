"""Sharing the middle of the window between the plots, the table of runs and the findings."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QSplitter, QWidget

from gdstudio.gui.runs_table import RunsTable


class Centre(QSplitter):
    """The table gets the room that it needs, within reason, until the user drags a divider."""

    def __init__(self, plots: QWidget, runs: RunsTable, findings: QWidget) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False)
        self.runs, self._row = runs, QSplitter(childrenCollapsible=False)
        self._row.addWidget(runs)
        self._row.addWidget(findings)
        self.setContentsMargins(0, 0, 8, 0)
        self.addWidget(plots)
        self.addWidget(self._row)
        self.setStretchFactor(0, 1)
        self._dragged: set[object] = set()
        self.splitterMoved.connect(self._leave)
        self._row.splitterMoved.connect(self._leave)
        self._later = QTimer(self, singleShot=True, interval=200)
        self._later.timeout.connect(self._share_when_let_go)
        runs.needs_changed.connect(self._share_when_let_go)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._share()

    def _leave(self) -> None:
        self._dragged.add(self.sender())

    def _share_when_let_go(self) -> None:
        """Nothing may move under a drag."""
        if QApplication.mouseButtons() == Qt.MouseButton.NoButton:
            self._share()
        else:
            self._later.start()

    def _share(self) -> None:
        line, needed = self.fontMetrics().height(), self.runs.needed
        if self not in self._dragged:
            height = sum(self.sizes())
            lines = 8 if self.width() > 52 * line else 10  # for a finding and its repair
            least = max(lines * line + 4, height // 5)
            lower = max(least, min(needed.height(), int(0.28 * height)))
            self.setSizes([height - lower, lower])
        if self._row not in self._dragged:
            width = sum(self._row.sizes())
            most = max(width - 18 * line, width // 2)  # the rest is the least for a finding
            table = min(max(needed.width(), int(0.62 * width)), most)
            self._row.setSizes([table, width - table])
