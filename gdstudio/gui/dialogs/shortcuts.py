"""The list of keys and gestures. The keys are read from the menus, so it cannot fall behind."""

import html

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDialog, QMainWindow, QMenu, QTextBrowser, QVBoxLayout

from gdstudio.gui.widgets import button, described, keys_of, row

_GESTURES = {
    "Pan": "Drag",
    "Zoom": "Scroll, or right-drag",
    "Fit": "Double-click",
    "Move the start": "Drag its square",
    "Go to a step": "Click the loss plot",
    "Orbit in 3D": "Drag, or W, A, S, D",
    "Zoom in 3D": "Scroll, or + and −",
    "Adopt a run from the map": "Click",
    "Add or move a point (Edit points)": "Click, or drag",
    "Add one of the second class": "Shift+click",
    "Delete a point": "Right-click",
}
_CONTROLS = {
    "Rename a run": "Double-click, or F2",
    "Press or tick what has the focus": "Enter",
    "Move the slider that has the focus": "Up, Down",
}
_LINES = 24  # to a column


def show_shortcuts(window: QMainWindow) -> None:
    dialog, text = QDialog(window), QTextBrowser()
    dialog.setWindowTitle("Keyboard and mouse")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    text.setHtml(_columns(_sections(window)))
    described(text, "Shortcuts", "Every key and gesture")
    layout = QVBoxLayout(dialog)
    layout.addWidget(text)
    layout.addLayout(row(None, button("Close", "Close this list", dialog.reject)))
    dialog.show()
    text.document().setTextWidth(-1)  # as wide as it likes, to be measured
    wanted = text.document().size().toSize() + dialog.size() - text.viewport().size()
    dialog.resize(wanted.boundedTo(window.size()))


def _sections(window: QMainWindow) -> dict[str, dict[str, str]]:
    sections, unlisted = {}, window.actions()
    for title in window.menuBar().actions():
        menu = title.menu()
        assert isinstance(menu, QMenu)
        sections[title.iconText()] = _keys(menu.actions())
        unlisted = [action for action in unlisted if action not in menu.actions()]
    return sections | {"On a plot": _GESTURES, "Elsewhere": _keys(unlisted) | _CONTROLS}


def _keys(actions: list[QAction]) -> dict[str, str]:
    # After a colon, Undo and Redo name their edit.
    return {a.iconText().partition(":")[0]: keys_of(a) for a in actions if keys_of(a)}


def _columns(sections: dict[str, dict[str, str]]) -> str:
    columns: list[list[str]] = [[]]
    for title, entries in sections.items():
        lines = [f"<tr><th colspan=2 align=left style='padding-top: 8px'>{title}</th></tr>"]
        for does, keys in entries.items():
            lines.append(f"<tr><td>{html.escape(does)}</td><td>{html.escape(keys)}</td></tr>")
        if len(columns[-1]) + len(lines) > _LINES:
            columns.append([])
        columns[-1] += lines
    cells = "".join(f"<td><table>{''.join(lines)}</table></td>" for lines in columns)
    style = "<style>td, th { white-space: nowrap; padding: 1px 6px }</style>"
    return f"{style}<table><tr>{cells}</tr></table>"
