"""Small pictures that are drawn in the theme's colours."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap, QPolygonF

from gdviz.core.arrays import Vector
from gdviz.ui.theme import theme

Shape = list[tuple[float, float]]


def _bar(left: float, right: float) -> Shape:
    return [(left, 3), (right, 3), (right, 13), (left, 13)]


def _arrow(base: float, tip: float) -> Shape:
    return [(base, 3), (tip, 8), (base, 13)]


# On a grid of 16 by 16.
_SHAPES = {
    "play": [_arrow(4, 14)],
    "pause": [_bar(4, 7), _bar(9, 12)],
    "forward": [_bar(3, 5), _arrow(7, 14)],
    "back": [_bar(11, 13), _arrow(9, 2)],
    "last": [_arrow(1, 7), _arrow(7, 13), _bar(13, 15)],
    "first": [_arrow(15, 9), _arrow(9, 3), _bar(1, 3)],
}


def icon(name: str) -> QIcon:
    picture = _blank(64, 64)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme().colours.text))
        for shape in _SHAPES[name]:
            painter.drawPolygon(QPolygonF([QPointF(4 * x, 4 * y) for x, y in shape]))
    return QIcon(picture)


def sparkline(values: Vector | None, bars: bool) -> QPixmap | None:
    """Bars from zero, or dots over their own range. NaN leaves a gap."""
    if values is None or not np.isfinite(values).any():
        return None
    width, height = round(100 * theme().scale), round(16 * theme().scale)
    known = np.flatnonzero(np.isfinite(values))
    low = 0.0 if bars else values[known].min()
    shares = (values[known] - low) / ((values[known].max() - low) or 1.0)
    picture, step = _blank(width, height), width / len(values)
    with QPainter(picture) as painter:
        colour = QColor(theme().colours.points) if bars else theme().run_colour(0)
        for index, share in zip(known.tolist(), shares.tolist(), strict=True):
            tall = max(share * height, share > 0) if bars else 3
            top = height - tall if bars else (height - 3) * (1 - share)
            painter.fillRect(QRectF(index * step, top, max(step - 1, 1), tall), colour)
    return picture


def _blank(width: int, height: int) -> QPixmap:
    picture = QPixmap(width, height)
    picture.fill(Qt.GlobalColor.transparent)
    return picture
