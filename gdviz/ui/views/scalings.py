"""The same descent under each scaling, on equal axes."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QGridLayout, QToolButton

from gdviz.core.rows.scaling import SCALINGS
from gdviz.modelling.display.maps.cost_map import CostMap, compose
from gdviz.modelling.display.scalings import (
    ONE_PARAMETER,
    sample_remark,
    scaling_facts,
    scaling_runs,
    scalings_summary,
)
from gdviz.modelling.projects.project import KeptRun, Views
from gdviz.modelling.runs.run import Run
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study
from gdviz.support.progress import Progress
from gdviz.ui.plots.canvas import finish_layouts
from gdviz.ui.plots.contours.plot import ContourPlot
from gdviz.ui.plots.contours.start import INK
from gdviz.ui.plots.legend import Key, Legend
from gdviz.ui.state.jobs.worker import Job
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import theme
from gdviz.ui.view import View
from gdviz.ui.widgets.basics import boxed, column, label, on_theme, rich, tool

# Only in this plane, on equal axes, is a bowl as narrow as its κ says.
_VIEWS = Views(plane="curvature", equal_axes=True)

_Picture = tuple[CostMap, str]


class ScalingsView(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._runs = self.derived(dict, "Trying the scalings")
        self._drawn = object()
        self.explanation, self.legend = label(wrap=True), Legend()
        self.explanation.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.plots: dict[str, ContourPlot] = {}
        self.uses: dict[str, QToolButton] = {}
        grid = QGridLayout()
        grid.setSpacing(6)
        grid.setContentsMargins(0, 0, 0, 0)
        for index, (name, scaling) in enumerate(SCALINGS.items()):
            plot = self.plots[name] = ContourPlot(scaling.label, workspace.worker, compact=True)
            plot.set_options(_VIEWS)
            plot.title.setToolTip(rich(scaling.formula))
            plot.caption.setForegroundRole(QPalette.ColorRole.WindowText)
            tip = f"Train with {scaling.label.lower()} and this α"
            use = self.uses[name] = tool("Use", tip, partial(self._use, name))
            use.setAutoRaise(False)
            plot.header.insertWidget(1, use)
            plot.finish()
            grid.addWidget(plot, index // 2, index % 2)
            grid.setRowStretch(index // 2, 1)
            grid.setColumnStretch(index % 2, 1)
        self._maps = boxed(grid)
        self.setLayout(column(self.legend, self.explanation, (self._maps, 1), spacing=2))
        on_theme(self, self._write_legend)

    def refresh(self) -> None:
        workspace = self.workspace
        study, settings = workspace.document.study, workspace.document.settings
        found: dict[Run, _Picture] | None = None
        current = workspace.runs.fit
        is_curve = current is not None and current.cost.size == 1
        if is_curve:
            self._runs.clear()
        elif study and current:
            key = settings.changed(scaling="", solver=None, alpha="auto", start=None, schedule=None)
            terms = current.problem.dataset.predictors
            same = any(run.problem.dataset.predictors is terms for run in self._runs.value or ())
            found = self._runs.want(key, partial(_describe, study, settings), keep=same)
        runs = list(found or ())
        self.explanation.setText(ONE_PARAMETER if is_curve else self._runs.placeholder)
        self.legend.setVisible(not is_curve)
        self._maps.setVisible(not is_curve)
        self.explanation.setVisible(not runs)
        for name, use in self.uses.items():
            in_use = any(run.settings == settings for run in runs if run.settings.scaling == name)
            use.setText("In use" if in_use else "Use")
            use.setEnabled(bool(runs) and not in_use)
        said = "Add a feature or an intercept to compare the scalings." if is_curve else ""
        if runs and current:
            said = scalings_summary(runs) + sample_remark(runs[0], current.problem.dataset)
        workspace.runs.set_unlisted(runs, said)
        if self._drawn != runs:
            self._drawn = runs
            self._draw(found or {})
        self.follow()

    def follow(self) -> None:
        for plot in self.plots.values():
            plot.show_iteration(self.workspace.playback.position)

    def clear(self) -> None:
        self._drawn = None
        self._draw({})

    def _draw(self, found: dict[Run, _Picture]) -> None:
        pictures = {run.settings.scaling: picture for run, picture in found.items()}
        for name, plot in self.plots.items():
            if name in pictures:
                plot.say(pictures[name][1])
            else:
                plot.show_map(None)

        def show(plot: ContourPlot, cost_map: CostMap) -> None:
            plot.show_map(cost_map)
            finish_layouts()
            plot.show_iteration(self.workspace.playback.position)

        def one_at_a_time(job: Job) -> None:
            for name, (cost_map, _) in pictures.items():
                job.ask(partial(show, self.plots[name], cost_map))

        # Drawing all four at once would hold the event loop up.
        self.workspace.worker.submit("scalings", "Drawing the maps", one_at_a_time, lambda _: None)

    def _write_legend(self) -> None:
        text = theme().colours.text
        steps = Key("plain descent, at a large α that can settle", theme().run_colour(0), "o")
        star = Key("optimum", INK, "star", "white")
        self.legend.show_keys([Key("start", text, "ring"), star, steps])

    def _use(self, scaling: str) -> None:
        for run in self._runs.value or ():
            if run.settings.scaling == scaling:
                self.workspace.editor.apply(run.settings, "change of scaling")


def _describe(study: Study, settings: Settings, progress: Progress) -> dict[Run, _Picture]:
    found = {}
    for run in scaling_runs(study, settings, progress):
        cost_map = compose(run, [KeptRun(run, 0)], _VIEWS)
        cost_map.points(run)
        found[run] = cost_map, scaling_facts(run)
    return found
