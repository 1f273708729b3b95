"""Full screen and large type, with only the controls that a lecture needs."""

from PySide6.QtCore import QByteArray, Qt, QTimer
from PySide6.QtWidgets import QDockWidget, QMainWindow, QToolBar, QWidget

from gdstudio.gui.docks.dock import Dock
from gdstudio.gui.docks.essentials import batch_row, rate_rows, standardize_row
from gdstudio.gui.session import Session
from gdstudio.gui.widgets import resize_docks

_HELP = "Page Down and Page Up walk the bookmarks. Esc ends the presentation."


class Presentation:
    def __init__(self, window: QMainWindow, session: Session, step_dock: QDockWidget) -> None:
        self.window, self.session, self.step_dock = window, session, step_dock
        self._before: tuple[QByteArray, Qt.WindowState] | None = None
        self._dock: Dock | None = None

    @property
    def on(self) -> bool:
        return self._before is not None

    def switch(self, on: bool) -> None:
        if on == self.on:
            return
        if on:
            self._begin()
        else:
            self._end()
        self.window.menuBar().setVisible(not on)
        self.session.said.emit(_HELP if on else "")
        self.session.look()  # views that measure their text do so again

    def _begin(self) -> None:
        window = self.window
        self._before = window.saveState(), window.windowState()
        for part in (*window.findChildren(QDockWidget), *window.findChildren(QToolBar)):
            if part is not self.step_dock:
                part.hide()
        # About forty lines of text to the screen's height, which the back row can still read.
        pixels = max(window.screen().size().height() / 50, 1.25 * window.fontInfo().pixelSize())
        window.setStyleSheet(f"* {{ font-size: {pixels * 72 / window.logicalDpiY():.0f}pt; }}")
        self._controls().show()
        # Below the controls, the step takes no more width from the plots than it must.
        shown = self.step_dock.isVisible()
        window.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, self.step_dock)
        self.step_dock.setVisible(shown)
        window.showFullScreen()
        QTimer.singleShot(0, window, self._share)

    def _end(self) -> None:
        assert self._before
        layout, state = self._before
        self._before = None
        self.window.setStyleSheet("")
        self.window.restoreState(layout)
        self._controls().hide()
        self.window.setWindowState(state)

    def _controls(self) -> Dock:
        if self._dock is None:
            self._dock = dock = Dock("Presentation", self.session, letters=24)
            dock.setTitleBarWidget(QWidget())
            rate_rows(dock.form, self.session)
            batch_row(dock.form, self.session)
            standardize_row(dock.form, self.session)
            dock.refresh()
            self.window.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, dock)
            self.step_dock.visibilityChanged.connect(
                lambda: QTimer.singleShot(0, dock, self._share)
            )
        return self._dock

    def _share(self) -> None:
        dock, step = self._controls(), self.step_dock
        if self.on and step.isVisible():
            top, both = dock.wanted_height, dock.height() + step.height()
            resize_docks(self.window, {dock: top, step: both - top}, Qt.Orientation.Vertical)
        elif self.on:
            resize_docks(self.window, {dock: dock.sizeHint().width()}, Qt.Orientation.Horizontal)
