"""The map of a typed surface: its own x and y, and every minimum that is known."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.geometry.landscape import Landscape
from gdviz.core.geometry.planes import Plane, pair_plane
from gdviz.core.geometry.terrain import Terrain
from gdviz.core.surfaces.reference import SurfaceReference
from gdviz.core.surfaces.scan import within
from gdviz.modelling.display.maps.cost_map import CostMap
from gdviz.modelling.display.maps.slices import Slice
from gdviz.modelling.projects.project import KeptRun, Views
from gdviz.modelling.runs.run import Run
from gdviz.modelling.surfaces.surface import Surface, has_value
from gdviz.support.words import counted


@dataclass(frozen=True, eq=False)
class SurfaceMap(CostMap):
    symbol, star_name = "f", "a minimum"

    @property
    def reference(self) -> SurfaceReference:
        assert isinstance(self.run.problem, Surface)
        return self.run.problem.reference

    @property
    def home(self) -> object:
        return self.reference.scan.view.tolist()

    @property
    def stars(self) -> Matrix:
        minima = self.reference.scan.minima.points
        return minima if self.shows_optimum else minima[:0]

    def allows_start(self, theta: Vector) -> bool:
        return has_value(self.run.cost, theta)

    def landscape(self, plane: Plane, most_rows: int) -> Landscape:
        if self.run.cost.is_quadratic:
            return super().landscape(plane, most_rows)
        return Terrain(self.reference, plane)

    def bounds(self, extra: Matrix | None = None) -> Matrix:
        """The surface's own view, widened to the start and to the minimum that is reached."""
        view, run = self.reference.scan.view, self.run
        ends = run.steps.thetas[[0, -1] if run.outcome == "converged" else [0]]
        outside = ends[~within(view, ends)]
        room = 0.05 * np.ptp(view, axis=1)
        corners = np.vstack([view.T, outside - room, outside + room])
        return np.column_stack([corners.min(axis=0), corners.max(axis=0)])


def plain_f(views: Views, shown: list[KeptRun]) -> Views:
    """A surface has no one optimum to measure from, and a log axis has no negative values."""
    runs = [kept.run for kept in shown]
    lowest = min((run.steps.gaps.min() + run.reference.optimum.value for run in runs), default=0)
    return replace(views, above_optimum=False, log_y=views.log_y and bool(lowest >= 0))


def surface_map(run: Run, shown: list[KeptRun], views: Views) -> SurfaceMap:
    runs = [kept for kept in shown if kept.run.problem.same_cost(run.problem)]
    hidden, labels = len(shown) - len(runs), ("x", "y")
    caption = f"Not drawn: {counted(hidden, 'run')} on another surface." if hidden else ""
    plane = pair_plane(0 * run.start, 0, run.cost.size - 1)
    whole, starred = Slice("pair", plane, labels, "", False), "optimum" not in views.hidden
    return SurfaceMap(run, runs, whole, plane, labels, caption, False, starred)
