"""Building the menus and the toolbar from the table of actions."""

from __future__ import annotations

from collections import defaultdict
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QDockWidget, QMenu, QToolBar

from gdstudio.errors import InputError
from gdstudio.experiment.lessons import LESSONS, lesson_title
from gdstudio.gui.actions import ACTIONS, MENUS, SUBMENUS, TOOLBAR
from gdstudio.gui.widgets import Choice, button, described, label, literal, tip_of

if TYPE_CHECKING:
    from gdstudio.gui.window import MainWindow


class Menus(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self.window = window
        self.actions = self._undo_and_redo()
        groups: dict[str, QActionGroup] = defaultdict(lambda: QActionGroup(window))
        for name, entry in ACTIONS.items():
            action = self.actions[name] = QAction(entry.title, window, checkable=bool(entry.on))
            action.setShortcut(QKeySequence(entry.keys))
            action.triggered.connect(partial(self._do, name))
            if entry.among:
                groups[entry.among].addAction(action)
        window.addActions(list(self.actions.values()))  # so that they work with the menus hidden
        self.lessons = Choice()
        self._titles = {name: f"{i}. {lesson_title(name)}" for i, name in enumerate(LESSONS, 1)}

    def build(self) -> None:
        """Call this once the window has its docks and plots."""
        window = self.window
        self.submenus = {
            title: self._fill(QMenu(title, window), items) for title, items in SUBMENUS.items()
        }
        for title, items in MENUS.items():
            self._fill(window.menuBar().addMenu(title), items)
        window.addToolBar(self._toolbar())
        window.plots.groups["main"].offer_options(self.submenus["Landscape"], "shading and arrows")
        window.plots.groups["time"].offer_options(self.submenus["Axes"], "scales and units")
        window.session.edited.connect(self.refresh)
        window.session.changed.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        for name, entry in ACTIONS.items():
            self.actions[name].setEnabled(bool(entry.applies(self.window)))
            if entry.on:
                self.actions[name].setChecked(entry.on(self.window))
        session = self.window.session  # choosing another problem leaves the lesson, and its title
        self.lessons.offer(
            self._titles, session.document.lesson if session.experiment.title else None
        )

    def _undo_and_redo(self) -> dict[str, QAction]:
        history = self.window.session.history
        undo = history.createUndoAction(self.window, "&Undo:")
        redo = history.createRedoAction(self.window, "&Redo:")
        undo.setShortcut(QKeySequence("Ctrl+Z"))
        redo.setShortcuts([QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")])
        return {"undo": undo, "redo": redo}

    def _toolbar(self) -> QToolBar:
        described(self.lessons, "Lesson", "Open a built-in lesson")
        self.lessons.setPlaceholderText("Choose a lesson")
        self.lessons.setMinimumContentsLength(26)
        self.lessons.activated.connect(self._open_lesson)
        toolbar = QToolBar("Toolbar", self.window, movable=False)
        toolbar.setObjectName("Toolbar")
        toolbar.addWidget(self.lessons)
        for caption, texts in TOOLBAR.items():
            if caption:
                toolbar.addWidget(title := label(caption, "hint", wrap=False))
                title.setIndent(20)
            for name, text in texts.items():
                action = self.actions[name]
                toolbar.addWidget(button(text, tip_of(action), action.trigger))
        return toolbar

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
                for dock in self.window.findChildren(QDockWidget):
                    menu.addAction(dock.toggleViewAction())
            elif item == "lessons":
                for name, title in self._titles.items():
                    menu.addAction(title, partial(documents.open_lesson, name))
            elif item == "history":
                menu.addActions([self.actions["undo"], self.actions["redo"]])
                menu.aboutToShow.connect(self._drop_idle_colons)
            elif item == "recent":
                self.recent = menu.addMenu("Open &recent")
                menu.aboutToShow.connect(self._list_recent)
            else:
                menu.addAction(self.actions[item])
        return menu

    def _drop_idle_colons(self) -> None:
        """Qt writes "Undo:" even when no edit's name follows."""
        for name in ("undo", "redo"):
            self.actions[name].setText(self.actions[name].text().removesuffix(":"))

    def _list_recent(self) -> None:
        documents = self.window.documents
        self.recent.clear()
        for path in documents.recent:
            self.recent.addAction(literal(str(path)), partial(documents.open, path))
        self.recent.setEnabled(bool(documents.recent))

    def _open_lesson(self) -> None:
        self.window.documents.open_lesson(self.lessons.currentData())
        self.refresh()
