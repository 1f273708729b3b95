"""The ticks, names and margins of a plot's two axes."""

import html

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QFont, QFontMetrics

from gdstudio.figures.marks import Axis
from gdstudio.figures.palette import Palette
from gdstudio.figures.viewport import Ticks, Viewport

_MARGIN_STEP = 14  # pixels; a margin that changed by less would tremble during a pan


class Axes:
    """They keep one palette and one font for life."""

    def __init__(self, plot: pg.PlotItem, palette: Palette, font: QFont) -> None:
        self.palette, self._metrics = palette, QFontMetrics(font)
        self._left, self._bottom = plot.getAxis("left"), plot.getAxis("bottom")
        # pyqtgraph lays an axis out anew whenever it is told anything, so it is told only news.
        self._ticks: dict[pg.AxisItem, list[tuple[float, str]]] = {}
        self._names: dict[pg.AxisItem, list[str]] = {}
        self._margins = (0, 0)
        for item in self._left, self._bottom:
            item.setPen(palette.faint)
            item.setTextPen(palette.muted)
            item.setStyle(tickLength=4, hideOverlappingLabels=False)
            item.setTickFont(font)
            item.label.setFont(font)

    def show(self, viewport: Viewport, names_x: bool) -> None:
        x, y = viewport.x, viewport.y
        x_ticks, y_ticks = viewport.ticks()
        x_name = self._fitted([x.label] if names_x else [], viewport.width)
        length = viewport.height + 12  # the name is centred on the plot, with a little room above
        y_name = self._fitted(self._broken(y.label, length), length)
        # Without a name, x is the axis of the panel below.
        self._set(self._bottom, x, x_ticks if x.label else [], x_name)
        self._set(self._left, y, y_ticks, y_name)

        line = self._metrics.height()
        widest = max((self._metrics.horizontalAdvance(text) for _, text in y_ticks), default=0)
        margin = max(line * len(y_name) + widest + 20, 2 * line + 42)
        left = margin // _MARGIN_STEP * _MARGIN_STEP + 8
        bottom = (line + 4) * (bool(x.label) + len(x_name)) + 2
        if self._margins != (left, bottom):
            self._margins = left, bottom
            self._left.setWidth(left)
            self._bottom.setHeight(bottom)

    def _set(self, item: pg.AxisItem, axis: Axis, ticks: Ticks, name: list[str]) -> None:
        places = axis.scale.forward([value for value, _ in ticks]).tolist()
        placed = [(place, text) for place, (_, text) in zip(places, ticks, strict=True)]
        if self._ticks.get(item) != placed:
            self._ticks[item] = placed
            item.setTicks([placed, []])
        if self._names.get(item) != name:
            self._names[item] = name
            item.setLabel("<br>".join(map(html.escape, name)), color=self.palette.muted)
            item.enableAutoSIPrefix(False)
            item.resizeEvent()  # only this centres the new name

    def _broken(self, name: str, length: float) -> list[str]:
        """In two lines of about equal length, if one would be too long."""
        words = name.split()
        if len(words) < 2 or self._metrics.horizontalAdvance(name) <= length:
            return [name]
        halves = ([" ".join(words[:i]), " ".join(words[i:])] for i in range(1, len(words)))
        return min(halves, key=lambda two: max(map(len, two)))

    def _fitted(self, lines: list[str], length: float) -> list[str]:
        cut = Qt.TextElideMode.ElideRight
        return [self._metrics.elidedText(line, cut, int(length)) for line in lines if line]
