"""A form in a dock, kept up with the session."""

from PySide6.QtCore import QEvent, QObject, QSize, Qt, QTimer
from PySide6.QtWidgets import QDockWidget, QMainWindow

from gdstudio.gui.docks.form import Form
from gdstudio.gui.session import Session
from gdstudio.gui.widgets import Scroller, resize_docks


class _Scroller(Scroller):
    def __init__(self, form: Form, letters: int) -> None:
        super().__init__(form)
        self.letters = letters  # the width that it asks for
        self.setMinimumWidth(250)

    def sizeHint(self) -> QSize:
        return QSize(self.fontMetrics().horizontalAdvance("0") * self.letters, 200)


class Dock(QDockWidget):
    def __init__(self, title: str, session: Session, letters: int = 37) -> None:
        super().__init__(title)
        self.setObjectName(title)
        self.session, self.form = session, Form(margin=10)
        self.setWidget(_Scroller(self.form, letters))
        session.edited.connect(self._edited)
        session.changed.connect(self.refresh)

    @property
    def wanted_height(self) -> int:
        """The height at which nothing needs scrolling."""
        inner = self.form.heightForWidth(self.form.width())
        title = self.height() - self.widget().height()
        return title + max(inner, self.form.minimumSizeHint().height())

    def refresh(self) -> None:
        self.form.refresh()

    def _edited(self) -> None:
        self.form.forgive()
        self.refresh()


class Stacking(QObject):
    """The upper of two docks takes the height that it needs, and leaves the rest to the lower."""

    def __init__(self, window: QMainWindow, upper: Dock, lower: Dock) -> None:
        super().__init__(window)
        self.window, self.upper, self.lower = window, upper, lower
        self._soon = QTimer(self, singleShot=True)  # by then the forms have been laid out
        self._soon.timeout.connect(self._share)
        self._needs = (0, 0, 0)
        for dock in (upper, lower):
            dock.form.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize):
            self._soon.start(0)
        return False

    def _share(self) -> None:
        upper, lower = self.upper, self.lower
        both = upper.height() + lower.height()
        needs = (upper.wanted_height + 4, lower.wanted_height, both)
        stacked = upper.x() == lower.x() and upper.isVisible() and lower.isVisible()
        # While the needs stay the same, so does a division that the user has dragged.
        if stacked and needs != self._needs:
            self._needs = needs
            above, below, _ = needs
            top = min(above, max(both // 2, both - below))
            resize_docks(self.window, {upper: top, lower: both - top}, Qt.Orientation.Vertical)
