"""Under the features: the terms, the way to add one, the log target and the limits."""

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QCheckBox, QWidget

from gdviz.modelling.display.terms.offers import offers_log_target
from gdviz.ui.panels.terms.box import TermBox
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import theme
from gdviz.ui.widgets.basics import STRETCH, boxed, column, label, named, rich, row, tool
from gdviz.ui.widgets.lazy_table import Field
from gdviz.ui.widgets.short_list import ShortList

_LOG = (
    "Fit the target's logarithm, for effects that multiply. Predictions and errors stay in its own "
    "units."
)


class TermsSection(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._most_rows, change = workspace, 3, workspace.editor.change
        self.list, self.typing = ShortList("Terms"), TermBox(workspace)
        self.add = tool("+ term", "Add a term by its formula", self.typing.begin)
        self.add.setAutoRaise(False)
        self.log_target = named(QCheckBox("Log target"), "Log target", rich(_LOG))
        self.log_target.clicked.connect(lambda on: change(log_target=on))
        self.limits = label(faint=True, wrap=True)
        self.limits.setToolTip("Predictions are kept between these limits.")
        self.unlimit = tool("✕", "Remove the limits", lambda: change(limits=None))
        self._adding = boxed(row(self.add, STRETCH, self.log_target))
        self._limits = boxed(row((self.limits, 1), self.unlimit))
        self.setLayout(column(self.list, self.typing, self._adding, self._limits, spacing=2))
        self.typing.toggled.connect(self._follow_typing)
        workspace.throttled.settings_changed.connect(self._show)

    @property
    def rows_taken(self) -> int:
        """About as many of the feature list's as its own list and the limits are tall."""
        settings = self._workspace.document.settings
        return min(len(settings.terms), self._most_rows + 1) + (settings.limits is not None)

    def allow_rows(self, most: int) -> None:
        self._most_rows = most
        self._fit_list()

    def _follow_typing(self) -> None:
        reappears = self._adding.isHidden() and self.typing.isHidden()
        self._adding.setVisible(self.typing.isHidden())
        if reappears:
            self.add.setFocus()

    def _fit_list(self) -> None:
        count = self.list.cells.rows
        self.list.setVisible(count > 0)
        # Half a row shows that the list goes on.
        self.list.show_rows(count if count <= self._most_rows + 1 else self._most_rows + 0.5)

    def _show(self) -> None:
        study, settings = self._workspace.document.study, self._workspace.document.settings
        if study is None:
            return
        terms, grew = settings.terms, len(settings.terms) == self.list.cells.rows + 1
        formulas = Field("Term", terms.__getitem__, press=lambda i: self.typing.revise(terms[i]))
        remove = Field(
            "",
            lambda _: "✕",
            letters=1,
            colour=lambda _: QColor(theme().colours.faint),
            press=lambda i: self._workspace.editor.change(terms=terms[:i] + terms[i + 1 :]),
            tip="Remove this term",
        )
        position = self.list.verticalScrollBar().value()
        self.list.fill([formulas, remove], len(terms))
        self._fit_list()
        if grew:
            self.list.scrollToBottom()
        else:
            self.list.verticalScrollBar().setValue(position)
        table = study.unedited_table(settings)
        self.log_target.setVisible(settings.log_target or offers_log_target(table, settings))
        self.log_target.setChecked(settings.log_target)
        self._limits.setVisible(settings.limits is not None)
        self.limits.setText("Limits: " + " to ".join(f"{x:,.12g}" for x in settings.limits or ()))
