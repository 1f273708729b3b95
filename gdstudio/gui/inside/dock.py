from PySide6.QtWidgets import QDockWidget

from gdstudio.gui.session import Session


class StepDock(QDockWidget):
    def __init__(self, session: Session) -> None:
        super().__init__("Inside this step")
        self.setObjectName("Inside this step")

    def advance(self, by: int) -> None:
        """Open the dock if need be, and go one phase forward (1) or back (-1)."""
