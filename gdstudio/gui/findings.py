"""The panel that says what went wrong with the selected run, and offers its repairs."""

from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QFont, QFontMetrics, QResizeEvent
from PySide6.QtWidgets import QApplication, QFrame, QMenu, QScrollArea, QSizePolicy, QWidget

from gdstudio.diagnosis.findings import Finding, all_is_well, findings_of
from gdstudio.diagnosis.repairs import MOST_REPAIRS, Repair, repairs_of
from gdstudio.experiment.study import Study
from gdstudio.gui.session import Session
from gdstudio.gui.widgets import button, column, described, label, row, set_role
from gdstudio.gui.worker import Job, Priority
from gdstudio.work import Work

_PADDING = 26  # pixels that a button takes beyond its text, with the gap to the next
_TIP = "This was tried. Click to apply it; Undo takes it back."


class FindingPanel(QFrame):
    """The last words stay up until new ones are ready, so that nothing blinks during a drag."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._subject: object = None  # what the findings are about
        self._findings: list[Finding] = []
        self._index = 0
        self.headline, self.detail = label(role="heading"), label()
        self.next = button("Next finding", "Show this run's next finding", self._turn, "quiet")
        self.offers = _Offers(session)

        words = QWidget()
        words.setLayout(lines := column(self.headline, self.detail, spacing=1))
        lines.addStretch(1)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setWidget(words)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for part in (words, scroll.viewport()):
            part.setAutoFillBackground(False)
        top = row(scroll, self.next, stretch=scroll)
        top.setAlignment(self.next, Qt.AlignmentFlag.AlignTop)
        self.setLayout(layout := column(self.offers, spacing=4))
        layout.insertLayout(0, top, 1)
        layout.setContentsMargins(10, 7, 8, 7)
        self.setMinimumSize(240, 6 * self.fontMetrics().height())
        self.setAccessibleName("Findings")

        self._rest = QTimer(self, singleShot=True, interval=250)
        self._rest.timeout.connect(self._rested)
        session.edited.connect(self._refresh)
        session.changed.connect(self._refresh)
        self._say("")

    def _refresh(self) -> None:
        session, study, result = self.session, self.session.study, self.session.result
        ready = bool(result and result.verdict)
        current = bool(study and study.experiment is session.experiment)
        trajectory = result.trajectory if result and ready else None
        subject = (
            session.view.concealed,
            session.selected,
            trajectory,
            current and study and id(study.experiment),
        )
        if subject == self._subject:
            return
        self._subject = subject
        session.worker.cancel("repairs")
        self.offers.show_repairs(None)
        if session.view.concealed:
            session.worker.cancel("findings")
            self._say("The verdicts wait until you have made your guess.")
        elif study and ready:
            show = partial(self._found, subject, study, session.selected)
            work = _findings(study, session.selected)
            session.worker.submit("findings", Job(work, Priority.RUNS, done=show))
        self._rest.start()

    def _found(self, subject: object, study: Study, index: int, findings: list[Finding]) -> None:
        if findings:
            self._findings, self._index = findings, 0
            self._show()
        else:
            self._say(all_is_well(study, index))
        if subject == self._subject and not QApplication.mouseButtons():
            self._rest.stop()
            self._rested()

    def _rested(self) -> None:
        """Repairs are tried once the hand rests, or they would come and go on every frame."""
        session, study, result = self.session, self.session.study, self.session.result
        if session.view.concealed:
            return
        if not (study and study.experiment is session.experiment and result and result.verdict):
            self._say("Training…")
        elif self._findings:
            work = repairs_of(study, session.selected)
            job = Job(work, Priority.EXTRAS, done=self.offers.show_repairs)
            session.worker.submit("repairs", job)

    def _turn(self) -> None:
        self._index = (self._index + 1) % len(self._findings)
        self._show()

    def _show(self) -> None:
        finding = self._findings[self._index]
        self._fill(finding.headline, finding.detail)
        self.next.setText(f"{self._index + 1}/{len(self._findings)} ›")

    def _say(self, text: str) -> None:
        self._findings = []
        self._fill("", text)

    def _fill(self, headline: str, detail: str) -> None:
        self.headline.setText(headline)
        self.detail.setText(detail)
        self.headline.setVisible(bool(headline))
        self.offers.setVisible(bool(headline))
        self.next.setVisible(len(self._findings) > 1)
        self.setAccessibleDescription(f"{headline} {detail}".strip())
        set_role(self.detail, "role", "" if headline else "hint")
        set_role(self, "role", "warning" if headline else "card")


def _findings(study: Study, index: int) -> Work[list[Finding]]:
    yield  # on large data even this is too slow for the window's thread
    return findings_of(study, index)


class _Offers(QWidget):
    """One row: the best repair, wrapped if it must be, then the others or a menu of them."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.repairs: list[Repair] = []
        self.note = label(role="hint", wrap=False)
        self.buttons = [
            button("", _TIP, partial(self._apply, i), "" if i else "primary")
            for i in range(MOST_REPAIRS)
        ]
        self.more = button("More…", "Other repairs that were tried", self._list)
        self.menu = QMenu(self)
        self.setLayout(row(self.note, *self.buttons, self.more, None))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.note.setMinimumHeight(self.fontMetrics().height() + 10)
        self.show_repairs(None)

    def show_repairs(self, repairs: list[Repair] | None) -> None:
        """None while they are being tried."""
        self.repairs = repairs or []
        self.note.setText(
            "Trying repairs…" if repairs is None else "No change that was tried helps."
        )
        self.menu.close()
        self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        bold = QFont(self.font())
        bold.setBold(True)
        metrics, labels = QFontMetrics(bold), [repair.label for repair in self.repairs]
        needed = sum(metrics.horizontalAdvance(text) + _PADDING for text in labels)
        folded = len(labels) > 1 and needed > self.width()
        room = self.width() - _PADDING - folded * self.more.sizeHint().width()
        for i, push in enumerate(self.buttons):
            push.setVisible(i < (1 if folded else len(labels)))
            if i < len(labels):
                push.setText(_wrapped(labels[i], metrics, room).replace("&", "&&"))
                described(push, labels[i], f"{labels[i]}. {_TIP}")
        self.more.setVisible(folded)
        self.note.setVisible(not labels)

    def _list(self) -> None:
        self.menu.clear()
        for i, repair in enumerate(self.repairs[1:], 1):
            self.menu.addAction(repair.label.replace("&", "&&"), partial(self._apply, i))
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
