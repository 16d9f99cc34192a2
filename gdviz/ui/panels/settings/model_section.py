"""What makes the cost function: scaling, degree, λ and the rows that are held out."""

from PySide6.QtWidgets import QWidget

from gdviz.core.rows.scaling import SCALINGS
from gdviz.modelling.features.number import NumberInput
from gdviz.modelling.runs.problem import Problem
from gdviz.support.words import counted, listed
from gdviz.ui.bindings import bound_settings, captioned, control, controls_for
from gdviz.ui.panels.settings.cost import CostCard
from gdviz.ui.panels.settings.family import FamilyChoice
from gdviz.ui.panels.settings.tuning import DeltaControl, LambdaControl
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.widgets.basics import (
    boxed,
    clipped,
    column,
    digits_wide,
    label,
    on_theme,
    rich,
    row,
    tool,
)
from gdviz.ui.widgets.form import Form, folded, heading
from gdviz.ui.widgets.maths.formula import Formula


class ModelSection(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, bound = workspace, bound_settings(workspace, self)
        self.scaling, self.degree = control("scaling", bound), control("degree", bound)
        self.formula = Formula(inline=True, centred=True, lines=1.4)
        self.family, self.delta = FamilyChoice(workspace), DeltaControl(workspace)
        self.terms = label(faint=True)
        self.lam, self.cost = LambdaControl(workspace), CostCard(workspace)
        self.added = label(faint=True, wrap=True)
        self.spread = tool("All alike", "Put λ on every term alike", self._spread)
        self.spread.setAutoRaise(False)
        self.more = controls_for("model", bound)
        self._scaling = boxed(column(Form(("Scaling", self.scaling)), self.formula, spacing=2))
        self._degree = boxed(Form(("Degree", row(self.degree, (self.terms, 1)))))
        self._rare = folded("Hold-out and more", "More model settings", Form(*captioned(self.more)))
        title = heading("Model")
        on_theme(title, lambda: title.setMinimumWidth(digits_wide(9)))
        self.setLayout(
            column(
                row(title, (self.family, 1)),
                self.delta,
                self._scaling,
                self._degree,
                self.lam,
                row((self.added, 1), self.spread),
                self.cost,
                self._rare,
                spacing=4,
            )
        )
        workspace.throttled.settings_changed.connect(self._show)
        workspace.throttled.runs_changed.connect(self._show)
        workspace.display.changed.connect(self._show)

    def _show(self) -> None:
        settings, run = self._workspace.document.settings, self._workspace.runs.fit
        scaling, shows = SCALINGS[settings.scaling], self._workspace.display.shows
        self.scaling.setToolTip(f"Each term x is trained on as {scaling.formula}.")
        self.formula.show_formula(rf"x \leftarrow {scaling.latex}", scaling.formula)
        self.terms.clear()
        has_powers = True
        if run:
            inputs = run.problem.dataset.inputs
            terms = run.problem.dataset.predictors.count(settings.intercept, settings.degree)
            self.terms.setText(counted(terms, "term") if terms < 10**9 else "too many terms")
            has_powers = any(isinstance(each, NumberInput) for each in inputs)
        self._scaling.setVisible(shows("scaling"))
        self._degree.setVisible(shows("degree") and (has_powers or settings.degree > 1))
        self.cost.setVisible(shows("cost") and run is not None)
        self._rare.setVisible(shows("holdout"))
        self._show_added(run.problem if run and shows("lam") else None)

    def _show_added(self, problem: Problem | None) -> None:
        uneven = bool(problem and problem.lam and problem.uneven_factors)
        self.added.setVisible(bool(problem and problem.added) or uneven)
        self.spread.setVisible(uneven)
        if problem is None:
            return
        where = "every term, unevenly" if uneven else "every term"
        if not problem.factors.all():
            terms = [problem.dataset.term_names[j] for j in problem.factors.nonzero()[0]]
            where = f"{listed([clipped(t, 30) for t in terms], 2)} only" if terms else "no term"
        self.added.setText(f"λ {'was added,' if problem.added else 'is'} on {where}.")
        cause = problem.added and f"Without it there is no optimum: {problem.added.cause}."
        self.added.setToolTip(rich(cause or "The Model tab has each term's weight."))

    def _spread(self) -> None:
        if run := self._workspace.runs.fit:
            lam = self._workspace.document.settings.lam or run.problem.lam
            self._workspace.editor.change(lam=lam, penalties=())
