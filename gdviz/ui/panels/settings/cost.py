"""The cost being minimised: its formula, and its two parts at the playhead."""

from gdviz.modelling.display.cost_parts import cost_latex, cost_parts
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.view import View
from gdviz.ui.widgets.basics import Card, column, rich
from gdviz.ui.widgets.elided import ElidedLabel
from gdviz.ui.widgets.maths.formula import Formula

_TIP = (
    "The cost being minimised, with its values at the playhead. There are m rows. For row i, hᵢ is "
    "θ times its scaled terms and yᵢ is its target. θ₀ is never penalised."
)


class CostCard(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.formula = Formula(centred=True, lines=2.6)
        self.values = ElidedLabel(lines=1, centred=True)
        card = Card()
        card.setLayout(column(self.formula, self.values, margin=4, spacing=0))
        self.setLayout(column(card))
        workspace.throttled.judged.connect(self.follow)

    def refresh(self) -> None:
        if run := self.workspace.runs.fit:
            self.setToolTip(rich(f"{_TIP} {run.cost.loss.explanation}".strip()))
            self.formula.show_formula(cost_latex(run.problem), "J = mean loss + penalty")
        self.follow()

    def follow(self) -> None:
        run = self.workspace.runs.fit
        if run is None or not len(run.steps):
            self.values.setText("")
            return
        self.values.setText(cost_parts(run, self.workspace.playback.iteration).text)
