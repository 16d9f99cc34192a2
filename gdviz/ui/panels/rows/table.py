"""The table's rows, in any order, sharing their selection with the plots."""

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QApplication

from gdviz.core.arrays import Indices, Mask
from gdviz.modelling.data.edited import changed_rows
from gdviz.modelling.display.exploring.chart import Pick
from gdviz.modelling.display.exploring.rows import cell_text, row_number
from gdviz.modelling.settings import Settings
from gdviz.tables.table import Column, Table
from gdviz.ui.plots.exploring.painting import selected_ink
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import blend, faded, theme
from gdviz.ui.widgets.lazy_table import Field, LazyTable

_SHIFT, _CONTROL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier
_FEWEST_FOR_A_RANGE = 10


class RowsTable(LazyTable):
    """Qt's own selection would ask after every row, so the workspace's is painted instead."""

    selected_elsewhere = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Rows", numbered=True)
        self._workspace, self._selection = workspace, workspace.selection
        self._table: Table | None = None
        self._order: Indices | None = None
        self._kept: Mask | None = None
        self._anchor = self._reached = 0
        self._earlier, self._selecting = tuple[Pick, ...](), False
        self.setSelectionMode(LazyTable.SelectionMode.NoSelection)
        self.cells.label = lambda row: f"{row_number(self.position(row), self._settings):,}"
        self.cells.background = self._background
        header = self.horizontalHeader()
        header.setSectionsClickable(True)
        header.setToolTip("Click to sort, again to reverse, and once more for the file's order.")
        header.sectionClicked.connect(self._sort)
        self.verticalHeader().sectionPressed.connect(self._press_number)
        self._selection.changed.connect(self._follow_selection)

    @property
    def _settings(self) -> Settings:
        return self._workspace.document.settings

    def position(self, row: int) -> int:
        """In the table, of the row that is shown at this place."""
        return row if self._order is None else int(self._order[row])

    def show_table(self, table: Table | None, order: Indices | None, kept: Mask | None) -> None:
        self._order, self._kept, edits = order, kept, self._settings.edits
        if table is not self._table:
            self._table, self._anchor = table, 0
            changed = changed_rows(table, edits) if table and edits else set()
            columns = table.columns if table else ()
            self.fill([self._field(each, changed) for each in columns], table.rows if table else 0)
        name, descending = self._workspace.display.views.sort or ("", False)
        names, ways = [field.title for field in self.cells.fields], Qt.SortOrder
        header = self.horizontalHeader()
        header.setSortIndicatorShown(name in names)
        header.setSortIndicator(
            names.index(name) if name in names else -1,
            ways.DescendingOrder if descending else ways.AscendingOrder,
        )
        self.verticalHeader().viewport().update()
        self.viewport().update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        if event.button() == Qt.MouseButton.LeftButton:
            self._take(self.indexAt(event.position().toPoint()).row(), event.modifiers())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        row = self.rowAt(round(event.position().y()))
        if event.buttons() & Qt.MouseButton.LeftButton and row not in (-1, self._reached):
            self._extend(row)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        before = self.currentIndex().row()
        super().keyPressEvent(event)
        if (row := self.currentIndex().row()) != before:
            self._take(row, event.modifiers() & _SHIFT)

    def _press_number(self, row: int) -> None:
        self._take(row, QApplication.keyboardModifiers())

    def _take(self, row: int, keys: Qt.KeyboardModifier) -> None:
        """Shift selects from the last row that was clicked, and Ctrl adds or removes one."""
        if row < 0:
            return
        selection, position = self._selection, self.position(row)
        if not keys & _SHIFT:
            self._anchor, self._earlier = row, selection.picks if keys & _CONTROL else ()
        if keys == _CONTROL and selection.mask is not None and selection.mask[position]:
            self._earlier = (Pick(np.setdiff1d(selection.positions, [position], True)),)
            self._select(row, *self._earlier)
        else:
            self._extend(row)

    def _extend(self, row: int) -> None:
        first, last = sorted((self._anchor, row))
        rows = np.arange(first, last + 1) if self._order is None else self._order[first : last + 1]
        sort = self._workspace.display.views.sort
        is_a_range = sort and self._order is not None and len(rows) >= _FEWEST_FOR_A_RANGE
        self._select(row, *self._earlier, Pick(rows, sort[:1] if sort and is_a_range else ()))

    def _select(self, reached: int, *picks: Pick) -> None:
        self._reached, self._selecting = reached, True
        self._selection.select(*picks)
        self._selecting = False

    def _follow_selection(self) -> None:
        self.viewport().update()
        if not (self._selecting and self._selection.count):
            self._earlier = ()
            self.selected_elsewhere.emit()

    def _sort(self, section: int) -> None:
        name, display = self.cells.fields[section].title, self._workspace.display
        turns = {(name, False): (name, True), (name, True): None}
        display.show(sort=turns.get(display.views.sort or ("", False), (name, False)))
        self.verticalScrollBar().setValue(0)

    def _background(self, row: int) -> QColor | None:
        mask, position = self._selection.mask, self.position(row)
        is_selected = mask is not None and position < len(mask) and mask[position]
        return faded(selected_ink(), 0.3) if is_selected else None

    def _field(self, column: Column, changed: set[int]) -> Field:
        def colour(row: int) -> QColor | None:
            colours, position = theme().colours, self.position(row)
            if self._kept is not None and not self._kept[position]:
                return blend(colours.faint, colours.card, 0.45)
            return QColor(colours.warning) if position in changed else None

        def text(row: int) -> str:
            return cell_text(column, self.position(row))

        letters = 10 if column.texts is None else 18
        return Field(column.name, text, letters, column.kind == "number", colour=colour)
