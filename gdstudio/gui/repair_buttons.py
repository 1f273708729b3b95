"""The buttons that apply a run's repairs. Their labels wrap, and never widen the window."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont, QFontMetrics
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from gdstudio.diagnosis.repairs import MOST_REPAIRS, Repair
from gdstudio.gui.session import Session
from gdstudio.gui.widgets import button, column, described, label, literal, row

_PADDING, _FRAME, _GAP = 28, 10, 4  # pixels beside a button's text, around it, and to the next
_TIP = "This was tried. Click to apply it; Undo takes it back."


class RepairButtons(QWidget):
    """A stack of buttons. Where that is too high, all but the best go into a menu."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.repairs: list[Repair] = []
        self._width = self._height = 0
        self.note = label(role="hint", wrap=False)
        self.buttons = [
            button("Repair", _TIP, partial(self._apply, i), "" if i else "primary")
            for i in range(MOST_REPAIRS)
        ]
        self.more = button("More…", "Other repairs that were tried", self._list)
        self.menu = QMenu(self)
        self.setLayout(stack := column(spacing=_GAP))
        stack.addLayout(row(self.note, self.buttons[0], self.more, None))
        for push in self.buttons[1:]:
            stack.addWidget(push, alignment=Qt.AlignmentFlag.AlignLeft)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.note.setMinimumHeight(self.fontMetrics().height() + _FRAME)
        self.show_repairs(None)

    def show_repairs(self, repairs: list[Repair] | None) -> None:
        """None while they are being tried."""
        note = "Trying repairs…" if repairs is None else "No change that was tried helps."
        if repairs or self.repairs or note != self.note.text():
            self.repairs = repairs or []
            self.note.setText(note)
            self.menu.close()
            self._arrange()

    def fit_into(self, width: int, height: int) -> None:
        self._width, self._height = width, height
        self._arrange()

    def _arrange(self) -> None:
        bold = QFont(self.font())
        bold.setBold(True)
        metrics, labels = QFontMetrics(bold), [repair.label for repair in self.repairs]
        room = self._width - _PADDING
        lines = sum(_wrapped(text, metrics, room).count("\n") + 1 for text in labels)
        needed = lines * metrics.height() + len(labels) * (_FRAME + _GAP) - _GAP
        folded = len(labels) > 1 and needed > self._height
        if folded:
            room -= self.more.sizeHint().width()
        for i, push in enumerate(self.buttons):
            push.setVisible(i < (1 if folded else len(labels)))
            if i < len(labels):
                push.setText(literal(_wrapped(labels[i], metrics, room)))
                described(push, labels[i], f"{labels[i]}. {_TIP}")
        self.more.setVisible(folded)
        self.note.setVisible(not labels)

    def _list(self) -> None:
        self.menu.clear()
        for i, repair in enumerate(self.repairs[1:], 1):
            self.menu.addAction(literal(repair.label), partial(self._apply, i))
        self.menu.popup(self.more.mapToGlobal(self.more.rect().bottomLeft()))

    def _apply(self, index: int) -> None:
        repair = self.repairs[index]
        self.session.edit("Repair", repair.experiment)
        self.session.said.emit(f"Repaired. {repair.label}.")


def _wrapped(text: str, metrics: QFontMetrics, width: int) -> str:
    """A button does not wrap its own text. Break before the outcome, if that is enough."""
    changes, _, outcome = text.rpartition(": ")
    for whole in ([text], [f"{changes}:", outcome]):
        if all(metrics.horizontalAdvance(line) <= width for line in whole):
            return "\n".join(whole)
    lines: list[str] = []
    for word in text.split():
        if lines and metrics.horizontalAdvance(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return "\n".join(lines)
