"""A box to type a formula in, which underlines a mistake where it is."""

from PySide6.QtCore import QEvent, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QKeySequence, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit

from gdviz.core.expressions.tokens import FormulaError
from gdviz.ui.theme import faded, theme
from gdviz.ui.widgets.basics import on_theme


class FormulaBox(QPlainTextEdit):
    typed = Signal(str)
    entered = Signal()
    abandoned = Signal()
    """Undo was pressed on a formula with a mistake."""

    def __init__(self) -> None:
        super().__init__(tabChangesFocus=True, undoRedoEnabled=False)
        self._mistake: FormulaError | None = None
        self.textChanged.connect(lambda: self.typed.emit(self.toPlainText()))
        on_theme(self, self._restyle)

    def show_text(self, text: str) -> None:
        if text != self.toPlainText():
            with QSignalBlocker(self):
                self.setPlainText(text)
            self.moveCursor(QTextCursor.MoveOperation.End)
        self.mark(None)

    def mark(self, mistake: FormulaError | None) -> None:
        self._mistake = mistake
        self.setExtraSelections([self._underline(mistake)] if mistake else [])

    def event(self, event: QEvent) -> bool:
        # Undo and Redo are the window's, as every formula that was drawn is one of its steps.
        overrides = event.type() == QEvent.Type.ShortcutOverride
        if overrides and isinstance(event, QKeyEvent) and not self.isUndoRedoEnabled():
            undoes = event.matches(QKeySequence.StandardKey.Undo) and not self._mistake
            if undoes or event.matches(QKeySequence.StandardKey.Redo):
                event.ignore()
                return False
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.entered.emit()
        elif event.matches(QKeySequence.StandardKey.Undo) and not self.isUndoRedoEnabled():
            self.abandoned.emit()
        else:
            super().keyPressEvent(event)

    def _underline(self, mistake: FormulaError) -> QTextEdit.ExtraSelection:
        text, cursor, look = self.toPlainText(), self.textCursor(), QTextCharFormat()
        # Qt counts in UTF-16.
        start, end = (
            len(text[:at].encode("utf-16-le", "surrogatepass")) // 2
            for at in (mistake.start, mistake.end)
        )
        cursor.setPosition(start)
        cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
        look.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
        look.setUnderlineColor(QColor(theme().colours.bad))
        look.setBackground(faded(theme().colours.bad, 0.25))
        selection = QTextEdit.ExtraSelection()
        selection.cursor, selection.format = cursor, look
        return selection

    def _restyle(self) -> None:
        margins = 2 * (self.frameWidth() + int(self.document().documentMargin()))
        self.setFixedHeight(2 * theme().metrics.lineSpacing() + margins + 2)
        self.mark(self._mistake)
