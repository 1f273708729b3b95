"""A group of tabs, which all stay in sight however narrow it is."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu, QTabWidget, QToolButton, QWidget

from gdstudio.gui.widgets import as_tip, described

TIPS = {
    "Landscape": "The loss over the parameters, with each run's path",
    "3D": "The landscape as a solid that you can turn",
    "Map": "How a whole run ends, for each value of one or two settings",
    "Fit": "The data, and what each run predicts",
    "Residuals": "What the selected run leaves unexplained",
    "Held-out": "Predictions on rows that training never saw",
    "Starts": "The spread of step counts over many random starts",
    "Loss": "The loss over time. Click in the plot to go to a step.",
    "Gradient": "The gradient's length over time",
    "Parameters": "The parameters over time",
    "Epochs": "The loss after each epoch, as a table",
}
_LONG, _SHORT = "Options ▾", "▾"


class Tabs(QTabWidget):
    def __init__(self, name: str) -> None:
        super().__init__(usesScrollButtons=False, elideMode=Qt.TextElideMode.ElideNone)
        self.setAccessibleName(name)
        described(self.tabBar(), f"{name}: tabs", "Choose what is shown here")
        self._options: QToolButton | None = None

    def add(self, page: QWidget, title: str) -> None:
        """All but the first stay hidden until they are known to apply."""
        index = self.addTab(page, title)
        self.setTabToolTip(index, as_tip(TIPS.get(title, title)))
        self.setTabVisible(index, index == 0)

    def offer_options(self, menu: QMenu, tip: str) -> None:
        self._options = corner = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        corner.setProperty("role", "quiet")
        corner.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        corner.setMenu(menu)
        described(corner, f"{menu.title()} options", f"Options: {tip}")
        self.setCornerWidget(corner)
        self._name_options()

    def offer_tab(self, index: int, offered: bool) -> None:
        if self.isTabVisible(index) != offered:
            if self.currentIndex() == index:  # Qt would turn to its neighbour
                self.setCurrentIndex(0)
            self.setTabVisible(index, offered)
            self._name_options()

    def minimumSizeHint(self) -> QSize:
        """Qt would keep room for the word Options and the widest page, but both can give way."""
        tabs = self.tabBar().sizeHint().width() + self._room_for(_SHORT)
        width = max(tabs, 18 * self.fontMetrics().height())
        return QSize(width, super().minimumSizeHint().height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._name_options()
        super().resizeEvent(event)

    def _room_for(self, text: str) -> int:
        return self.fontMetrics().horizontalAdvance(text) + 2 * self.fontMetrics().height()

    def _name_options(self) -> None:
        if self._options:
            roomy = self.width() >= self.tabBar().sizeHint().width() + self._room_for(_LONG)
            self._options.setText(_LONG if roomy else _SHORT)
