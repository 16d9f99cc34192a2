"""Typing a condition. It joins the settings only once it has been tried on the table."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from gdviz.core.expressions.tokens import FormulaError
from gdviz.modelling.data.kept_rows import KeptRows, kept_rows
from gdviz.support.errors import GdvizError
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import theme
from gdviz.ui.widgets.basics import button, clipped, column, label, named, on_theme, row
from gdviz.ui.widgets.maths.completing_box import CompletingBox

_CHANNEL = "condition"
_HINT = "Such as price < 500000, town = North, or age != (missing) and age > 17. ↓ lists the names."
_TIP = "Comparisons of the columns, joined by and, or and not. Tab takes the name on offer."


class ConditionBox(QWidget):
    """Absent until it is opened."""

    toggled = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._tone = workspace, "faint"
        self.box, self.remark = named(CompletingBox(), "Condition", _TIP), label(wrap=True)
        self.use = button("Apply", self._enter, "Use this condition (Enter)")
        self.cancel = button("Cancel", self.put_away, "Leave the rows as they are (Esc)")
        caption = label("Keep the rows where", bold=True)
        self.setLayout(
            column(row(caption, (self.box, 1), self.use, self.cancel), self.remark, spacing=2)
        )
        self.box.typed.connect(self._retract)
        self.box.entered.connect(self._enter)
        self.box.escaped.connect(self.put_away)
        workspace.document.table_changed.connect(self.put_away)
        on_theme(self, lambda: self._say(self.remark.text(), self._tone))
        self.hide()

    def begin(self) -> None:
        study, settings = self._workspace.document.study, self._workspace.document.settings
        assert study
        self.box.columns = [column.name for column in study.unedited_table(settings).columns]
        self.box.show_text("")
        self._retract()
        self.show()
        self.box.setFocus()
        self.toggled.emit()

    def put_away(self) -> None:
        self._workspace.worker.cancel(_CHANNEL)
        self.box.choices.hide()
        self.hide()
        self.toggled.emit()

    def _retract(self) -> None:
        self._workspace.worker.cancel(_CHANNEL)
        self.box.mark(None)
        self._say(_HINT)

    def _enter(self) -> None:
        document, text = self._workspace.document, self.box.toPlainText()
        study, settings = document.study, document.settings
        assert study
        if not text.strip():
            self.put_away()
            return
        tried = settings.changed(where=(*settings.where, text.strip()))

        def done(_: KeptRows) -> None:
            self.put_away()
            where = dict.fromkeys((*document.settings.where, text.strip()))
            self._workspace.editor.change(where=tuple(where))

        def refuse(error: GdvizError) -> None:
            obvious = f"In the condition “{text.strip()[:80]}”: "
            self._say(clipped(str(error).removeprefix(obvious), 240), "bad")
            if isinstance(error, FormulaError):
                # The mistake's place is counted in the text without its margins.
                self.box.show_text(text.strip())
                self.box.mark(error)

        self._workspace.worker.submit(
            _CHANNEL,
            "Trying the condition",
            lambda _: kept_rows(study.fitted_table(settings), tried),
            done,
            refuse,
        )

    def _say(self, text: str, tone: str = "faint") -> None:
        self._tone = tone
        self.remark.setText(text)
        self.remark.setStyleSheet(f"color: {getattr(theme().colours, tone)}")
