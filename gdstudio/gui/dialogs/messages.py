"""Message boxes and file choosers. They call back, so the window never blocks in a nested loop."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

Button = QMessageBox.StandardButton
TABLES = "Tables (*.csv *.tsv *.txt *.dat *.xlsx *.xlsb *.xls *.ods);;All files (*)"


def message_box(parent: QWidget | None, text: str, icon: QMessageBox.Icon) -> QMessageBox:
    box = QMessageBox(icon, "Gradient Descent Studio", text, Button.Ok, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box


def tell(parent: QWidget, text: str) -> None:
    message_box(parent, text, QMessageBox.Icon.Warning).open()


def ask_to_save(
    parent: QWidget, name: str, save: Callable[[], None], discard: Callable[[], None]
) -> None:
    box = message_box(parent, f"Save the changes to {name}?", QMessageBox.Icon.Question)
    box.setStandardButtons(Button.Save | Button.Discard | Button.Cancel)
    box.setDefaultButton(Button.Save)
    answers = {Button.Save.value: save, Button.Discard.value: discard}
    box.finished.connect(lambda answer: answers.get(answer, lambda: None)())
    box.open()


def choose_file(
    parent: QWidget, title: str, kinds: str, then: Callable[[Path], None], suggested: str = ""
) -> None:
    """Choose a file to open or, given a suggested name, one to write."""
    dialog = QFileDialog(parent, title, str(QSettings().value("folder", "")), kinds)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    if suggested:
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(Path(suggested).suffix)
        dialog.selectFile(suggested)
    else:
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)

    def chosen(name: str) -> None:
        QSettings().setValue("folder", str(Path(name).parent))
        then(Path(name))

    dialog.fileSelected.connect(chosen)
    dialog.open()
