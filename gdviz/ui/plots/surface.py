"""The cost as a rotatable surface, with the paths on it. Imported only when it is asked for."""

from typing import Any

import numpy as np
import pyqtgraph.opengl as gl
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.geometry.landscape import LEVELS, Landscape
from gdviz.modelling.display.cost_map import CostMap
from gdviz.ui.plots.contour_items import band_colour
from gdviz.ui.plots.panel import Panel
from gdviz.ui.plots.plot import Pool
from gdviz.ui.plots.saving import add_saving
from gdviz.ui.state.worker import Job, Worker
from gdviz.ui.theme import blend, faded, theme
from gdviz.ui.widgets.basics import clipped, on_theme

_SIDE = 49
_SAMPLED_ROWS = 1500
_HEIGHT = 1.2
_LIFT = 0.012
_PIECES_PER_PATH = 600


class SurfacePlot(Panel):
    """Drawn in a box from −1 to 1, since OpenGL has only single precision."""

    def __init__(self, worker: Worker) -> None:
        super().__init__("Cost surface")
        self._worker = worker
        self._cost_map: CostMap | None = None
        self._iteration = np.inf
        self._plane_origin: Vector = np.empty(0)
        self.heights: Matrix | None = None
        """J − J* on the grid, as a share of its highest value."""
        self._bounds = np.array([[-1.0, 1.0], [-1.0, 1.0]])
        self.canvas = gl.GLViewWidget()
        self.canvas.setAccessibleName("Cost surface plot")
        self.canvas.setCameraPosition(distance=4.4, elevation=32, azimuth=-35)
        self.canvas.opts["fov"] = 45
        self.canvas.pan(0, 0, 0.35)
        self.body.insertWidget(2, self.canvas, 1)
        self._surface = self._add(gl.GLSurfacePlotItem(computeNormals=False))
        self._mesh = self._add(
            gl.GLLinePlotItem(mode="lines", glOptions="translucent", antialias=True)
        )
        self.paths = Pool(
            lambda: self._add(gl.GLLinePlotItem(glOptions="translucent", antialias=True))
        )
        self._heads = self._add(gl.GLScatterPlotItem(glOptions="translucent"))
        self._names = [self._add(gl.GLTextItem()) for _ in range(3)]
        add_saving(self.menu, self)
        on_theme(self, self._draw)

    def show_map(self, cost_map: CostMap | None) -> None:
        self._cost_map = cost_map
        if cost_map is None:
            self._worker.cancel("surface")
            self.heights = None
            self._draw()
            return
        plane, bounds = cost_map.plane_at(self._iteration), cost_map.bounds()
        self._plane_origin = plane.origin

        def work(job: Job) -> tuple[Matrix, int | None]:
            ticks = np.linspace(bounds[:, 0], bounds[:, 1], _SIDE).T
            points = np.stack(np.meshgrid(*ticks, indexing="ij"), axis=-1).reshape(-1, 2)
            landscape = Landscape(cost_map.run.cost, cost_map.run.reference, plane, _SAMPLED_ROWS)
            heights = landscape.heights(points, job.progress).reshape(_SIDE, _SIDE)
            return (heights - heights.min()) / (np.ptp(heights) or 1.0), landscape.rows

        def done(found: tuple[Matrix, int | None]) -> None:
            (self.heights, rows), self._bounds = found, bounds
            sampled = f" From a sample of {rows:,} rows." if rows else ""
            self.say(f"Drag or use the arrow keys to rotate. {cost_map.caption}{sampled}")
            self._draw()

        self._worker.submit("surface", "Drawing the surface", work, done)

    def show_iteration(self, iteration: float, ghosts: bool = False) -> None:
        self._iteration, cost_map = iteration, self._cost_map
        runs = cost_map.runs if cost_map and self.heights is not None else []
        heads, colours = [], []
        for item, kept in zip(self.paths.take(len(runs)), runs, strict=True):
            assert cost_map
            path = self._draped(cost_map.path(kept.run, iteration))
            colour = theme().run_colour(kept.colour).getRgbF()
            item.setData(pos=path, color=colour, width=3 * theme().scale)
            heads.append(path[-1])
            colours.append(colour)
        self._heads.setVisible(bool(heads))
        if heads:
            self._heads.setData(pos=np.add(heads, [0, 0, 0.03]), color=np.array(colours), size=12)
        idle = "surface" not in self._worker.jobs
        if (
            cost_map
            and idle
            and not np.array_equal(cost_map.plane_at(iteration).origin, self._plane_origin)
        ):
            self.show_map(cost_map)

    def draw_picture(self, painter: QPainter, area: QRectF) -> None:
        painter.drawImage(area, self.canvas.grabFramebuffer())

    def _add(self, item: Any) -> Any:
        self.canvas.addItem(item)
        return item

    def _draw(self) -> None:
        colours, heights = theme().colours, self.heights
        self.canvas.setBackgroundColor(QColor(colours.card))
        for item in (self._surface, self._mesh, *self._names):
            item.setVisible(heights is not None)
        if heights is not None and self._cost_map:
            ticks = np.linspace(-1, 1, _SIDE)
            low = band_colour(0)
            high = blend(band_colour(LEVELS), colours.accent, 0.45)
            shade = np.sqrt(heights)[..., None]
            tint = (1 - shade) * np.array(low.getRgbF()) + shade * np.array(high.getRgbF())
            self._surface.setData(x=ticks, y=ticks, z=_HEIGHT * heights, colors=tint.reshape(-1, 4))
            grid = np.stack(
                [*np.meshgrid(ticks, ticks, indexing="ij"), _HEIGHT * heights + 0.004], -1
            )
            wires = [
                np.stack([g[::4, :-1], g[::4, 1:]], 2).reshape(-1, 3)
                for g in (grid, grid.swapaxes(0, 1))
            ]
            left, near, right = (-1, -1, 0), (1, -1, 0), (1, 1, 0)
            edges = np.array([[left, near], [near, right], [left, (-1, -1, _HEIGHT)]])
            lines = np.vstack([*wires, *edges])
            self._mesh.setData(pos=lines, color=faded(colours.faint, 0.5).getRgbF(), width=1)
            places = ((0, -1.5, -0.1), (1.15, -0.1, -0.1), (-1, -1, _HEIGHT + 0.08))
            for item, text, at in zip(
                self._names, (*self._cost_map.labels, "J"), places, strict=True
            ):
                item.setData(
                    pos=at, text=clipped(text, 28), color=QColor(colours.text), font=self.font()
                )
        self.show_iteration(self._iteration)

    def _draped(self, path: Matrix) -> Matrix:
        """A path cut into short pieces that lie on the surface, up to where it leaves the box."""
        assert self.heights is not None
        shares = (path - self._bounds[:, 0]) / np.ptp(self._bounds, axis=1)
        at = np.linspace(
            0, len(path) - 1, (len(path) - 1) * max(_PIECES_PER_PATH // len(path), 8) + 1
        )
        shares = np.column_stack([np.interp(at, np.arange(len(path)), axis) for axis in shares.T])
        outside = (np.abs(shares - 0.5) > 0.5).any(axis=1)
        shares = np.clip(shares[: max(int(outside.argmax()), 1) if outside.any() else None], 0, 1)
        cell = np.minimum(shares * (_SIDE - 1), _SIDE - 1 - 1e-9)
        (i, j), (u, v), z = cell.astype(int).T, (cell % 1).T, self.heights
        near, far = z[i, j] * (1 - v) + z[i, j + 1] * v, z[i + 1, j] * (1 - v) + z[i + 1, j + 1] * v
        return np.column_stack([2 * shares - 1, _HEIGHT * (near * (1 - u) + far * u) + _LIFT])
