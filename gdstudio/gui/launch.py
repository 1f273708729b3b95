"""Starting the application."""

import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from gdstudio.errors import InputError
from gdstudio.gui.system import obstacle

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

    from gdstudio.experiment.experiment import Experiment
    from gdstudio.experiment.view import View


def application() -> "QApplication":
    if reason := obstacle():
        raise InputError(reason)
    from PySide6.QtWidgets import QApplication

    app = QApplication.instance() or QApplication(sys.argv[:1])
    assert isinstance(app, QApplication)
    app.setOrganizationName("gdstudio")
    app.setApplicationName("gdstudio")
    return app


def launch(path: Path | None) -> int:
    if path and not path.is_file():
        raise InputError(f"Cannot open {path}: there is no such file.")
    app = application()
    from gdstudio.gui.faults import report_faults
    from gdstudio.gui.window import MainWindow

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Qt's loop would otherwise swallow Ctrl+C
    window = MainWindow()
    report_faults(window)
    window.show()
    if path:
        window.documents.open(path)
    else:
        window.recovery.recover()
    return app.exec()


def show(experiment: "Experiment", view: "View") -> tuple["Experiment", "View"]:
    """Open a window from another program, wait until it closes, and return what it then held.

    That program keeps its own handlers for faults and signals, and may call this again.
    """
    app = application()
    from PySide6.QtCore import QEvent, QEventLoop, Qt

    from gdstudio.gui.session import Document
    from gdstudio.gui.window import MainWindow

    window, loop = MainWindow(), QEventLoop()
    session = window.session
    session.open("Open", experiment, view, Document(experiment))
    session.history.clear()  # there is nothing before it to go back to
    window.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    window.destroyed.connect(loop.quit)
    window.show()
    loop.exec()
    app.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    return session.experiment, session.view
