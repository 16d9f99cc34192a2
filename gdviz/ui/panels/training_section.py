"""The solver and its settings. Those that the solver does not read are hidden."""

import math

from PySide6.QtWidgets import QLineEdit, QWidget

from gdviz.core.cost import QuadraticCost
from gdviz.core.costs.from_summary import SummaryCost
from gdviz.core.solvers import SOLVERS, exact_solver, solvers_for
from gdviz.core.solvers.schedules import SCHEDULES
from gdviz.modelling.advice.ranges import alpha_range
from gdviz.modelling.runs.run import Run
from gdviz.modelling.settings import SETTINGS, USUAL_STEPS
from gdviz.support.errors import GdvizError
from gdviz.ui.bindings import bound_settings, captioned, control, controls_for
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.widgets.basics import column, named
from gdviz.ui.widgets.bound import DropDown
from gdviz.ui.widgets.form import Form, folded, heading
from gdviz.ui.widgets.log_control import LogControl, Zone
from gdviz.ui.widgets.number_box import RangeBox, typed_number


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
        # While it is automatic it shows the run's, so it mirrors no setting.
        limit = SETTINGS["max_iter"]
        self.limit = RangeBox(limit.label, limit.low, limit.high, limit.step)
        self.limit.entered.connect(lambda steps: workspace.editor.change(max_iter=steps))
        self.options = controls_for("solver", bound)
        self._form = Form(*captioned(self.options), (limit.label, self.limit))
        self.schedule = control("schedule", bound)
        self.start = named(QLineEdit(placeholderText="zeros"), "Start θ")
        self.start.setToolTip("One number for each θ, in scaled units, with spaces between.")
        self.start.editingFinished.connect(self._enter_start)
        self._rare = Form(("Start θ", self.start), (SETTINGS["schedule"].label, self.schedule))
        self.setLayout(
            column(
                heading("Training"),
                Form(("Solver", self.solver)),
                self.alpha,
                self._form,
                folded("Start and schedule", "More training settings", self._rare),
                spacing=4,
            )
        )
        workspace.document.settings_changed.connect(self._show)
        workspace.runs.changed.connect(self._show)

    def _show(self) -> None:
        settings, run = self._workspace.document.settings, self._workspace.runs.current
        kind = type(run.cost) if run else SummaryCost
        name = settings.solver or exact_solver(kind)
        solver = SOLVERS[name]
        self.solver.offer({each: SOLVERS[each].label for each in solvers_for(kind)}, name)
        self.solver.setToolTip(solver.formula)
        self.alpha.setVisible(solver.auto_alpha is not None)
        self._rare.setRowVisible(self.schedule, solver.auto_alpha is not None)
        schedule = SCHEDULES[(settings.schedule if solver.auto_alpha else None) or solver.schedule]
        for option, widget in self.options.items():
            self._form.setRowVisible(widget, option in solver.options + schedule.options)
        self._form.setRowVisible(
            self.limit, not (solver.is_exact and issubclass(kind, QuadraticCost))
        )
        automatic = run.options.max_iter if run else USUAL_STEPS
        self.limit.show_number(automatic if settings.max_iter == "auto" else settings.max_iter)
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
        key = (run.reference, run.solver_name, run.options.momentum, run.options.schedule)
        if key == self._ranged:
            return
        self._ranged, span, slider = key, alpha_range(run), self.alpha.slider
        slider.low, slider.high, slider.mark = span.low, span.high, span.fastest
        slider.zones = [Zone(*band) for band in span.bands]
        slider.updateGeometry()

    def _enter_start(self) -> None:
        if not self.start.isModified():
            return
        self.start.setModified(False)
        words = self.start.text().replace(";", " ").replace(", ", " ").split()
        start, run = tuple(map(typed_number, words)), self._workspace.runs.current
        size = run.cost.size if run else len(start)
        if start and (len(start) != size or not all(map(math.isfinite, start))):
            message = f"The start needs {size} numbers, one for each θ, with spaces between."
            self._workspace.messages.complain(GdvizError(message))
            self._show()
        else:
            self._workspace.editor.change(start=start or None)
