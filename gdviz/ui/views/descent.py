"""The contours, the error curve and the fit, side by side."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget

from gdviz.core.arrays import Matrix
from gdviz.modelling.display.maps.cost_map import CostMap, compose
from gdviz.modelling.display.maps.surface_map import SurfaceMap, plain_f, surface_map
from gdviz.modelling.display.maps.touching_map import is_penalised, with_penalty_shape
from gdviz.modelling.projects.project import Views
from gdviz.modelling.runs.run import FitRun
from gdviz.modelling.setting import Stage
from gdviz.modelling.surfaces.surface import as_surface
from gdviz.ui.bindings import bound_views
from gdviz.ui.panels.slice_chooser import SliceChooser
from gdviz.ui.plots.anatomy.arrows import StepArrows
from gdviz.ui.plots.anatomy.penalty_shape import PenaltyShape
from gdviz.ui.plots.anatomy.third import ThirdPlot
from gdviz.ui.plots.canvas import finish_layouts
from gdviz.ui.plots.contours.plot import ContourPlot
from gdviz.ui.plots.error import ErrorPlot
from gdviz.ui.plots.fit import FitPlot
from gdviz.ui.plots.typed.curve import CurvePlot
from gdviz.ui.state.playback import END
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.view import View
from gdviz.ui.views.typed_surface import BASINS, TypedSurface
from gdviz.ui.widgets.basics import column, split, tool

if TYPE_CHECKING:
    from gdviz.ui.plots.solid.surface import SurfacePlot

_AGAINST = {"iterations": "Iterations", "evaluations": "Gradient Evaluations", "seconds": "Time"}
_PLAIN = {"above_optimum": False, "log_y": False, "log_x": False, "against": "iterations"}
# Past this, the optimum for every λ costs more than the picture is worth.
_MOST_CELLS_FOR_A_PATH = 200_000


class DescentView(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.contour = ContourPlot("Contours", workspace.worker)
        self.error, self.fit = ErrorPlot(), FitPlot(workspace)
        self.third = ThirdPlot(workspace, self.fit)
        self.arrows = StepArrows(self.contour, workspace)
        self.penalty_shape = PenaltyShape(self.contour)
        self.surface: SurfacePlot | None = None
        self._last: CostMap | None = None
        self._ridge = self.derived(tuple, "Following the optimum as λ varies")
        self.slices = SliceChooser(workspace)
        self.solid = tool("3-D", "Show the cost as a surface", partial(self._turn, True))
        self.contour.header.insertWidget(1, self.slices, 3)
        self.contour.header.insertWidget(2, self.solid)
        self.plain = tool("Plain J", "J against the iteration, on linear axes", self._turn_plain)
        self.plain.setCheckable(True)
        self.error.header.insertWidget(1, self.plain)
        self.typed = TypedSurface(self, self.contour)
        self._add_options()
        self._maps = QStackedWidget()
        self._maps.addWidget(self.contour)
        curves = split("curves", Qt.Orientation.Vertical, (self.error, 1), (self.third, 1))
        self.setLayout(
            column(split("descent", Qt.Orientation.Horizontal, (self._maps, 4), (curves, 3)))
        )
        self.contour.survey.measured.connect(self._follow_error)
        self.contour.pointed.connect(self.fit.point_at)
        self.fit.dragging.connect(self.contour.hold)
        self.error.sought.connect(workspace.playback.seek)
        workspace.lesson.changed.connect(self._refresh_if_shown)

    @property
    def map(self) -> ContourPlot | SurfacePlot | CurvePlot:
        """Whichever picture of the cost is on show."""
        plots = (self.surface, self.typed.curve)
        return next((p for p in plots if p and p is self._maps.currentWidget()), self.contour)

    def refresh(self) -> None:
        workspace = self.workspace
        run, shown, views = workspace.runs.current, workspace.runs.shown(), workspace.display.views
        cost_map: CostMap | None = None
        if run and as_surface(run):
            cost_map, views = surface_map(run, shown, views), plain_f(views, shown)
        elif run:
            cost_map = compose(run, shown, views, self.contour.held_slice(run), self._last)
        self._last = cost_map
        self.contour.wait()
        self._choose_map(views.solid, curve=cost_map is not None and _is_a_curve(cost_map))
        self._offer_options(isinstance(cost_map, SurfaceMap))
        self._shape.setVisible(is_penalised(run))
        self.slices.offer(run)
        self.plain.setChecked(all(getattr(views, name) == value for name, value in _PLAIN.items()))
        if self.map is self.contour:
            if cost_map and views.penalty_shape:
                cost_map = with_penalty_shape(cost_map)
            self.contour.set_options(views)
            self.contour.show_map(cost_map, self._ridge_path(workspace.runs.fit))
        elif self.map is self.surface:
            self.surface.show_map(cost_map, plain=not views.above_optimum)
        self.typed.show_map(cost_map, self.map)
        self.third.setVisible(views.fit)
        self.third.refresh()
        # Points need room to be placed.
        editing = views.fit and self.third.plot is self.fit and self.fit.gestures.editing
        self.error.setHidden(editing)
        sliced = self.map is self.contour and cost_map is not None and not cost_map.is_whole
        self.error.show_runs(None if editing else run, [] if editing else shown, views, sliced)
        finish_layouts()
        self.follow()

    def follow(self) -> None:
        self.map.show_iteration(self.workspace.playback.position, self._ghosts)
        self._follow_error()
        self.arrows.follow()
        self.third.follow()

    def clear(self) -> None:
        self._last = None
        self.contour.show_map(None)
        self.typed.show_map(None, self.contour)
        self.error.show_runs(None, [], self.workspace.display.views)
        self.fit.forget()
        if self.surface:
            self.surface.show_map(None)

    def _add_options(self) -> None:
        bound, menu = bound_views(self.workspace, self), self.contour.menu
        held = {False: "Hold the Rest at the Optimum", True: "Hold the Rest at the Iterate"}
        bound.radios(menu, "hold_at_iterate", held)
        self._for_tables = menu.actions()
        self._basins = bound.toggle(menu, "basins", BASINS)
        bound.toggle(menu, "equal_axes", "Equal Axis Scales")
        bound.toggle(menu, "step_arrows", "Arrows of the Step")
        bound.toggle(menu, "arrows", "Gradient Arrows")
        bound.toggle(menu, "curvature_axes", "Curvature Axes")
        self._shape = bound.toggle(menu, "penalty_shape", "The Penalty's Circle or Diamond")
        self._shape.triggered.connect(self._face_the_shape)
        menu.addSeparator()
        zero = menu.addAction("Start from Zero", lambda: self.workspace.editor.change(start=None))
        menu = self.error.menu
        bound.radios(menu, "above_optimum", {True: "J − J*", False: "J"})
        self._for_tables += [zero, *menu.actions()]
        bound.radios(menu, "against", _AGAINST)
        bound.toggle(menu, "log_y", "Log Scale Up")
        bound.toggle(menu, "log_x", "Log Scale Across")
        bound.toggle(menu, "fit", "Show the Fit Below")
        self.contour.finish()
        self.error.finish()

    def _offer_options(self, typed: bool) -> None:
        self.plain.setVisible(not typed)
        self._basins.setVisible(typed)
        for action in self._for_tables:
            action.setVisible(not typed)

    def _ridge_path(self, run: FitRun | None) -> Matrix | None:
        study = self.workspace.document.study
        if not (run and study and run.problem.lam) or "auto" in self.workspace.display.views.hidden:
            return None
        settings, cells = run.settings, run.cost.rows_read * run.cost.size
        if settings.select or run.problem.added or cells >= _MOST_CELLS_FOR_A_PATH:
            return None
        found = self._ridge.want(settings.key(Stage.SEARCH), partial(study.lambda_path, settings))
        return found[1] if found else None

    def _face_the_shape(self, shown: bool) -> None:
        """It is a circle or a diamond only in the plane of two slopes."""
        if shown:
            self.workspace.display.show(plane="pair", hold_at_iterate=False)

    def _turn_plain(self) -> None:
        usual = {name: getattr(Views(), name) for name in _PLAIN}
        self.workspace.display.show(**(_PLAIN if self.plain.isChecked() else usual))

    @property
    def _ghosts(self) -> bool:
        return self.workspace.playback.paused and not self.workspace.lesson.hides_ending

    def _follow_error(self) -> None:
        at, run = self.workspace.playback.position, self.workspace.runs.current
        self.error.frame_until(at if self.workspace.lesson.hides_ending else END)
        heights = self.contour.survey.heights.get(run) if run else None
        self.error.show_iteration(at, self._ghosts, heights)

    def _turn(self, solid: bool) -> None:
        self.workspace.display.show(solid=solid)

    def _choose_map(self, solid: bool, curve: bool) -> None:
        if solid and self.surface is None:
            from gdviz.ui.plots.solid.surface import SurfacePlot

            self.surface = SurfacePlot(self.workspace.worker)
            # So that it goes on filling the view, if the contours did.
            self.surface.name = self.contour.name
            flat = tool("2-D", "Show the cost as contours", partial(self._turn, False))
            self.surface.header.insertWidget(1, flat)
        wanted = self.typed.curve_plot() if curve else (solid and self.surface) or self.contour
        if wanted is not self.map:
            self._maps.addWidget(wanted)
            self._maps.setCurrentWidget(wanted)
            self.map.header.insertWidget(1, self.slices, 3)


def _is_a_curve(cost_map: CostMap) -> bool:
    """It is evaluated as it is drawn, so it must read no rows, and be at an ordinary scale."""
    cost, ordinary = cost_map.run.cost, cost_map.labels == cost_map.slice.labels
    return cost.size == 1 and (isinstance(cost_map, SurfaceMap) or (cost.is_quadratic and ordinary))
