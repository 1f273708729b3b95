"""A form in a dock, kept up with the session."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QDockWidget, QScrollArea

from gdstudio.gui.docks.form import Form
from gdstudio.gui.session import Session


class _Scroller(QScrollArea):
    letters = 36

    def sizeHint(self) -> QSize:
        return QSize(self.fontMetrics().horizontalAdvance("0") * self.letters, 200)


class Dock(QDockWidget):
    def __init__(self, title: str, session: Session, letters: int = 37) -> None:
        super().__init__(title)
        self.setObjectName(title)
        self.session, self.form = session, Form(margin=10)
        scroller = _Scroller(widgetResizable=True)
        scroller.letters = letters
        scroller.setMinimumWidth(240)
        scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroller.setWidget(self.form)
        self.setWidget(scroller)
        session.edited.connect(self._edited)
        session.changed.connect(self.refresh)

    @property
    def wanted_height(self) -> int:
        """The height at which nothing needs scrolling."""
        inner = self.form.heightForWidth(self.form.width())
        return (
            max(inner, self.form.minimumSizeHint().height())
            + self.height()
            - self.widget().height()
        )

    def refresh(self) -> None:
        self.form.refresh()

    def _edited(self) -> None:
        self.form.forgive()
        self.refresh()
