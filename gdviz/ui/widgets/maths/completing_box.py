"""A box for a formula of columns, which offers their names and those of functions."""

from collections.abc import Sequence

from PySide6.QtCore import QStringListModel, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCompleter, QListView

from gdviz.modelling.display.terms.completion import Completions, completions
from gdviz.ui.widgets.maths.formula_box import FormulaBox

_CHOOSING = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab)


class CompletingBox(FormulaBox):
    escaped = Signal()

    def __init__(self) -> None:
        super().__init__()
        # What is typed here is no step of the window's until it is entered.
        self.setUndoRedoEnabled(True)
        self.columns: Sequence[str] = ()
        self._names = QStringListModel(self)
        self._completer = QCompleter(self._names, self)
        self._completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self.choices = QListView()
        self.choices.setAccessibleName("Columns and functions")
        self._completer.setPopup(self.choices)
        self._completer.setWidget(self)
        self._completer.activated.connect(self._complete)

    def focusNextPrevChild(self, forward: bool) -> bool:
        """While there are choices, Tab takes one."""
        return not self.choices.isVisible() and super().focusNextPrevChild(forward)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, choosing = event.key(), self.choices.isVisible()
        if choosing and key in _CHOOSING:
            self._complete(self.choices.currentIndex().data() or "")
        elif key == Qt.Key.Key_Escape:
            (self.choices.hide if choosing else self.escaped.emit)()
        elif key == Qt.Key.Key_Down:
            self._offer(asked=True)
        else:
            before = self.toPlainText()
            super().keyPressEvent(event)
            if self.toPlainText() != before:
                self._offer()
            elif key != Qt.Key.Key_Shift:
                self.choices.hide()

    def _completions(self, asked: bool) -> Completions:
        cursor = self.textCursor()
        cursor.setPosition(0, cursor.MoveMode.KeepAnchor)
        return completions(cursor.selectedText(), self.columns, asked)

    def _offer(self, asked: bool = False) -> None:
        choices = self._completions(asked).choices
        self._names.setStringList(choices)
        if not choices:
            self.choices.hide()
            return
        self._completer.complete()
        self.choices.setCurrentIndex(self.choices.model().index(0, 0))

    def _complete(self, choice: str) -> None:
        self.choices.hide()
        cursor = self.textCursor()
        # Qt counts in UTF-16.
        typed = self._completions(asked=True).typed.encode("utf-16-le", "surrogatepass")
        cursor.setPosition(cursor.position() - len(typed) // 2, cursor.MoveMode.KeepAnchor)
        if choice:
            cursor.insertText(choice)
