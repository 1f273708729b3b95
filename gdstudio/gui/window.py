"""The main window. It only wires the parts together."""

from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QEvent, QSettings, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QWidget

from gdstudio.experiment.lessons import FIRST, lesson
from gdstudio.gui.centre import Centre
from gdstudio.gui.dialogs.messages import tell
from gdstudio.gui.docks.dock import Stacking
from gdstudio.gui.docks.problem import ProblemDock
from gdstudio.gui.docks.run import RunDock
from gdstudio.gui.documents import Documents
from gdstudio.gui.findings import FindingPanel
from gdstudio.gui.inside.dock import StepDock
from gdstudio.gui.lesson_strip import LessonStrip
from gdstudio.gui.menus import Menus
from gdstudio.gui.playback import Playback
from gdstudio.gui.plotting.area import PlotArea
from gdstudio.gui.presentation import Presentation
from gdstudio.gui.recovery import Recovery
from gdstudio.gui.runs_table import RunsTable
from gdstudio.gui.session import Document, Session
from gdstudio.gui.status import Status
from gdstudio.gui.theme import apply_theme, icon, palette_for
from gdstudio.gui.transport import Transport
from gdstudio.gui.widgets import column

if TYPE_CHECKING:
    from gdstudio.gui.dialogs.export import ExportDialog


class MainWindow(QMainWindow):
    session: Session
    status: Status
    documents: Documents
    playback: Playback
    plots: PlotArea
    run_dock: RunDock
    step_dock: StepDock
    strip: LessonStrip
    presentation: Presentation

    def __init__(self) -> None:
        super().__init__()
        self.theme = str(QSettings().value("theme", "system"))
        apply_theme(palette := palette_for(self.theme))
        experiment, view = lesson(FIRST)
        document = Document(experiment, lesson=FIRST)
        self.session = session = Session(experiment, view, document, palette)
        session.setParent(self)
        self.status = Status(session)
        self.setStatusBar(self.status)
        self.documents, self.recovery = Documents(self.status), Recovery(session)
        self.playback, self.menus = Playback(session), Menus(self)
        self.problem_dock, self.run_dock = ProblemDock(session), RunDock(session)
        self.step_dock, self.findings = StepDock(session), FindingPanel(session)
        self.strip, self.plots = LessonStrip(session), PlotArea(session)
        self.transport = Transport(self.playback, self.menus.actions)
        self.runs = RunsTable(session)
        self.presentation = Presentation(self, session, self.step_dock)
        self._lay_out()
        self.menus.build()

        self._may_close = False
        # The dock needs the room of the button that opens it.
        self.step_dock.visibilityChanged.connect(self.transport.inside.setHidden)
        self.setAcceptDrops(True)
        self.setWindowIcon(icon("gdstudio"))
        self.status.refused.connect(partial(tell, self))
        self.problem_dock.wants_held_out_file.connect(self.documents.choose_held_out)
        Stacking(self, self.problem_dock, self.run_dock)
        self.documents.saved.connect(self._retitle)
        self.documents.saved.connect(self.recovery.keep)
        session.edited.connect(self._retitle)
        QApplication.styleHints().colorSchemeChanged.connect(self._follow_system)
        self._retitle()
        self.strip.refresh()
        self.plots.setFocus()

    def _lay_out(self) -> None:
        upper = QWidget()
        upper.setLayout(
            column(self.strip, self.plots, self.transport, stretch=self.plots, spacing=5)
        )
        self.setCentralWidget(Centre(upper, self.runs, self.findings))
        for dock in (self.problem_dock, self.run_dock):
            self.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, dock)
        self.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.step_dock)
        self.step_dock.hide()
        self.resize((self.screen().availableSize() - QSize(8, 32)).boundedTo(QSize(1440, 900)))
        for key, restore in ("geometry", self.restoreGeometry), ("docks", self.restoreState):
            if isinstance(state := QSettings().value(key), QByteArray):
                restore(state)

    @cached_property
    def export_dialog(self) -> "ExportDialog":
        from gdstudio.gui.dialogs.export import ExportDialog

        return ExportDialog(self.status)

    def race(self) -> None:
        from gdstudio.gui.dialogs.race import RaceDialog

        RaceDialog(self.status).open()

    def write_notes(self, bookmark: bool = False) -> None:
        from gdstudio.gui.dialogs.notes import NotesDialog

        dialog = NotesDialog(self, self.session, bookmark)
        dialog.accepted.connect(self.strip.arrive)
        dialog.open()

    def edit_points(self) -> None:
        self.plots.bring_up("fit")
        self.plots.point_editing.switch(not self.plots.point_editing.on)

    def set_theme(self, choice: str) -> None:
        self.theme = choice
        QSettings().setValue("theme", choice)
        apply_theme(palette := palette_for(choice))
        self.session.recolour(palette)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.UpdateRequest:  # this paints all that has changed
            with self.session.worker.held():
                return super().event(event)
        # A hint about what is under the pointer must not wipe out a message.
        hushed = event.type() == QEvent.Type.StatusTip and self.status.speaking
        return hushed or super().event(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls() or event.mimeData().hasText():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        event.acceptProposedAction()
        self.documents.take(event.mimeData())

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.session.unsaved and not self._may_close:
            event.ignore()
            self.documents.when_safe(self.close_now, closing=True)
            return
        self.playback.pause()
        self.presentation.switch(False)  # the layout to remember is the ordinary one
        self.session.worker.stop()
        self.recovery.discard()
        QSettings().setValue("geometry", self.saveGeometry())
        QSettings().setValue("docks", self.saveState())

    def close_now(self) -> None:
        """Close without asking about unsaved changes."""
        self._may_close = True
        self.close()

    def _follow_system(self) -> None:
        self.set_theme(self.theme)

    def _retitle(self) -> None:
        name = self.documents.name.replace("[*]", "[*][*]")  # Qt's mark for unsaved changes
        self.setWindowTitle(f"{name}[*] – Gradient Descent Studio")
        if self.session.unsaved != self.isWindowModified():  # each call tells the window manager
            self.setWindowModified(self.session.unsaved)
