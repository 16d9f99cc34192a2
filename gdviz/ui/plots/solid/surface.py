"""The cost as a surface that can be turned, with the paths on it and their shadows below."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from gdviz.core.arrays import Matrix
from gdviz.modelling.display.labels import telling_apart
from gdviz.modelling.display.maps.cost_map import CostMap
from gdviz.modelling.display.maps.relief import Relief, relief_of
from gdviz.ui.plots.contours.path import apart, distinct
from gdviz.ui.plots.layer import polygon
from gdviz.ui.plots.legend import Key
from gdviz.ui.plots.panel import Panel
from gdviz.ui.plots.solid.camera import Camera, opening_camera
from gdviz.ui.plots.solid.scenery import (
    INK,
    Project,
    draw_axes,
    draw_floor,
    draw_surface,
    stretches,
)
from gdviz.ui.state.jobs.worker import Job, Worker
from gdviz.ui.theme import theme
from gdviz.ui.widgets.basics import named, on_theme

_TURNS = {
    Qt.Key.Key_Left: (5, 0),
    Qt.Key.Key_Right: (-5, 0),
    Qt.Key.Key_Up: (0, -5),
    Qt.Key.Key_Down: (0, 5),
}


class Trail(NamedTuple):
    """A run on the surface. All are rows of (x, y, z) in the box, and NaN outside it."""

    line: Matrix
    dots: Matrix
    colour: QColor


class SurfaceCanvas(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setMinimumSize(120, 80)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.relief: Relief | None = None
        self.titles: tuple[str, ...] = ()
        self.offset = 0.0
        """What the axis adds to the heights."""
        self.trails: list[Trail] = []
        self.start = self.star = np.empty((0, 3))
        self.turned: Camera | None = None
        """None until the user has moved the camera."""
        self._grip = QPointF()
        self._pictures: tuple[object, list[QPixmap]] | None = None

    @property
    def camera(self) -> Camera:
        return self.turned or (opening_camera(self.relief.heights) if self.relief else Camera())

    @property
    def project(self) -> Project:
        line = self.fontMetrics().height()
        area = QRectF(self.rect()).adjusted(6.2 * line, 0.6 * line, -2 * line, -2.4 * line)
        return self.camera.projection(area)

    def look(self, camera: Camera | None) -> None:
        self.turned = camera
        self.update()

    def draw(self, painter: QPainter, pictures: list[QPixmap] | None = None) -> None:
        """The paths come last, so that the surface never hides them."""
        if self.relief is None:
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for index, draw_paths in enumerate((self._draw_shadows, self._draw_trails)):
            if pictures:
                painter.drawPixmap(0, 0, pictures[index])
            else:
                self._draw_scenery(painter, index)
            draw_paths(painter, self.project)

    def paintEvent(self, event: QPaintEvent) -> None:
        ratio, looks = self.devicePixelRatioF(), (theme().colours, self.font())
        key = (self.relief, self.camera, self.size(), ratio, self.titles, self.offset, looks)
        # While a run plays only the paths change, so the rest is drawn once.
        if self._pictures is None or self._pictures[0] != key:
            self._pictures = key, [self._picture(index, ratio) for index in range(2)]
        with QPainter(self) as painter:
            self.draw(painter, self._pictures[1])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grip = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        drag, self._grip = event.position() - self._grip, event.position()
        self.look(self.camera.moved(-0.5 * drag.x(), 0.5 * drag.y()))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._grip = event.position()
        self.look(None)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.look(self.camera.moved(closer=1.001 ** event.angleDelta().y()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if turn := _TURNS.get(Qt.Key(event.key())):
            self.look(self.camera.moved(*turn))
        else:
            event.ignore()

    def _picture(self, index: int, ratio: float) -> QPixmap:
        picture = QPixmap(self.size() * ratio)
        picture.setDevicePixelRatio(ratio)
        picture.fill(Qt.GlobalColor.transparent)
        with QPainter(picture) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._draw_scenery(painter, index)
        return picture

    def _draw_scenery(self, painter: QPainter, index: int) -> None:
        """First what lies under the shadows, and then what lies over them."""
        if self.relief and index == 0:
            draw_floor(painter, self.relief, self.project)
        elif self.relief:
            draw_surface(painter, self.relief, self.project)
            painter.setFont(self.font())
            bounds = self.relief.bounds + np.array([[0], [0], [self.offset]])
            draw_axes(painter, bounds, self.titles, self.project, QRectF(self.rect()))

    def _draw_shadows(self, painter: QPainter, project: Project) -> None:
        size = theme().scale
        for trail in self.trails:
            _stroke(painter, project(trail.line[:, :2]), trail.colour.darker(140), 1.5 * size)
        painter.setPen(QPen(QColor(theme().colours.faint), size, Qt.PenStyle.DashLine))
        for point in _known(np.vstack([self.star, *(trail.line[-1:] for trail in self.trails)])):
            painter.drawLine(QLineF(*project(point[None])[0], *project(point[None, :2])[0]))
        _mark(painter, project(self.star[:, :2]), "star", 13 * size, INK, "white")

    def _draw_trails(self, painter: QPainter, project: Project) -> None:
        size, outline = theme().scale, theme().colours.outline
        area = np.array([self.width(), self.height()])
        for trail in self.trails:
            line, dots = project(trail.line), project(_known(trail.dots))
            dots = dots[distinct(dots, area)]
            for colour, extra in ((QColor(outline), 2), (trail.colour, 0)):
                _stroke(painter, line, colour, 2.2 * size + extra)
                painter.setPen(QPen(colour, 6 * size + extra, c=Qt.PenCapStyle.RoundCap))
                if len(dots):
                    painter.drawPoints(polygon(dots))
            _mark(painter, line[-1:], "o", 11 * size, trail.colour, outline)
        _mark(painter, project(self.star), "star", 21 * size, INK, "white")
        _mark(painter, project(self.start), "o", 15 * size, INK, "white")
        _mark(painter, project(self.start), "o", 7 * size, "white", "white")


class SurfacePlot(Panel):
    canvas: SurfaceCanvas

    def __init__(self, worker: Worker) -> None:
        super().__init__("Cost surface")
        self._worker = worker
        self.cost_map: CostMap | None = None
        """The one that the surface on show is of."""
        self._wanted: CostMap | None = None
        self._iteration, self._plain = np.inf, False
        tip = "Drag or use the arrow keys to turn it, scroll to zoom, and double-click to reset."
        self.canvas = named(SurfaceCanvas(), "Cost surface plot", tip)
        self.body.insertWidget(2, self.canvas, 1)
        self.menu.addAction("Reset the Angle", self.reset_zoom)
        self.offer_saving()
        on_theme(self, self._draw)

    def show_map(self, cost_map: CostMap | None, plain: bool = False) -> None:
        """With `plain`, the heights are J and not J − J*."""
        self._wanted, self._plain = cost_map, plain
        if cost_map is None:
            self._worker.cancel("surface")
            self._take(None, None)
        elif "surface" not in self._worker.jobs:
            # Under a steady drag, a job that was replaced each time would never end.
            plane = cost_map.plane_at(self._iteration)

            def work(job: Job) -> Relief:
                with cost_map.run.problem.blas():
                    return relief_of(cost_map, plane, job.progress)

            done = partial(self._take, cost_map)
            self._worker.submit("surface", "Drawing the surface", work, done)

    def show_iteration(self, iteration: float, ghosts: bool = False) -> None:
        self._iteration, cost_map, relief = iteration, self.cost_map, self.canvas.relief
        self.canvas.trails = []
        self.canvas.update()
        if cost_map is None or relief is None:
            return
        for kept in sorted(cost_map.runs, key=lambda kept: kept.run is cost_map.run):
            steps, points = cost_map.points(kept.run)
            reached = steps.iterations.searchsorted(iteration, "right")
            dots = relief.placed(points[: reached if kept.run is cost_map.run else 0])
            line = relief.draped(cost_map.path(kept.run, iteration))
            self.canvas.trails.append(Trail(line, dots, theme().run_colour(kept.colour)))
        moved = not np.array_equal(cost_map.plane_at(iteration).origin, relief.plane.origin)
        if moved:
            self.show_map(self._wanted, self._plain)

    def draw_picture(self, painter: QPainter, area: QRectF) -> None:
        painter.setClipRect(area)
        painter.translate(area.topLeft())
        painter.scale(*[area.width() / self.canvas.width()] * 2)
        self.canvas.draw(painter)

    def outlook(self) -> Any:
        return self.canvas.turned

    def set_outlook(self, outlook: Any) -> None:
        self.canvas.look(outlook)

    def reset_zoom(self) -> None:
        self.canvas.look(None)

    def _take(self, cost_map: CostMap | None, relief: Relief | None) -> None:
        self.cost_map, self.canvas.relief = cost_map, relief
        self._draw()
        if cost_map is not self._wanted:
            self.show_map(self._wanted, self._plain)

    def _draw(self) -> None:
        cost_map, canvas, relief = self.cost_map, self.canvas, self.canvas.relief
        self.show_iteration(self._iteration)
        if cost_map is None or relief is None:
            self.legend.show_keys([])
            self.say("")
            return
        run, text = cost_map.run, theme().colours.text
        optimum = run.reference.optimum
        canvas.offset = optimum.value if self._plain else 0.0
        height = (cost_map.symbol if self._plain else "J − J*") + (
            "" if cost_map.is_whole else " in slice"
        )
        canvas.titles = *cost_map.labels, height
        canvas.start, canvas.star = (
            _known(relief.placed(cost_map.plane.project(thetas)))
            for thetas in (run.start[None], cost_map.stars)
        )
        names = telling_apart(cost_map.runs) if len(cost_map.runs) > 1 else ["a step"]
        colours = [theme().run_colour(kept.colour) for kept in cost_map.runs]
        keys = [Key(name, colour, "o") for name, colour in zip(names, colours, strict=False)]
        if len(keys) == 1:
            keys.append(Key("its shadow on the floor", colours[0].darker(140)))
        stars = [Key(cost_map.star_name, INK, "star", "white")] if len(canvas.star) else []
        self.legend.show_keys([Key("start", text, "ring"), *keys, *stars])
        sampled = f" From a sample of {relief.rows:,} rows." if relief.rows else ""
        self.say(f"{relief.missed} {cost_map.caption}{sampled}".strip())


def _known(points: Matrix) -> Matrix:
    return np.asarray(points[np.isfinite(points).all(axis=1)])


def _stroke(painter: QPainter, line: Matrix, colour: QColor, width: float) -> None:
    painter.setPen(QPen(colour, width, c=Qt.PenCapStyle.RoundCap))
    line = line[apart(line)]
    painter.drawLines(stretches(np.stack([line[:-1], line[1:]], 1)))


def _mark(
    painter: QPainter, pixels: Matrix, symbol: str, size: float, fill: QColor | str, edge: str
) -> None:
    painter.setPen(QPen(QColor(edge), theme().scale))
    painter.setBrush(QColor(fill))
    for x, y in _known(pixels).tolist():
        painter.drawPath(QTransform(size, 0, 0, size, x, y).map(Symbols[symbol]))
