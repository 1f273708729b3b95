"""A line of text above or below a plot, with the key to its marks on the right."""

from collections.abc import Sequence

from PySide6.QtCore import QLineF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from gdstudio.figures.marks import Entry, Points
from gdstudio.gui.plotting.painting import paint, pen
from gdstudio.gui.session import Session

_AXIS = 70  # about the width of a plot's left axis
_MARGIN = 10


class Strip(QWidget):
    """Above a plot its text is a title. Below, it names the x axis, and comes before the key."""

    def __init__(self, session: Session, below: bool) -> None:
        super().__init__()
        self.session, self.below = session, below
        self.text = ""
        self.key: list[Entry] = []

    def display(self, text: str, key: Sequence[Entry]) -> None:
        self.setFixedHeight(self.fontMetrics().height() + 4)
        if (text, key) != (self.text, self.key):
            self.text, self.key = text, list(key)
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        palette, metrics = self.session.palette, self.fontMetrics()
        top, needed = 0 if self.below else 4, metrics.horizontalAdvance(self.text) + 1
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(palette.ground))
            if self.below:
                end = self._paint_key(painter, top, min(needed, self.width() / 2) + 20)
                centred = (self.width() + _AXIS - needed - 12) // 2
                left = max(_MARGIN, min(centred, end - needed - 8))
            else:
                left, end = _MARGIN, self._paint_key(painter, top, 0)
            # An axis's name ends in its unit. A title cut in the middle would join two numbers.
            cut = Qt.TextElideMode.ElideMiddle if self.below else Qt.TextElideMode.ElideRight
            text = metrics.elidedText(self.text, cut, end - _MARGIN)
            painter.setPen(QColor(palette.muted if self.below else palette.ink))
            if text == self.text or len(text) > 8:  # a stump of a title would only puzzle
                painter.drawText(left, top + metrics.ascent(), text)

    def _paint_key(self, painter: QPainter, top: int, kept_free: float) -> int:
        """As many entries as fit, from the right. Return where they begin."""
        metrics, right = self.fontMetrics(), self.width() - _MARGIN
        middle = top + metrics.height() / 2
        for entry in reversed(self.key):
            width = metrics.horizontalAdvance(entry.text)
            if right - width - 26 < kept_free:
                break
            painter.setPen(QColor(self.session.palette.muted))
            painter.drawText(right - width, top + metrics.ascent(), entry.text)
            right -= width + 5
            if entry.symbol:
                sample = Points([right - 5], [middle], entry.colour, 8, entry.symbol)
                paint(painter, [sample], self.font())
                right -= 22
            else:
                painter.setPen(pen(entry.colour, 1.3, entry.dash))
                painter.drawLine(QLineF(right - 20, middle, right, middle))
                right -= 32
        return right
