"""The panel that says what went wrong with the selected run, and offers its repairs."""

from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from gdstudio.diagnosis.findings import Finding, all_is_well, findings_of
from gdstudio.diagnosis.repairs import repairs_of
from gdstudio.experiment.study import Study
from gdstudio.gui.repair_buttons import RepairButtons
from gdstudio.gui.session import Session
from gdstudio.gui.widgets import Scroller, button, column, label, row, set_role
from gdstudio.gui.worker import Job, Priority
from gdstudio.work import Work

_MARGIN = 8


class FindingPanel(QFrame):
    """The last words stay up until new ones are ready, so that nothing blinks during a drag."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._subject: object = None  # what the findings are about
        self._findings: list[Finding] = []
        self._index = 0
        self._shown: object = None
        self.headline, self.detail = label(role="heading"), label()
        self.next = button("Next finding", "Show this run's next finding", self._turn, "quiet")
        self.offers = RepairButtons(session)

        words = QWidget()
        words.setLayout(lines := column(self.headline, self.detail, spacing=1))
        lines.addStretch(1)
        scroll = Scroller(words)
        scroll.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        for part in (words, scroll.viewport()):
            part.setAutoFillBackground(False)
        top = row(scroll, self.next, stretch=scroll)
        top.setAlignment(self.next, Qt.AlignmentFlag.AlignTop)
        self.setLayout(layout := column(self.offers, spacing=4))
        layout.insertLayout(0, top, 1)
        layout.setContentsMargins(_MARGIN, _MARGIN, _MARGIN, _MARGIN)
        self.setMinimumSize(240, 6 * self.fontMetrics().height())
        self.setAccessibleName("Findings")

        self._rest = QTimer(self, singleShot=True, interval=250)
        self._rest.timeout.connect(self._rested)
        session.edited.connect(self._refresh)
        session.changed.connect(self._refresh)
        self._say("")

    def _refresh(self) -> None:
        session, study, result = self.session, self.session.study, self.session.result
        finished = result.trajectory if result and result.verdict else None
        current = id(study.experiment) if study and study.experiment is session.experiment else None
        subject = (session.view.concealed, session.selected, finished, current)
        if subject == self._subject:
            return
        self._subject = subject
        session.worker.cancel("repairs")
        self.offers.show_repairs(None)
        if session.view.concealed:
            session.worker.cancel("findings")
            self._say("The verdicts wait until you have made your guess.")
        elif study and finished is not None:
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
        if subject == self._subject and not self.session.dragging:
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
        self.next.setText(f"{self._index + 1}/{len(self._findings)} ›")
        self._fill(finding.headline, finding.detail)

    def _say(self, text: str) -> None:
        self._findings = []
        self._fill("", text)

    def _fill(self, headline: str, detail: str) -> None:
        if self._shown == (shown := (headline, detail, len(self._findings), self.font())):
            return
        self._shown = shown
        self.headline.setText(headline)
        self.detail.setText(detail)
        self.headline.setVisible(bool(headline))
        self.offers.setVisible(bool(headline))
        self.next.setVisible(len(self._findings) > 1)
        self.setAccessibleDescription(f"{headline} {detail}".strip())
        set_role(self.detail, "role", "" if headline else "hint")
        set_role(self, "role", "warning" if headline else "card")
        self._share_height()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._share_height()

    def _share_height(self) -> None:
        """The words take what they need, and the buttons get the rest."""
        width, height = self.width() - 2 * _MARGIN, self.height() - 2 * _MARGIN
        line = width - self.next.sizeHint().width() if len(self._findings) > 1 else width
        words = self.headline.heightForWidth(line) + self.detail.heightForWidth(line)
        self.offers.fit_into(width, height - words - 6)


def _findings(study: Study, index: int) -> Work[list[Finding]]:
    yield  # on large data even this is too slow for the window's thread
    return findings_of(study, index)
