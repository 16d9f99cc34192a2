"""The same descent under each scaling, on equal axes."""

from dataclasses import replace
from functools import partial

from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QGridLayout, QToolButton

from gdviz.core.rows.scaling import SCALINGS
from gdviz.modelling.advice.comparisons import across_scalings
from gdviz.modelling.advice.verdict import about_steps
from gdviz.modelling.display.cost_map import compose
from gdviz.modelling.projects.project import KeptRun, PlaneKind, Views
from gdviz.modelling.runs.run import FitRun, Run
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study
from gdviz.support.progress import Progress
from gdviz.support.words import counted, figure
from gdviz.ui.plots.contour import ContourPlot
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.view import View
from gdviz.ui.widgets.basics import column, label, row, tool
from gdviz.ui.widgets.bound import DropDown

_EXPLANATION = "The rounder the bowl, the lower its condition number κ, and the fewer the steps."
_PLANES = {
    "curvature": "Flattest across, stiffest up",
    "path": "The plane of the path",
    "pair": "A pair of coefficients",
}


class ScalingsView(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._runs = self.derived(dict, "Trying the scalings")
        self._plane: PlaneKind = "curvature"
        self._drawn = object()
        self.explanation = label(wrap=True)
        self.plane = DropDown("Plane of the four plots", self._choose_plane, letters=21)
        self.plane.offer(_PLANES, self._plane)
        self.plots: dict[str, ContourPlot] = {}
        self.uses: dict[str, QToolButton] = {}
        grid = QGridLayout()
        grid.setSpacing(6)
        for index, (name, scaling) in enumerate(SCALINGS.items()):
            plot = self.plots[name] = ContourPlot(scaling.label, workspace.worker, compact=True)
            plot.set_options(equal_axes=True, arrows=False, curvature_axes=False)
            plot.caption.setForegroundRole(QPalette.ColorRole.WindowText)
            use = self.uses[name] = tool("Use", f"Use {scaling.label}", partial(self._use, name))
            use.setAutoRaise(False)
            plot.header.insertWidget(1, use)
            plot.body.removeWidget(plot.caption)
            plot.body.addLayout(row((plot.caption, 1), label(scaling.formula, faint=True)))
            plot.finish()
            grid.addWidget(plot, index // 2, index % 2)
            grid.setRowStretch(index // 2, 1)
            grid.setColumnStretch(index % 2, 1)
        self.setLayout(column(row((self.explanation, 1), self.plane), (grid, 1)))

    def refresh(self) -> None:
        workspace = self.workspace
        study, settings, current = (
            workspace.document.study,
            workspace.document.settings,
            workspace.runs.fit,
        )
        found: dict[Run, str] | None = None
        if study and current:
            key = settings.changed(scaling="", solver=None, alpha="auto", start=None)
            same = any(r.problem.dataset is current.problem.dataset for r in self._runs.value or ())
            found = self._runs.want(key, partial(_describe, study, settings), keep=same)
        runs = list(found or ())
        self.explanation.setText(_EXPLANATION if runs else self._runs.placeholder)
        self.plane.setVisible(current is not None and current.cost.size > 2)
        for name, use in self.uses.items():
            use.setText("In use" if name == settings.scaling else "Use")
            use.setEnabled(name != settings.scaling)
        workspace.runs.set_unlisted(runs)
        if self._drawn != (runs, self._plane):
            self._drawn = runs, self._plane
            self._draw(found or {})
        self.follow()

    def follow(self) -> None:
        for plot in self.plots.values():
            plot.show_iteration(self.workspace.playback.position)

    def clear(self) -> None:
        self._drawn = None
        self._draw({})

    def _draw(self, runs: dict[Run, str]) -> None:
        views = Views(plane=self._plane, pair=self.workspace.display.views.pair, equal_axes=True)
        by_scaling = {run.settings.scaling: run for run in runs}
        for name, plot in self.plots.items():
            run = by_scaling.get(name)
            cost_map = compose(run, [KeptRun(run, 0)], views, runs[run]) if run else None
            if cost_map and views.plane != "pair" and cost_map.run.cost.size > 2:
                cost_map = replace(cost_map, labels=("", ""))
            plot.show_map(cost_map)

    def _choose_plane(self, plane: PlaneKind) -> None:
        self._plane = plane
        self.refresh()

    def _use(self, scaling: str) -> None:
        self.workspace.editor.change(scaling=scaling, alpha="auto")


def _describe(study: Study, settings: Settings, progress: Progress) -> dict[Run, str]:
    return {run: _facts(run) for run in across_scalings(study, settings, progress)}


def _facts(run: Run) -> str:
    steps = counted(run.steps.last_iteration, "step")
    if run.outcome != "converged":
        assert isinstance(run, FitRun)
        steps = about_steps(run, run.options.alpha)
    return f"{steps.capitalize()}  ·  κ = {figure(run.reference.curvature.condition, 3)}"
