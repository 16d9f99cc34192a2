"""Painting a chart's parts, alike in a plot and in a thumbnail."""

from collections.abc import Callable, Sequence

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from gdviz.core.arrays import Matrix
from gdviz.modelling.display.exploring.bars import Blocks
from gdviz.modelling.display.exploring.chart import HALF_BOX, Line, RowChart
from gdviz.modelling.display.exploring.cloud import Cloud
from gdviz.modelling.display.exploring.scales import Colouring
from gdviz.ui.plots.layer import polygon
from gdviz.ui.theme import along, blend, faded, theme

Pixels = Callable[[Matrix], Matrix]
"""From rows of x and y to where they are painted."""

_UNSELECTED = 0.4
_MOST_RINGED = 150
_SPIKE_WIDTH = 5


def inks_of(colouring: Colouring) -> list[QColor]:
    colours, own = theme().colours, len(colouring.labels) - colouring.grey
    if not colouring.labels:
        return [QColor(colours.points)]
    if colouring.ordered:
        inks = [along(colours.ordered, code / (own - 1)) for code in range(own)]
    else:
        inks = [theme().class_colour(code) for code in range(own)]
    return inks + [blend(colours.faint, colours.card, x) for x in (0.25, 0.55)[: colouring.grey]]


def selected_ink() -> QColor:
    return theme().run_colour(3)


def line_ink(line: Line, inks: Sequence[QColor]) -> QColor:
    return QColor(theme().colours.text) if line.group is None else inks[line.group]


def paint_rows(
    painter: QPainter,
    pixels: Pixels,
    inks: Sequence[QColor],
    drawn: Cloud | Blocks | None,
    selected: Cloud | Blocks | None,
    size: float = 1.0,
) -> None:
    """Selected rows keep a colour that means something, and the others fade."""
    total = next((part.total for part in (drawn, selected) if isinstance(part, Cloud)), 0)
    width = (7.0 if total <= 200 else 5.0 if total <= 2000 else 4.0) * size * theme().scale
    painter.save()
    painter.setOpacity(1.0 if selected is None else _UNSELECTED)
    for part, its_inks in ((drawn, inks), (selected, inks if inks[1:] else [selected_ink()])):
        if isinstance(part, Blocks):
            _paint_blocks(painter, pixels, its_inks, part)
        elif part is not None:
            _paint_density(painter, pixels, its_inks, part)
            _paint_dots(painter, pixels, its_inks, part, width, part is selected)
        painter.setOpacity(1.0)
    painter.restore()


def paint_summaries(painter: QPainter, pixels: Pixels, chart: RowChart, size: float = 1.0) -> None:
    colours, inks, width = theme().colours, inks_of(chart.colouring), size * theme().scale
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    way = slice(None) if chart.across.levels else slice(None, None, -1)
    for at, _, low, lower, median, upper, high in chart.boxes:
        left, right = at - HALF_BOX, at + HALF_BOX
        places = [(left, lower), (right, upper), (left, median), (right, median)]
        places += [(at, low), (at, lower), (at, upper), (at, high)]
        points = [QPointF(*place) for place in pixels(np.array(places)[:, way])]
        painter.setPen(QPen(QColor(colours.text), 1.1 * width))
        painter.drawRect(QRectF(*points[:2]).normalized())
        painter.drawLines([QLineF(*points[4:6]), QLineF(*points[6:])])
        painter.setPen(QPen(QColor(colours.text), 2.4 * width, c=Qt.PenCapStyle.FlatCap))
        painter.drawLine(*points[2:4])
    for line in chart.lines:
        path = pixels(line.points)
        if line.dashed:
            painter.setPen(QPen(line_ink(line, inks), width, Qt.PenStyle.DashLine))
            painter.drawPolyline(polygon(path))
            continue
        # A wide line is far faster as separate segments. The paler one lifts it off the rows.
        segments = [QLineF(*ends) for ends in np.hstack([path[:-1], path[1:]]).tolist()]
        thick = 2.2 if len(path) < 150 else 1.3
        for ink, wide in ((QColor(colours.card), thick + 1.6), (line_ink(line, inks), thick)):
            painter.setPen(_round_pen(ink, wide * width))
            if segments:
                painter.drawLines(segments)


def paint_spike_labels(painter: QPainter, pixels: Pixels, chart: RowChart, room: QRectF) -> None:
    """Above the bars, on the side that has more room, with a line down to the spike."""
    metrics, colours, taken = painter.fontMetrics(), theme().colours, list[QRectF]()
    for place, count in chart.spikes:
        text, ((x, y),) = chart.spike_label(place, count), pixels(np.array([[place, count]]))
        width, gap = metrics.horizontalAdvance(text) + 4, _SPIKE_WIDTH * theme().scale
        left = x + gap if x < room.center().x() else x - gap - width
        area = QRectF(left, room.top(), width, metrics.height())
        while any(area.intersects(other) for other in taken):
            area.translate(0, metrics.height())
        taken.append(area)
        painter.fillRect(area, faded(colours.card, 0.8))
        painter.setPen(QPen(QColor(colours.text), 1, Qt.PenStyle.DotLine))
        painter.drawLine(QLineF(x, min(area.center().y(), y), x, y))
        painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)


def _paint_blocks(painter: QPainter, pixels: Pixels, inks: Sequence[QColor], of: Blocks) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    corners = np.hstack([pixels(of.corners[:, [0, 3]]), pixels(of.corners[:, [1, 2]])]).round()
    spikes, half = of.corners[:, 0] == of.corners[:, 1], _SPIKE_WIDTH * theme().scale / 2
    for (left, top, right, foot), group, is_spike in zip(corners, of.groups, spikes, strict=True):
        # Even one row among a million is seen.
        top, ink = min(top, foot - 2), inks[group]
        if is_spike:
            left, right, ink = left - half, right + half, blend(ink, theme().colours.text, 0.3)
        painter.fillRect(QRectF(left, top, max(right - left - 1, 1), foot - top), ink)


def _paint_density(painter: QPainter, pixels: Pixels, inks: Sequence[QColor], of: Cloud) -> None:
    """A cell has the mean colour of its rows, and is deeper by the logarithm of their number."""
    if of.counts is None or not (totals := of.counts.sum(axis=2, keepdims=True)).any():
        return
    depth = np.log(totals.clip(1)) / np.log(max(totals.max(), 8))
    rgb = of.counts @ np.array([ink.getRgb() for ink in inks[: of.counts.shape[2]]], float)[:, :3]
    rgb /= totals.clip(1)
    if len(inks) == 1:
        rgb += (np.array(QColor(theme().colours.text).getRgb())[:3] - rgb) * 0.55 * depth**3
    alpha = 255 * (totals > 0) * (0.3 + 0.7 * depth).clip(max=1)
    ups, acrosses, _ = np.nonzero(totals)
    first, last = np.array([acrosses.min(), ups.min()]), np.array([acrosses.max(), ups.max()]) + 1
    cells = np.concatenate([rgb, alpha], axis=2)[first[1] : last[1], first[0] : last[0]]
    cells = np.ascontiguousarray(cells[::-1], np.uint8)
    image = QImage(cells.data, cells.shape[1], cells.shape[0], QImage.Format.Format_RGBA8888)
    lows, highs = np.transpose(of.box)
    corners = pixels(lows + np.array([first, last]) / totals.shape[1::-1] * (highs - lows))
    # Rows that all have one value lie in a single line of cells, which may be thinner than a pixel.
    middle, half = corners.mean(axis=0), np.maximum(np.ptp(corners, axis=0) / 2, 2)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.drawImage(QRectF(QPointF(*(middle - half)), QPointF(*(middle + half))), image.copy())


def _paint_dots(
    painter: QPainter, pixels: Pixels, inks: Sequence[QColor], of: Cloud, width: float, bold: bool
) -> None:
    total, places = of.total, pixels(of.dots)
    opacity = 0.9 if bold else 0.8 if total <= 200 else 0.55
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    if bold and 0 < total <= _MOST_RINGED:
        painter.setPen(_round_pen(QColor(theme().colours.text), width + 2))
        painter.drawPoints(polygon(places))
    # The rarer a colour, the later it is painted, so that none is buried.
    counts = np.bincount(of.groups)
    for group in np.argsort(-counts)[: np.count_nonzero(counts)]:
        painter.setPen(_round_pen(faded(inks[group], opacity), width))
        painter.drawPoints(polygon(places[of.groups == group]))


def _round_pen(ink: QColor, width: float) -> QPen:
    return QPen(ink, width, c=Qt.PenCapStyle.RoundCap)
