"""The loss after each epoch, as a table."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from gdstudio.arrays import Array
from gdstudio.experiment.study import Study
from gdstudio.gui.session import Session
from gdstudio.gui.widgets import described
from gdstudio.notation import number

Index = QModelIndex | QPersistentModelIndex
_MOST_ROWS = 100_000  # the exported table has them all


def has_epochs(study: Study) -> bool:
    return any(study.results[i].trajectory.batches.per_epoch > 1 for i in study.shown)


class _Losses(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.names: list[str] = []
        self.columns: list[Array] = []

    def rowCount(self, parent: Index | None = None) -> int:
        return min(max(map(len, self.columns), default=0), _MOST_ROWS)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.names)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        if index.column() == 0:
            return f"{index.row():,}"
        losses = self.columns[index.column() - 1]
        return number(losses[index.row()], 6) if index.row() < len(losses) else ""

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        named = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self.names[section] if named else None


class EpochsTable(QTableView):
    """The playhead's epoch is selected, and choosing a row moves the playhead there."""

    def __init__(self, session: Session) -> None:
        super().__init__(showGrid=False)
        self.setTabKeyNavigation(False)
        self.session, self.losses = session, _Losses(self)
        self.setModel(self.losses)
        described(self, "Loss after each epoch", "Click a row to go to that epoch")
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 5)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.clicked.connect(self._seek)
        session.changed.connect(self._refresh)
        session.moved.connect(self._follow)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if self.session.scene and self.isVisible():
            study = self.session.scene.study
            self.losses.beginResetModel()
            self.losses.names = ["Epoch", *(study.names[i] for i in study.shown)]
            runs = sorted(self.session.scene.runs, key=lambda run: run.index)
            self.losses.columns = [run.trajectory.epoch_losses for run in runs]
            self.losses.endResetModel()
            self._follow()

    def _follow(self) -> None:
        if self.session.scene and self.isVisible():
            run = self.session.scene.selected
            step = run.step_at(self.session.view.playhead)
            self.selectRow(step // run.trajectory.batches.per_epoch)

    def _seek(self, index: QModelIndex) -> None:
        if self.session.scene:
            run = self.session.scene.selected.trajectory
            step = min(index.row() * run.batches.per_epoch, run.steps)
            self.session.seek(run.position(step, self.session.view.unit))
