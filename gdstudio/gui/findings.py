from PySide6.QtWidgets import QFrame

from gdstudio.gui.session import Session


class FindingPanel(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
