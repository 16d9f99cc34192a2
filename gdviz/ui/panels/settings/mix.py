"""Ridge, the lasso, or an elastic net between them. It is absent while there is no λ to share."""

from PySide6.QtWidgets import QSizePolicy

from gdviz.modelling.settings import SETTINGS
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.widgets.basics import boxed, rich, row
from gdviz.ui.widgets.bound import DropDown
from gdviz.ui.widgets.form import caption
from gdviz.ui.widgets.number_box import RangeBox

_BETWEEN = 0.5
_KINDS = {0.0: "Ridge λ", _BETWEEN: "Elastic net λ", 1.0: "Lasso λ"}


class Mix:
    """Its list stands in for λ's caption, so that the sidebar gets no taller."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, setting = workspace, SETTINGS["l1_ratio"]
        self.kind = DropDown("Kind of penalty", self._pick, letters=6)
        self.kind.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        self.kind.setToolTip(
            rich(
                "Ridge charges for θ², and shrinks every coefficient. The lasso charges for |θ|, "
                "and sets some to exactly 0. An elastic net mixes the two."
            )
        )
        self.ratio = RangeBox(setting.label, setting.low, setting.high, setting.step)
        self.ratio.setToolTip(rich("The lasso's share of the penalty, from 0 to 1."))
        self.ratio.entered.connect(self._pick)
        self.ratio_row = boxed(row(caption(setting.label), (self.ratio, 1)))

    def refresh(self, wanted: bool) -> bool:
        """Returns whether it is on show."""
        settings, display = self._workspace.document.settings, self._workspace.display
        against_lambda = (display.views.tab, display.views.search) == ("Overfitting", "lambda")
        shown = bool(settings.lam or against_lambda) and wanted and display.shows("l1_ratio")
        between = 0 < settings.l1_ratio < 1
        self.kind.offer(_KINDS, _BETWEEN if between else settings.l1_ratio)
        self.kind.setVisible(shown)
        self.ratio.show_number(settings.l1_ratio)
        self.ratio_row.setVisible(shown and between)
        return shown

    def _pick(self, ratio: float) -> None:
        """A λ that was added becomes the user's own, or the ratio would have none to share."""
        run, settings = self._workspace.runs.fit, self._workspace.document.settings
        adopted = {}
        if run and run.problem.added and settings.lam is None and ratio:
            adopted = {"lam": run.problem.lam, **run.problem.added_weights(settings)}
        self._workspace.editor.change(l1_ratio=ratio, **adopted)
