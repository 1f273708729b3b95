"""A real window, and a user who works it with keys and the mouse."""

import threading

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, QSettings, Qt
from PySide6.QtGui import QColor, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox, QWidget

from gdstudio.gui import recovery
from gdstudio.gui.window import MainWindow

LEFT = Qt.MouseButton.LeftButton


class User:
    def __init__(self, qtbot):
        self.qtbot, self.window = qtbot, MainWindow()
        self.session = self.window.session
        self.window.resize(1280, 800)
        self.window.show()
        self.activate()
        self.wait()

    def activate(self):
        self.window.activateWindow()
        self.qtbot.waitUntil(self.window.isActiveWindow)

    def wait(self):
        """Until everything asked for is computed and drawn."""
        for _ in range(2):  # drawing the results may ask for a landscape
            self.qtbot.waitUntil(lambda: self.session.worker.idle, timeout=60_000)
            QApplication.processEvents()

    def find(self, name, within=None):
        """The visible control with this accessible name."""
        QApplication.processEvents()
        widgets = (within or self.window).findChildren(QWidget)
        found = [w for w in widgets if w.accessibleName() == name and w.isVisible()]
        assert found, f"no control called {name!r} can be seen"
        return found[0]

    def press(self, keys, times=1):
        self.activate()
        for _ in range(times):
            QTest.keySequence(QApplication.focusWidget() or self.window, keys)
        self.wait()

    def click(self, name, within=None, wait=True):
        widget = self.find(name, within)
        QTest.mouseClick(widget, LEFT, pos=QPoint(8, widget.height() // 2))
        if wait:
            self.wait()

    def type(self, name, text, within=None, wait=True):
        field = self.find(name, within)
        field.setFocus()
        field.selectAll()
        QTest.keyClick(field, Qt.Key.Key_Delete)
        QTest.keyClicks(field, text)
        QTest.keyClick(field, Qt.Key.Key_Tab if within else Qt.Key.Key_Return)
        if wait:
            self.wait()

    def choose(self, name, key, within=None, reveal=True):
        box = self.find(name, within)
        index = box.findData(key)
        assert index >= 0, f"{name} does not offer {key!r}"
        box.setCurrentIndex(index)
        box.activated.emit(index)
        if reveal and self.session.view.concealed:
            self.click("Reveal", wait=False)
            self.session.seek(None)
        self.wait()

    def menu(self, action):
        self.window.menus.actions[action].trigger()
        self.wait()

    def drag(self, widget, *points):
        QTest.mouseMove(widget, points[0])
        QTest.mousePress(widget, LEFT, pos=points[0])
        for point in points[1:]:
            QTest.qWait(25)  # pyqtgraph drops moves that come too close together
            QTest.mouseMove(widget, point)
        QTest.mouseRelease(widget, LEFT, pos=points[-1])
        self.wait()

    def slide(self, name, *shares):
        slider = self.find(name)
        self.drag(slider, *(QPoint(round(slider.x_of(share)), 10) for share in shares))

    def canvas(self, plot):
        self.window.plots.bring_up(plot)
        self.wait()
        return self.window.plots.pages[plot].canvas

    def spot(self, plot, x, y):
        """Where a point of a plot is on its widget."""
        canvas = self.canvas(plot)
        pixel = QPointF(*map(float, canvas.layers.viewport.to_pixels(x, y)))
        return canvas.mapFromScene(canvas.box.mapToScene(pixel))

    def drag_on(self, plot, *points):
        self.drag(self.canvas(plot).viewport(), *[self.spot(plot, *point) for point in points])

    def pixels(self, plot):
        image = self.canvas(plot).grab().toImage().convertToFormat(QImage.Format.Format_RGBX8888)
        return np.array(image.constBits()).reshape(image.height(), -1, 4)[..., :3].astype(int)

    def inked(self, plot, colour):
        """Which pixels of a plot have about this colour."""
        return np.abs(self.pixels(plot) - QColor(colour).getRgb()[:3]).max(axis=-1) < 30

    def cell(self, row, title):
        return self.window.runs.text(row, title)

    def dialog(self, kind):
        self.qtbot.waitUntil(lambda: any(d.isVisible() for d in self.window.findChildren(kind)))
        return next(d for d in self.window.findChildren(kind) if d.isVisible())

    def pick_file(self, path):
        dialog = self.dialog(QFileDialog)
        dialog.findChild(QWidget, "fileNameEdit").setText(str(path))
        dialog.accept()
        self.wait()

    def answer(self, button):
        """Press a button of the message box that is up, and return its text."""
        box = self.dialog(QMessageBox)
        text = box.text()
        box.button(QMessageBox.StandardButton[button]).click()
        self.wait()
        return text

    def errors(self, within=None):
        labels = (within or self.window).findChildren(QWidget)
        return [w.text() for w in labels if w.property("role") == "error" and w.isVisible()]


@pytest.fixture
def new_user(qtbot, tmp_path, monkeypatch):
    """Each call opens a window. Settings and unsaved work go to the test's own folder."""
    QApplication.instance().setOrganizationName("gdstudio-tests")
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "ini"))
    monkeypatch.setattr(recovery, "data_folder", lambda: tmp_path / "state")
    users, threads = [], threading.active_count()

    def open_window():
        users.append(User(qtbot))
        return users[-1]

    yield open_window
    for user in users:
        user.window.close_now()
        assert user.session.worker.isFinished()
        user.window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    others = [t for t in threading.enumerate() if not t.name.startswith("Dummy")]  # Qt's, if seen
    assert len(others) <= threads


@pytest.fixture
def user(new_user):
    return new_user()
