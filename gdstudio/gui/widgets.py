"""Small widgets that behave the same everywhere in the window."""

import html
from collections.abc import Callable

from PySide6.QtCore import QPointF, QSize, Qt, Signal
from PySide6.QtGui import (
    QAction,
    QColor,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDockWidget,
    QHBoxLayout,
    QLabel,
    QMainWindow,
    QPushButton,
    QScrollArea,
    QSlider,
    QVBoxLayout,
    QWidget,
)

from gdstudio.gui.plotting.painting import pen


def as_tip(text: str) -> str:
    return f"<qt>{html.escape(text)}</qt>"  # as rich text it wraps; escaped it is inert


def described(widget: QWidget, name: str, tip: str) -> None:
    widget.setAccessibleName(name)
    widget.setToolTip(as_tip(tip))


def keys_of(action: QAction) -> str:
    """Its shortcuts, as this system writes them."""
    native = QKeySequence.SequenceFormat.NativeText
    return " or ".join(keys.toString(native) for keys in action.shortcuts() if not keys.isEmpty())


def tip_of(action: QAction) -> str:
    keys = keys_of(action)
    return f"{action.iconText()} ({keys})" if keys else action.iconText()


def literal(text: str) -> str:
    """For a button, menu or title, where Qt would take an ampersand to mark a shortcut."""
    return text.replace("&", "&&")


def label(text: str = "", role: str = "", wrap: bool = True) -> QLabel:
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setProperty("role", role)
    return made


def button(text: str, tip: str, press: Callable[[], object], role: str = "") -> QPushButton:
    made = QPushButton(literal(text), autoDefault=True)  # so that Enter presses it
    made.setProperty("role", role)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    described(made, text, tip)
    made.clicked.connect(lambda: press())
    return made


def row(*parts: QWidget | None, stretch: QWidget | None = None) -> QHBoxLayout:
    """Widgets side by side. None is a gap that takes the spare room."""
    layout = QHBoxLayout()
    layout.setSpacing(6)
    layout.setContentsMargins(0, 0, 0, 0)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        else:
            layout.addWidget(part, int(part is stretch))
    return layout


def column(*parts: QWidget, stretch: QWidget | None = None, spacing: int = 0) -> QVBoxLayout:
    layout = QVBoxLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for part in parts:
        layout.addWidget(part, int(part is stretch))
    return layout


def set_role(widget: QWidget, name: str, value: object) -> None:
    """Set a property that the style sheet looks at."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


class Scroller(QScrollArea):
    """It scrolls only up and down, and leaves the focus to what it holds."""

    def __init__(self, inner: QWidget) -> None:
        super().__init__(widgetResizable=True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setWidget(inner)


class Choice(QComboBox):
    def __init__(self) -> None:
        super().__init__(maxVisibleItems=24, minimumContentsLength=6)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self._options: dict[str, str] = {}

    def offer(self, options: dict[str, str], current: str | None) -> None:
        """Show titles by their keys. An empty title is a dividing line."""
        if list(options.items()) != list(self._options.items()):
            self._options = options
            self.clear()
            for key, title in options.items():
                if title:
                    self.addItem(title, key)
                else:
                    self.insertSeparator(self.count())
        self.setCurrentIndex(self.findData(current))

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling a dock must not edit what passes under the pointer


class Check(QCheckBox):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        # In the window Space belongs to the transport; in a dialog Enter belongs to its button.
        enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if enter and not isinstance(self.window(), QDialog):
            self.click()
        else:
            super().keyPressEvent(event)


class Slider(QSlider):
    """It jumps to where it is pressed, counts from 0 to 1, and can carry a mark."""

    slid = Signal(float)
    _INSET = 8  # pixels at each end, for the knob
    _MARK = QColor("#e0641a")

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setMaximum(10_000)
        self.setSingleStep(50)
        self.setPageStep(1000)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.mark: float | None = None
        self.gesture = object()  # new for each press, so that one drag is one undo
        self.actionTriggered.connect(self._keyed)

    def sizeHint(self) -> QSize:
        return QSize(120, 20)

    def minimumSizeHint(self) -> QSize:
        return QSize(60, 20)

    def display(self, share: float, mark: float | None = None) -> None:
        if not self.isSliderDown():
            self.setValue(round(min(max(share, 0), 1) * self.maximum()))
        if mark != self.mark:
            self.mark = mark
            self.update()

    def x_of(self, share: float) -> float:
        return self._INSET + share * (self.width() - 2 * self._INSET)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.gesture = object()
            self.setSliderDown(True)
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            share = (event.position().x() - self._INSET) / (self.width() - 2 * self._INSET)
            self.setValue(round(share * self.maximum()))
            self.slid.emit(self.value() / self.maximum())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, y = self.palette(), self.height() / 2
        accent = colours.link().color()
        at = QPointF(self.x_of(self.value() / self.maximum()), y)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for colour, end in (colours.mid().color(), QPointF(self.x_of(1), y)), (accent, at):
                painter.setPen(pen(colour.name(), 4))
                painter.drawLine(QPointF(self.x_of(0), y), end)
            painter.setPen(pen(accent.name(), 2))
            painter.setBrush(accent if self.hasFocus() else colours.base().color())
            painter.drawEllipse(at, 6, 6)
            if self.mark is not None and 0 <= self.mark <= 1:
                painter.fillRect(round(self.x_of(self.mark)) - 1, 0, 2, self.height(), self._MARK)

    def _keyed(self) -> None:
        self.slid.emit(self.sliderPosition() / self.maximum())


def resize_docks(window: QMainWindow, sizes: dict[QDockWidget, int], way: Qt.Orientation) -> None:
    """Unless the user has pulled one of them out of the window, and so sets its size."""
    if not any(dock.isFloating() for dock in sizes):
        window.resizeDocks(list(sizes), list(sizes.values()), way)
