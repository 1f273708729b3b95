"""The table of runs. It is also the legend of every plot."""

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetrics, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from gdstudio.experiment.study import Result
from gdstudio.experiment.summary import within_text
from gdstudio.figures.scene import Scene
from gdstudio.gui.column_widths import fitted
from gdstudio.gui.commands import set_hidden
from gdstudio.gui.session import Session
from gdstudio.gui.theme import swatch
from gdstudio.gui.widgets import described
from gdstudio.notation import number

_FINAL = ("Run", "Verdict", "Steps", "Within 1% at", "Final loss")
_STEPS, _WITHIN, _LOSS = 2, 3, 4  # places in the above
_MOST_PARAMETERS = 12
_PADDING = 12
_TIP = "Click a run to edit it, untick it to hide it, or double-click its name."


def _final_values(scene: Scene, result: Result) -> list[str]:
    if scene.view.concealed:
        return ["?"] * (len(_FINAL) - 1)
    return [
        result.verdict.status.capitalize() if result.verdict else "Training…",
        f"{result.trajectory.steps:,}",
        within_text(result) if scene.study.optimum else "–",
        number(result.trajectory.loss[-1]),
    ]


def _idle_columns(scene: Scene) -> set[int]:
    """Those that would say nothing, and so give their room to the others."""
    study = scene.study
    if scene.view.concealed:
        return {_STEPS, _WITHIN, _LOSS}
    idle = set() if study.optimum else {_WITHIN}
    if study.done and len({result.trajectory.steps for result in study.results}) == 1:
        idle.add(_STEPS)
    return idle


class RunsTable(QTableWidget):
    """Final values stand on the left. Those at the playhead are on the right, on a tint."""

    needs_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        described(self, "Runs", _TIP)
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
        self._titles: list[str] = []
        self._widths: list[int] = []  # what each column needs
        self._idle: set[int] = set()
        self._needs: object = None  # what the columns were last fitted to
        self.currentCellChanged.connect(self._select)
        self.itemChanged.connect(self._edit)
        session.changed.connect(self._refresh)
        session.moved.connect(self._follow)

    @property
    def needed(self) -> QSize:
        """The size at which nothing is out of sight, with room for scroll bars."""
        width = sum(self._wanted().values())
        height = self.horizontalHeader().sizeHint().height() + self.verticalHeader().length()
        return QSize(width + 10, height + 10)

    def text(self, row: int, title: str) -> str:
        return self._cell(row, self._titles.index(title)).text()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _cell(self, row: int, place: int) -> QTableWidgetItem:
        item = self.item(row, place)
        assert item
        return item

    def _write(self, row: int, place: int, text: str) -> None:
        """A column widens for a longer value and stays so, or it would tremble in playback."""
        self._cell(row, place).setText(text)
        width = self.fontMetrics().horizontalAdvance(text) + _PADDING
        if width > self._widths[place]:
            self._widths[place] = width

    def _wanted(self) -> dict[int, int]:
        return {place: width for place, width in enumerate(self._widths) if place not in self._idle}

    def _fit(self) -> None:
        wanted, parameters = self._wanted(), range(len(_FINAL) + 1, len(self._widths))
        # Many parameters are reached by scrolling, and then no column need give way.
        optional = [[_WITHIN], parameters, [_LOSS], [_STEPS]] if len(parameters) <= 3 else []
        widths = fitted(wanted, optional, self.viewport().width())
        for place in range(len(self._widths)):
            self.setColumnHidden(place, place not in widths)
            if place in widths:
                self.setColumnWidth(place, widths[place])
        left_out = ", ".join(self._titles[place] for place in wanted if place not in widths)
        described(self, "Runs", f"{_TIP} Widen the table for: {left_out}." if left_out else _TIP)

    def _build(self, scene: Scene) -> None:
        names, rows = scene.study.objective.names, len(scene.study.results)
        listed = names if len(names) <= _MOST_PARAMETERS else ()
        self._titles = [*_FINAL, "Loss now", *(f"{name} now" for name in listed)]
        shape = (self._titles, rows, scene.palette, self.font(), self.session.document)
        if shape == self._shape:
            return
        self._shape, self._needs = shape, None
        self.clearSelection()
        self.setRowCount(rows)
        self.setColumnCount(len(self._titles))
        self.setHorizontalHeaderLabels(self._titles)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        tint = QColor(scene.palette.faint)
        tint.setAlphaF(0.22)
        bold = QFont(self.font())
        bold.setBold(True)
        self._widths = [QFontMetrics(bold).horizontalAdvance(t) + _PADDING for t in self._titles]
        for place in range(len(self._titles)):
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
            self._idle = _idle_columns(scene)
            for i, result in enumerate(study.results):
                for place, text in enumerate(_final_values(scene, result), 1):
                    self._write(i, place, text)
                run, name = study.experiment.runs[i], self._cell(i, 0)
                name.setText(study.names[i])
                name.setIcon(swatch(scene.palette.run(run.colour)))
                name.setCheckState(Qt.CheckState.Unchecked if run.hidden else Qt.CheckState.Checked)
            widest = max(self.fontMetrics().horizontalAdvance(name) for name in study.names)
            # With the tick and the colour. It is rounded, since a dragged rate renames its run.
            self._widths[0] = min(widest // 8 * 8 + 62, 300)
            if self.currentRow() != scene.selected.index or not self.selectedItems():
                self.setCurrentCell(scene.selected.index, 0)
        self._follow()

    def _follow(self) -> None:
        scene = self.session.scene
        if not scene:
            return
        places = range(len(_FINAL), len(self._titles))
        with QSignalBlocker(self):
            for i, result in enumerate(scene.study.results):
                run = result.trajectory
                step = run.step_at(self.session.view.playhead, scene.view.unit)
                own = scene.study.objective.to_own(run.params[step])
                texts = [run.loss_text(step), *map(number, own[: len(places)])]
                for place, text in zip(places, texts, strict=False):
                    self._write(i, place, text)
        if self._needs != (needs := (tuple(self._widths), self._idle)):
            self._needs = needs
            self._fit()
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
            set_hidden(session, i, hidden)
        elif item.text() != session.study.names[i]:
            session.edit("Rename a run", session.experiment.with_run(i, name=item.text().strip()))
            self._refresh()
