"""A list for the sidebar: no titles, and a small button at the end of each row."""

from collections.abc import Sequence

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QHeaderView, QSizePolicy

from gdviz.ui.widgets.lazy_table import Field, LazyTable


class ShortList(LazyTable):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.horizontalHeader().hide()
        self.horizontalHeader().setMinimumSectionSize(1)
        self.setAlternatingRowColors(False)
        self.setShowGrid(False)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def fill(self, fields: Sequence[Field], rows: int) -> None:
        super().fill(fields, rows)
        self.horizontalHeader().setStretchLastSection(False)
        self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)

    def show_rows(self, rows: float) -> None:
        height = rows * self.verticalHeader().defaultSectionSize()
        self.setFixedHeight(round(height) + 2 * self.frameWidth())

    def below_button(self, row: int) -> QPoint:
        """On the screen."""
        cell = self.visualRect(self.cells.index(row, len(self.cells.fields) - 1))
        return self.viewport().mapToGlobal(cell.bottomLeft())
