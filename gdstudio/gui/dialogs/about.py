"""What this program is."""

from importlib.metadata import version

from PySide6.QtWidgets import QMessageBox, QWidget

from gdstudio.gui.dialogs.messages import message_box


def show_about(window: QWidget) -> None:
    text = (
        f"Gradient Descent Studio {version('gdstudio')}\n\n"
        "Watch gradient descent, step through it frame by frame, and export the plots.\n\n"
        "Built with NumPy, Qt for Python, pyqtgraph and matplotlib."
    )
    message_box(window, text, QMessageBox.Icon.Information).open()
