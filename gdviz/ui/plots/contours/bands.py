"""Paints contours: their filled bands, level lines, arrows and axes, and their colour bar."""

from functools import lru_cache
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QPixmap
from PySide6.QtWidgets import QApplication

from gdviz.core.arrays import Matrix
from gdviz.core.geometry.landscape import LEVELS, Contours
from gdviz.ui.plots.layer import Layer, outlined
from gdviz.ui.theme import along, blend, faded, theme

_LINE = "#0a1430"


def band_colour(index: float) -> QColor:
    """Band 0 is the lowest, and band LEVELS is above every level."""
    return along(theme().colours.heights, index / LEVELS)


def paint_region(painter: QPainter, outline: QPainterPath, colour: QColor, edge: QPen) -> None:
    """Only the edge is smoothed, which is far quicker and looks the same."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.fillPath(outline, colour)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.strokePath(outline, edge)


class Bands(Layer):
    def __init__(self, view: Any) -> None:
        super().__init__(view, 0)
        self.contours: Contours | None = None
        self.arrows = self.axes = False
        self.filled = True
        """Otherwise only the lines are drawn, over another layer's colours."""
        self._picture: tuple[object, QPixmap] | None = None

    def show_contours(self, contours: Contours | None) -> None:
        self.contours = contours
        self.update()

    def paint(self, painter: QPainter, *_: Any) -> None:
        if self.contours is None or min(self._view.size().toTuple()) < 1:
            return
        if self.exporting:
            painter.setClipRect(self.boundingRect())
            self._draw(painter, self.contours)
            return
        # Mostly only the paths change, so the bands are drawn once.
        size, ratio = self.boundingRect().size(), painter.device().devicePixelRatioF()
        looks = theme().colours, theme().scale, self.arrows, self.axes, self.filled
        key = (self.contours, looks, size, ratio, str(self._view.viewRange()))
        if self._picture is None or self._picture[0] != key:
            picture = QPixmap((size * ratio).toSize())
            picture.setDevicePixelRatio(ratio)
            if not self.filled:
                picture.fill(Qt.GlobalColor.transparent)
            with QPainter(picture) as inner:
                self._draw(inner, self.contours)
            self._picture = key, picture
        painter.drawPixmap(0, 0, self._picture[1])

    def _draw(self, painter: QPainter, contours: Contours) -> None:
        colours = theme().colours
        if self.filled:
            painter.fillRect(self.boundingRect().adjusted(0, 0, 1, 1), band_colour(LEVELS))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for index in reversed(range(LEVELS)):
            outline = outlined([self.pixels(ring) for ring in contours.regions[index]])
            if self.filled:
                colour = band_colour(index)
                paint_region(painter, outline, colour, QPen(blend(colour, _LINE, 0.22)))
            else:
                painter.strokePath(outline, QPen(faded(_LINE, 0.45)))
        if self.arrows:
            painter.setPen(QPen(faded(colours.text, 0.75), 1.2 * theme().scale))
            for point, direction in zip(
                contours.arrows[:, :2], contours.arrows[:, 2:], strict=True
            ):
                self._arrow(painter, self._line(point, direction, 16 * theme().scale))
        if self.axes:
            painter.setPen(QPen(QColor(colours.text), 1.2 * theme().scale, Qt.PenStyle.DashDotLine))
            painter.setFont(QApplication.font())
            for direction, name in zip(contours.directions, ("stiff", "flat"), strict=True):
                ahead, behind = (self._line(contours.centre, s * direction, 4000) for s in (1, -1))
                painter.drawLine(behind.p2(), ahead.p2())
                upward = ahead if ahead.dy() < 0 else behind
                painter.drawText(upward.pointAt(0.017 * theme().scale) + QPointF(6, 0), name)

    def _line(self, point: Matrix, direction: Matrix, pixels: float) -> QLineF:
        (left, right), (bottom, top) = self._view.viewRange()
        step = direction * [
            self._view.width() / (right - left),
            self._view.height() / (bottom - top),
        ]
        start = self.pixels(point)
        return QLineF(*start, *(start + pixels * step / (np.hypot(*step) or 1.0)))

    @staticmethod
    def _arrow(painter: QPainter, line: QLineF) -> None:
        painter.drawLine(line)
        for turn in (150, -150):
            barb = QLineF.fromPolar(line.length() * 0.35, line.angle() + turn)
            painter.drawLine(barb.translated(line.p2()))


class ColourBar(pg.GraphicsWidget):  # type: ignore[misc]
    def __init__(self, bands: Bands) -> None:
        super().__init__()
        self._bands = bands
        self.title, self.offset = "J − J*", 0.0
        """What the heights are, and what to add to J − J* to get that."""

    @property
    def labels(self) -> list[str]:
        """For each level, with as many digits as tell it from its neighbours."""
        assert self._bands.contours
        return _told_apart(*(self._bands.contours.levels + self.offset).tolist())

    def refresh(self) -> None:
        width = theme().metrics.horizontalAdvance("0.000e00") + 24
        self.setFixedWidth(width if self._bands.filled else 16)
        self.update()

    def paint(self, painter: QPainter, *_: Any) -> None:
        if self._bands.contours is None or not self._bands.filled:
            return
        painter.setClipRect(self.boundingRect().adjusted(0, -4, 0, 8))
        line = theme().metrics.height()
        title, labels = self.title.splitlines(), self.labels
        top = (len(title) + 0.4) * line
        step = (self.height() - top) / (LEVELS + 1)
        for index in range(LEVELS + 1):
            painter.fillRect(
                QRectF(8, top + (LEVELS - index) * step, 10, step + 0.5), band_colour(index)
            )
        painter.setPen(QColor(theme().colours.line))
        painter.drawRect(QRectF(8, top, 10, self.height() - top - 1))
        painter.setFont(QApplication.font())
        painter.setPen(QColor(theme().colours.text))
        for row, text in enumerate(title):
            painter.drawText(QPointF(8, line * (row + 0.8)), text)
        painter.setPen(QColor(theme().colours.faint))
        for index in range(0, LEVELS, int(np.ceil(1.6 * line / max(step, 1)))):
            painter.drawText(QPointF(22, top + (LEVELS - index) * step + line * 0.3), labels[index])


@lru_cache(8)
def _told_apart(*levels: float) -> list[str]:
    tries = [[_short(level, digits) for level in levels] for digits in (2, 3, 4)]
    return [
        next((texts[at] for texts in tries if texts.count(texts[at]) == 1), tries[-1][at])
        for at in range(len(levels))
    ]


def _short(level: float, digits: int) -> str:
    mantissa, exponent = f"{level:.{digits - 1}e}".split("e")
    plain = -3 <= int(exponent) < 5
    return f"{float(f'{level:.{digits}g}'):,g}" if plain else f"{mantissa}e{int(exponent)}"
