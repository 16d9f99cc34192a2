"""Sliders that carry advice: named bands, and a mark at the best value."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPolygonF,
    QResizeEvent,
)
from PySide6.QtWidgets import QSlider

from gdviz.modelling.advice.ranges import Band
from gdviz.modelling.runs.run import rounded
from gdviz.ui.theme import theme

_NOTCHES = 1000
_SMALL_TYPE = 0.85
_MARK = 0.6
"""Half the mark's width, as a share of the handle's radius."""


class Caption(NamedTuple):
    band: Band
    box: QRectF


class MarkedSlider(QSlider):
    """Room for a mark and for captions is kept from the start, so that nothing moves."""

    picked = Signal(float)
    nudged = Signal(int)

    def __init__(self, name: str, mark_name: str = "", captioned: bool = False) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setAccessibleName(name)
        self.setMaximum(_NOTCHES)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._mark_name, self._captioned, self._shown = mark_name, captioned, 0.0
        self.mark: float | None = None
        self.valueChanged.connect(lambda notch: self.picked.emit(self._number(notch / _NOTCHES)))

    def show_number(self, number: float) -> None:
        self._shown = number
        with QSignalBlocker(self):
            self.setValue(round(self._share(number) * _NOTCHES))
        self.update()

    def x_of(self, number: float) -> float:
        return self._radius + self._share(number) * self._length

    def captions(self) -> list[Caption]:
        return []

    def caption_font(self) -> QFont:
        return self._smaller(_SMALL_TYPE)

    def mark_label(self, x: float) -> QRectF | None:
        """Where the name of a mark at `x` goes, if it fits whole on either side."""
        gap, top = 1.5 * _MARK * self._radius, self._groove_y - self._radius / 2 - self._line
        width = QFontMetricsF(self._smaller(_SMALL_TYPE)).horizontalAdvance(self._mark_name) + 2
        for left in (x - gap - width, x + gap):
            if 0 <= left <= self.width() - width:
                return QRectF(left, top, width, self._line)
        return None

    def sizeHint(self) -> QSize:
        lines = bool(self._mark_name) + self._captioned
        return QSize(100, math.ceil(2 * self._radius + lines * (self._line - self._radius / 2)))

    def minimumSizeHint(self) -> QSize:
        return QSize(60, self.sizeHint().height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.show_number(self._shown)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key in (Qt.Key.Key_PageUp, Qt.Key.Key_PageDown):
            self.nudged.emit(1 if key == Qt.Key.Key_PageUp else -1)
        elif key == Qt.Key.Key_F and self.mark is not None:
            self.picked.emit(self.mark)
        else:
            self.setSingleStep(10)
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        # This enters whatever is being typed, and leaves the arrow keys to the playhead.
        if focused := self.window().focusWidget():
            focused.clearFocus()
        at, mark = event.position(), self.mark
        above = at.y() < self._groove_y - self._radius
        if mark is not None and above and abs(at.x() - self.x_of(mark)) < 8 * self._radius:
            self.picked.emit(mark)
        else:
            self.setSliderDown(True)
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            self.setValue(round((event.position().x() - self._radius) / self._length * _NOTCHES))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, y, radius = theme().colours, self._groove_y, self._radius
        groove = QRectF(radius, y - radius / 3.5, self._length, radius / 1.75)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(groove, QColor(colours.line))
            painter.setFont(self.caption_font())
            for band, box in self.captions():
                colour = QColor(getattr(colours, band.tone))
                painter.fillRect(QRectF(box.x(), groove.y(), box.width(), groove.height()), colour)
                painter.setPen(colour)
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, band.name)
            if self.mark is not None:
                self._paint_mark(painter, self.x_of(self.mark))
            painter.setPen(QPen(QColor(colours.accent), radius / 4))
            painter.setBrush(QColor(colours.accent if self.hasFocus() else colours.card))
            x = radius + self.value() / _NOTCHES * self._length
            painter.drawEllipse(QPointF(x, y), 0.8 * radius, 0.8 * radius)

    def _paint_mark(self, painter: QPainter, x: float) -> None:
        tip, size = self._groove_y - self._radius, self._radius * _MARK
        painter.setFont(self._smaller(_SMALL_TYPE))
        painter.setPen(QColor(theme().colours.text))
        if box := self.mark_label(x):
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, self._mark_name)
        painter.setBrush(painter.pen().color())
        corners = ((x, tip), (x - size, tip - 1.5 * size), (x + size, tip - 1.5 * size))
        painter.drawPolygon(QPolygonF([QPointF(*corner) for corner in corners]))

    def _smaller(self, share: float) -> QFont:
        font = self.font()
        font.setPointSizeF(share * font.pointSizeF())
        return font

    @property
    def _line(self) -> float:
        return self.fontMetrics().height() * _SMALL_TYPE

    @property
    def _radius(self) -> float:
        return self.fontMetrics().height() * 0.5

    @property
    def _length(self) -> float:
        return max(self.width() - 2 * self._radius, 1)

    @property
    def _groove_y(self) -> float:
        lower = (bool(self._mark_name) - self._captioned) * (self._line - self._radius / 2)
        return (self.height() + lower) / 2

    def _share(self, number: float) -> float:
        """Of the way along the groove."""
        raise NotImplementedError

    def _number(self, share: float) -> float:
        raise NotImplementedError


class LogSlider(MarkedSlider):
    """The scale is logarithmic within each band, and a narrow band is widened to hold its name."""

    low, high, from_zero = 1e-3, 10.0, False
    bands: Sequence[Band] = ()

    def captions(self) -> list[Caption]:
        xs = self._radius + self._length * self._scale()[1]
        top = self._groove_y + self._radius / 2
        return [
            Caption(band, QRectF(left, top, right - left, self._line))
            for band, left, right in zip(self._real_bands(), xs, xs[1:], strict=False)
        ]

    def caption_font(self) -> QFont:
        needed = self._name_widths(super().caption_font()).sum()
        return self._smaller(_SMALL_TYPE * min(0.9 * self._length / max(needed, 1), 1))

    def _real_bands(self) -> list[Band]:
        kept: list[Band] = []
        for band in self.bands:
            if band.upto > (kept[-1].upto if kept else self.low):
                kept.append(band)
        return kept

    def _name_widths(self, font: QFont) -> np.ndarray:
        width = QFontMetricsF(font).horizontalAdvance
        return np.array([width(f" {band.name} ") for band in self._real_bands()] or [0.0])

    def _scale(self) -> tuple[np.ndarray, np.ndarray]:
        """The logarithms of the bands' edges, and their shares of the way along."""
        edges = np.log([self.low, *(band.upto for band in self._real_bands()[:-1]), self.high])
        named = self._name_widths(self.caption_font())
        spare = max(self._length - named.sum(), 1)
        widths = named + spare * np.diff(edges) / (edges[-1] - edges[0])
        return edges, np.append(0, widths.cumsum() / widths.sum())

    def _share(self, number: float) -> float:
        return float(np.interp(math.log(max(number, self.low)), *self._scale()))

    def _number(self, share: float) -> float:
        edges, shares = self._scale()
        number = rounded(math.exp(np.interp(share, shares, edges)))
        return 0.0 if self.from_zero and not share else number


class MomentumSlider(MarkedSlider):
    """From 0 to nearly 1, and finer toward 1, where a small change matters most."""

    _MOST = 0.999

    def _share(self, number: float) -> float:
        return 1 - math.sqrt(1 - min(number, self._MOST))

    def _number(self, share: float) -> float:
        number = min(1 - (1 - share) ** 2, self._MOST)
        return round(number, 2 if number < 0.99 else 3)
