"""The dock's contents: the loop, the graph and the rule of one step."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFontDatabase, QResizeEvent
from PySide6.QtWidgets import QFrame, QPushButton, QScrollArea, QSizePolicy, QWidget

from gdstudio.diagnosis.inside import words
from gdstudio.diagnosis.inside.step import Phase, Step
from gdstudio.gui.inside.graph import GraphView
from gdstudio.gui.inside.rule import RuleView
from gdstudio.gui.widgets import Choice, Scroller, button, column, described, label, row
from gdstudio.training.optimizers import OPTIMIZERS

_TIPS = {
    Phase.FORWARD: "Compute the loss from the parameters and the batch",
    Phase.ZERO: "Clear the gradients that the last step left",
    Phase.BACKWARD: "Find each gradient by the chain rule",
    Phase.UPDATE: "Move the parameters",
}


def _card(*parts: QWidget) -> QFrame:
    card = QFrame()
    card.setProperty("role", "card")
    card.setLayout(column(*parts))
    return card


def _code_card(lines: list[QPushButton]) -> QFrame:
    card = _card(*lines)
    family = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()
    card.setStyleSheet(
        f"QPushButton {{ font-family: '{family}'; text-align: left; padding: 2px 6px; }}"
        "QPushButton:!focus { border-color: transparent; }"
    )
    return card


class Panel(QWidget):
    advanced = Signal(int)
    entered = Signal(object)  # a phase

    def __init__(self) -> None:
        super().__init__()
        self.title, self.setting = label(role="heading", wrap=False), label(role="hint")
        self.caption, self.notes = label(), label(role="hint")
        self.optimizer, self.parameter = label(role="heading", wrap=False), Choice()
        self.graph, self.rule = GraphView(), RuleView()
        self.caption.setAlignment(Qt.AlignmentFlag.AlignTop)
        described(self.parameter, "Parameter", "The parameter that the rule is worked out for")
        described(self.graph, "Computation graph", "Each node's value, and the loss's gradient")
        described(self.rule, "Update rule", "The lines that this run's update is computed from")
        back = button("Back", "The previous phase (Alt+Left)", partial(self.advanced.emit, -1))
        on = button("Next", "The next phase (Alt+Right)", partial(self.advanced.emit, 1), "primary")
        self.lines = [
            button(phase.name.title(), tip, partial(self.entered.emit, phase))
            for phase, tip in _TIPS.items()
        ]
        for part in (self.title, *self.lines):
            part.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        for line in self.lines:
            line.setCheckable(True)
        self.scroller = self._graph_and_rule()
        self.scroller.verticalScrollBar().rangeChanged.connect(self._keep_rule_in_view)
        parts = self.setting, _code_card(self.lines), self.caption, self.scroller
        layout = column(*parts, stretch=self.scroller, spacing=5)
        layout.insertLayout(0, row(self.title, back, on, stretch=self.title))
        layout.setContentsMargins(6, 2, 6, 4)
        self.setLayout(layout)
        self._heading, self._code = "", [""] * len(Phase)

    def _graph_and_rule(self) -> QScrollArea:
        layout = column(_card(self.graph), _card(self.rule), self.notes, spacing=6)
        layout.insertLayout(1, row(self.optimizer, None, label("for", "hint"), self.parameter))
        layout.addStretch(1)
        body = QWidget()
        body.setLayout(layout)
        return Scroller(body)

    def display(self, step: Step, phase: Phase, run: str, concealed: bool) -> None:
        self._heading = f"Step {step.number:,} → {step.number + 1:,}  ·  {run}"
        self._code = words.loop(step)
        self.setting.setText(words.setting(step))
        self.setting.setVisible(bool(self.setting.text()))
        for own, line in zip(Phase, self.lines, strict=True):
            line.setChecked(own == phase)
        self.caption.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.caption.setText(words.caption(step, phase, concealed))
        self.graph.display(step, phase, phase == Phase.UPDATE and not concealed)
        self._suit_width()
        self.optimizer.setText(OPTIMIZERS[step.training.optimizer].title)
        names = step.objective.names
        self.parameter.offer(dict(zip(names, names, strict=True)), names[step.chosen])
        self.rule.display(words.equations(step, concealed), phase == Phase.UPDATE)
        self.notes.setText(words.notes(step, phase, concealed))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._suit_width()

    def _suit_width(self) -> None:
        self.graph.suit(self.width())
        elide = self.title.fontMetrics().elidedText
        self.title.setText(elide(self._heading, Qt.TextElideMode.ElideRight, self.title.width()))
        for own, line, code in zip(Phase, self.lines, self._code, strict=True):
            roomy = line.fontMetrics().horizontalAdvance("0" * 38) < self.width() - 10
            text = f"{code:<24}# {own.name.lower()}" if roomy else code
            line.setText(("» " if line.isChecked() else "  ") + text)

    def _keep_rule_in_view(self) -> None:
        if self.graph.phase == Phase.UPDATE:
            self.scroll_to_phase()

    def scroll_to_phase(self) -> None:
        """Bring up the rule for the update, and the graph for the other phases."""
        updating = self.graph.phase == Phase.UPDATE
        self.scroller.verticalScrollBar().setValue(self.graph.height() + 6 if updating else 0)
