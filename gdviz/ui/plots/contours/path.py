"""A run's path over the contours: outlined to stand out, with a dot at every step."""

from typing import Any

import numpy as np
from pyqtgraph.Qt.internals import PrimitiveArray
from PySide6.QtCore import QLineF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from gdviz.core.arrays import Indices, Mask, Matrix, Vector
from gdviz.ui.plots.layer import Layer, polygon
from gdviz.ui.theme import faded, theme

FADED = 0.4
_DOT = 2.7
_MOST_DOTS = 1200


class Path(Layer):
    def __init__(self, view: Any) -> None:
        super().__init__(view, 1)
        self._outline, self._lines = _Outline(view, self), PrimitiveArray(QLineF, 4)
        self.visibleChanged.connect(lambda: self._outline.setVisible(self.isVisible()))
        self.show_path(np.empty((0, 2)), QColor(), 1.0)
        self.show_dots(np.empty((0, 2)))

    def show_path(
        self, points: Matrix, colour: QColor, width: float, faint: Mask | bool = False
    ) -> None:
        """A stretch is faded where both of its ends are `faint`."""
        self.points, self.colour, self._width = points, colour, width
        self.faint = np.broadcast_to(faint, len(points))
        self.update()

    def show_dots(self, dots: Matrix, faint: Mask | bool = False) -> None:
        self.dots, self._faint_dots = dots, np.broadcast_to(faint, len(dots))

    def getData(self) -> tuple[Vector, Vector]:
        return self.points[:, 0], self.points[:, 1]

    def paint(self, painter: QPainter, *_: Any) -> None:
        self.draw(painter, faded(self.colour, FADED), faint=True)
        self.draw(painter, self.colour)

    def draw(self, painter: QPainter, colour: QColor, faint: bool = False, more: float = 0) -> None:
        """The faint part or the rest, so many pixels wider."""
        if faint and not (self.faint.any() or self._faint_dots.any()):
            return
        width, points = self._width * theme().scale, self.pixels(self.points)
        kept = apart(points)
        points, faints = points[kept], self.faint[kept]
        # Wide antialiased lines are ten times faster drawn as separate stretches.
        stretches = np.hstack([points[:-1], points[1:]])[(faints[:-1] & faints[1:]) == faint]
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setClipRect(self.boundingRect())
        painter.setPen(QPen(colour, width + more, Qt.PenStyle.SolidLine, Qt.PenCapStyle.FlatCap))
        self._lines.resize(len(stretches))
        self._lines.ndarray()[:] = stretches
        painter.drawLines(*self._lines.drawargs())
        # Qt crashes on no points.
        if len(dots := self.dots[self._faint_dots == faint]):
            size = _DOT * width + more
            painter.setPen(QPen(colour, size, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
            painter.drawPoints(polygon(self.pixels(dots)))


class _Outline(Layer):
    """Below every path, so that it hides none where they run together."""

    def __init__(self, view: Any, path: Path) -> None:
        super().__init__(view, 0.5)
        self._path = path

    def paint(self, painter: QPainter, *_: Any) -> None:
        self._path.draw(painter, QColor(theme().colours.outline), more=2)


def apart(pixels: Matrix) -> Mask:
    """The points of a line that leave the last one's pixel. Most steps of a long run do not."""
    cells, kept = np.floor(pixels), np.ones(len(pixels), bool)
    kept[1:-1] = (cells[1:-1] != cells[:-2]).any(axis=1)
    return kept


def distinct(pixels: Matrix, size: Vector) -> Indices:
    """The points in view, without those that an earlier one would all but hide."""
    inside = np.flatnonzero(((pixels >= 0) & (pixels <= size)).all(axis=1))
    cell = 2.0
    while True:
        cells = (pixels[inside] // cell).astype(np.int64) @ [1, 2**20]
        # Most steps of a long run stay in the last one's cell, and need not be sorted.
        moved = np.flatnonzero(np.diff(cells, prepend=-1))
        inside = inside[moved[np.sort(np.unique(cells[moved], return_index=True)[1])]]
        if len(inside) <= _MOST_DOTS:
            return inside
        cell *= 1.5
