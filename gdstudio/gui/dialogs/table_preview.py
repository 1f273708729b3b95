"""The first rows of a table, with what is not a number in grey."""

import math

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QTableWidget, QTableWidgetItem

from gdstudio.data.table import Table
from gdstudio.gui.widgets import described


class TablePreview(QTableWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        described(self, "Preview", "The first rows, as they were read")
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)

    def display(self, table: Table) -> None:
        cells = table.preview(100)
        self.setRowCount(len(cells))
        self.setColumnCount(len(table.columns))
        self.setHorizontalHeaderLabels([column.name for column in table.columns])
        self.setVerticalHeaderLabels([f"line {line}" for line in table.lines[: len(cells)]])
        for i, texts in enumerate(cells):
            for j, (text, column) in enumerate(zip(texts, table.columns, strict=True)):
                item = QTableWidgetItem(text)
                if column.numbers is None or math.isnan(column.numbers[i]):
                    item.setForeground(QColor("#8a93a6"))
                self.setItem(i, j, item)
        self.resizeColumnsToContents()
