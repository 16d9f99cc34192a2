"""Typing a term. It joins the settings only once it has been tried on the table."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QWidget

from gdviz.core.expressions.tokens import FormulaError
from gdviz.modelling.data.columns import target_column
from gdviz.modelling.data.dataset import Dataset
from gdviz.modelling.display.terms.changes import TermList
from gdviz.support.errors import GdvizError
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import theme
from gdviz.ui.widgets.basics import STRETCH, clipped, column, label, named, on_theme, row, tool
from gdviz.ui.widgets.maths.completing_box import CompletingBox

_CHANNEL = "term"
_HINT = "Such as log(x), x/z, x>30, x*group or spline(x). ↓ lists the names."
_TIP = (
    "A formula of the columns, with + − * / ^, comparisons, log, sqrt, spline, year, month, "
    "weekday and hour. Tab takes the name on offer, and Enter adds the term."
)


class TermBox(QWidget):
    """Absent until it is opened."""

    toggled = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._tone = workspace, "faint"
        self._replaced: str | None = None
        self.box, self.remark = named(CompletingBox(), "Formula of a term", _TIP), label(wrap=True)
        self.use = tool("Add", "Use this term (Enter)", self._enter)
        self.cancel = tool("Cancel", "Leave the terms as they are (Esc)", self.put_away)
        self.use.setAutoRaise(False)
        self.setLayout(
            column(self.box, self.remark, row(STRETCH, self.cancel, self.use), spacing=2)
        )
        self.box.typed.connect(self._retract)
        self.box.entered.connect(self._enter)
        self.box.escaped.connect(self.put_away)
        workspace.document.table_changed.connect(self.put_away)
        on_theme(self, lambda: self._say(self.remark.text(), self._tone))
        self.hide()

    def begin(self, beginning: str = "", suggestion: str = "") -> None:
        """A new term. Typing replaces the suggestion."""
        self._open(beginning + suggestion, None)
        for _ in suggestion:
            self.box.moveCursor(QTextCursor.MoveOperation.Left, QTextCursor.MoveMode.KeepAnchor)

    def revise(self, term: str) -> None:
        self._open(term, term)

    def put_away(self) -> None:
        self._workspace.worker.cancel(_CHANNEL)
        self.box.choices.hide()
        self.hide()
        self.toggled.emit()

    def _open(self, text: str, replaced: str | None) -> None:
        study, settings = self._workspace.document.study, self._workspace.document.settings
        assert study
        table = study.unedited_table(settings)
        try:
            target = target_column(table, settings)
        except GdvizError as error:
            self._workspace.messages.complain(error)
            return
        self._replaced, self.box.columns = (
            replaced,
            [c.name for c in table.columns if c is not target],
        )
        self.use.setText("Add" if replaced is None else "Change")
        self.box.show_text(text)
        self._retract()
        self.show()
        self.box.setFocus()
        self.toggled.emit()

    def _retract(self) -> None:
        self._workspace.worker.cancel(_CHANNEL)
        self.box.mark(None)
        self._say(_HINT)

    def _enter(self) -> None:
        document, text = self._workspace.document, self.box.toPlainText()
        study, settings = document.study, document.settings
        assert study
        table = study.unedited_table(settings)
        try:
            target = target_column(table, settings).name
            terms = TermList(table, settings.terms).with_typed(text, self._replaced, target)
        except GdvizError as error:
            self._refuse(error)
            if isinstance(error, FormulaError):
                self.box.mark(error)
            return

        def tried(dataset: Dataset) -> None:
            if document.settings.terms != settings.terms:
                self._enter()
            elif any(x.startswith(f"Left out {text.strip()}:") for x in dataset.left_out):
                self._say("It is constant in the rows used, so it would add nothing.", "bad")
            else:
                self.put_away()
                # A term that is edited keeps its penalty weight.
                weights = document.settings.penalties
                kept = ((text.strip() if x == self._replaced else x, w) for x, w in weights)
                self._workspace.editor.change(terms=terms, penalties=tuple(kept))

        # Only the rows can tell of a level that none has, or of a date that is none.
        work = partial(study.dataset, settings.changed(terms=terms))
        self._workspace.worker.submit(
            _CHANNEL, "Trying the term", lambda job: work(job.progress), tried, self._refuse
        )

    def _refuse(self, error: GdvizError) -> None:
        obvious = f"In the term “{self.box.toPlainText().strip()[:80]}”: "
        self._say(clipped(str(error).removeprefix(obvious), 240), "bad")

    def _say(self, text: str, tone: str = "faint") -> None:
        self._tone = tone
        self.remark.setText(text)
        self.remark.setStyleSheet(f"color: {getattr(theme().colours, tone)}")
