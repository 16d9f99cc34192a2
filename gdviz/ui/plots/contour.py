"""The cost's contours, with the paths of the runs, the start and the optimum on them."""

from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal

from gdviz.core.arrays import Matrix
from gdviz.core.geometry.landscape import Contours, Landscape
from gdviz.modelling.display.cost_map import CostMap
from gdviz.modelling.runs.run import Run
from gdviz.modelling.setting import Stage
from gdviz.ui.plots.contour_items import Bands, ColourBar
from gdviz.ui.plots.plot import Plot, Pool
from gdviz.ui.state.worker import Job, Worker
from gdviz.ui.theme import faded, theme

# Pairs of a grid's side and the most rows to read, unless the cost is quadratic: coarse first.
_PASSES = ((24, 400), (72, 4000))
_MOST_MARKED_STEPS = 60


class ContourPlot(Plot):
    start_dragged = Signal(tuple)

    def __init__(self, name: str, worker: Worker, compact: bool = False) -> None:
        super().__init__(name)
        self._worker, self._compact = worker, compact
        self.cost_map: CostMap | None = None
        self._iteration, self._ghosts = np.inf, False
        self._ridge: Matrix | None = None
        self._surveyed: object = None
        self._frame: Matrix | None = None
        self.bands = Bands(self.view)
        self.colour_bar = ColourBar(self.bands)
        if not compact:
            self.plot.layout.addItem(self.colour_bar, 2, 3)
            self.plot.layout.setContentsMargins(0, 4, 0, 0)
        self.ridge, self.ghost = self.curve(1), self.curve(1)
        self.paths, self.marks = Pool(partial(self.curve, 2)), self.dots(3)
        self.optimum, self.heads = self.dots(4), self.dots(5)
        self._ring = self.dots(5.5)
        self.start = self.add(pg.TargetItem(symbol="o", movable=not compact), 6)
        self.start.sigPositionChanged.connect(self._drag)
        self.start.sigPositionChangeFinished.connect(self._drop)
        if not compact:
            self.start.setCursor(Qt.CursorShape.OpenHandCursor)
        self._names = [self.add(pg.TextItem(), 7) for _ in range(3)]
        self.view.sigRangeChanged.connect(self._survey)

    def show_map(self, cost_map: CostMap | None, ridge: Matrix | None = None) -> None:
        """`ridge` holds the optimum θ for a range of λ, largest first."""
        before, self.cost_map, self._ridge = self.cost_map, cost_map, ridge
        comparable = (
            before
            and cost_map
            and (before.labels, before.run.settings.key(Stage.SEARCH))
            == (cost_map.labels, cost_map.run.settings.key(Stage.SEARCH))
        )
        if not comparable:
            self.zoomed, self._frame = False, None
            self.bands.show_contours(None)
        self.redraw()

    def set_options(self, equal_axes: bool, arrows: bool, curvature_axes: bool) -> None:
        if equal_axes != bool(self.view.state["aspectLocked"]):
            self.view.setAspectLocked(equal_axes)
            self.zoomed, self._frame = False, None
        self.bands.arrows, self.bands.axes = arrows, curvature_axes

    def reset_zoom(self) -> None:
        self._frame = None
        super().reset_zoom()

    def redraw(self) -> None:
        cost_map, colours, size = self.cost_map, theme().colours, theme().scale
        self.view.childGroup.setVisible(cost_map is not None)
        self._surveyed = None
        if cost_map is None:
            self.say("")
            return
        self.name_axes(*cost_map.labels)
        optimum = cost_map.run.reference.optimum
        best, start = cost_map.plane.project(np.array([optimum.theta, cost_map.run.start]))
        ridge = np.empty((0, 2)) if self._ridge is None else cost_map.plane.project(self._ridge)
        self.ridge.setData(*ridge.T, pen=theme().pen(colours.text, 1.3, Qt.PenStyle.DashLine))
        self.ridge.setSegmentedLineMode("off")
        self.optimum.setData(
            pos=[best] if optimum.exists else [],
            symbol="star",
            size=19 * size,
            brush=colours.text,
        )
        # The handle shows only under the pointer. Plain dots draw it, since they export well.
        self.start.setPen(None)
        self.start.setBrush(None)
        self.start.setHoverPen(theme().pen(colours.accent, 3))
        self.start.setHoverBrush(colours.card)
        if not self.start.moving:
            self.start.setPos(*start)
        self._draw_start()
        named = [("start", start), ("optimum" if optimum.exists else "", best), ("", best)]
        if len(ridge) and np.abs(ridge[-1] - best).max() > 0.15 * np.abs(ridge[-1] - start).max():
            named[2] = ("λ → 0", ridge[-1])
        # Each name goes on the side that the path is least likely to take.
        rightward, upward = best > start
        above, below = 1.45, -0.45
        anchors = [(0.85 if rightward else 0.15, above if upward else below)]
        anchors += [(0.5, above if upward else below), (0.5, above)]
        for item, (text, at), anchor in zip(self._names, named, anchors, strict=True):
            item.setAnchor(anchor)
            item.setFont(self.caption.font())
            item.setText("" if self._compact else text, colours.text)
            item.fill = pg.mkBrush(faded(colours.card, 0.7 if item.toPlainText() else 0.0))
            item.setPos(*at)
        self._reframe(cost_map.bounds(ridge if cost_map.run.cost.is_quadratic else None))
        self.show_iteration(self._iteration, self._ghosts)

    def show_iteration(self, iteration: float, ghosts: bool = False) -> None:
        """With `ghosts`, the rest of the current run's path is drawn faintly."""
        self._iteration, self._ghosts = iteration, ghosts
        cost_map, size = self.cost_map, theme().scale
        if cost_map is None:
            return
        self._survey()
        paths = [self._drawable(cost_map, kept.run, iteration) for kept in cost_map.runs]
        colours = [theme().run_colour(kept.colour) for kept in cost_map.runs]
        self.ghost.clear()
        self.marks.clear()
        for item, kept, path, colour in zip(
            self.paths.take(len(paths)), cost_map.runs, paths, colours, strict=True
        ):
            current = kept.run is cost_map.run
            item.setData(
                *path.T, pen=theme().pen(colour, 2.2 if current and not self._compact else 1.5)
            )
            item.setZValue(2 + current / 2)
            if current:
                self.marks.setData(pos=path[:_MOST_MARKED_STEPS], size=6 * size, brush=colour)
            if current and ghosts:
                whole = self._drawable(cost_map, kept.run, np.inf)
                self.ghost.setData(*whole.T, pen=theme().pen(faded(colour, 0.45)))
        moved = [i for i, kept in enumerate(cost_map.runs) if _under_way(kept.run, iteration)]
        self.heads.setData(
            pos=[paths[index][-1] for index in moved],
            size=10 * size,
            brush=[colours[index] for index in moved],
        )

    def _reframe(self, bounds: Matrix) -> None:
        """A frame that still suits stays, so that the picture holds still under a drag."""
        old = self._frame
        if self.zoomed or self.start.moving:
            return
        if old is not None:
            slack = 0.08 * np.ptp(bounds, axis=1)
            inside = (old[:, 0] <= bounds[:, 0] + slack) & (bounds[:, 1] - slack <= old[:, 1])
            if (inside & (np.ptp(bounds, axis=1) > 0.55 * np.ptp(old, axis=1))).all():
                return
        self._frame = bounds
        self.view.setRange(xRange=bounds[0], yRange=bounds[1], padding=0)

    def _drawable(self, cost_map: CostMap, run: Run, iteration: float) -> Matrix:
        """Far-off points are pulled toward the view along their own direction."""
        path, view = cost_map.path(run, iteration), np.array(self.view.viewRange())
        middle, span = view.mean(axis=1), np.ptp(view, axis=1)
        distance = np.abs((path - middle) / span).max(axis=1, keepdims=True)
        if run.outcome == "diverged" and not self.zoomed:
            # Once it has left, a diverging path only scribbles across the picture.
            kept = np.flatnonzero(distance <= 0.5).max(initial=0) + 3
            path, distance = path[:kept], distance[:kept]
        return np.where(distance > 1e5, middle + (path - middle) * (1e5 / (distance + 1)), path)

    def _survey(self, *_: Any) -> None:
        cost_map = self.cost_map
        if cost_map is None:
            return
        view, plane = np.array(self.view.viewRange(), float), cost_map.plane_at(self._iteration)
        cost, reference = cost_map.run.cost, cost_map.run.reference
        channel = f"contours {self.accessibleName()}"
        wanted = (reference, view.tobytes(), plane.origin.tobytes(), plane.axes.tobytes())
        if wanted == self._surveyed:
            return
        self._surveyed = wanted
        if cost.is_quadratic:
            self._worker.cancel(channel)
            self._show_contours(Landscape(cost, reference, plane).contours(view))
            return

        def work(job: Job) -> None:
            for grid, rows in _PASSES:
                contours = Landscape(cost, reference, plane, rows).contours(
                    view, grid, job.progress
                )
                job.post(partial(self._show_contours, contours))

        self._worker.submit(channel, "Drawing contours", work, lambda _: None)

    def _show_contours(self, contours: Contours) -> None:
        if self.cost_map is None:
            return
        self.bands.show_contours(contours)
        self.colour_bar.refresh()
        # Of the last pass. A caption that changed between passes could resize the plot, and so
        # start them again without end.
        rows, sampled = _PASSES[-1][1], ""
        if self.cost_map.run.cost.rows_read > rows:
            whole = f" Contours from a sample of {rows:,} rows."
            sampled = "  ·  sampled" if self._compact else whole
        ridge = " Dashed: the optimum as λ varies." if self._ridge is not None else ""
        self.say((self.cost_map.caption + ridge + sampled).strip())

    def _draw_start(self) -> None:
        at, colours, size = self.start.pos(), theme().colours, theme().scale
        rings = {"size": [13 * size, 9 * size], "brush": [colours.text, colours.card]}
        self._ring.setData([at.x()] * 2, [at.y()] * 2, **rings)

    def _drag(self) -> None:
        self._draw_start()
        if self.cost_map and self.start.moving:
            point = np.array([self.start.pos().x(), self.start.pos().y()])
            self.start_dragged.emit(
                tuple(self.cost_map.plane.moved(self.cost_map.run.start, point).tolist())
            )

    def _drop(self) -> None:
        if self.cost_map:
            self._reframe(self.cost_map.bounds())


def _under_way(run: Run, iteration: float) -> bool:
    """Whether its head needs a marker: not on the start, and not on the optimum's star."""
    last = run.steps.last_iteration
    return min(iteration, last) >= 1 and not (run.outcome == "converged" and iteration >= last)
