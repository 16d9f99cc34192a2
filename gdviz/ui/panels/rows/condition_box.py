"""Typing a condition on the rows."""

from gdviz.modelling.data.kept_rows import KeptRows, kept_rows
from gdviz.ui.panels.trial_box import TrialBox
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.widgets.basics import button, column, label, row

_HINT = "Such as price < 500000, town = North, or age != (missing) and age > 17. ↓ lists the names."
_TIP = "Comparisons of the columns, joined by and, or and not. Tab takes the name on offer."


class ConditionBox(TrialBox):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "condition", "Condition", _TIP, _HINT)
        self.use = button("Apply", self._enter, "Use this condition (Enter)")
        self.cancel = button("Cancel", self.put_away, "Leave the rows as they are (Esc)")
        caption = label("Keep the rows where", bold=True)
        self.setLayout(
            column(row(caption, (self.box, 1), self.use, self.cancel), self.remark, spacing=2)
        )

    def begin(self) -> None:
        study, settings = self._workspace.document.study, self._workspace.document.settings
        assert study
        self._show_with("", [column.name for column in study.unedited_table(settings).columns])

    def _enter(self) -> None:
        document, text = self._workspace.document, self.box.toPlainText()
        study, tried = (
            document.study,
            document.settings.changed(where=(*document.settings.where, text)),
        )
        assert study
        if not text.strip():
            self.put_away()
            return

        def done(_: KeptRows) -> None:
            self.put_away()
            where = dict.fromkeys((*document.settings.where, text.strip()))
            self._workspace.editor.change(where=tuple(where))

        self._try(lambda _: kept_rows(study.fitted_table(tried), tried), done)
