"""A table whose cells are asked for only when they are on screen."""

import heapq
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QColor, QKeyEvent
from PySide6.QtWidgets import (
    QComboBox,
    QHeaderView,
    QStyledItemDelegate,
    QTableView,
    QWidget,
)

from gdviz.ui.theme import theme
from gdviz.ui.widgets.basics import clipped, on_theme, rich

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole

_TOP = QModelIndex()
_MOST_FITTED = 200
_MOST_SEARCHED = 5000


@dataclass(frozen=True)
class Field:
    """A column. Its functions take a row's number."""

    title: str
    text: Callable[[int], str]
    letters: int = 12
    numeric: bool = False
    icon: Callable[[int], Any] | None = None
    colour: Callable[[int], QColor | None] | None = None
    checked: Callable[[int], bool | None] | None = None
    check: Callable[[int, bool], None] | None = None
    edit: Callable[[int, str], None] | None = None
    options: Callable[[int], Sequence[str]] | None = None
    """What an edit may choose from. Where there is nothing, it is typed."""
    press: Callable[[int], None] | None = None
    """For a click on the cell, or Enter."""
    tip: str = ""
    """In place of the cell's whole text."""


def letters_for(texts: Iterable[str], most: int) -> int:
    """The width of a column that shows them whole, in digits. One more fits in its margins."""
    advance = theme().metrics.horizontalAdvance
    longest = heapq.nlargest(_MOST_FITTED, texts, key=len)
    return min(math.ceil(max(map(advance, longest)) / advance("0")) - 1, most)


class _Cells(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.fields: Sequence[Field] = ()
        self.rows = 0
        self.label: Callable[[int], str] = lambda row: f"{row + 1:,}"
        self.background: Callable[[int], QColor | None] = lambda _: None

    def rowCount(self, parent: Index = _TOP) -> int:
        return self.rows

    def columnCount(self, parent: Index = _TOP) -> int:
        return len(self.fields)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return self.label(section) if role == Role.DisplayRole and section < self.rows else None
        if section >= len(self.fields):
            return None
        field = self.fields[section]
        if role == Role.TextAlignmentRole:
            return _alignment(field)
        return clipped(field.title) if role == Role.DisplayRole else None

    def data(self, index: Index, role: int = 0) -> Any:
        if role == Role.BackgroundRole:
            return self.background(index.row())
        answer = _ANSWERS.get(role)
        return answer(self.fields[index.column()], index.row()) if answer else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        if not index.isValid():
            return Qt.ItemFlag.NoItemFlags
        field = self.fields[index.column()]
        return _EDITABLE if field.edit else _CHECKABLE if field.check else _PLAIN

    def setData(self, index: Index, value: Any, role: int = 0) -> bool:
        field = self.fields[index.column()]
        if role == Role.CheckStateRole and field.check:
            field.check(index.row(), Qt.CheckState(value) == Qt.CheckState.Checked)
        elif field.edit and value != field.text(index.row()):
            field.edit(index.row(), str(value))
        return True


_PLAIN = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_EDITABLE, _CHECKABLE = (
    _PLAIN | Qt.ItemFlag.ItemIsEditable,
    _PLAIN | Qt.ItemFlag.ItemIsUserCheckable,
)
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_TICKS = {True: Qt.CheckState.Checked, False: Qt.CheckState.Unchecked, None: None}


def _alignment(field: Field) -> Qt.AlignmentFlag:
    return _RIGHT if field.numeric else _LEFT


_ANSWERS: dict[int, Callable[[Field, int], Any]] = {
    Role.DisplayRole: lambda field, row: clipped(field.text(row), 300),
    Role.EditRole: lambda field, row: field.text(row),
    Role.ToolTipRole: lambda field, row: rich(field.tip or clipped(field.text(row), 1000)),
    Role.TextAlignmentRole: lambda field, _: _alignment(field),
    Role.DecorationRole: lambda field, row: field.icon and field.icon(row),
    Role.ForegroundRole: lambda field, row: field.colour and field.colour(row),
    Role.CheckStateRole: lambda field, row: field.checked and _TICKS[field.checked(row)],
}


class _Editors(QStyledItemDelegate):
    def __init__(self, cells: _Cells) -> None:
        super().__init__(cells)
        self._cells = cells

    def createEditor(self, parent: QWidget, option: Any, index: Index) -> QWidget:
        field = self._cells.fields[index.column()]
        if field.options and (options := field.options(index.row())):
            box = QComboBox(parent)
            box.addItems(options)
            box.activated.connect(lambda: self.commitData.emit(box))
            editor: QWidget = box
        else:
            editor = super().createEditor(parent, option, index)
        editor.setAccessibleName(field.title)
        return editor


class _Titles(QHeaderView):
    def sizeHint(self) -> QSize:
        # Qt would ask hundreds of sections, at every layout.
        metrics = self.fontMetrics()
        return QSize(metrics.horizontalAdvance(f"{self.count():,}00"), metrics.height() + 8)


class LazyTable(QTableView):
    def __init__(self, name: str, numbered: bool = False) -> None:
        super().__init__(wordWrap=False)
        self.setAccessibleName(name)
        self.cells = _Cells(self)
        self.setHorizontalHeader(_Titles(Qt.Orientation.Horizontal, self))
        self.setVerticalHeader(_Titles(Qt.Orientation.Vertical, self))
        self.verticalHeader().setSectionsClickable(True)
        self.setModel(self.cells)
        self.setItemDelegate(_Editors(self.cells))
        self.setTabKeyNavigation(False)
        # Qt asks after every row of a selected column, which takes minutes at millions of rows.
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setCornerButtonEnabled(False)
        self.setAlternatingRowColors(True)
        self.setEditTriggers(self.editTriggers() | QTableView.EditTrigger.SelectedClicked)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().setVisible(numbered)
        self.horizontalHeader().setHighlightSections(False)
        self.clicked.connect(self._edit_at_once)
        on_theme(self, self._fit)

    def fill(self, fields: Sequence[Field], rows: int) -> None:
        """Show new contents. With the same shape, the selection and any open editor stay."""
        cells = self.cells
        titles = [field.title for field in fields]
        if rows == cells.rows and titles == [field.title for field in cells.fields]:
            wider = any(a.letters > b.letters for a, b in zip(fields, cells.fields, strict=True))
            cells.fields = fields
            if wider:
                self._fit()
            self.viewport().update()
            return
        cells.beginResetModel()
        cells.fields, cells.rows = fields, rows
        cells.endResetModel()
        self.horizontalHeader().setStretchLastSection(bool(fields) and not fields[-1].numeric)
        self._fit()

    def fit_height(self) -> None:
        rows = self.cells.rows * self.verticalHeader().defaultSectionSize()
        self.setFixedHeight(self.horizontalHeader().sizeHint().height() + rows + 2)

    def text(self, row: int, title: str) -> str:
        return next(field for field in self.cells.fields if field.title == title).text(row)

    def selected_rows(self) -> list[int]:
        return sorted({index.row() for index in self.selectedIndexes()})

    def keyboardSearch(self, search: str) -> None:
        if self.cells.rows <= _MOST_SEARCHED:
            super().keyboardSearch(search)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        enters = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if not (enters and self._press(self.currentIndex())):
            super().keyPressEvent(event)

    def _press(self, index: QModelIndex) -> bool:
        press = self.cells.fields[index.column()].press if index.isValid() else None
        if press:
            press(index.row())
        return press is not None

    def _edit_at_once(self, index: QModelIndex) -> None:
        editing = self.state() == QTableView.State.EditingState
        if index.isValid() and self.cells.fields[index.column()].edit and not editing:
            self.edit(index)
        else:
            self._press(index)

    def _fit(self) -> None:
        metrics = theme().metrics
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(int(metrics.height() * 1.45))
        digit = metrics.horizontalAdvance("0")
        # Each width that is set costs a layout, so in a very wide table the later ones are alike.
        self.horizontalHeader().setDefaultSectionSize(14 * digit)
        for index, field in enumerate(self.cells.fields[:_MOST_FITTED]):
            title = metrics.horizontalAdvance(clipped(field.title))
            self.setColumnWidth(index, max(digit * field.letters, title) + 2 * digit)
