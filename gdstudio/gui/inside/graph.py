"""The computation graph, a node to a row: edges on the left, and numbers on the right."""

import html
from itertools import accumulate, count

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QVariantAnimation
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from gdstudio.diagnosis.inside.graph import LISTED, Node, Numbers
from gdstudio.diagnosis.inside.maths import signed
from gdstudio.diagnosis.inside.step import Phase, Step
from gdstudio.gui.plotting.painting import pen

_SIGNS = {"+": "+", "-": "−", "negate": "−", "*": "×", "/": "÷", "^": "xⁿ", "sum": "Σ", "mean": "Σ"}
_WIDTH, _COLUMN = 24, 5  # of the graph and of its gradients, in heights of a line
_LEFT, _RIGHT = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight


def lanes_of(nodes: list[Node]) -> list[int]:
    """A node holds its lane as far as its last user, so no edge runs through another node."""
    last = {source: i for i, node in enumerate(nodes) for source in node.role.inputs}
    lanes: list[int] = []
    for i in range(len(nodes)):
        held = {lane for source, lane in enumerate(lanes) if last.get(source, 0) > i}
        lanes.append(next(lane for lane in count() if lane not in held))
    return lanes


class GraphView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.step: Step | None = None
        self.phase, self._listing, self._tops = Phase.FORWARD, False, [0.0]
        self._moved, self._zoom = False, 1.0
        self.filling = QVariantAnimation(self, startValue=0.0, endValue=1.0, duration=600)
        self.filling.valueChanged.connect(self._repaint)

    def display(self, step: Step, phase: Phase, moved: bool) -> None:
        self.step, self.phase, self._moved = step, phase, moved
        # Numbers for single rows stand in columns. A network has too many, and shows norms.
        self._listing = bool(step.objective.rows) and not any(
            len(node.shape) > 1 and node.gradient for node in step.nodes
        )
        lines = (2.35 if self._tall(node) else 1.55 for node in step.nodes)
        em = self.fontMetrics().height()
        self._tops = [em * top for top in accumulate(lines, initial=1.5)]
        self.setAccessibleDescription("\n".join(map(self._told, step.nodes)))

    def suit(self, width: int) -> None:
        """In a narrow dock the graph shrinks as a whole, and so keeps its digits."""
        em = self.fontMetrics().height()
        self._zoom = min(1.0, width / (_WIDTH * em))
        self.setFixedHeight(round(self._zoom * (self._tops[-1] + 0.2 * em)))
        self.update()

    def _tall(self, node: Node) -> bool:
        return bool(node.role.formula or (self._listing and node.gradient))

    def _normed(self, node: Node) -> bool:
        return len(node.shape) > self._listing and max(node.shape) > 1

    def _cut(self, node: Node) -> bool:
        return not self._normed(node) and node.shape > (LISTED,)

    def _cells(self, node: Node, numbers: Numbers | None, digits: int = 4) -> list[str]:
        if numbers is None:
            return []
        if self._normed(node):
            return [f"‖{signed(numbers.norm, digits)}‖"]
        return [signed(value, digits) for value in numbers.first[: LISTED - self._cut(node)]]

    def _told(self, node: Node) -> str:
        assert self.step
        both = {"value": node.value, "gradient": self.step.gradient_of(node, self.phase)}
        told = [f"{key} {'; '.join(self._cells(node, n, 6))}" for key, n in both.items() if n]
        return " = ".join(filter(None, node.role[:2])) + ": " + ", ".join(told)

    def _repaint(self) -> None:
        self.update()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.step:
            for node, top, bottom in zip(self.step.nodes, self._tops, self._tops[1:], strict=False):
                if top <= event.pos().y() / self._zoom < bottom:
                    QToolTip.showText(
                        event.globalPos(), f"<qt>{html.escape(self._told(node))}</qt>"
                    )
                    return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.step:
            return
        nodes, em, colours = self.step.nodes, self.fontMetrics().height(), self.palette()
        lanes, width = lanes_of(nodes), self.width() / self._zoom
        pitch = min(1.1 * em, 0.2 * width / max(*lanes, 1))
        spots = [
            QPointF(em + lane * pitch, (top + bottom) / 2)
            for lane, top, bottom in zip(lanes, self._tops, self._tops[1:], strict=False)
        ]
        running = self.filling.state() == QVariantAnimation.State.Running
        filled = len(nodes) * (self.filling.currentValue() if running else 1)
        left, right = 1.9 * em + max(lanes) * pitch, width - 0.5 * em
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.scale(self._zoom, self._zoom)
            head = QRectF(left, 0.25 * em, right - left, 1.1 * em)
            muted = colours.placeholderText().color()
            self._write(painter, head, "gradient", colours.link().color(), _RIGHT)
            inset = (
                painter.fontMetrics().horizontalAdvance(" gradient")
                if self._listing
                else _COLUMN * em
            )
            title = "value above" if self._listing else "value"
            self._write(painter, head.adjusted(0, 0, -inset, 0), title, muted, _RIGHT)
            if any(map(self._normed, nodes)):
                self._write(painter, head, "‖norm‖", muted, _LEFT)
            for i, node in enumerate(nodes):
                valued = self.phase != Phase.FORWARD or i < filled
                early = self.phase == Phase.BACKWARD and i < len(nodes) - filled
                box = QRectF(left, self._tops[i], right - left, self._tops[i + 1] - self._tops[i])
                self._numbers(painter, box, node, valued, Phase.ZERO if early else self.phase)
                for source in node.role.inputs:
                    back = self.phase >= Phase.BACKWARD and not early and nodes[source].gradient
                    self._edge(painter, spots[source], spots[i], bool(back), valued)
            for node, spot in zip(nodes, spots, strict=True):
                self._dot(painter, node, spot)

    def _write(
        self, painter: QPainter, box: QRectF, text: str, colour: QColor, side: Qt.AlignmentFlag
    ) -> None:
        text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(box.width()))
        painter.setPen(colour)
        painter.drawText(box, side | Qt.AlignmentFlag.AlignVCenter, text)

    def _numbers(self, painter: QPainter, box: QRectF, node: Node, on: bool, phase: Phase) -> None:
        assert self.step
        colours, metrics, role = self.palette(), self.fontMetrics(), node.role
        ink, muted, em = colours.text().color(), colours.placeholderText().color(), metrics.height()
        painter.fillRect(QRectF(box.topLeft(), box.topRight() + QPointF(0, 1)), colours.window())
        upper = QRectF(box.left(), box.center().y() - em / 2, box.width(), em)
        upper.translate(0, -em / 2 * self._tall(node))
        lower = upper.translated(0, em)
        values = upper if self._listing else upper.adjusted(0, 0, -_COLUMN * em, 0)
        slope = muted if phase == Phase.FORWARD else colours.link().color()  # at first, old ones
        gradient = self.step.gradient_of(node, phase)
        ends = (
            self._list(painter, values, node, node.value if on or not role.inputs else None, ink),
            self._list(painter, lower if self._listing else upper, node, gradient, slope),
        )
        upper.setRight(ends[0])
        lower.setRight(ends[1] if self._listing else box.right())
        self._write(painter, lower, role.formula, muted, _LEFT)
        bold = self.font()
        bold.setBold(bool(role.formula) or not role.inputs)
        painter.setFont(bold)
        self._write(painter, upper, role.name, ink, _LEFT)
        upper.setLeft(upper.left() + painter.fontMetrics().horizontalAdvance(role.name) + 0.4 * em)
        painter.setFont(self.font())
        if self._normed(node):
            self._write(painter, upper, "×".join(f"{n:,}" for n in node.shape), muted, _LEFT)
        elif self._moved and role.parameters is not None and not node.shape:
            after = signed(float(self.step.after[role.parameters]))
            self._write(painter, upper, f"becomes {after}", muted, _LEFT)

    def _list(
        self, painter: QPainter, line: QRectF, node: Node, numbers: Numbers | None, colour: QColor
    ) -> float:
        """Write numbers from the right, with the digits that fit. Return where they begin."""
        metrics, right = self.fontMetrics(), line.right()
        roundings = [self._cells(node, numbers, digits) for digits in (4, 3, 2)]
        pitch, edge = float(_COLUMN * metrics.height()), right
        if len(roundings[0]) > 1:
            pitch = line.width() * (0.172 if len(roundings[0]) == LISTED else 0.2)
            if self._cut(node):
                self._write(painter, line, "…", colour, _RIGHT)
                right -= metrics.horizontalAdvance(" …")
        for texts in reversed(list(zip(*roundings, strict=True))):
            widths = {text: metrics.horizontalAdvance(text + "  ") for text in texts}
            text = next((text for text in texts if widths[text] < pitch), texts[-1])
            font = self.font()
            font.setPointSizeF(font.pointSizeF() * min(1, pitch / widths[text]))
            painter.setFont(font)
            self._write(painter, line.adjusted(0, 0, right - line.right(), 0), text, colour, _RIGHT)
            edge, right = right - min(widths[text], pitch), right - pitch
        painter.setFont(self.font())
        return edge

    def _edge(self, painter: QPainter, start: QPointF, end: QPointF, back: bool, on: bool) -> None:
        colours, em = self.palette(), self.fontMetrics().height()
        colour = colours.link() if back else colours.placeholderText() if on else colours.mid()
        path, bend = QPainterPath(start), QPointF(start.x(), end.y())
        path.lineTo(bend - QPointF(0, 0.8 * em))
        path.quadTo(bend, end)
        painter.strokePath(path, pen(colour.color().name(), em / 11))
        # The arrowhead shows which way things flow: values down, or gradients up.
        way, at = -1 if back else 1, start + QPointF(0, 0.78 * em)
        head = [
            at + QPointF(x * em, way * y * em) for x, y in ((-0.2, -0.16), (0, 0.2), (0.2, -0.16))
        ]
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        painter.drawPolygon(head)

    def _dot(self, painter: QPainter, node: Node, spot: QPointF) -> None:
        colours, em, role = self.palette(), self.fontMetrics().height(), node.role
        ink, radius = colours.text().color(), em * (0.5 if role.inputs else 0.27)
        painter.setPen(pen(colours.placeholderText().color().name(), em / 13))
        painter.setBrush(colours.base() if role.parameters is None else ink)
        painter.drawEllipse(spot, radius, radius)
        if role.inputs:
            box = QRectF(spot.x() - em, spot.y() - em, 2 * em, 2 * em)
            sign = _SIGNS.get(role.operation, "f")
            font = self.font()
            font.setPointSizeF(font.pointSizeF() * (0.75 if len(sign) > 1 else 1))
            painter.setFont(font)
            self._write(painter, box, sign, ink, Qt.AlignmentFlag.AlignHCenter)
