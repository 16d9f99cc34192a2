"""The solver and its settings. Those that the solver does not read are hidden."""

import math

from PySide6.QtWidgets import QLineEdit, QWidget

from gdviz.core.solvers import SOLVERS, exact_solver, solvers_for
from gdviz.modelling.ranges import alpha_range
from gdviz.modelling.run import Run
from gdviz.support.errors import GdvizError
from gdviz.support.limits import MAX_ITERATIONS
from gdviz.ui.bindings import bound_settings
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.widgets.basics import column, named
from gdviz.ui.widgets.bound import DropDown
from gdviz.ui.widgets.form import Form, folded, heading
from gdviz.ui.widgets.log_control import LogControl, Zone
from gdviz.ui.widgets.number_box import typed_number


class TrainingSection(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, bound = workspace, bound_settings(workspace, self)
        self._ranged: object = None
        self.solver = DropDown("Solver", lambda name: workspace.editor.change(solver=name))
        self.alpha = LogControl("Step size α", "α", from_zero=False)
        self.alpha.auto.setToolTip("A stable α, worked out from the cost's curvature.")
        self.alpha.picked.connect(workspace.editor.change_alpha)
        self.alpha.auto_toggled.connect(
            lambda on: workspace.editor.change(alpha="auto" if on else self.alpha.number)
        )
        self.limit = bound.whole("max_iter", "Iteration limit", 1, MAX_ITERATIONS, 1000)
        self._options = {
            "momentum": bound.fraction("momentum", "Momentum β", 0.9999, 0.01),
            "batch_size": bound.whole("batch_size", "Batch size", 1, 10**9, 8),
            "decay": bound.fraction("decay", "Decay of α", 100, 0.001),
        }
        captions = ("Memory β", "Batch size", "Decay")
        self._form = Form(
            *zip(captions, self._options.values(), strict=True), ("Step limit", self.limit)
        )
        self.start = named(QLineEdit(placeholderText="zeros"), "Start θ")
        self.start.setToolTip("One number for each θ, in scaled units, with spaces between.")
        self.start.editingFinished.connect(self._enter_start)
        self.setLayout(
            column(
                heading("Training"),
                Form(("Solver", self.solver)),
                self.alpha,
                self._form,
                folded("Start", "Start point", Form(("Start θ", self.start))),
                spacing=4,
            )
        )
        workspace.document.settings_changed.connect(self._show)
        workspace.runs.changed.connect(self._show)

    def _show(self) -> None:
        settings, run = self._workspace.document.settings, self._workspace.runs.current
        task = run.problem.dataset.target.task if run else "linear"
        name = settings.solver or exact_solver(task)
        solver = SOLVERS[name]
        self.solver.offer({each: SOLVERS[each].label for each in solvers_for(task)}, name)
        self.solver.setToolTip(solver.formula)
        self.alpha.setVisible(solver.auto_alpha is not None)
        for option, control in self._options.items():
            self._form.setRowVisible(control, option in solver.options)
        self._form.setRowVisible(self.limit, name != "normal")
        if not self.start.isModified():
            self.start.setText(" ".join(f"{value:.6g}" for value in settings.start or ()))
        if run and run.alpha:
            self._show_range(run)
        auto = settings.alpha == "auto"
        alpha = (run and run.alpha) or 1.0 if auto else float(settings.alpha)
        later = settings.alpha_changes
        self.alpha.show_number(later[-1][1] if later else alpha, auto and not later)

    def _show_range(self, run: Run) -> None:
        # The range follows the cost and the solver, but must hold still while α is dragged.
        key = (run.objective, run.solver_name, run.options.momentum)
        if key == self._ranged:
            return
        self._ranged, span, slider = key, alpha_range(run), self.alpha.slider
        zones = [
            Zone(span.smooth or span.largest or 0, "smooth" if span.smooth else "stable", "good"),
            *([Zone(span.largest or 0, "overshoots", "warning")] if span.smooth else []),
            Zone(span.high, "diverges", "bad"),
        ]
        slider.low, slider.high, slider.mark = span.low, span.high, span.fastest
        slider.zones = zones if span.largest else []
        slider.updateGeometry()

    def _enter_start(self) -> None:
        if not self.start.isModified():
            return
        self.start.setModified(False)
        words = self.start.text().replace(";", " ").replace(", ", " ").split()
        start, run = tuple(map(typed_number, words)), self._workspace.runs.current
        size = run.objective.size if run else len(start)
        if start and (len(start) != size or not all(map(math.isfinite, start))):
            message = f"The start needs {size} numbers, one for each θ, with spaces between."
            self._workspace.messages.complain(GdvizError(message))
            self._show()
        else:
            self._workspace.editor.change(start=start or None)
