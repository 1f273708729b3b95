"""The three groups of tabs that hold the plots."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QSplitter, QWidget

from gdstudio.experiment.study import Study
from gdstudio.figures.plots import PLOTS
from gdstudio.gui.epochs_table import EpochsTable, has_epochs
from gdstudio.gui.plotting.gestures import PointEditing, StartDragging
from gdstudio.gui.plotting.map_page import MapPage
from gdstudio.gui.plotting.page import PlotPage
from gdstudio.gui.plotting.slices import SliceBar
from gdstudio.gui.plotting.solid_page import SolidPage
from gdstudio.gui.plotting.tabs import Tabs
from gdstudio.gui.session import Session

_PAGES: dict[str, type[PlotPage]] = {"3d": SolidPage, "map": MapPage}


class PlotArea(QSplitter):
    def __init__(self, session: Session) -> None:
        super().__init__(childrenCollapsible=False)
        self.session = session
        self.groups = {home: Tabs(f"{home} plots") for home in ("main", "data", "time")}
        self._side = side = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        side.addWidget(self.groups["data"])
        side.addWidget(self.groups["time"])
        side.setSizes([1000, 1000])
        self.addWidget(self.groups["main"])
        self.addWidget(side)
        self.setSizes([5800, 4200])

        self._tabs: list[tuple[Tabs, QWidget, Callable[[Study], bool]]] = []
        self.pages = {name: _PAGES.get(name, PlotPage)(name, session) for name in PLOTS}
        for page in self.pages.values():
            self._add_tab(page.plot.home, page, page.plot.title, page.plot.applies)
            if page.plot.home == "time":
                page.canvas.clicked.connect(self._seek)
        self.epochs = EpochsTable(session)
        self._add_tab("time", self.epochs, "Epochs", has_epochs)
        self.pages["landscape"].layout_.insertWidget(0, SliceBar(session))
        StartDragging(self.pages["landscape"])
        self.point_editing = PointEditing(self.pages["fit"])
        self._panels = 1
        self.groups["data"].currentChanged.connect(self._make_room)
        session.changed.connect(self._offer)

    def _add_tab(
        self, home: str, page: QWidget, title: str, applies: Callable[[Study], bool]
    ) -> None:
        self.groups[home].add(page, title)
        self._tabs.append((self.groups[home], page, applies))

    def bring_up(self, name: str) -> None:
        self.groups[PLOTS[name].home].setCurrentWidget(self.pages[name])

    @property
    def in_focus(self) -> str:
        """The plot that was last clicked on, or else the one in the main group."""
        focus, main = QApplication.focusWidget(), self.groups["main"].currentWidget()
        pages = [page for page in self.pages.values() if focus and page.isAncestorOf(focus)]
        return pages[0].name if pages else getattr(main, "name", "landscape")

    def _offer(self) -> None:
        """Show only the tabs that apply, and only the groups that have any."""
        assert self.session.scene
        for group, page, applies in self._tabs:
            group.offer_tab(group.indexOf(page), applies(self.session.scene.study))
        for group in self.groups.values():
            shown = [i for i in range(group.count()) if group.isTabVisible(i)]
            if shown and (group.isHidden() or group.currentIndex() not in shown):
                group.setCurrentIndex(shown[0])
            group.setHidden(not shown)

    def _make_room(self) -> None:
        """A plot of two panels takes more of the column."""
        panels = len(getattr(self.groups["data"].currentWidget(), "canvases", ()))
        if panels != self._panels:
            self._panels = panels
            self._side.setSizes([500 + 500 * panels, 1000])

    def _seek(self, x: float, *_: object) -> None:
        if timeline := self.session.timeline:
            self.session.seek(timeline.snapped(x))
