"""The step at the playhead as arrows over the contours."""

import math
from typing import Any

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF
from PySide6.QtWidgets import QApplication

from gdviz.core.arrays import Matrix
from gdviz.core.solvers.rules import LOOK_AHEAD
from gdviz.modelling.display.anatomy import Arrow, arrows_of
from gdviz.modelling.display.labels import in_symbols_of
from gdviz.modelling.runs.step import step_at
from gdviz.support.words import figure
from gdviz.ui.plots.contours.plot import ContourPlot
from gdviz.ui.plots.layer import Layer
from gdviz.ui.plots.legend import Key
from gdviz.ui.state.jobs.at_playhead import AtPlayhead
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import faded, theme

_SHORTEST_PIXELS = 50
_FASTEST_TO_FOLLOW = 10


class StepArrows(Layer):
    def __init__(self, contour: ContourPlot, workspace: Workspace) -> None:
        super().__init__(contour.view, 50)
        self._contour, self._workspace = contour, workspace
        self._step = AtPlayhead(workspace, step_at, self.follow)
        self.arrows: list[Arrow] = []
        """In the map's coordinates, relative to `origin`."""
        self.origin, self._looks_ahead = np.zeros(2), False

    def follow(self) -> None:
        cost_map = self._contour.cost_map
        step = self._step.get(cost_map.run if cost_map and self._wanted() else None)
        self.arrows, self._looks_ahead = [], False
        if cost_map and step:
            plane = cost_map.plane
            self.origin = plane.project(step.theta)
            for arrow in arrows_of(step):
                tail, tip = plane.project(step.theta + np.array([arrow.tail, arrow.tip]))
                self.arrows.append(arrow._replace(tail=tail - self.origin, tip=tip - self.origin))
            self._looks_ahead = bool(self.arrows) and LOOK_AHEAD in step.vectors
        self._contour.show_more_keys(self._keys())
        self.update()

    def _wanted(self) -> bool:
        """Only while a step is on show for long enough to be read."""
        playback, views = self._workspace.playback, self._workspace.display.views
        run, slow = self._workspace.runs.current, 0 < views.speed <= _FASTEST_TO_FOLLOW
        under_way = run is not None and playback.position < run.steps.last_iteration
        shown = views.step_arrows and self._contour.isVisible()
        shown &= not self._workspace.lesson.hides_ending
        return shown and under_way and (slow or not playback.playing)

    def _keys(self) -> list[Key]:
        run = self._workspace.runs.current
        keys = [Key(in_symbols_of(run, each.name), _colour(each), "t2") for each in self.arrows]
        if self._looks_ahead:
            keys.append(Key("look-ahead", _colour(self.arrows[0]), "s"))
        return keys

    @property
    def magnification(self) -> float:
        """The least of 1, 2, 5, 10 … that makes the arrows readable, or less to keep them whole."""
        view = np.array(self._view.viewRange())
        density = np.array([self._view.width(), self._view.height()]) / np.ptp(view, axis=1)
        longest = max(float(np.hypot(*(a.tip - a.tail) * density)) for a in self.arrows)
        needed = _SHORTEST_PIXELS * theme().scale / longest if longest > 1e-200 else 1.0
        tips = np.array([arrow.tip for arrow in self.arrows])
        edges = np.where(tips < 0, view[:, 0], view[:, 1]) - self.origin
        with np.errstate(over="ignore"):
            room = float((edges[tips != 0] / tips[tips != 0]).min(initial=np.inf))
        decades = range(-1, math.ceil(math.log10(max(needed, 1))) + 1)
        sizes = [step * 10.0**decade for decade in decades for step in (1, 2, 5)]
        wanted = next(size for size in sizes if size >= max(needed, 1))
        return max((size for size in sizes if size <= min(wanted, room)), default=sizes[0])

    def paint(self, painter: QPainter, *_: Any) -> None:
        # From far off the map, an arrow would only hide the path.
        if not (self.arrows and self._view.viewRect().contains(QPointF(*self.origin))):
            return
        times, size, outline = self.magnification, theme().scale, QColor(theme().colours.outline)
        ends = [self.pixels(self.origin + times * np.array([a.tail, a.tip])) for a in self.arrows]
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setClipRect(self.boundingRect())
        painter.setPen(QPen(outline, 1.2 * size))
        # The sum is broad and underneath, so that parts that lie along it still show.
        for arrow, line in reversed([*zip(self.arrows, ends, strict=True)]):
            broad = arrow.role == "step" and len(ends) > 1
            painter.setBrush(_colour(arrow))
            painter.drawPolygon(_shape(line, (4.2 if broad else 2.4) * size))
        if self._looks_ahead:
            painter.setBrush(_colour(self.arrows[0]))
            # It is a place on the map, so it is never magnified.
            left, top = self.pixels(self.origin + self.arrows[0].tip) - 5 * size
            painter.drawRect(QRectF(left, top, 10 * size, 10 * size))
        if times != 1:
            self._say(painter, f"arrows × {figure(times)}", ends[0][0])

    def _say(self, painter: QPainter, text: str, avoid: Matrix) -> None:
        """In the corner furthest from the arrows."""
        area = self.boundingRect().adjusted(4, 4, -4, -4)
        box = QRectF(theme().metrics.boundingRect(text)).adjusted(-5, -1, 5, 1)
        box.moveTopLeft(area.topLeft())
        if avoid[0] < area.center().x():
            box.moveRight(area.right())
        if avoid[1] < area.center().y():
            box.moveBottom(area.bottom())
        painter.fillRect(box, faded(theme().colours.card, 0.85))
        painter.setFont(QApplication.font())
        painter.setPen(QColor(theme().colours.text))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


def _colour(arrow: Arrow) -> QColor:
    colours = theme().colours
    by_role = {"step": colours.text, "velocity": colours.runs[5], "gradient": colours.runs[10]}
    return QColor(by_role[arrow.role])


def _shape(ends: Matrix, half_width: float) -> QPolygonF:
    line = QLineF(*ends[0], *ends[1])
    length = line.length()
    head = min(2.2 * half_width + 8, 0.7 * length)
    wing, neck = max(0.55 * head, half_width), length - head
    side = [(0, half_width), (neck, half_width), (neck, wing)]
    outline = [*side, (length, 0), *((x, -y) for x, y in reversed(side))]
    along = QPointF(line.dx(), line.dy()) / (length or 1.0)
    across = QPointF(-along.y(), along.x())
    return QPolygonF([line.p1() + along * x + across * y for x, y in outline])
