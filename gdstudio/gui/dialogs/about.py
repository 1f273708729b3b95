"""Help: the shortcuts, and what this program is."""

import html
from importlib.metadata import version

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QMessageBox, QTextBrowser, QVBoxLayout, QWidget

from gdstudio.gui.dialogs.messages import message_box

_OTHERS = {
    "Pan a plot": "Drag",
    "Zoom a plot": "Scroll, or drag with the right button",
    "Fit a plot": "Double-click",
    "Move the start": "Drag its square",
    "Go to a step": "Click on the loss plot",
    "Rename a run": "Double-click its name, or F2",
    "Press or tick what has the focus": "Enter",
    "Move the slider that has the focus": "Up, Down",
}


def show_shortcuts(window: QWidget) -> None:
    keys = {
        action.iconText().partition(":")[0]: action.shortcut().toString(
            action.shortcut().SequenceFormat.NativeText
        )
        for action in window.actions()
        if not action.shortcut().isEmpty()
    }
    rows = (
        f"<tr><td>{html.escape(k)}</td><td><b>{html.escape(v)}</b></td></tr>"
        for k, v in (keys | _OTHERS).items()
    )
    dialog, text = QDialog(window), QTextBrowser()
    dialog.setWindowTitle("Keyboard and mouse")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    text.setHtml(f"<table cellpadding=3>{''.join(rows)}</table>")
    text.setAccessibleName("Shortcuts")
    QVBoxLayout(dialog).addWidget(text)
    dialog.resize(560, 620)
    dialog.show()


def show_about(window: QWidget) -> None:
    text = (
        f"Gradient Descent Studio {version('gdstudio')}\n\n"
        "Watch gradient descent, step through it frame by frame, and export the plots.\n\n"
        "Built with NumPy, Qt for Python, pyqtgraph and matplotlib."
    )
    message_box(window, text, QMessageBox.Icon.Information).open()
