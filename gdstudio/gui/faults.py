"""An error of ours is logged and shown, and the user's work is put somewhere safe."""

import sys
import traceback
from contextlib import suppress
from datetime import datetime
from types import TracebackType

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QMessageBox

from gdstudio.gui.dialogs.messages import message_box
from gdstudio.gui.recovery import data_folder
from gdstudio.gui.window import MainWindow


def report_faults(window: MainWindow) -> None:
    seen: set[str] = set()  # a fault in painting would otherwise be reported on every frame

    def show(details: str) -> None:
        log = data_folder() / "errors.log"
        with suppress(OSError):
            log.parent.mkdir(parents=True, exist_ok=True)
            with log.open("a", encoding="utf-8") as file:
                print(datetime.now().isoformat(timespec="seconds"), details, sep="\n", file=file)
        window.recovery.keep()
        text = (
            "Something went wrong inside the program. Your experiment is still here, and can be "
            f"saved or undone.\n\n{details.splitlines()[-1]}\n\nThe details are logged in {log}."
        )
        box = message_box(window, text, QMessageBox.Icon.Critical)
        box.setDetailedText(details)
        box.open()

    def hook(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        details = "".join(traceback.format_exception(kind, error, trace))
        if details not in seen:
            seen.add(details)
            sys.__excepthook__(kind, error, trace)
            QTimer.singleShot(0, window, lambda: show(details))

    sys.excepthook = hook
