"""Paints a Relief: its filled bands, level lines, arrows and axes, and its colour bar."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPixmap
from PySide6.QtWidgets import QApplication

from gdviz.core.arrays import Matrix
from gdviz.core.geometry.landscape import LEVELS, Contours
from gdviz.ui.theme import blend, faded, theme


def band_colour(index: float) -> QColor:
    """Band 0 is the lowest, and band LEVELS is above every level."""
    colours = theme().colours
    return blend(colours.valley, colours.ridge, index / LEVELS)


class Bands(pg.GraphicsObject):  # type: ignore[misc]
    """Drawn in pixels, since Qt's transforms give out long before a deep zoom does."""

    def __init__(self, view: Any) -> None:
        super().__init__()
        self._view = view
        self.contours: Contours | None = None
        self.arrows = self.axes = False
        self._picture: tuple[object, QPixmap] | None = None
        self.setParentItem(view)
        self.setZValue(-200)
        view.sigResized.connect(self.prepareGeometryChange)

    def show_contours(self, contours: Contours | None) -> None:
        self.contours, self._picture = contours, None
        self.update()

    def boundingRect(self) -> QRectF:
        return QRectF(self._view.rect())

    def paint(self, painter: QPainter, *_: Any) -> None:
        if self.contours is None:
            return
        if self._exportOpts is not False:
            painter.setClipRect(self.boundingRect())
            self._draw(painter, self.contours)
            return
        # While a run plays only the paths change, so the bands are drawn once.
        size, ratio = self.boundingRect().size(), painter.device().devicePixelRatioF()
        key = (size, ratio, str(self._view.viewRange()))
        if self._picture is None or self._picture[0] != key:
            picture = QPixmap((size * ratio).toSize())
            picture.setDevicePixelRatio(ratio)
            with QPainter(picture) as inner:
                self._draw(inner, self.contours)
            self._picture = key, picture
        painter.drawPixmap(0, 0, self._picture[1])

    def _pixels(self, points: Matrix) -> Matrix:
        (left, right), (bottom, top) = self._view.viewRange()
        size = np.array([self._view.width(), self._view.height()])
        pixels: Matrix = (points - [left, top]) / [right - left, bottom - top] * size
        return np.clip(pixels, -1e5, 1e5)

    def _draw(self, painter: QPainter, contours: Contours) -> None:
        colours = theme().colours
        painter.fillRect(self.boundingRect().adjusted(0, 0, 1, 1), band_colour(LEVELS))
        for index in reversed(range(LEVELS)):
            for ring in contours.regions[index]:
                outline = pg.functions.create_qpolygonf(len(ring))
                pg.functions.ndarray_from_qpolygonf(outline)[:] = self._pixels(ring)
                painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(band_colour(index))
                painter.drawPolygon(outline)
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(blend(band_colour(index), colours.text, 0.3))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawPolygon(outline)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if self.arrows:
            painter.setPen(theme().pen(faded(colours.text, 0.65), 1.2))
            for point, direction in zip(
                contours.arrows[:, :2], contours.arrows[:, 2:], strict=True
            ):
                self._arrow(painter, self._line(point, direction, 16 * theme().scale))
        if self.axes:
            painter.setPen(theme().pen(colours.text, 1.2, Qt.PenStyle.DashDotLine))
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
        start = self._pixels(point)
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

    def refresh(self) -> None:
        self.setFixedWidth(theme().metrics.horizontalAdvance("0.0e-00") + 22)
        self.update()

    def paint(self, painter: QPainter, *_: Any) -> None:
        contours = self._bands.contours
        if contours is None:
            return
        painter.setClipRect(self.boundingRect().adjusted(0, -4, 0, 8))
        line = theme().metrics.height()
        top, step = 1.4 * line, (self.height() - 1.4 * line) / (LEVELS + 1)
        for index in range(LEVELS + 1):
            painter.fillRect(
                QRectF(8, top + (LEVELS - index) * step, 10, step + 0.5), band_colour(index)
            )
        painter.setPen(QColor(theme().colours.line))
        painter.drawRect(QRectF(8, top, 10, self.height() - top - 1))
        painter.setFont(QApplication.font())
        painter.setPen(QColor(theme().colours.text))
        painter.drawText(QPointF(8, line * 0.8), "J − J*")
        painter.setPen(QColor(theme().colours.faint))
        for index in range(0, LEVELS, int(np.ceil(1.6 * line / max(step, 1)))):
            value = _short(contours.levels[index])
            painter.drawText(QPointF(22, top + (LEVELS - index) * step + line * 0.3), value)


def _short(level: float) -> str:
    mantissa, exponent = f"{level:.1e}".split("e")
    plain = -3 <= int(exponent) < 5
    return f"{float(f'{level:.2g}'):,g}" if plain else f"{mantissa}e{int(exponent)}"
