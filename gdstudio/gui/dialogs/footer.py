"""The buttons at the foot of a dialog."""

from PySide6.QtWidgets import QBoxLayout, QDialog, QPushButton

from gdstudio.gui.widgets import button, row


def add_footer(dialog: QDialog, go: QPushButton, leave: str, tip: str) -> None:
    """Enter presses `go`. Beside it stands a button called `leave`, which closes the dialog."""
    layout = dialog.layout()
    assert isinstance(layout, QBoxLayout)
    layout.addLayout(row(None, button(leave, tip, dialog.reject), go))
    go.setDefault(True)
