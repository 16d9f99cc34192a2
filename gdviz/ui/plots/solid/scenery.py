"""Paints what stands still while a run plays: the axes, the floor and the surface."""

from collections.abc import Callable, Sequence

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from gdviz.core.arrays import Matrix, Vector
from gdviz.modelling.display.maps.relief import Relief
from gdviz.modelling.display.ticks import round_ticks, tick_labels
from gdviz.ui.plots.contours.bands import band_colour, paint_region
from gdviz.ui.plots.layer import polygon
from gdviz.ui.plots.solid.camera import CORNERS, FLOOR, at_height
from gdviz.ui.theme import blend, faded, theme

Project = Callable[[Matrix], Matrix]

INK = "#141a24"


def draw_floor(painter: QPainter, relief: Relief, project: Project) -> None:
    for band, rings in relief.floor:
        edge = QPen(blend(band_colour(band), INK, 0.22), 0.8)
        paint_region(painter, _region(rings, project), band_colour(band), edge)


def draw_surface(painter: QPainter, relief: Relief, project: Project) -> None:
    for layer in relief.layers:
        colour = band_colour(layer.band)
        # The outline closes the seam between two layers.
        paint_region(painter, _region(layer.rings, project), colour, QPen(colour, 1))
        painter.setPen(QPen(blend(colour, INK, 0.4), theme().scale))
        for line in layer.contours:
            painter.drawPolyline(polygon(project(line)))
        painter.setPen(QPen(blend(colour, INK if colour.lightnessF() > 0.5 else "white", 0.3), 0.8))
        painter.drawLines(stretches(project(layer.wires)))


def draw_axes(
    painter: QPainter, bounds: Matrix, titles: Sequence[str], project: Project, area: QRectF
) -> None:
    """Along the floor's two nearest edges, and up from its leftmost corner."""
    corners = project(CORNERS)
    nearest, leftmost = int(corners[:, 1].argmax()), int(corners[:, 0].argmin())
    taken: list[QRectF] = []
    for neighbour in (nearest - 1, (nearest + 1) % 4):
        ends = at_height(CORNERS[[nearest, neighbour]], FLOOR)
        axis = int(ends[0, 0] == ends[1, 0])
        start, end = project(ends[np.argsort(ends[:, axis])])
        outward = np.array([end[1] - start[1], start[0] - end[0]])
        outward *= np.sign(outward[1]) / (np.hypot(*outward) or 1)
        _draw_axis(painter, start, end, outward, bounds[axis], titles[axis], area, taken)
    foot, start, end = (project(at_height(CORNERS[[leftmost]], z))[0] for z in (FLOOR, 0, 1))
    painter.setPen(QPen(faded(theme().colours.faint, 0.7), 1, Qt.PenStyle.DotLine))
    painter.drawLine(QLineF(*foot, *start))
    _draw_axis(painter, start, end, np.array([-1.0, 0.0]), bounds[2], titles[2], area, taken)


def _draw_axis(
    painter: QPainter,
    start: Vector,
    end: Vector,
    outward: Vector,
    limits: Vector,
    title: str,
    area: QRectF,
    taken: list[QRectF],
) -> None:
    """`taken` gains the places of its labels, and one that would touch another is left out."""
    colours, metrics, (low, high) = theme().colours, painter.fontMetrics(), limits
    line, (across, down) = metrics.height(), np.abs(end - start)
    fitting = max(across / (3.6 * line), down / (1.5 * line))
    if fitting < 1:
        return
    # Beside a huge J*, rounding can leave the heights no range.
    ticks = round_ticks(low, high, (high - low) / min(fitting, 6)) if high > low else np.empty(0)
    painter.setPen(QPen(QColor(colours.faint), theme().scale))
    painter.drawLine(QLineF(*start, *end))
    reach = 0.0
    for tick, text in zip(ticks, tick_labels(ticks.tolist()), strict=True):
        at = start + (end - start) * (tick - low) / (high - low)
        half = np.array([metrics.horizontalAdvance(text), line]) / 2
        depth = half @ np.abs(outward)
        painter.drawLine(QLineF(*at, *(at + 4 * outward)))
        box = QRectF(*(at + (6 + depth) * outward - half), *(2 * half))
        if not any(box.intersects(other) for other in taken):
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, text)
            taken.append(box.adjusted(-0.5 * line, 0.15 * line, 0.5 * line, -0.15 * line))
        reach = max(reach, 2 * depth)
    middle = (start + end) / 2 + (8 + reach + line / 2) * outward
    middle = np.clip(middle, line / 2, np.array([area.width(), area.height()]) - line / 2)
    angle = np.degrees(np.arctan2(*(end - start)[::-1]))
    room = round(max(1.2 * np.hypot(across, down), 14 * line))
    title = metrics.elidedText(title, Qt.TextElideMode.ElideMiddle, room)
    painter.save()
    painter.translate(*middle)
    painter.rotate((angle + 90) % 180 - 90)
    painter.setPen(QColor(colours.text))
    painter.drawText(QPointF(-metrics.horizontalAdvance(title) / 2, 0.3 * line), title)
    painter.restore()


def stretches(ends: Matrix) -> list[QLineF]:
    """Wide antialiased lines are ten times faster drawn as separate stretches."""
    rows = ends.reshape(-1, 4)
    return [QLineF(*row) for row in rows[np.isfinite(rows).all(axis=1)].tolist()]


def _region(rings: Sequence[Matrix], project: Project) -> QPainterPath:
    path = QPainterPath()
    for ring in rings:
        path.addPolygon(polygon(project(ring)))
    return path
