"""Forms whose rows are declared: each says what it shows, what it sets, and when it applies."""

from collections.abc import Callable, Hashable
from typing import Any

from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from gdstudio.errors import InputError
from gdstudio.gui.docks.labels import Caption, Hint
from gdstudio.gui.widgets import Check, Choice, button, described, label, set_role
from gdstudio.problems.parser import FormulaError

When = Callable[[], object]


def always() -> bool:
    return True


def _pointing_at(error: FormulaError, text: str) -> str:
    start, end = error.start, error.end
    return f"{text[max(0, start - 14) : start]}▸{text[start:end]}◂{text[end : end + 8]}"


class Form(QWidget):
    """A setter raises InputError to refuse a value. The message then stands below its field."""

    def __init__(self, margin: int = 0) -> None:
        super().__init__()
        self.rows = QFormLayout(self, horizontalSpacing=8, verticalSpacing=5)
        self.rows.setContentsMargins(margin, margin // 2, margin, margin // 2)
        self.rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._rows: list[tuple[QWidget, When, Callable[[], None]]] = []
        self._error = label(role="error")
        self._error.setParent(self)
        self._error.hide()
        self._wrong: QWidget | None = None

    def add(
        self, title: str, widget: QWidget, update: Callable[[], None], when: When = always
    ) -> None:
        if title:
            self.rows.addRow(Caption(title), widget)
        else:
            self.rows.addRow(widget)
        self._rows.append((widget, when, update))

    @property
    def _parts(self) -> list["Form"]:
        return [widget for widget, _, _ in self._rows if isinstance(widget, Form)]

    @property
    def first(self) -> QWidget:
        return self._rows[0][0]

    def refresh(self) -> None:
        for widget, when, update in self._rows:
            wanted = bool(when())
            if self.rows.isRowVisible(widget) != wanted:
                self.rows.setRowVisible(widget, wanted)
            if wanted:
                update()

    def forgive(self) -> None:
        """Take back the messages about refused values."""
        for part in self._parts:
            part.forgive()
        if self._wrong:
            set_role(self._wrong, "wrong", False)
            self._wrong = None
            self._error.hide()
            self.rows.takeRow(self._error)

    def attempt(self, widget: QWidget, change: Callable[..., object], *values: Any) -> bool:
        """Make a change, or else say below `widget` why it was refused."""
        self.forgive()
        try:
            change(*values)
        except InputError as error:
            self._wrong = widget
            set_role(widget, "wrong", True)
            message = str(error)
            if isinstance(error, FormulaError) and isinstance(widget, QLineEdit):
                message += "\n" + _pointing_at(error, widget.text())
            self._error.setText(message)
            below = [row[0] for row in self._rows].index(widget) + 1
            self.rows.insertRow(below, self._error)
            self._error.show()
        self.refresh()
        return self._wrong is None

    def text(
        self,
        title: str,
        tip: str,
        get: Callable[[], str],
        put: Callable[[str], object],
        when: When = always,
        *,
        blank: str = "",
        live: bool = False,
        name: str = "",
    ) -> QLineEdit:
        """`blank` says what an empty field means. A `live` field is applied at every key."""
        field = QLineEdit(placeholderText=blank)
        described(field, name or title, tip)

        def update() -> None:
            typing = field.hasFocus() and field.isModified()
            if not typing and self._wrong is not field and field.text() != get():
                field.setText(get())
                field.setCursorPosition(0)

        def commit() -> None:
            if field.isModified():
                field.setModified(False)
                self.attempt(field, put, field.text().strip())

        def leave() -> None:  # so that Space and the arrows drive the transport again
            commit()
            if self._wrong is not field:
                field.clearFocus()

        field.editingFinished.connect(commit)
        field.returnPressed.connect(leave)
        if live:
            field.textEdited.connect(lambda text: self.attempt(field, put, text))
        self.add(title, field, update, when)
        return field

    def choice(
        self,
        title: str,
        tip: str,
        options: Callable[[], dict[str, str]],
        get: Callable[[], str],
        put: Callable[[str], object],
        when: When = always,
    ) -> None:
        box = Choice()
        described(box, title, tip)
        box.activated.connect(lambda: self.attempt(box, put, box.currentData()))
        self.add(title, box, lambda: box.offer(options(), get()), when)

    def check(
        self,
        title: str,
        tip: str,
        get: Callable[[], bool],
        put: Callable[[bool], object],
        when: When = always,
    ) -> None:
        box = Check(title)
        described(box, title, tip)
        box.clicked.connect(lambda: self.attempt(box, put, box.isChecked()))
        self.add("", box, lambda: box.setChecked(get()), when)

    def action(
        self, title: str, tip: str, press: Callable[[], object], when: When = always
    ) -> None:
        made: QWidget = button(title, tip, lambda: self.attempt(made, press))
        self.add("", made, lambda: None, when)

    def hint(self, get: Callable[[], str | None], when: When = always) -> None:
        """Text that can be selected and copied. While `get` gives None, the old text stays."""
        note = Hint()

        def update() -> None:
            if (text := get()) is not None:
                note.say(text)

        self.add("", note, update, when)

    def part(self, when: When = always) -> "Form":
        inner = Form()
        self.add("", inner, inner.refresh, when)
        return inner

    def fold(self, title: str, when: When = always, *, unfolded: bool = False) -> "Form":
        header = button(title, "Show or hide these settings", self.refresh, "quiet")
        header.setCheckable(True)
        header.setChecked(unfolded)

        def update() -> None:
            header.setText(f"{'▾' if header.isChecked() else '▸'} {title}")

        self.add("", header, update, when)
        return self.part(lambda: header.isChecked() and when())

    def varying(self, shape: Callable[[], Hashable], build: Callable[["Form"], None]) -> None:
        """Rows that are built anew whenever `shape` changes, and are absent while it is empty."""
        holder = Form()
        built: Hashable = None

        def update() -> None:
            nonlocal built
            if built != shape():
                built = shape()
                for old, _, _ in holder._rows:
                    old.hide()
                    holder.rows.takeRow(old)
                    old.deleteLater()  # it may be the one whose signal is being handled
                holder._rows.clear()
                build(holder.part())
            holder.refresh()

        self.add("", holder, update, shape)
