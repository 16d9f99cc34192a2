"""The cost's contours, with the paths of the runs, the start and the optimum on them."""

from itertools import chain
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtWidgets import QSizePolicy

from gdviz.core.arrays import Indices, Mask, Matrix, Vector
from gdviz.modelling.display.maps.cost_map import CostMap
from gdviz.modelling.display.maps.slices import Slice
from gdviz.modelling.display.maps.surface_map import SurfaceMap
from gdviz.modelling.projects.project import KeptRun, Views
from gdviz.modelling.runs.run import Run, as_fit
from gdviz.ui.plots.contours.bands import Bands, ColourBar
from gdviz.ui.plots.contours.path import FADED, Path, distinct
from gdviz.ui.plots.contours.start import INK, StartHandle, show_rings
from gdviz.ui.plots.contours.survey import MOST_ROWS, Survey
from gdviz.ui.plots.legend import Key
from gdviz.ui.plots.plot import Plot, Pool
from gdviz.ui.state.jobs.worker import Worker
from gdviz.ui.theme import faded, theme
from gdviz.ui.widgets.basics import label

_AXIS_TIPS = {
    "surface": "A variable of the formula. Click anywhere to start there.",
    "pair": "One parameter. Where it is scaled, it multiplies the scaled term, not the file's.",
    "path": "A mix of all the parameters, chosen so that the map holds most of the run's error.",
    "curvature": "A mix of the parameters, along which the cost curves least or most.",
}


class ContourPlot(Plot):
    start_dragged = Signal(tuple)
    pointed = Signal(object)
    """The θ under the pointer, or None."""

    def __init__(self, name: str, worker: Worker, compact: bool = False) -> None:
        super().__init__(name)
        self._compact, self._held = compact, False
        self.cost_map: CostMap | None = None
        self._keys, self._more_keys = list[Key](), dict[str, list[Key]]()
        self._views, self._iteration, self._ghosts = Views(), np.inf, False
        self._ridge: Matrix | None = None
        self._frame: Matrix | None = None
        self._dotted: tuple[object, Indices] | None = None
        self._waiting = False
        self.survey = Survey(self, worker, name)
        self.survey.contoured.connect(self._show_contours)
        self.survey.measured.connect(self._draw_paths)
        self.bands = Bands(self.view)
        self.colour_bar = ColourBar(self.bands)
        # It changes at every frame, so it must not be able to resize the plot.
        self.outside = label()
        self.outside.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.outside.hide()
        self.body.insertWidget(self.body.indexOf(self.caption), self.outside)
        if not compact:
            self.plot.grid.addItem(self.colour_bar, 0, 2)
            self.plot.grid.setContentsMargins(0, 0, 0, 0)
        self.ridge, self.ghost = self.curve(1), Path(self.view)
        self.paths = Pool(lambda: Path(self.view))
        self.unpenalised, self.optimum, self.heads = map(self.markers, (3, 5, 4))
        self.other_starts = self.markers(3.5)
        self.start = StartHandle(self, movable=not compact)
        self.start.dragged.connect(self._drag)
        self.start.sigPositionChangeFinished.connect(self._drop)
        self.view.sigRangeChanged.connect(self._follow_view)
        self.canvas.scene().sigMouseMoved.connect(self._point_at)

    def show_map(self, cost_map: CostMap | None, ridge: Matrix | None = None) -> None:
        """`show_iteration` then draws it. `ridge` holds the optimum for falling values of λ."""
        before, self.cost_map, self._ridge = self.cost_map, cost_map, ridge
        if not (before and cost_map and _same_axes(before, cost_map)):
            self.zoomed, self._frame = False, None
            self.survey.clear()
        self._lay_out()

    def set_options(self, views: Views) -> None:
        if views.equal_axes != bool(self.view.state["aspectLocked"]):
            self.view.setAspectLocked(views.equal_axes)
            self.zoomed, self._frame = False, None
        self._views = views
        self.bands.arrows, self.bands.axes = views.arrows, views.curvature_axes

    def held_slice(self, run: Run) -> Slice | None:
        """The one that the start is being dragged across, which must not turn under the pointer."""
        before = self.cost_map
        if before and self._held and before.run.cost.size == run.cost.size:
            optimum, cut = run.reference.optimum, before.slice
            anchor = run.steps.thetas[-1] if cut.optimum_is_far else optimum.theta
            return cut._replace(plane=cut.plane.through(anchor), chosen_for=None)
        same = before and before.run.reference is run.reference
        return before.slice if before and same and self.start.moving else None

    def hold(self, held: bool) -> None:
        """Keep the axes still, while something is dragged in another plot."""
        self._held = held
        if not held:
            self._drop()
            self._follow_view()

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit(None)

    def reset_zoom(self) -> None:
        self._frame = None
        super().reset_zoom()

    def redraw(self) -> None:
        self._lay_out()
        self.show_iteration(self._iteration, self._ghosts)

    def wait(self) -> None:
        """Draw nothing until `show_iteration`. Each new caption or key may move the view."""
        self._waiting = True

    def _lay_out(self) -> None:
        self.wait()
        cost_map, size = self.cost_map, theme().scale
        self.view.childGroup.setVisible(cost_map is not None)
        # The axes would be the last map's. Hiding them would move the view.
        self.plot.setOpacity(cost_map is not None)
        self.outside.setVisible(not (self._compact or cost_map is None or cost_map.is_whole))
        self._dotted = None
        self.bands.filled = not (self._views.basins and isinstance(cost_map, SurfaceMap))
        self.bands.place(0 if self.bands.filled else 0.3)
        if cost_map is None:
            self.say("")
            self._show_keys([])
            self.paths.take(0)
            self.ghost.hide()
            return
        self.name_axes(
            *cost_map.labels, _AXIS_TIPS["surface" if cost_map.home else cost_map.slice.kind]
        )
        ridge = np.empty((0, 2))
        if self._ridge is not None and cost_map.shows_optimum:
            ridge = cost_map.plane.project(self._ridge)
        self.ridge.setData(*ridge.T, pen=theme().pen(INK, 1.3, Qt.PenStyle.DashLine))
        self.ridge.setShadowPen(theme().pen(faded("white", 0.7), 2.5))
        self.ridge.setSegmentedLineMode("off")
        self.unpenalised.show_marks(ridge[-1:], 14 * size, INK, "d", theme().pen("white"))
        self.show_stars(cost_map.plane.project(cost_map.stars))
        self.start.show_at(cost_map.plane.project(cost_map.run.start))
        self._describe(cost_map, bool(len(ridge)))
        # Under another loss, the path may run off for ever as λ → 0.
        fit = as_fit(cost_map.run)
        self._reframe(cost_map.bounds(ridge if fit and fit.cost.loss.is_quadratic else None))
        self._show_contours()

    def show_iteration(self, iteration: float, ghosts: bool = False) -> None:
        """With `ghosts`, the rest of the current run's path is drawn faintly."""
        self._iteration, self._ghosts, self._waiting = iteration, ghosts, False
        self._follow_view()

    def show_stars(self, points: Matrix) -> None:
        size = (21 if len(points) < 10 else 14) * theme().scale
        self.optimum.show_marks(points, size, INK, "star", theme().pen("white"))

    def show_more_keys(self, keys: list[Key], layer: str = "") -> None:
        """Of what is drawn over the map."""
        self._more_keys[layer] = keys
        self._show_keys(self._keys)

    def _show_keys(self, keys: list[Key]) -> None:
        self._keys = keys
        self.legend.show_keys([*keys, *chain(*self._more_keys.values())])

    def _describe(self, cost_map: CostMap, ridge: bool) -> None:
        run, bar, text = cost_map.run, self.colour_bar, theme().colours.text
        title, bar.offset = cost_map.scale(plain=not self._views.above_optimum)
        bar.title = title if cost_map.is_whole else f"{title}\nin slice"
        if self._compact:
            return
        colour = next((theme().run_colour(k.colour) for k in cost_map.runs if k.run is run), text)
        keys = [Key("start", text, "ring"), Key("a step", colour, "o")]
        if len(cost_map.stars):
            keys.append(Key(cost_map.star_name, INK, "star", "white"))
        if ridge:
            keys += [Key("as λ varies", text, "dashed"), Key("λ → 0", INK, "d", "white")]
        if not cost_map.is_whole:
            keys.append(Key("mostly outside the slice", faded(colour, FADED)))
        self._show_keys(keys)
        remarks = [cost_map.caption]
        if not self._views.equal_axes:
            remarks.append("The axes have unequal scales.")
        if run.cost.rows_read > MOST_ROWS:
            remarks.append(f"Contours from a sample of {MOST_ROWS:,} rows.")
        self.say(" ".join(remarks).strip())

    def _follow_view(self, *_: Any) -> None:
        if self.cost_map and not self._waiting:
            view = np.array(self.view.viewRange(), float)
            self.survey.want(
                self.cost_map, self.cost_map.plane_at(self._iteration), view, self._held
            )
            self._draw_paths()

    def _draw_paths(self) -> None:
        cost_map, iteration = self.cost_map, self._iteration
        if cost_map is None:
            return
        self.ghost.hide()
        heads, colours = [], []
        for item, kept in zip(self.paths.take(len(cost_map.runs)), cost_map.runs, strict=True):
            self._draw_path(cost_map, item, kept)
            if _under_way(kept.run, iteration):
                heads.append(item.points[-1])
                colours.append(item.colour)
        paths = zip(self.paths.used, cost_map.runs, strict=True)
        others = [item for item, kept in paths if kept.run is not cost_map.run and len(item.points)]
        show_rings(self.other_starts, [p.points[0] for p in others], [p.colour for p in others])
        outline = theme().pen(theme().colours.outline, 1.2)
        self.heads.show_marks(heads, 11 * theme().scale, colours, pen=outline)
        heights = self.survey.heights.get(cost_map.run)
        self.outside.setText(heights.sentence(iteration) if heights else " ")

    def _draw_path(self, cost_map: CostMap, item: Path, kept: KeptRun) -> None:
        run, colour = kept.run, theme().run_colour(kept.colour)
        current = run is cost_map.run
        iterations, path = self._drawable(cost_map, run, self._iteration)
        width = 2.2 if current and not self._compact else 1.6
        item.show_path(path, colour, width, self._faint(run, iterations))
        item.place(2 + current)
        steps, points = cost_map.points(run)
        dotted = np.arange(0)
        if current:
            key = steps, str(self.view.viewRange()), self.view.size()
            if self._dotted is None or self._dotted[0] != key:
                size = np.array([self.view.width(), self.view.height()])
                self._dotted = key, distinct(self.bands.pixels(points), size)
            dotted = self._dotted[1][steps.iterations[self._dotted[1]] <= iterations[-1]]
        item.show_dots(points[dotted], self._faint(run, steps.iterations[dotted]))
        if current and self._ghosts:
            self.ghost.show_path(self._drawable(cost_map, run, np.inf)[1], colour, 0.9, True)
            self.ghost.show()

    def _faint(self, run: Run, iterations: Vector) -> Mask | bool:
        heights = self.survey.heights.get(run)
        if heights is None or self._compact:
            return False
        return np.interp(iterations, heights.iterations, heights.outside) > 0.5

    def _reframe(self, bounds: Matrix) -> None:
        """A frame that still suits stays, so that the picture holds still under a drag."""
        old = self._frame
        if self.zoomed or self.start.moving or (self._held and old is not None):
            return
        if old is not None:
            # Equal scales show more than the frame, and a click there must not move a surface.
            shown = np.array(self.view.viewRange()) if self.cost_map and self.cost_map.home else old
            slack = 0.05 * np.ptp(bounds, axis=1)
            inside = (shown[:, 0] <= bounds[:, 0] + slack) & (bounds[:, 1] - slack <= shown[:, 1])
            if (inside & (np.ptp(bounds, axis=1) > 0.55 * np.ptp(old, axis=1))).all():
                return
        self._frame = bounds
        self.view.setRange(xRange=bounds[0], yRange=bounds[1], padding=0)

    def _drawable(self, cost_map: CostMap, run: Run, iteration: float) -> tuple[Vector, Matrix]:
        """Far-off points are pulled toward the view along their own direction."""
        iterations, path = cost_map.numbered_path(run, iteration)
        view = np.array(self.view.viewRange())
        middle, span = view.mean(axis=1), np.ptp(view, axis=1)
        distance = np.abs((path - middle) / span).max(axis=1, keepdims=True)
        if run.outcome == "diverged" and not self.zoomed:
            # Once it has left, a diverging path only scribbles across the picture.
            kept = np.flatnonzero(distance <= 0.5).max(initial=0) + 3
            iterations, path, distance = iterations[:kept], path[:kept], distance[:kept]
        pulled = middle + (path - middle) * (1e3 / (distance + 1))
        return iterations, np.where(distance > 1e3, pulled, path)

    def _show_contours(self) -> None:
        self.bands.show_contours(self.survey.contours)
        self.colour_bar.refresh()

    def _point_at(self, at: QPointF) -> None:
        theta, point = None, self.view.mapSceneToView(at)
        if self.cost_map and self.view.sceneBoundingRect().contains(at) and not self.start.moving:
            theta = self.cost_map.plane_at(self._iteration).lift(np.array([point.x(), point.y()]))
        self.pointed.emit(theta)

    def _drag(self, x: float, y: float) -> None:
        if self.cost_map:
            start = self.cost_map.plane.moved(self.cost_map.run.start, np.array([x, y]))
            if self.cost_map.allows_start(start):
                self.start_dragged.emit(tuple(start.tolist()))

    def _drop(self) -> None:
        if self.cost_map:
            self._reframe(self.cost_map.bounds())


def _same_axes(before: CostMap, after: CostMap) -> bool:
    """Whether a zoom into one is of any use in the other."""
    old, new = before.run.settings, after.run.settings
    return (
        (before.slice.optimum_is_far, before.home) == (after.slice.optimum_is_far, after.home)
        and (before.slice.kind, old.scaling, old.target)
        == (after.slice.kind, new.scaling, new.target)
        and before.run.problem.parameter_names == after.run.problem.parameter_names
        and (before.slice.kind == "path" or before.labels == after.labels)
    )


def _under_way(run: Run, iteration: float) -> bool:
    """Whether its head needs a marker: not on the start, and not on the optimum's star."""
    last = run.steps.last_iteration
    return min(iteration, last) >= 1 and not (run.outcome == "converged" and iteration >= last)
