"""A part of a plot that is drawn in pixels."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainterPath, QPolygonF
from PySide6.QtWidgets import QGraphicsObject

from gdviz.core.arrays import Matrix


class Layer(QGraphicsObject):
    """Qt's transforms give out long before a deep zoom does, and would scale the pens."""

    def __init__(self, view: Any, depth: float) -> None:
        super().__init__(view)
        self._view, self.exporting = view, False
        self._rect: QRectF = view.rect()
        self.place(depth)
        view.sigResized.connect(self._fit)

    def place(self, depth: float) -> None:
        """From 0, the lowest. The plot's own items are at 100."""
        self.setZValue(depth - 200)

    def boundingRect(self) -> QRectF:
        return self._rect

    def setExportMode(self, exporting: bool, *_: Any) -> None:
        self.exporting = exporting

    def pixels(self, points: Matrix) -> Matrix:
        (left, right), (bottom, top) = self._view.viewRange()
        # A range that was moved from far past the view's limits can be left with no width.
        pixels: Matrix = (points - [left, top]) / [right - left or 1.0, bottom - top or 1.0]
        pixels *= self._rect.width(), self._rect.height()
        return pixels.clip(-1e6, 1e6, out=pixels)

    def _fit(self) -> None:
        self.prepareGeometryChange()
        self._rect = self._view.rect()


def outlined(rings: list[Matrix]) -> QPainterPath:
    """A ring within another cuts a hole in it."""
    path = QPainterPath()
    for ring in rings:
        path.addPolygon(polygon(ring))
        path.closeSubpath()
    return path


def polygon(points: Matrix) -> QPolygonF:
    result: QPolygonF = pg.functions.create_qpolygonf(len(points))
    pg.functions.ndarray_from_qpolygonf(result)[:] = points
    return result
