"""Reading a table: a preview of how it was understood, and the choice of its columns."""

import math
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from msgspec.structs import replace
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QDialog,
    QListWidget,
    QListWidgetItem,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
)

from gdstudio.data.columns import choose, default_columns
from gdstudio.data.dataset import Dataset
from gdstudio.data.table import SEPARATORS, Ambiguous, Reading, Table
from gdstudio.errors import InputError
from gdstudio.experiment.fresh import fresh_fit
from gdstudio.gui.docks.form import Form
from gdstudio.gui.status import Status
from gdstudio.gui.widgets import button, described, label, row, set_role
from gdstudio.gui.worker import Job, Priority
from gdstudio.notation import counted
from gdstudio.problems.preparation import objective_of
from gdstudio.work import Work

Source = Callable[[Reading], Iterator[float | Table]]

_CHOICES: dict[str, tuple[str, dict[Any, str]]] = {
    "separator": ("Separator", {mark: name.capitalize() for mark, name in SEPARATORS.items()}),
    "decimal": ("Decimal mark", {".": "Point: 1.5", ",": "Comma: 1,5"}),
    "header": ("First row", {True: "Names", False: "Values"}),
    "date_order": ("Dates", {"dmy": "Day first", "mdy": "Month first"}),
}


class ImportDialog(QDialog):
    """With `like`, the table is the held-out part of that data set, and takes its columns."""

    chosen = Signal(object)

    def __init__(
        self, status: Status, name: str, source: Source, like: Dataset | None = None
    ) -> None:
        super().__init__(status.window())
        self.setWindowTitle(f"Open {name}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.worker, self.source, self.like = status.session.worker, source, like
        self.reading = Reading()
        self.table: Table | None = None
        self.question: Ambiguous | None = None
        self.data: Dataset | None = None
        self.target, self.classes, self.filter = "", False, ("", "")

        self.grid = QTableWidget()
        self.grid.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.grid.setTabKeyNavigation(False)
        self.grid.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        described(self.grid, "Preview", "The first rows, as they were read")
        self.grid.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.inputs = QListWidget()
        described(self.inputs, "Inputs", "Tick the columns to predict from")
        self.inputs.itemChanged.connect(self._select)
        self.report = label()
        self.report.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.form = self._form()
        self.go = button("Open", "Use these columns", self._finish, "primary")
        layout = QVBoxLayout(self)
        layout.addLayout(row(self.form, self.grid, stretch=self.grid), 1)
        layout.addWidget(self.report)
        layout.addLayout(row(None, button("Cancel", "Open nothing", self.reject), self.go))
        self.go.setDefault(True)
        self.finished.connect(self._stop)
        self.resize(940, 520)
        self.grid.setFocus()  # so that Enter opens the table
        self._read()

    def _form(self) -> Form:
        form = Form()
        form.setFixedWidth(290)

        def names(numeric: bool | None = None) -> dict[str, str]:
            columns = self.table.columns if self.table else ()
            return {c.name: c.name for c in columns if numeric in (None, c.numbers is not None)}

        def answers(inner: Form) -> None:
            assert self.question
            field = self.question.field
            for value, text in self.question.choices:
                inner.action(text, "Read the file this way", partial(self._reread, field, value))

        form.varying(lambda: self.question and str(self.question), answers)
        form.choice(
            "Sheet",
            "The workbook's sheet",
            lambda: {s: s for s in self._read_table.sheets},
            lambda: self._read_table.reading.sheet or "",
            partial(self._reread, "sheet"),
            lambda: self.table and len(self.table.sheets) > 1,
        )
        columns = form.part(lambda: self.table and not self.like)
        columns.choice("Predict", "The target column", names, lambda: self.target, self._set_target)
        columns.check(
            "It holds two classes",
            "Predict which of two labels a row has",
            lambda: self.classes,
            partial(self._change, "classes"),
        )
        columns.add("From", self.inputs, lambda: None)
        columns.action(
            "Untick all",
            "Start the choice of inputs afresh",
            self._untick,
            lambda: len(self._ticked()) > 2,
        )
        rows = form.part(lambda: self.table and names(False))
        rows.choice(
            "Only rows by",
            "A text column to filter the rows by",
            lambda: {"": "All rows", **names(False)},
            lambda: self.filter[0],
            lambda name: self._change("filter", (name, next(iter(self._values(name)), ""))),
        )
        rows.choice(
            "that is",
            "The value that a row must have",
            lambda: self._values(self.filter[0]),
            lambda: self.filter[1],
            lambda value: self._change("filter", (self.filter[0], value)),
            lambda: self.filter[0],
        )
        how = form.fold("How the file is read")
        for field, (title, options) in _CHOICES.items():
            values = {str(value): value for value in options}
            how.choice(
                title,
                "Left on automatic, this is worked out from the file",
                partial(dict, {"None": "Automatic"} | {str(k): v for k, v in options.items()}),
                partial(lambda field: str(getattr(self.reading, field)), field),
                partial(
                    lambda field, values, key: self._reread(field, values.get(key)), field, values
                ),
            )
        return form

    @property
    def _read_table(self) -> Table:
        assert self.table
        return self.table

    def _values(self, name: str) -> dict[str, str]:
        cells = [islice(c.cells(), 50_000) for c in self._read_table.columns if c.name == name]
        return {
            cell: cell for cell in islice(dict.fromkeys(cells[0] if cells else ()), 500) if cell
        }

    def _reread(self, field: str, value: object) -> None:
        self.reading = replace(self.reading, **{field: value})
        self._read()

    def _read(self) -> None:
        def work(reading: Reading) -> Generator[float, None, Table | Ambiguous | None]:
            try:
                for step in self.source(reading):
                    if isinstance(step, Table):
                        return step
                    yield step
            except Ambiguous as question:
                return question
            return None

        self.table = self.question = None
        self.grid.setRowCount(0)
        self._start(work(self.reading), self._show)

    def _start(self, work: Generator[Any, None, Any], done: Callable[[Any], None]) -> None:
        self.data = None
        self._say("Reading…")
        self.worker.cancel("table")
        job = Job(
            work,
            Priority.FILES,
            lambda share: self._say(f"Reading… {share:.0%}"),
            done,
            partial(self._say, wrong=True),
        )
        self.worker.submit("table", job)

    def _say(self, text: str, wrong: bool = False) -> None:
        self.report.setText(text)
        set_role(self.report, "role", "error" if wrong else "hint")
        self.go.setEnabled(self.data is not None)
        self.form.refresh()

    def _show(self, table: Table | Ambiguous) -> None:
        if isinstance(table, Ambiguous):
            self.question = table
            self._say(table.question, wrong=True)
            return
        self.table, self.filter, cells = table, ("", ""), table.preview(100)
        self.grid.setRowCount(len(cells))
        self.grid.setColumnCount(len(table.columns))
        self.grid.setHorizontalHeaderLabels([column.name for column in table.columns])
        self.grid.setVerticalHeaderLabels([f"line {line}" for line in table.lines[: len(cells)]])
        for i, texts in enumerate(cells):
            for j, (text, column) in enumerate(zip(texts, table.columns, strict=True)):
                item = QTableWidgetItem(text)
                if column.numbers is None or math.isnan(column.numbers[i]):
                    item.setForeground(QColor("#8a93a6"))
                self.grid.setItem(i, j, item)
        self.grid.resizeColumnsToContents()
        inputs: tuple[str, ...] = ()
        self.target = table.columns[-1].name
        for classes in (False, True):  # one numeric column and a label is a table of classes
            with suppress(InputError):
                inputs, self.target = default_columns(table, classes)
                break
        self._list_inputs(inputs)
        self._set_target(self.target)

    def _list_inputs(self, ticked: tuple[str, ...]) -> None:
        self.inputs.clear()
        for column in self._read_table.columns:
            if column.numbers is not None and column.name != self.target:
                item = QListWidgetItem(column.name)
                item.setCheckState(
                    Qt.CheckState.Checked if column.name in ticked else Qt.CheckState.Unchecked
                )
                self.inputs.addItem(item)

    def _untick(self) -> None:
        self._list_inputs(())
        self._select()

    def _ticked(self) -> tuple[str, ...]:
        items = map(self.inputs.item, range(self.inputs.count()))
        return tuple(item.text() for item in items if item.checkState() == Qt.CheckState.Checked)

    def _set_target(self, name: str) -> None:
        self.target = name
        self._list_inputs(self._ticked())
        numbers = next(c.numbers for c in self._read_table.columns if c.name == name)
        self._change(
            "classes", numbers is None or set(numbers[~np.isnan(numbers)][:1000]) == {0, 1}
        )

    def _change(self, field: str, value: object) -> None:
        setattr(self, field, value)
        self._select()

    def _select(self) -> None:
        table, inputs, where = (
            self._read_table,
            self._ticked(),
            [self.filter] * bool(self.filter[0]),
        )
        like, target, classes = self.like, self.target, self.classes

        def work() -> Work[Dataset]:
            yield
            if like:
                return choose(table, where=where, classes=bool(like.classes), like=like)
            if not inputs:
                raise InputError("Tick at least one column to predict from.")
            data = choose(table, inputs, target, where, classes)
            yield
            objective_of(fresh_fit(data))  # prepared here, so that opening it is instant
            return data

        self._start(work(), self._ready)

    def _ready(self, data: Dataset) -> None:
        self.data = data
        self._say(" ".join([f"{counted(len(data.y), 'row')}.", *data.notes]))

    def _finish(self) -> None:
        if self.data:
            self.accept()
            self.chosen.emit(self.data)

    def _stop(self) -> None:
        self.worker.cancel("table")
