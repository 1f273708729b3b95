"""The table of runs. It is also the legend of every plot."""

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetrics
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from gdstudio.experiment.summary import within_text
from gdstudio.figures.scene import Scene
from gdstudio.gui.session import Session
from gdstudio.gui.theme import swatch
from gdstudio.gui.widgets import described
from gdstudio.notation import number

_FINAL = ("Run", "Verdict", "Steps", "Within 1% at", "Final loss")
_MOST_PARAMETERS = 12
_PADDING = 12


class RunsTable(QTableWidget):
    """Final values stand on the left. Those at the playhead are on the right, on a tint."""

    needs_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        described(
            self, "Runs", "Click a run to edit it, untick it to hide it, or double-click its name"
        )
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.setEditTriggers(
            QTableWidget.EditTrigger.DoubleClicked | QTableWidget.EditTrigger.EditKeyPressed
        )
        self.setHorizontalScrollMode(QTableWidget.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(10)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setSectionsClickable(False)
        self._shape: object = None
        self._announced = QSize()
        self.currentCellChanged.connect(self._select)
        self.itemChanged.connect(self._edit)
        session.changed.connect(self._refresh)
        session.moved.connect(self._follow)

    @property
    def needed(self) -> QSize:
        """The size at which nothing is out of sight, with room for scroll bars."""
        across, down = self.horizontalHeader(), self.verticalHeader()
        return QSize(across.length() + 10, across.sizeHint().height() + down.length() + 10)

    def text(self, row: int, title: str) -> str:
        return self._cell(row, self._titles.index(title)).text()

    def _cell(self, row: int, place: int) -> QTableWidgetItem:
        item = self.item(row, place)
        assert item
        return item

    def _write(self, row: int, place: int, text: str) -> None:
        """A column widens for a longer value and stays so, or it would tremble in playback."""
        self._cell(row, place).setText(text)
        width = self.fontMetrics().horizontalAdvance(text) + _PADDING
        if 0 < self.columnWidth(place) < width:
            self.setColumnWidth(place, width)

    def _build(self, scene: Scene) -> None:
        names = scene.study.objective.names
        now = [
            f"{name} now"
            for name in ("Loss", *names[: _MOST_PARAMETERS * (len(names) <= _MOST_PARAMETERS)])
        ]
        self._titles, rows = [*_FINAL, *now], len(scene.study.results)
        shape = (self._titles, rows, scene.palette, self.font(), self.session.document)
        if shape == self._shape:
            return
        self._shape = shape
        self.clearSelection()
        self.setRowCount(rows)
        self.setColumnCount(len(self._titles))
        self.setHorizontalHeaderLabels(self._titles)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        tint = QColor(scene.palette.faint)
        tint.setAlphaF(0.22)
        bold = QFont(self.font())
        bold.setBold(True)
        for place, title in enumerate(self._titles):
            self.setColumnHidden(place, False)  # a hidden column keeps its old width
            self.setColumnWidth(place, QFontMetrics(bold).horizontalAdvance(title) + _PADDING)
            for i in range(rows):
                item = QTableWidgetItem()
                if place:
                    item.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable)
                if place >= len(_FINAL):
                    item.setBackground(tint)
                self.setItem(i, place, item)

    def _refresh(self) -> None:
        scene = self.session.scene
        assert scene
        study = scene.study
        with QSignalBlocker(self):
            self._build(scene)
            # A column that would say nothing gives its room to the others.
            alike = study.done and len({r.trajectory.steps for r in study.results}) == 1
            for title, idle in (
                ("Steps", alike),
                ("Within 1% at", not study.optimum),
                ("Final loss", False),
            ):
                self.setColumnHidden(_FINAL.index(title), idle or scene.view.concealed)
            for i, (run, result) in enumerate(
                zip(study.experiment.runs, study.results, strict=True)
            ):
                verdict = result.verdict.status.capitalize() if result.verdict else "Training…"
                within = within_text(result) if study.optimum else "–"
                steps, loss = f"{result.trajectory.steps:,}", number(result.trajectory.loss[-1])
                final = ["?"] * 4 if scene.view.concealed else [verdict, steps, within, loss]
                for place, text in enumerate(final, 1):
                    self._write(i, place, text)
                name = self._cell(i, 0)
                name.setText(study.names[i])
                name.setIcon(swatch(scene.palette.run(run.colour)))
                name.setCheckState(Qt.CheckState.Unchecked if run.hidden else Qt.CheckState.Checked)
            widest = max(self.fontMetrics().horizontalAdvance(name) for name in study.names)
            self.setColumnWidth(0, min(widest // 8 * 8 + 62, 300))
            if self.currentRow() != scene.selected.index or not self.selectedItems():
                self.setCurrentCell(scene.selected.index, 0)
        self._follow()

    def _follow(self) -> None:
        scene = self.session.scene
        if not scene:
            return
        with QSignalBlocker(self):
            for i, result in enumerate(scene.study.results):
                run = result.trajectory
                step = run.step_at(self.session.view.playhead, scene.view.unit)
                values = [run.loss[step], *scene.study.objective.to_own(run.params[step])]
                for place, value in zip(
                    range(len(_FINAL), self.columnCount()), values, strict=False
                ):
                    self._write(i, place, number(value))
        if self.needed != self._announced:
            self._announced = self.needed
            self.needs_changed.emit()

    def _select(self, row: int) -> None:
        if row >= 0 and row != self.session.view.selected:
            self.session.look(selected=row)

    def _edit(self, item: QTableWidgetItem) -> None:
        session, i = self.session, item.row()
        if not session.study:
            return
        hidden = item.checkState() == Qt.CheckState.Unchecked
        if hidden != session.experiment.runs[i].hidden:
            session.edit(
                "Hide a run" if hidden else "Show a run",
                session.experiment.with_run(i, hidden=hidden),
            )
        elif item.text() != session.study.names[i]:
            session.edit("Rename a run", session.experiment.with_run(i, name=item.text().strip()))
            self._refresh()
