"""The computation graph, a node to a row: edges on the left, and numbers on the right."""

from itertools import accumulate, pairwise

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QVariantAnimation
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from gdstudio.diagnosis.inside.graph import LISTED, Node, Numbers
from gdstudio.diagnosis.inside.maths import signed
from gdstudio.diagnosis.inside.step import Phase, Step
from gdstudio.gui.inside.typesetting import scaled
from gdstudio.gui.inside.wiring import Wiring
from gdstudio.gui.widgets import as_tip

_WIDTH, _COLUMN = 24, 5  # of the graph and of its gradients, in heights of a line
_LEFT, _RIGHT = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight


def _write(
    painter: QPainter, box: QRectF, text: str, colour: QColor, side: Qt.AlignmentFlag
) -> None:
    text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(box.width()))
    painter.setPen(colour)
    painter.drawText(box, side | Qt.AlignmentFlag.AlignVCenter, text)


class GraphView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.step: Step | None = None
        self.phase = Phase.FORWARD
        self._listing = False  # whether the numbers of single rows stand in columns
        self._moved = False  # whether to say what the parameters become
        self._tops = [0.0]  # where each node's row starts, and the last one ends
        self._zoom = 1.0
        self.filling = QVariantAnimation(self, startValue=0.0, endValue=1.0, duration=600)
        self.filling.valueChanged.connect(self._repaint)

    def display(self, step: Step, phase: Phase, moved: bool) -> None:
        self.step, self.phase, self._moved = step, phase, moved
        # A network has too many numbers to list, and shows norms.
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
        """Whether it has too many numbers to list, so that their norm stands for them."""
        listed_axes = 1 if self._listing else 0
        return len(node.shape) > listed_axes and max(node.shape) > 1

    def _cut(self, node: Node) -> bool:
        """Whether its list ends in an ellipsis."""
        return not self._normed(node) and node.shape > (LISTED,)

    def _cells(self, node: Node, numbers: Numbers | None, digits: int = 4) -> list[str]:
        if numbers is None:
            return []
        if self._normed(node):
            return [f"‖{signed(numbers.norm, digits)}‖"]
        shown = LISTED - 1 if self._cut(node) else LISTED
        return [signed(value, digits) for value in numbers.first[:shown]]

    def _told(self, node: Node) -> str:
        assert self.step
        both = {"value": node.value, "gradient": self.step.gradient_of(node, self.phase)}
        told = [f"{key} {'; '.join(self._cells(node, n, 6))}" for key, n in both.items() if n]
        name = " = ".join(filter(None, (node.role.name, node.role.formula)))
        return f"{name}: {', '.join(told)}"

    def _repaint(self) -> None:
        self.update()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.step:
            for node, (top, bottom) in zip(self.step.nodes, pairwise(self._tops), strict=True):
                if top <= event.pos().y() / self._zoom < bottom:
                    QToolTip.showText(event.globalPos(), as_tip(self._told(node)))
                    return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.step:
            return
        nodes, width = self.step.nodes, self.width() / self._zoom
        wiring = Wiring(self, nodes, self._tops, width)
        across = width - 0.5 * self.fontMetrics().height() - wiring.right
        running = self.filling.state() == QVariantAnimation.State.Running
        filled = len(nodes) * (self.filling.currentValue() if running else 1)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.scale(self._zoom, self._zoom)
            self._heading(painter, wiring.right, across, any(map(self._normed, nodes)))
            for i, (top, bottom) in enumerate(pairwise(self._tops)):
                # Values fill in from the top, and gradients from the bottom.
                valued = self.phase != Phase.FORWARD or i < filled
                waiting = self.phase == Phase.BACKWARD and i < len(nodes) - filled
                phase = Phase.ZERO if waiting else self.phase
                box = QRectF(wiring.right, top, across, bottom - top)
                self._row(painter, box, nodes[i], valued, phase)
                wiring.paint_edges(painter, i, valued, passed_back=phase >= Phase.BACKWARD)
            wiring.paint_dots(painter)

    def _heading(self, painter: QPainter, left: float, width: float, norms: bool) -> None:
        colours, metrics = self.palette(), self.fontMetrics()
        em, muted = metrics.height(), colours.placeholderText().color()
        line = QRectF(left, 0.25 * em, width, 1.1 * em)
        _write(painter, line, "gradient", colours.link().color(), _RIGHT)
        if self._listing:
            title, inset = "value above", metrics.horizontalAdvance(" gradient")
        else:
            title, inset = "value", _COLUMN * em
        _write(painter, line.adjusted(0, 0, -inset, 0), title, muted, _RIGHT)
        if norms:
            _write(painter, line, "‖norm‖", muted, _LEFT)

    def _row(self, painter: QPainter, box: QRectF, node: Node, valued: bool, phase: Phase) -> None:
        """Numbers on the right, and the node's name and formula in the room that they leave."""
        assert self.step
        colours, em = self.palette(), self.fontMetrics().height()
        ink, muted = colours.text().color(), colours.placeholderText().color()
        painter.fillRect(QRectF(box.topLeft(), box.topRight() + QPointF(0, 1)), colours.window())
        top = box.center().y() - (em if self._tall(node) else em / 2)
        upper = QRectF(box.left(), top, box.width(), em)
        lower = upper.translated(0, em)
        value = node.value if valued or not node.role.inputs else None
        gradient = self.step.gradient_of(node, phase)
        # In the forward phase the gradients are still the last step's.
        gradient_ink = muted if phase == Phase.FORWARD else colours.link().color()
        if self._listing:
            upper.setRight(self._list(painter, upper, node, value, ink))
            lower.setRight(self._list(painter, lower, node, gradient, gradient_ink))
        else:
            self._list(painter, upper, node, gradient, gradient_ink)
            upper.adjust(0, 0, -_COLUMN * em, 0)
            upper.setRight(self._list(painter, upper, node, value, ink))
        self._name(painter, upper, lower, node)

    def _name(self, painter: QPainter, upper: QRectF, lower: QRectF, node: Node) -> None:
        assert self.step
        colours, em, role = self.palette(), self.fontMetrics().height(), node.role
        ink, muted = colours.text().color(), colours.placeholderText().color()
        _write(painter, lower, role.formula, muted, _LEFT)
        bold = self.font()
        bold.setBold(bool(role.formula) or not role.inputs)
        painter.setFont(bold)
        _write(painter, upper, role.name, ink, _LEFT)
        upper.setLeft(upper.left() + painter.fontMetrics().horizontalAdvance(role.name) + 0.4 * em)
        painter.setFont(self.font())
        if self._normed(node):
            _write(painter, upper, "×".join(f"{n:,}" for n in node.shape), muted, _LEFT)
        elif self._moved and role.parameters is not None and not node.shape:
            after = signed(float(self.step.after[role.parameters]))
            _write(painter, upper, f"becomes {after}", muted, _LEFT)

    def _list(
        self, painter: QPainter, line: QRectF, node: Node, numbers: Numbers | None, colour: QColor
    ) -> float:
        """Write numbers from the right, with the digits that fit. Return where they begin."""
        metrics, right = self.fontMetrics(), line.right()
        roundings = [self._cells(node, numbers, digits) for digits in (4, 3, 2)]
        pitch, edge = float(_COLUMN * metrics.height()), right
        if len(roundings[0]) > 1:
            # A share of the line, so that the columns of all nodes stand below each other.
            pitch = line.width() * (0.172 if len(roundings[0]) == LISTED else 0.2)
            if self._cut(node):
                _write(painter, line, "…", colour, _RIGHT)
                right -= metrics.horizontalAdvance(" …")
        for texts in reversed(list(zip(*roundings, strict=True))):
            widths = {text: metrics.horizontalAdvance(text + "  ") for text in texts}
            text = next((text for text in texts if widths[text] < pitch), texts[-1])
            painter.setFont(scaled(self.font(), min(1, pitch / widths[text])))
            _write(painter, line.adjusted(0, 0, right - line.right(), 0), text, colour, _RIGHT)
            edge, right = right - min(widths[text], pitch), right - pitch
        painter.setFont(self.font())
        return edge
