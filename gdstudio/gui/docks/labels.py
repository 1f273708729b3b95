"""The texts of a form: the title beside a field, and a hint below it."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLabel


class Caption(QLabel):
    """All are as wide as the longest in common use, so that the fields of nested forms line up."""

    def __init__(self, title: str) -> None:
        super().__init__(title, textFormat=Qt.TextFormat.PlainText)
        self._widen()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._widen()

    def _widen(self) -> None:
        titles = "Learning rate", "Weight decay", self.text()
        self.setMinimumWidth(max(map(self.fontMetrics().horizontalAdvance, titles)) + 2)


class Hint(QLabel):
    """It sets its own height. Left to that, a form may go by the height for another width, and
    take the difference out of its fields."""

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.setProperty("role", "hint")
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)

    def say(self, text: str) -> None:
        if text != self.text():
            self.setText(text)
            self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._fit()

    def _fit(self) -> None:
        self.setMinimumHeight(0)  # or it would never ask for less
        self.setFixedHeight(max(self.heightForWidth(self.width()), 0))
