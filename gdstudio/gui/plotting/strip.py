"""A line of text above or below a plot, with the key to its marks on the right."""

from collections.abc import Sequence

from PySide6.QtCore import QLineF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from gdstudio.figures.marks import Entry, Points
from gdstudio.gui.plotting.painting import paint, pen
from gdstudio.gui.session import Session

_AXIS = 70  # about the width of a plot's left axis


class Strip(QWidget):
    """Above a plot its text is a title. Below, it names the x axis, and comes before the key."""

    def __init__(self, session: Session, below: bool) -> None:
        super().__init__()
        self.session, self.below, self.text, self.key = session, below, "", list[Entry]()

    def display(self, text: str, key: Sequence[Entry]) -> None:
        self.setFixedHeight(self.fontMetrics().height() + 4)
        if (text, key) != (self.text, self.key):
            self.text, self.key = text, list(key)
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        palette, metrics = self.session.palette, self.fontMetrics()
        top, right = 0 if self.below else 4, self.width() - 10
        needed = metrics.horizontalAdvance(self.text) + 1
        middle, level = top + metrics.height() / 2, top + metrics.ascent()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(palette.ground))
            for entry in reversed(self.key):
                width = metrics.horizontalAdvance(entry.text)
                if right - width < 26 + self.below * (min(needed, self.width() / 2) + 20):
                    break
                painter.setPen(QColor(palette.muted))
                painter.drawText(right - width, level, entry.text)
                right -= width + 5
                if entry.symbol:
                    sample = Points([right - 5], [middle], entry.colour, 8, entry.symbol)
                    paint(painter, [sample], self.font())
                else:
                    painter.setPen(pen(entry.colour, 1.3, entry.dash))
                    painter.drawLine(QLineF(right - 20, middle, right, middle))
                right -= 22 if entry.symbol else 32
            centred = min((self.width() + _AXIS - needed - 12) // 2, right - needed - 8)
            painter.setPen(QColor(palette.muted if self.below else palette.ink))
            painter.drawText(
                max(10, self.below * centred),
                level,
                metrics.elidedText(self.text, Qt.TextElideMode.ElideMiddle, right - 10),
            )
