"""Choosing a table's target, inputs and rows."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import islice

import numpy as np
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from gdstudio.data.columns import default_columns
from gdstudio.data.dataset import Dataset
from gdstudio.data.table import Column, Table
from gdstudio.errors import InputError
from gdstudio.gui.docks.form import Form
from gdstudio.gui.widgets import described


class ColumnChoice(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._columns: dict[str, Column] = {}
        self.target, self.classes = "", False
        self.filter = ("", "")  # a column, and the value that it must have
        self._list = QListWidget()
        self._list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        described(self._list, "Inputs", "Tick the columns to predict from")
        self._list.itemChanged.connect(self.changed)

    @property
    def inputs(self) -> tuple[str, ...]:
        items = map(self._list.item, range(self._list.count()))
        return tuple(item.text() for item in items if item.checkState() == Qt.CheckState.Checked)

    @property
    def where(self) -> list[tuple[str, str]]:
        return [self.filter] if self.filter[0] else []

    def offer(self, table: Table, before: Dataset | None) -> None:
        """Start from the columns of `before` if the table has them, and else from the usual."""
        self._columns = {column.name: column for column in table.columns}
        self.filter = ("", "")
        inputs: Sequence[str] = ()
        target = table.columns[-1].name
        for classes in (False, True):  # one numeric column and a label is a table of classes
            with suppress(InputError):
                inputs, target = default_columns(table, classes)
                break
        if before and {*before.inputs, before.target} <= set(self._columns):
            inputs, target = before.inputs, before.target
        self._set_target(target, inputs)

    def column_rows(self, form: Form) -> None:
        form.choice(
            "Predict",
            "The target column",
            lambda: {name: name for name in self._columns},
            lambda: self.target,
            lambda name: self._set_target(name, self.inputs),
        )
        form.check(
            "It holds two classes",
            "Predict which of two labels a row has",
            lambda: self.classes,
            partial(self._change, "classes"),
        )
        form.add("From", self._list, lambda: None)
        form.action(
            "Untick all",
            "Start the choice of inputs afresh",
            self._untick,
            lambda: len(self.inputs) > 2,
        )

    def filter_rows(self, form: Form) -> None:
        def texts() -> dict[str, str]:
            return {name: name for name, column in self._columns.items() if column.numbers is None}

        form.choice(
            "Only rows by",
            "A text column to filter the rows by",
            lambda: {"": "All rows", **texts()},
            lambda: self.filter[0],
            lambda name: self._change("filter", (name, next(iter(self._values(name)), ""))),
            texts,
        )
        form.choice(
            "that is",
            "The value that a row must have",
            lambda: self._values(self.filter[0]),
            lambda: self.filter[1],
            lambda value: self._change("filter", (self.filter[0], value)),
            lambda: self.filter[0],
        )

    def _values(self, name: str) -> dict[str, str]:
        cells = islice(self._columns[name].cells(), 50_000) if name else ()
        return {cell: cell for cell in islice(dict.fromkeys(cells), 500) if cell}

    def _list_inputs(self, ticked: Sequence[str]) -> None:
        self._list.clear()
        for name, column in self._columns.items():
            if column.numbers is not None and name != self.target:
                item = QListWidgetItem(name)
                on = name in ticked
                item.setCheckState(Qt.CheckState.Checked if on else Qt.CheckState.Unchecked)
                self._list.addItem(item)

    def _untick(self) -> None:
        self._list_inputs(())
        self.changed.emit()

    def _set_target(self, name: str, inputs: Sequence[str]) -> None:
        self.target, numbers = name, self._columns[name].numbers
        self._list_inputs(inputs)
        labels = numbers is None or set(numbers[~np.isnan(numbers)][:1000]) == {0, 1}
        self._change("classes", labels)

    def _change(self, field: str, value: object) -> None:
        setattr(self, field, value)
        self.changed.emit()
