"""The step at the playhead in numbers, beside the solver's formula."""

from functools import partial

import numpy as np
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QSizePolicy

from gdviz.core.arrays import Vector
from gdviz.core.solvers.directions import DIRECTION
from gdviz.core.solvers.rules import GRADIENT, PULL, UPDATE
from gdviz.modelling.display.labels import in_symbols_of, theta_title
from gdviz.modelling.display.step_formula import step_formula
from gdviz.modelling.runs.run import FitRun, Run
from gdviz.modelling.runs.step import Step, step_at
from gdviz.support.words import figure
from gdviz.ui.panels.penalties import penalty_field
from gdviz.ui.state.jobs.at_playhead import AtPlayhead
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.view import View
from gdviz.ui.widgets.basics import column, label
from gdviz.ui.widgets.lazy_table import Field, LazyTable
from gdviz.ui.widgets.maths.formula import Formula
from gdviz.ui.widgets.maths.typesetting import latex_text

_DIGITS = 7


class NumbersPanel(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._step = AtPlayhead(workspace, step_at, self._refresh_if_shown)
        self.formula, self.facts = Formula(inline=True), label()
        # It changes at every frame, so it must not be able to resize the drawer.
        self.facts.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.grid = LazyTable("This step in numbers")
        self.setLayout(column(self.formula, self.facts, (self.grid, 1), spacing=2))

    def follow(self) -> None:
        self.refresh()

    def clear(self) -> None:
        self.grid.fill([], 0)

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._step.clear()

    def refresh(self) -> None:
        run = self.workspace.runs.current
        latex, plain = step_formula(run) if run else ("", "")
        self.formula.show_formula(latex or (plain and latex_text(plain)), plain)
        if step := self._step.get(run):
            self.facts.setText(_facts(step))
            self.grid.fill(self._fields(step), len(step.theta))
        else:
            self.facts.setText(self._step.placeholder)
            self.clear()

    def _fields(self, step: Step) -> list[Field]:
        run, update, numbers = step.run, step.update, partial(_numbers, step.run)
        stacked = isinstance(run, FitRun) and run.cost.loss.score_count > 1
        titles = {GRADIENT: "∇J(θ)", UPDATE: _update_title(step)}
        fields = [
            Field("Parameter", run.problem.parameter_labels.__getitem__, 24 if stacked else 13),
            numbers(theta_title(run), step.theta),
            *(numbers(titles.get(name, name), values) for name, values in step.vectors.items()),
        ]
        with np.errstate(all="ignore"):
            if update is not None:
                fields.append(numbers("Next θ", step.theta + update))
            if isinstance(run, FitRun):
                coordinates = run.reference.coordinates
                raw = coordinates.by_score(coordinates.coefficients(step.theta))
                raw = raw[:, 1 - coordinates.first_slope :].ravel()
                fields += [numbers("In raw units", raw), penalty_field(self.workspace, run)]
        return fields


def _update_title(step: Step) -> str:
    if step.run.solver.is_plain:
        return f"{PULL}(θ)"
    if step.run.solver.has_velocity:
        return "New v"
    return "s·d" if DIRECTION in step.vectors else UPDATE


def _facts(step: Step) -> str:
    run, scalars = step.run, step.scalars | {in_symbols_of(step.run, "J(θ)"): step.cost}
    if run.options.schedule != "constant":
        scalars = {"α": run.options.alpha_at(step.iteration), "αₜ": scalars.pop("α"), **scalars}
    if run.solver_name == "normal" and isinstance(run, FitRun) and run.problem.lam:
        scalars = {"λ": run.problem.lam, **scalars}
    values = (f"{name} = {figure(x, 2 if name == 'ε' else 10)}" for name, x in scalars.items())
    return f"Step t = {step.iteration:,}:    {',    '.join(values)}.    {step.note}".strip()


def _numbers(run: Run, title: str, values: Vector) -> Field:
    return Field(
        in_symbols_of(run, title), lambda row: figure(values[row], _DIGITS), 12, numeric=True
    )
