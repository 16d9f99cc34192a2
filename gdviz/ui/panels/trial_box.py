"""A box for a formula that joins the settings only once it has been tried on the table."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from gdviz.core.expressions.tokens import FormulaError
from gdviz.support.errors import GdvizError
from gdviz.ui.state.jobs.worker import Job
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import theme
from gdviz.ui.widgets.basics import clipped, label, named, on_theme
from gdviz.ui.widgets.maths.completing_box import CompletingBox

Value = TypeVar("Value")


class TrialBox(QWidget):
    """Absent until it is opened. A subclass lays out `box` and `remark`."""

    toggled = Signal()

    def __init__(self, workspace: Workspace, noun: str, name: str, tip: str, hint: str) -> None:
        """`noun` is what messages call the formula."""
        super().__init__()
        self._workspace, self._noun, self._hint, self._tone = workspace, noun, hint, "faint"
        self.box, self.remark = named(CompletingBox(), name, tip), label(wrap=True)
        self.box.typed.connect(self._retract)
        self.box.entered.connect(self._enter)
        self.box.escaped.connect(self.put_away)
        workspace.document.table_changed.connect(self.put_away)
        on_theme(self, lambda: self._say(self.remark.text(), self._tone))
        self.hide()

    def put_away(self) -> None:
        self._workspace.worker.cancel(self._noun)
        self.box.choices.hide()
        self.hide()
        self.toggled.emit()

    def _enter(self) -> None:
        raise NotImplementedError

    def _show_with(self, text: str, columns: Sequence[str]) -> None:
        self.box.columns = columns
        self.box.show_text(text)
        self._retract()
        self.show()
        self.box.setFocus()
        self.toggled.emit()

    def _try(self, work: Callable[[Job], Value], done: Callable[[Value], None]) -> None:
        stage = f"Trying the {self._noun}"
        self._workspace.worker.submit(self._noun, stage, work, done, self._refuse)

    def _retract(self) -> None:
        self._workspace.worker.cancel(self._noun)
        self.box.mark(None)
        self._say(self._hint)

    def _refuse(self, error: GdvizError) -> None:
        obvious = f"In the {self._noun} “{self.box.toPlainText().strip()[:80]}”: "
        self._say(clipped(str(error).removeprefix(obvious), 240), "bad")
        if isinstance(error, FormulaError):
            self.box.mark(error)

    def _say(self, text: str, tone: str = "faint") -> None:
        self._tone = tone
        self.remark.setText(text)
        self.remark.setStyleSheet(f"color: {getattr(theme().colours, tone)}")
