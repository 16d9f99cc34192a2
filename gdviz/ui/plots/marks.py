"""A few markers that move at every frame. A scatter plot costs ten times as much to move."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPen, QTransform

from gdviz.core.arrays import Vector
from gdviz.ui.plots.layer import Layer

_ABOVE_THE_CURVES = 101


class Marks(Layer):
    def __init__(self, view: Any, depth: float) -> None:
        super().__init__(view, _ABOVE_THE_CURVES + depth)
        self.clear()

    def show_marks(
        self, points: Any, size: Any, fill: Any, symbol: str = "o", pen: QPen | None = None
    ) -> None:
        """`size` and `fill` may be lists, with one for each point."""
        self._points = np.reshape(points, (-1, 2))
        self._sizes = np.broadcast_to(size, len(self._points)).tolist()
        self._fills = fill if isinstance(fill, list) else [fill] * len(self._points)
        self._shape, self._pen = Symbols[symbol], pen or QPen(Qt.PenStyle.NoPen)
        self.update()

    def clear(self) -> None:
        self.show_marks([], 0, None)

    def getData(self) -> tuple[Vector, Vector]:
        return self._points[:, 0], self._points[:, 1]

    def paint(self, painter: QPainter, *_: Any) -> None:
        if not (len(self._points) and self._view.childGroup.isVisible()):
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setClipRect(self.boundingRect())
        painter.setPen(self._pen)
        places = self.pixels(self._points).tolist()
        for (x, y), size, fill in zip(places, self._sizes, self._fills, strict=True):
            painter.setBrush(pg.mkBrush(fill))
            painter.drawPath(QTransform(size, 0, 0, size, x, y).map(self._shape))
