"""Building the menus and the toolbar from the table of actions."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDockWidget, QMenu, QToolBar, QToolButton

from gdstudio.errors import InputError
from gdstudio.experiment.lessons import LESSONS, lesson_title
from gdstudio.gui.actions import ACTIONS, MENUS, SUBMENUS, TOOLBAR
from gdstudio.gui.widgets import Choice, button, described, label

if TYPE_CHECKING:
    from gdstudio.gui.window import MainWindow


class Menus(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self.window, history = window, window.session.history
        self.actions = {
            "undo": history.createUndoAction(window, "&Undo:"),
            "redo": history.createRedoAction(window, "&Redo:"),
        }
        self.actions["undo"].setShortcut(QKeySequence("Ctrl+Z"))
        self.actions["redo"].setShortcuts([QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")])
        for name, entry in ACTIONS.items():
            action = self.actions[name] = QAction(entry.title, window, checkable=bool(entry.on))
            action.setShortcut(QKeySequence(entry.keys))
            action.triggered.connect(partial(self._do, name))
        window.addActions(list(self.actions.values()))  # so that they work with the menus hidden
        self.lessons = Choice()

    def build(self) -> None:
        window = self.window
        self.submenus = {
            title: self._fill(QMenu(title, window), items) for title, items in SUBMENUS.items()
        }
        for title, items in MENUS.items():
            self._fill(window.menuBar().addMenu(title), items)

        described(self.lessons, "Lesson", "Open a built-in lesson")
        self.lessons.setPlaceholderText("Choose a lesson")
        self.lessons.setMinimumContentsLength(26)
        self.lessons.activated.connect(self._open_lesson)
        self.toolbar = QToolBar("Toolbar", window, movable=False)
        self.toolbar.setObjectName("Toolbar")
        self.toolbar.addWidget(self.lessons)
        for name, text in TOOLBAR.items():
            action = self.actions.get(name)
            keys = (
                f" ({action.shortcut().toString()})"
                if action and not action.shortcut().isEmpty()
                else ""
            )
            self.toolbar.addWidget(
                button(text, action.iconText() + keys, action.trigger)
                if action
                else label(text, "hint", wrap=False)
            )
        window.addToolBar(self.toolbar)

        for home, title, tip in (
            ("main", "Landscape", "Shading, arrows"),
            ("time", "Axes", "Scales and units"),
        ):
            corner = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
            corner.setText("Options ▾")
            corner.setProperty("role", "quiet")
            corner.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            corner.setMenu(self.submenus[title])
            described(corner, f"{title} options", tip)
            window.plots.groups[home].setCornerWidget(corner)
        window.session.edited.connect(self.refresh)
        window.session.changed.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        for name, entry in ACTIONS.items():
            self.actions[name].setEnabled(bool(entry.applies(self.window)))
            if entry.on:
                self.actions[name].setChecked(entry.on(self.window))
        titles = {name: f"{i}. {lesson_title(name)}" for i, name in enumerate(LESSONS, 1)}
        session = self.window.session  # choosing another problem leaves the lesson, and its title
        self.lessons.offer(titles, session.document.lesson if session.experiment.title else None)

    def _do(self, name: str, *_: object) -> None:
        try:
            ACTIONS[name].do(self.window)
        except InputError as error:
            self.window.status.say(str(error))
        self.refresh()

    def _fill(self, menu: QMenu, items: str) -> QMenu:
        documents = self.window.documents
        for item in items.split():
            if item == "-":
                menu.addSeparator()
            elif item in SUBMENUS:
                menu.addMenu(self.submenus[item])
            elif item == "docks":
                menu.addActions(
                    [dock.toggleViewAction() for dock in self.window.findChildren(QDockWidget)]
                )
            elif item == "lessons":
                for name in LESSONS:
                    menu.addAction(lesson_title(name), partial(documents.open_lesson, name))
            elif item == "recent":
                self.recent = menu.addMenu("Open &recent")
                menu.aboutToShow.connect(self._list_recent)
            else:
                menu.addAction(self.actions[item])
        return menu

    def _list_recent(self) -> None:
        documents = self.window.documents
        self.recent.clear()
        for path in documents.recent:
            self.recent.addAction(str(path).replace("&", "&&"), partial(documents.open, path))
        self.recent.setEnabled(bool(documents.recent))

    def _open_lesson(self) -> None:
        self.window.documents.open_lesson(self.lessons.currentData())
        self.refresh()
