"""What makes the cost function: scaling, degree, λ and the rows that are held out."""

from PySide6.QtWidgets import QWidget

from gdviz.core.rows.scaling import SCALINGS
from gdviz.core.rows.terms import count_terms
from gdviz.modelling.advice.ranges import lambda_range
from gdviz.modelling.features.terms import term_levels
from gdviz.modelling.runs.problem import Problem
from gdviz.support.words import counted, listed
from gdviz.ui.bindings import bound_settings, captioned, control, controls_for
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.widgets.basics import clipped, column, label, rich, row
from gdviz.ui.widgets.form import Form, folded, heading
from gdviz.ui.widgets.log_control import LogControl


class ModelSection(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, bound = workspace, bound_settings(workspace, self)
        self.scaling, self.degree = control("scaling", bound), control("degree", bound)
        self.terms = label(faint=True)
        self.lam = LogControl("Penalty λ", "λ", from_zero=True)
        self.lam.auto.setToolTip("Choose λ by cross-validation.")
        self.lam.picked.connect(self._pick)
        self.lam.auto_toggled.connect(
            lambda on: workspace.editor.change(lam="auto" if on else self.lam.number)
        )
        self.added = label(faint=True, wrap=True)
        self.more = controls_for("model", bound)
        self.setLayout(
            column(
                heading("Model"),
                Form(("Scaling", self.scaling), ("Degree", row(self.degree, (self.terms, 1)))),
                self.lam,
                self.added,
                folded("Hold-out and more", "More model settings", Form(*captioned(self.more))),
                spacing=4,
            )
        )
        workspace.document.settings_changed.connect(self._show)
        workspace.runs.changed.connect(self._show)

    def _pick(self, lam: float) -> None:
        """Entering the added λ again must not spread it over every term."""
        run = self._workspace.runs.fit
        if not (run and run.problem.added and lam == run.problem.lam):
            self._workspace.editor.change(lam=lam)

    def _show(self) -> None:
        settings, run = self._workspace.document.settings, self._workspace.runs.fit
        self.scaling.setToolTip(SCALINGS[settings.scaling].formula)
        self.terms.clear()
        if run:
            levels = term_levels(run.problem.dataset.inputs, settings.intercept)
            terms = count_terms(levels, settings.degree)
            self.terms.setText(counted(terms, "term") if terms < 10**9 else "too many terms")
            self.lam.slider.low, self.lam.slider.high = lambda_range(run.problem)
        self._show_added(run.problem if run else None)
        chosen = float(f"{run.problem.lam:.4g}") if run else 0.0
        auto = settings.lam == "auto"
        self.lam.show_number(chosen if settings.lam is None or auto else float(settings.lam), auto)

    def _show_added(self, problem: Problem | None) -> None:
        self.added.setVisible(bool(problem and problem.added))
        if problem and problem.added:
            terms = list(problem.added_factors)
            every = len(terms) == len(problem.factors)
            where = "every term" if every else f"{listed([clipped(t, 30) for t in terms], 2)} only"
            self.added.setText(f"λ was added, on {where}.")
            self.added.setToolTip(rich(f"Without it there is no optimum: {problem.added.cause}."))
