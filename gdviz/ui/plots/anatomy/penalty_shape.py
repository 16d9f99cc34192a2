"""The penalty's circle or diamond over the contours, and the contour of the fit that it touches."""

from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPen

from gdviz.core.geometry.touching import TouchingContours
from gdviz.ui.plots.contours.plot import ContourPlot
from gdviz.ui.plots.layer import Layer, polygon
from gdviz.ui.plots.legend import Key
from gdviz.ui.theme import faded, theme


class PenaltyShape(Layer):
    def __init__(self, contour: ContourPlot) -> None:
        super().__init__(contour.view, 1)
        self._contour = contour
        self.contours: TouchingContours | None = None
        contour.survey.contoured.connect(self._follow)

    def _follow(self) -> None:
        contours = self._contour.survey.contours
        self.contours = contours if isinstance(contours, TouchingContours) else None
        keys = [Key("the optimum's penalty", _colours()[0]), Key("its fit", _colours()[1])]
        self._contour.show_more_keys(keys if self.contours else [], "penalty")
        self.update()

    def paint(self, painter: QPainter, *_: Any) -> None:
        if self.contours is None:
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setClipRect(self.boundingRect())
        outlines, size = (self.contours.penalty_outline, self.contours.fit_outline), theme().scale
        for rings, colour, fill in zip(outlines, _colours(), (0.3, 0.0), strict=True):
            for ring in rings:
                for ink, width in ((QColor(theme().colours.outline), 4), (colour, 2.4)):
                    pen = QPen(ink, width * size)
                    pen.setJoinStyle(Qt.PenJoinStyle.MiterJoin)
                    painter.setPen(pen)
                    painter.setBrush(faded(colour, fill / 2))
                    painter.drawPolygon(polygon(self.pixels(ring)))


def _colours() -> tuple[QColor, QColor]:
    return QColor(theme().colours.runs[5]), QColor(theme().colours.runs[10])
