"""The generator of synthetic rows: its function, noise, size and seed."""

from typing import Any

from msgspec import structs
from PySide6.QtWidgets import QLineEdit, QSizePolicy, QWidget

from gdviz.core.expressions.parsing import parse_function
from gdviz.core.expressions.tokens import FormulaError
from gdviz.modelling.table_settings import Generator
from gdviz.support.limits import MAX_FORMULA_CHARACTERS, MAX_GENERATED_ROWS
from gdviz.ui.state.messages.notice import Notice
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.widgets.basics import column, label, named, row
from gdviz.ui.widgets.bound import Bound
from gdviz.ui.widgets.form import Form, heading

_WIDEST = 1e15


class GeneratorSection(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        bound = Bound(self._generator, self._change, workspace.throttled.settings_changed, self)
        self.function = named(
            QLineEdit(maxLength=MAX_FORMULA_CHARACTERS),
            "Function",
            "The true curve, as a formula in x, such as sin(3x) + x^2.",
        )
        self.function.editingFinished.connect(self._enter)
        self.mistake = label(wrap=True)
        self.low = bound.number("low", "The least x", -_WIDEST, _WIDEST, 0.5)
        self.high = bound.number("high", "The greatest x", -_WIDEST, _WIDEST, 0.5)
        self.noise = bound.number("noise", "Noise", 0, _WIDEST, 0.05)
        self.rows = bound.number("rows", "Rows", 2, MAX_GENERATED_ROWS, 4)
        self.seed = bound.number("seed", "Seed", 0, 2**32 - 1, 1)
        for box, tip in (
            (self.low, "Where x begins."),
            (self.high, "Where x ends."),
            (self.noise, "The standard deviation of the normal noise that is added to y."),
            (self.rows, "How many rows to make."),
            (self.seed, "Another seed gives another sample."),
        ):
            box.setToolTip(tip)
            box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        form = Form(
            ("y =", self.function),
            ("", self.mistake),
            ("x from", row((self.low, 1), label("to"), (self.high, 1))),
            ("Noise", self.noise),
            ("Rows", row((self.rows, 1), label("seed"), (self.seed, 1))),
        )
        self.setLayout(column(heading("Generator"), form, spacing=4))
        workspace.throttled.settings_changed.connect(self._show)

    def _generator(self) -> Generator:
        return self._workspace.document.settings.generator or Generator()

    def _show(self) -> None:
        self.mistake.hide()
        if self.function.text() != self._generator().function:
            self.function.setText(self._generator().function)

    def _enter(self) -> None:
        """A mistake leaves the text as it was typed, to be put right."""
        try:
            parse_function(self.function.text())
        except FormulaError as error:
            self.mistake.setText(str(error))
            self.mistake.show()
            self.function.setSelection(error.start, error.end - error.start)
        else:
            self.mistake.hide()
            self._change(function=self.function.text())

    def _change(self, **changes: Any) -> None:
        workspace, before = self._workspace, self._workspace.document.settings
        if before.generator is None:
            return
        workspace.editor.change(generator=structs.replace(before.generator, **changes))
        if before.edits and not workspace.document.settings.edits:
            text = "The edits were taken back, since these are other rows."
            undo = workspace.document.history.undo
            workspace.messages.notice.emit(Notice(text, "warning", [("Undo", undo)]))
