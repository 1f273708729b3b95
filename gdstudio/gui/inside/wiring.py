"""The left side of the computation graph: a dot for each node, and the edges between them."""

from itertools import count, pairwise

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QPainter, QPainterPath
from PySide6.QtWidgets import QWidget

from gdstudio.diagnosis.inside.graph import Node
from gdstudio.gui.inside.typesetting import scaled
from gdstudio.gui.plotting.painting import pen

_SIGNS = {"+": "+", "-": "−", "negate": "−", "*": "×", "/": "÷", "^": "xⁿ", "sum": "Σ", "mean": "Σ"}
_ARROWHEAD = (-0.2, -0.16), (0, 0.2), (0.2, -0.16)  # pointing down, in heights of a line


def _lanes(nodes: list[Node]) -> list[int]:
    """A node holds its lane as far as its last user, so no edge runs through another node."""
    last = {source: i for i, node in enumerate(nodes) for source in node.role.inputs}
    lanes: list[int] = []
    for i in range(len(nodes)):
        held = {lane for source, lane in enumerate(lanes) if last.get(source, 0) > i}
        lanes.append(next(lane for lane in count() if lane not in held))
    return lanes


class Wiring:
    """For nodes in rows that start at `tops`, drawn in the font and colours of `view`."""

    def __init__(self, view: QWidget, nodes: list[Node], tops: list[float], width: float) -> None:
        self.nodes, self.font, self.colours = nodes, view.font(), view.palette()
        self.em = em = view.fontMetrics().height()
        lanes = _lanes(nodes)
        pitch = min(1.1 * em, 0.2 * width / max(*lanes, 1))
        self.right = 1.9 * em + max(lanes) * pitch
        self.spots = [
            QPointF(em + lane * pitch, (top + bottom) / 2)
            for lane, (top, bottom) in zip(lanes, pairwise(tops), strict=True)
        ]

    def paint_edges(self, painter: QPainter, index: int, valued: bool, passed_back: bool) -> None:
        """Those into one node. Arrowheads show which way things flow: values down, gradients up."""
        for source in self.nodes[index].role.inputs:
            start, end = self.spots[source], self.spots[index]
            if passed_back and self.nodes[source].gradient:
                self._edge(painter, start, end, self.colours.link(), way=-1)
            else:
                brush = self.colours.placeholderText() if valued else self.colours.mid()
                self._edge(painter, start, end, brush, way=1)

    def paint_dots(self, painter: QPainter) -> None:
        colours, em = self.colours, self.em
        for node, spot in zip(self.nodes, self.spots, strict=True):
            role = node.role
            radius = em * (0.5 if role.inputs else 0.27)
            painter.setPen(pen(colours.placeholderText().color().name(), em / 13))
            painter.setBrush(colours.base() if role.parameters is None else colours.text())
            painter.drawEllipse(spot, radius, radius)
            if role.inputs:
                sign = _SIGNS.get(role.operation, "f")
                painter.setFont(scaled(self.font, 0.75) if len(sign) > 1 else self.font)
                painter.setPen(colours.text().color())
                box = QRectF(spot.x() - em, spot.y() - em, 2 * em, 2 * em)
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, sign)

    def _edge(self, painter: QPainter, start: QPointF, end: QPointF, ink: QBrush, way: int) -> None:
        em = self.em
        path, bend = QPainterPath(start), QPointF(start.x(), end.y())
        path.lineTo(bend - QPointF(0, 0.8 * em))
        path.quadTo(bend, end)
        painter.strokePath(path, pen(ink.color().name(), em / 11))
        head = start + QPointF(0, 0.78 * em)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(ink)
        painter.drawPolygon([head + QPointF(x * em, way * y * em) for x, y in _ARROWHEAD])
