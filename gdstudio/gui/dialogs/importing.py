"""Reading a table: a preview of how it was understood, and the choice of its columns."""

from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QVBoxLayout

from gdstudio.data.columns import choose
from gdstudio.data.dataset import Dataset
from gdstudio.data.table import SEPARATORS, Ambiguous, Reading, Table
from gdstudio.errors import InputError
from gdstudio.experiment.fresh import fresh_fit
from gdstudio.gui.dialogs.columns import ColumnChoice
from gdstudio.gui.dialogs.footer import add_footer
from gdstudio.gui.dialogs.table_preview import TablePreview
from gdstudio.gui.docks.form import Form
from gdstudio.gui.status import Status
from gdstudio.gui.widgets import button, label, row, set_role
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
    """With `like`, the table is the held-out part of that data set, and takes its columns.
    `before` is what was chosen from it last time, and how it was read."""

    chosen = Signal(object)

    def __init__(
        self,
        status: Status,
        name: str,
        source: Source,
        like: Dataset | None = None,
        before: tuple[Dataset, Reading] | None = None,
    ) -> None:
        super().__init__(status.window())
        self.setWindowTitle(f"Open {name}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.worker, self.source, self.like = status.session.worker, source, like
        self.before = before[0] if before else None
        self.reading = before[1] if before else Reading()
        self.table: Table | None = None
        self.question: Ambiguous | None = None
        self.data: Dataset | None = None

        self.grid, self.columns = TablePreview(), ColumnChoice()
        self.columns.changed.connect(self._select)
        self.report = label()
        self.report.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.form = self._form()
        self.go = button("Open", "Use these columns", self._finish, "primary")
        layout = QVBoxLayout(self)
        layout.addLayout(row(self.form, self.grid, stretch=self.grid), 1)
        layout.addWidget(self.report)
        add_footer(self, self.go, "Cancel", "Open nothing")
        self.finished.connect(self._stop)
        self.resize(940, 520)
        self.grid.setFocus()  # so that Enter opens the table
        self._read()

    def _form(self) -> Form:
        form = Form()
        form.setFixedWidth(290)

        def answers(inner: Form) -> None:
            assert self.question
            field = self.question.field
            inner.add("", label(self.question.question, "error"), lambda: None)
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
        self.columns.column_rows(form.part(lambda: self.table and not self.like))
        self.columns.filter_rows(form.part(lambda: self.table))
        how = form.fold("How the file is read")
        for field in _CHOICES:
            self._reading_row(how, field)
        return form

    def _reading_row(self, form: Form, field: str) -> None:
        title, options = _CHOICES[field]
        options = {None: "Automatic"} | options
        values = {str(value): value for value in options}  # a choice's keys are text
        form.choice(
            title,
            "Left on automatic, this is worked out from the file",
            lambda: {str(value): text for value, text in options.items()},
            lambda: str(getattr(self.reading, field)),
            lambda key: self._reread(field, values[key]),
        )

    @property
    def _read_table(self) -> Table:
        assert self.table
        return self.table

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
        refused = partial(self._say, wrong=True)
        self.worker.submit("table", Job(work, Priority.FILES, self._progress, done, refused))

    def _progress(self, share: float) -> None:
        self._say(f"Reading… {share:.0%}")

    def _say(self, text: str, wrong: bool = False) -> None:
        self.report.setText(text)
        set_role(self.report, "role", "error" if wrong else "hint")
        self.go.setEnabled(self.data is not None)
        self.form.refresh()

    def _show(self, table: Table | Ambiguous) -> None:
        if isinstance(table, Ambiguous):
            self.question = table
            self._say("The file can be read in more than one way. Choose one above.")
            return
        self.table = table
        self.grid.display(table)
        self.columns.offer(table, self.before)

    def _select(self) -> None:
        table, like, chosen = self._read_table, self.like, self.columns
        # Read here, since the worker must not touch widgets.
        inputs, target, where, classes = chosen.inputs, chosen.target, chosen.where, chosen.classes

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
