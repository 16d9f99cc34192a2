"""The step at the playhead in numbers, beside the solver's formula."""

from gdviz.core.arrays import Vector
from gdviz.modelling.runs.step import Step, step_at
from gdviz.support.words import figure
from gdviz.ui.panels.penalties import penalty_field
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.view import View
from gdviz.ui.widgets.basics import column, label
from gdviz.ui.widgets.lazy_table import Field, LazyTable

_DIGITS = 7


class NumbersPanel(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        # A gradient may read every row.
        self._step = self.derived(Step, "Working out the step")
        self.formula = label(bold=True, wrap=True)
        self.grid = LazyTable("This step in numbers")
        self.setLayout(column(self.formula, (self.grid, 1), spacing=2))

    def follow(self) -> None:
        if not self._step.busy:
            self.refresh()

    def clear(self) -> None:
        self.grid.fill([], 0)

    def refresh(self) -> None:
        run, at = self.workspace.runs.fit, self.workspace.playback.iteration
        step = None
        if run and not run.cost.rows_read:
            step = step_at(run, at)
        elif run:
            same = self._step.value and self._step.value.run.problem.dataset is run.problem.dataset
            step = self._step.want((run, at), lambda _: step_at(run, at), keep=bool(same))
        if step is None:
            self.formula.clear()
            self.grid.fill([], 0)
            return
        self._show(step)

    def _show(self, step: Step) -> None:
        run = step.run
        alpha = f"α = {figure(run.options.alpha_at(step.iteration), 12)},  " if run.alpha else ""
        self.formula.setText(
            f"Step {step.iteration:,}:   {run.formula}      {alpha}J(θ) = {figure(step.cost, 10)}"
        )
        names = run.problem.parameter_labels
        fields = [
            Field("Parameter", names.__getitem__, 18),
            _numbers("θ (scaled)", step.theta),
            _numbers("∇J(θ)", step.gradient),
            _numbers("−α·∇J(θ)" if run.is_plain else "Update", step.update),
            _numbers("Next θ", None if step.update is None else step.theta + step.update),
            _numbers("In raw units", step.coefficients),
            penalty_field(self.workspace, run),
        ]
        self.grid.fill(fields, len(names))


def _numbers(title: str, values: Vector | None) -> Field:
    return Field(title, lambda i: "" if values is None else figure(values[i], _DIGITS), 12, True)
