"""The title beside a field."""

from PySide6.QtCore import QEvent, Qt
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
