"""Typing a term."""

from PySide6.QtGui import QTextCursor

from gdviz.modelling.data.columns import target_column
from gdviz.modelling.data.dataset import Dataset
from gdviz.modelling.display.terms.changes import TermList
from gdviz.support.errors import GdvizError
from gdviz.ui.panels.trial_box import TrialBox
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.widgets.basics import STRETCH, column, row, tool

_HINT = "Such as log(x), x/z, x>30, x*group or spline(x). ↓ lists the names."
_TIP = (
    "A formula of the columns, with + − * / ^, comparisons, log, sqrt, spline, year, month, "
    "weekday and hour. Tab takes the name on offer, and Enter adds the term."
)


class TermBox(TrialBox):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "term", "Formula of a term", _TIP, _HINT)
        self._replaced: str | None = None
        self.use = tool("Add", "Use this term (Enter)", self._enter)
        self.cancel = tool("Cancel", "Leave the terms as they are (Esc)", self.put_away)
        self.use.setAutoRaise(False)
        self.setLayout(
            column(self.box, self.remark, row(STRETCH, self.cancel, self.use), spacing=2)
        )

    def begin(self, beginning: str = "", suggestion: str = "") -> None:
        """A new term. Typing replaces the suggestion."""
        self._open(beginning + suggestion, None)
        for _ in suggestion:
            self.box.moveCursor(QTextCursor.MoveOperation.Left, QTextCursor.MoveMode.KeepAnchor)

    def revise(self, term: str) -> None:
        self._open(term, term)

    def _open(self, text: str, replaced: str | None) -> None:
        study, settings = self._workspace.document.study, self._workspace.document.settings
        assert study
        table = study.unedited_table(settings)
        try:
            target = target_column(table, settings)
        except GdvizError as error:
            self._workspace.messages.complain(error)
            return
        self._replaced = replaced
        self.use.setText("Add" if replaced is None else "Change")
        self._show_with(text, [column.name for column in table.columns if column is not target])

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
        self._try(lambda job: study.dataset(settings.changed(terms=terms), job.progress), tried)
