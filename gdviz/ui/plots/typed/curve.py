"""The curve of a cost with one parameter, with the steps on it and the tangent at the playhead."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, Signal

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.geometry.terrain import span_without_poles
from gdviz.core.surfaces.scan import grid
from gdviz.modelling.display.maps.cost_map import CostMap
from gdviz.modelling.display.maps.surface_map import SurfaceMap
from gdviz.support.words import figure
from gdviz.ui.plots.contours.path import Path
from gdviz.ui.plots.contours.start import StartHandle
from gdviz.ui.plots.legend import Key
from gdviz.ui.plots.plot import Plot, Pool
from gdviz.ui.plots.typed.marks import SurfaceMarks
from gdviz.ui.state.jobs.derived import Derived
from gdviz.ui.theme import theme

_POINTS = 801


class CurvePlot(Plot):
    start_dragged = Signal(tuple)

    def __init__(self, derived: Callable[[type, str], Derived[Any]]) -> None:
        super().__init__("Curve")
        self.cost_map: CostMap | None = None
        self.marks = SurfaceMarks(self, derived)
        self._iteration, self._coloured = np.inf, False
        self.graph, self.tangent = self.curve(1), self.curve(3)
        self.tangent.setSegmentedLineMode("off")
        self.paths = Pool(lambda: Path(self.view))
        # A path's own dots would lie under the graph.
        self.steps = self.dots(2)
        self.stars, self.head = self.dots(5), self.dots(4)
        self.start = StartHandle(self)
        self.start.dragged.connect(self._drag)
        self.start.sigPositionChangeFinished.connect(self.redraw)
        self.view.sigRangeChanged.connect(self._draw)

    def show_map(self, cost_map: CostMap | None, coloured: bool = False) -> None:
        before, self.cost_map, self._coloured = self.cost_map, cost_map, coloured
        if not (before and cost_map and before.home == cost_map.home):
            self.zoomed = False
        self.redraw()

    def redraw(self) -> None:
        cost_map = self.cost_map
        self.view.childGroup.setVisible(cost_map is not None)
        if cost_map is None:
            self.paths.take(0)
        elif not self.start.moving:
            bounds = cost_map.bounds()[:1]
            if isinstance(cost_map, SurfaceMap):
                self.name_axes("x", "f(x)", "Click anywhere to start at that x.")
            else:
                self.name_axes(cost_map.labels[0], "J", ("The one parameter.", "The cost."))
                # Both sides of the parabola.
                (best,) = cost_map.run.reference.optimum.theta
                bounds = best + np.abs(bounds - best).max() * np.array([[-1, 1]])
            xs = grid(bounds, _POINTS)[:, 0]
            heights, start = self._on_curve(xs)[:, 1], self._on_curve(cost_map.run.start)[0]
            span = span_without_poles(np.append(heights[~np.isnan(heights)], start[1]))
            self.frame(xs, [*span, start[1]], margin=0.06)
        if cost_map:
            self.start.show_at(self._on_curve(cost_map.run.start)[0])
        self._draw()

    def show_iteration(self, iteration: float, ghosts: bool = False) -> None:
        self._iteration, cost_map = iteration, self.cost_map
        if cost_map is None:
            return
        run, colours = cost_map.run, theme().colours
        self.steps.clear()
        keys, colour = [Key("start", colours.text, "ring")], colours.text
        for item, kept in zip(self.paths.take(len(cost_map.runs)), cost_map.runs, strict=True):
            path, own = self._on_curve(cost_map.path(kept.run, iteration)[:, 0]), kept.run is run
            item.show_path(path, theme().run_colour(kept.colour), 1.6, False)
            item.place(2 + own)
            if own:
                colour = item.colour
                self.steps.setData(pos=path, size=7 * theme().scale, brush=colour)
        theta = run.steps.until(iteration).thetas[-1]
        (x, height), slope = self._on_curve(theta)[0], float(run.cost.gradient(theta)[0])
        ends = x + 0.2 * np.ptp(self.view.viewRange()[0]) * np.array([-1, 1])
        pen = theme().pen(colours.good, 2, Qt.PenStyle.DashLine)
        self.tangent.setData(ends, self._near(height + np.nan_to_num(slope) * (ends - x)), pen=pen)
        outline = theme().pen(colours.outline, 1.2)
        self.head.setData([x], [height], size=11 * theme().scale, brush=colour, pen=outline)
        keys += [Key("a step", colour, "o"), Key("tangent", colours.good, "dashed")]
        keys += [Key(cost_map.star_name, colours.text, "star")] if len(self.stars.points()) else []
        self.legend.show_keys([*keys, *self.marks.keys()])
        name = "x" if isinstance(cost_map, SurfaceMap) else "θ"
        self.title.setText(f"At {name} = {figure(x)} the slope is {figure(slope)}")

    def _draw(self, *_: Any) -> None:
        typed = self.cost_map if isinstance(self.cost_map, SurfaceMap) else None
        self.marks.show_map(typed, self._coloured, self.start.moving)
        if self.cost_map is None:
            return
        colours = theme().colours
        xs, ys = self._on_curve(grid(np.array(self.view.viewRange()[:1]), _POINTS)[:, 0]).T
        # A jump from one end of the view to the other is a pole, which the line must not cross.
        joined = np.abs(np.diff(ys, append=np.nan)) < np.ptp(self.view.viewRange()[1])
        self.graph.setData(
            xs, np.nan_to_num(self._near(ys)), connect=joined, pen=theme().pen(colours.points, 2.4)
        )
        stars = self._on_curve((self.marks if typed else self.cost_map).stars[:, 0])
        pen = theme().pen(colours.card, 1)
        self.stars.setData(
            pos=stars, symbol="star", size=21 * theme().scale, brush=colours.text, pen=pen
        )
        self.say(self.cost_map.caption)
        self.show_iteration(self._iteration)

    def _on_curve(self, xs: Vector) -> Matrix:
        assert self.cost_map
        heights = self.cost_map.run.cost.values(xs[:, None])
        return np.column_stack([xs, np.where(np.abs(heights) < 1e250, heights, np.nan)])

    def _near(self, heights: Vector) -> Vector:
        """Qt cannot draw a line to a point far outside the view."""
        low, high = self.view.viewRange()[1]
        return np.clip(heights, low - 1e3 * (high - low), high + 1e3 * (high - low))

    def _drag(self, x: float, y: float) -> None:
        point = self._on_curve(np.array([x]))[0]
        if not np.isnan(point[1]):
            self.start_dragged.emit((x,))
