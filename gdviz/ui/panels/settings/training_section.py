"""The solver and its settings. Those that the solver does not read are absent."""

import math

from PySide6.QtWidgets import QLineEdit, QWidget

from gdviz.core.cost import QuadraticCost
from gdviz.core.solvers import SOLVERS
from gdviz.core.solvers.schedules import SCHEDULES
from gdviz.modelling.display.labels import in_symbols_of
from gdviz.modelling.settings import SETTINGS, USUAL_STEPS
from gdviz.modelling.surfaces.surface import as_surface, place
from gdviz.support.errors import GdvizError
from gdviz.ui.bindings import bound_settings, captioned, control, controls_for
from gdviz.ui.panels.settings.tuning import (
    AlphaControl,
    MomentumControl,
    SolverChoice,
    cost_kind,
    solver_name,
)
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.widgets.basics import boxed, column, named
from gdviz.ui.widgets.form import Form, folded, heading
from gdviz.ui.widgets.maths.formula import Formula
from gdviz.ui.widgets.number_box import RangeBox, typed_number


class TrainingSection(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, bound = workspace, bound_settings(workspace, self)
        self.solver = SolverChoice(workspace)
        self.formula = Formula(inline=True, centred=True, lines=1.6)
        self.alpha, self.beta = AlphaControl(workspace), MomentumControl(workspace)
        # While it is automatic it shows the run's, so it mirrors no setting.
        limit = SETTINGS["max_iter"]
        self.limit = RangeBox(limit.label, limit.low, limit.high, limit.step)
        self.limit.setToolTip("The run ends after this many steps, if it has not arrived.")
        self.limit.entered.connect(lambda steps: workspace.editor.change(max_iter=steps))
        self.options = controls_for("solver", bound, besides=self.beta.setting)
        self._form = Form(*captioned(self.options), (limit.label, self.limit))
        self.schedule = control("schedule", bound)
        self.start = named(QLineEdit(placeholderText="zeros"), "Start θ")
        self.start.editingFinished.connect(self._enter_start)
        self._rare = Form(("Start", self.start), (SETTINGS["schedule"].label, self.schedule))
        self._parts = {
            "solver": boxed(column(Form(("Solver", self.solver)), self.formula, spacing=2)),
            "options": boxed(self._form),
            "start": folded("Start and schedule", "More training settings", self._rare),
        }
        solver, *rest = self._parts.values()
        self.setLayout(column(heading("Training"), solver, self.alpha, self.beta, *rest, spacing=4))
        workspace.throttled.settings_changed.connect(self._show)
        workspace.throttled.runs_changed.connect(self._show)
        workspace.display.changed.connect(self._show)

    def _show(self) -> None:
        workspace = self._workspace
        settings, run = workspace.document.settings, workspace.runs.current
        solver = SOLVERS[solver_name(workspace)]
        for name, part in self._parts.items():
            part.setVisible(workspace.display.shows(name))
        # Of a long rule, only the step itself would be legible here. Numbers has all of it.
        step = solver.latex.rpartition(r"\quad")[2] if len(solver.latex) > 99 else solver.latex
        self.formula.show_formula(in_symbols_of(run, step), in_symbols_of(run, solver.formula))
        self.formula.setVisible(bool(step))
        self.formula.setToolTip(self.solver.toolTip())
        self._rare.setRowVisible(self.schedule, solver.auto_alpha is not None)
        schedule = SCHEDULES[(settings.schedule if solver.auto_alpha else None) or solver.schedule]
        for option, widget in self.options.items():
            self._form.setRowVisible(widget, option in solver.options + schedule.options)
        fit = workspace.runs.fit
        squares = fit.cost.loss.is_quadratic if fit else run is None
        quadratic = squares or issubclass(cost_kind(workspace), QuadraticCost)
        in_one_step = solver.is_exact and quadratic
        self._form.setRowVisible(self.limit, not in_one_step)
        automatic = run.options.max_iter if run else USUAL_STEPS
        self.limit.show_number(automatic if settings.max_iter == "auto" else settings.max_iter)
        surface = as_surface(run)
        self.start.setPlaceholderText(place(surface.usual_start) if surface else "zeros")
        each = "each variable" if surface else "each θ, in scaled units"
        self.start.setToolTip(f"One number for {each}, with spaces between.")
        if not self.start.isModified():
            self.start.setText(" ".join(f"{value:.6g}" for value in settings.start or ()))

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
