"""A seeded random walk through the real window. Set WALK=5000 for a long one."""

import os
import random

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QDialog,
    QFileDialog,
    QLineEdit,
    QTabWidget,
)

from gdstudio.experiment.lab import study_of
from gdstudio.gui.actions import ACTIONS
from gdstudio.gui.plotting.canvas import Canvas
from gdstudio.gui.plotting.page import PlotPage
from gdstudio.gui.widgets import Choice, Slider

TEXTS = [
    "",
    "0",
    "1",
    "2",
    "3",
    "-1",
    "0.01",
    "0,5",
    "1e9",
    "1e-300",
    "40",
    "auto",
    "abc",
    "<b>$",
    "-3 to 3",
    "x^2+y^2",
    "ln(x)+y",
    "a*x+b",
    "a*sin(k*x)",
    "x*y*z",
    "4,4",
]
SKIPPED = {"quit", "save", "theme-system"}


class Walker:
    def __init__(self, user, rng, folder):
        self.user, self.window, self.rng, self.folder = user, user.window, rng, folder

    def pick(self, kind):
        for chooser in self.window.findChildren(QFileDialog):
            chooser.reject()  # random clicks in it would make folders on the real disk
        dialogs = [d for d in self.window.findChildren(QDialog) if d.isVisible()]
        found = [
            w
            for w in (dialogs or [self.window])[-1].findChildren(kind)
            if w.isVisible() and w.isEnabled()
        ]
        named = [w for w in found if w.accessibleName()]
        return self.rng.choice(named) if named else None

    def point(self, widget):
        return QPoint(
            self.rng.randrange(max(widget.width(), 1)), self.rng.randrange(max(widget.height(), 1))
        )

    def type(self):
        if field := self.pick(QLineEdit):
            field.setFocus()
            field.selectAll()
            QTest.keyClick(field, Qt.Key.Key_Delete)
            QTest.keyClicks(field, self.rng.choice(TEXTS))
            QTest.keyClick(field, Qt.Key.Key_Tab)

    def choose(self):
        if (box := self.pick(Choice)) and box.count():
            index = self.rng.randrange(box.count())
            if box.itemData(index) is not None:
                box.setCurrentIndex(index)
                box.activated.emit(index)

    def click(self):
        button = self.pick(QAbstractButton)
        if button and not getattr(button, "menu", lambda: None)():  # a menu would wait for a hand
            button.click()

    def menu(self):
        name = self.rng.choice([*sorted(ACTIONS.keys() - SKIPPED), *["undo"] * 6, "redo", "redo"])
        self.close_dialogs()
        self.window.menus.actions[name].trigger()

    def tab(self):
        if tabs := self.pick(QTabWidget):
            tabs.setCurrentIndex(
                self.rng.choice([i for i in range(tabs.count()) if tabs.isTabVisible(i)])
            )

    def drag(self):
        if widget := self.pick(self.rng.choice([Slider, Canvas])):
            points = [self.point(widget) for _ in range(3)]
            if isinstance(widget, Canvas):
                handles = widget.figure and widget.figure.handles
                if handles and len(handles.x) and self.rng.random() < 0.6:
                    x, y = widget.layers.viewport.to_pixels(handles.x[0], handles.y[0])
                    if abs(x) + abs(y) < 1e4:
                        points[0] = widget.mapFromScene(widget.box.mapToScene(float(x), float(y)))
                widget = widget.viewport()
            button = self.rng.choice([Qt.LeftButton] * 4 + [Qt.RightButton])
            QTest.mouseMove(widget, points[0])
            QTest.mousePress(widget, button, pos=points[0])
            for point in points[1 : self.rng.choice([1, 3, 3])]:
                QTest.qWait(11)
                QTest.mouseMove(widget, point)
            QTest.mouseRelease(widget, button, pos=points[-1])

    def file(self):
        self.close_dialogs()
        saved, table = self.folder / "walk.gdstudio", self.folder / "walk.csv"
        table.write_text("a;b;c\n1;2;3\n2;1;5\n4;4;4\n5;NA;1\n7;0;9\n")
        export = self.folder / f"export.{self.rng.choice(['png', 'svg', 'csv', 'py'])}"
        self.rng.choice(
            [
                lambda: self.window.documents.save_to(saved),
                lambda: self.window.documents.open(saved),
                lambda: self.window.documents.open(table),
                lambda: self.window.export_dialog.write(export),
            ]
        )()

    def close_dialogs(self):
        for dialog in self.window.findChildren(QDialog):
            if dialog.isVisible():
                discard = [
                    b
                    for b in dialog.findChildren(QAbstractButton)
                    if "Discard" in b.text() or "without" in b.text()
                ]
                discard[0].click() if discard else dialog.reject()

    def check_nothing_is_stale(self):
        session = self.user.session
        self.window.playback.pause()
        # A file that is still being opened would replace the document in mid-check.
        busy = self.window.status._tasks
        self.user.qtbot.waitUntil(lambda: session.settled and not busy, timeout=120_000)
        for shown, fresh in zip(
            session.study.results, study_of(session.experiment).results, strict=True
        ):
            np.testing.assert_array_equal(shown.trajectory.loss, fresh.trajectory.loss)
        assert session.scene.view.ranges == session.view.ranges
        for page in self.window.findChildren(PlotPage):
            if page.isVisible():
                self.user.qtbot.waitUntil(lambda p=page: p.scene is session.scene, timeout=20_000)
                assert page.canvas.playhead == session.view.playhead


@pytest.mark.parametrize("seed", [int(os.environ.get("WALK_SEED", "0"))])
def test_no_sequence_of_actions_raises_warns_or_leaves_a_stale_picture(user, tmp_path, seed):
    walker = Walker(user, rng := random.Random(seed), tmp_path)
    moves = [walker.type, walker.choose, walker.click, walker.menu, walker.drag] * 4
    moves += [walker.tab, walker.tab, walker.file, walker.close_dialogs]
    for count in range(1, int(os.environ.get("WALK", "150")) + 1):
        rng.choice(moves)()
        QTest.qWait(rng.choice([0, 0, 5, 30]))
        if count % 50 == 0:
            walker.check_nothing_is_stale()
    walker.close_dialogs()
    user.window.documents.open_lesson("network")  # it closes while busy
