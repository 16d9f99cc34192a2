"""A run's path over the contours: outlined to stand out, with a dot at every step."""

from typing import Any

import numpy as np
from PySide6.QtCore import QLineF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from gdviz.core.arrays import Indices, Mask, Matrix, Vector
from gdviz.ui.plots.layer import Layer, polygon
from gdviz.ui.theme import faded, theme

FADED = 0.4
_MOST_DOTS = 1200


class Path(Layer):
    def __init__(self, view: Any) -> None:
        super().__init__(view, 1)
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
        width = self._width * theme().scale
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setClipRect(self.boundingRect())
        points, dots = self.pixels(self.points), self.pixels(self.dots)
        stretches, faint = np.stack([points[:-1], points[1:]], 1), self.faint[:-1] & self.faint[1:]
        for colour, extra, lines, marks in (
            (faded(self.colour, FADED), 0.0, stretches[faint], dots[self._faint_dots]),
            (theme().colours.outline, 2.0, stretches[~faint], dots[~self._faint_dots]),
            (self.colour, 0.0, stretches[~faint], dots[~self._faint_dots]),
        ):
            # Wide antialiased lines are ten times faster drawn as separate stretches.
            pen = QPen(QColor(colour), width + extra, Qt.PenStyle.SolidLine, Qt.PenCapStyle.FlatCap)
            painter.setPen(pen)
            painter.drawLines([QLineF(*ends) for ends in lines.reshape(-1, 4).tolist()])
            pen.setCapStyle(Qt.PenCapStyle.RoundCap)
            pen.setWidthF(2.7 * width + extra)
            painter.setPen(pen)
            # Qt crashes on no points.
            if len(marks):
                painter.drawPoints(polygon(marks))


def distinct(pixels: Matrix, size: Vector) -> Indices:
    """The points in view, without those that an earlier one would all but hide."""
    inside = np.flatnonzero(((pixels >= 0) & (pixels <= size)).all(axis=1))
    cell = 2.0
    while True:
        cells = (pixels[inside] // cell).astype(np.int64) @ [1, 2**20]
        inside = inside[np.sort(np.unique(cells, return_index=True)[1])]
        if len(inside) <= _MOST_DOTS:
            return inside
        cell *= 1.5
