"""An axis with few, round ticks, labelled with as many digits as tell them apart.

pyqtgraph's own finds its width only while it paints, so that each new plot is painted twice.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QApplication, QGraphicsWidget

from gdviz.core.arrays import Vector
from gdviz.modelling.display.date_ticks import date_ticks
from gdviz.modelling.display.exploring.scales import Scale
from gdviz.modelling.display.ticks import multiples, round_ticks, tick_labels
from gdviz.modelling.features.date import DateInput
from gdviz.support.words import power_of_ten
from gdviz.ui.theme import faded, theme
from gdviz.ui.widgets.basics import clipped

_SLANT, _LONGEST_LEVEL = 40, 20
_TICK, _GAP, _OVERHANG = 4, 4, 15

Ticks = Sequence[tuple[float, str]]


class Axis(QGraphicsWidget):
    title, log, grid = "", False, False
    whole = False
    """Whether only whole numbers make sense on it."""
    _scale, _in_thousands, _of_names = Scale(""), False, False
    _date_labels: dict[float, str]

    def __init__(self, view: Any, upright: bool) -> None:
        super().__init__()
        self._view, self._upright = view, upright
        self._given: Ticks | None = None
        self._ticks: Ticks | None = None
        self._widest = 0
        """An axis that could shrink again would, with equal scales, resize the view for ever."""
        (view.sigYRangeChanged if upright else view.sigXRangeChanged).connect(self.refresh)
        view.sigResized.connect(self.refresh)

    def refresh(self, *_: Any) -> None:
        self._ticks = None
        self.prepareGeometryChange()
        self.updateGeometry()

    def show_title(self, title: str) -> None:
        self.title, self._widest = title, 0
        self.refresh()

    def show_dates(self, dates: DateInput | None) -> None:
        """Its numbers are the days of this input, or else plain numbers."""
        kind: Any = "number" if dates is None else "time" if dates.order == "time" else "date"
        self.show_scale(Scale("", kind))

    def show_scale(self, scale: Scale) -> None:
        if scale != self._scale:
            self._scale, self.whole, self._widest = scale, scale.kind == "count", 0
            self.refresh()

    def show_ticks(self, ticks: Ticks | None, names_width: int | None = None) -> None:
        """In place of its own. Names of rows are as dark as the title, and have a set width."""
        self._given, self._of_names = ticks, names_width is not None
        self._widest = names_width or self._widest
        self.refresh()

    @property
    def ticks(self) -> Ticks:
        """Those in view, with their labels."""
        if self._ticks is None:
            (low, high), ticks = self._range, self._given
            if ticks is None:
                values = self.places(low, high, self._length)
                ticks = list(zip(values, self.labels(values), strict=True))
            self._ticks = [tick for tick in ticks if low <= tick[0] <= high]
        return self._ticks

    def sizeHint(self, which: Qt.SizeHint, constraint: Any = None) -> QSizeF:
        """It has one thickness, and any length."""
        metrics, length = theme().metrics, 1e6 if which == Qt.SizeHint.MaximumSize else 0
        line = metrics.height()
        room = _TICK + _GAP + (line + 2) * bool(self.title)
        if self._upright:
            widths = (metrics.horizontalAdvance(text) for _, text in self.ticks)
            self._widest = max(self._widest, max(widths, default=0))
            return QSizeF(room + self._widest + _GAP, length)
        slanted = self._slanted_width() * math.sin(math.radians(_SLANT))
        return QSizeF(length, round(room + slanted + line - _GAP))

    def boundingRect(self) -> QRectF:
        if self._upright:
            over = _OVERHANG * theme().scale
            return self.rect().adjusted(0, -over, self.grid and self._view.width(), over)
        return self.rect().adjusted(-self.x(), 0, _OVERHANG, 0)

    def paint(self, painter: QPainter, *_: Any) -> None:
        colours, (low, high) = theme().colours, self._range
        shares = [((value - low) / (high - low), text) for value, text in self.ticks]
        # Qt's SVG writer keeps the last item's clip until it is given another.
        painter.setClipRect(self.boundingRect())
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setFont(QApplication.font())
        painter.setPen(theme().pen(faded(colours.faint, 0.7), 0.8))
        painter.save()
        (self._paint_up if self._upright else self._paint_across)(painter, shares)
        painter.restore()
        self._paint_title(painter)

    def wheelEvent(self, event: Any) -> None:
        self._view.wheelEvent(event, axis=int(self._upright))

    def mouseDragEvent(self, event: Any) -> None:
        self._view.mouseDragEvent(event, axis=int(self._upright))

    def places(self, low: float, high: float, size: float) -> list[float]:
        """Of the ticks, along so many pixels."""
        if levels := self._scale.levels:
            # Names that would overlap one above the other are thinned out.
            room = size / (high - low) / theme().metrics.ascent()
            step = math.ceil(1 / max(room, 0.01)) if self._upright else 1
            return [at for at in range(0, len(levels), step) if low <= at <= high]
        pixels = (28 if self._upright else 66) * theme().scale
        share = min(pixels / max(size, 1), 0.3)
        if self._dates:
            least, times = (high - low) * share, self._scale.kind == "time"
            # A whole date is wider than a month or a year.
            wide = not self._upright and least < 14 and not times
            self._date_labels = date_ticks(low, high, least * (1.3 if wide else 1), times)
            return list(self._date_labels)
        if not self.log:
            ticks = round_ticks(low, high, max((high - low) * share, self.whole))
            if len(ticks) < 2:
                # One tick gives no scale.
                ticks = round_ticks(low, high, max((high - low) * 0.2, self.whole))
            per_unit = size / ((high - low) or 1.0)
            if not self._upright and ticks[2:].size and _crowded(ticks, per_unit):
                ticks = ticks[::2]
            # Two are the fewest that give a scale, so those get shorter labels.
            self._in_thousands = not self._upright and _crowded(ticks, per_unit)
        elif high - low > (4 if (high - low) * share < np.log10(3) else 2) or abs(high) > 300:
            ticks = multiples(low, high, math.ceil((high - low) * share))
        elif high - low > 0.8:
            digits = [1, 2, 5] if (high - low) * share < np.log10(2) else [1, 3]
            ticks = np.add.outer(np.arange(math.floor(low), high), np.log10(digits)).ravel()
        else:
            numbers = round_ticks(10**low, 10**high, (10**high - 10**low) * share * 1.5)
            ticks = np.log10(numbers[numbers > 0])
        return [tick for tick in ticks.tolist() if low <= tick <= high]

    def labels(self, values: Sequence[float]) -> list[str]:
        if self._scale.levels or self._scale.kind == "share":
            return [_short(self._scale.written(x)) for x in values]
        if self._dates:
            return [self._date_labels.get(value, "") for value in values]
        if self.log and all(value == round(value) for value in values):
            return [power_of_ten(round(value)) for value in values]
        if self._in_thousands and not self.log and not any(x % 1000 for x in values):
            return [f"{label}k" for label in tick_labels([x / 1000 for x in values])]
        return tick_labels([10.0**value for value in values] if self.log else values)

    @property
    def _range(self) -> list[float]:
        return list(self._view.viewRange()[self._upright])

    @property
    def _length(self) -> float:
        return max(float(self._view.height() if self._upright else self._view.width()), 1.0)

    @property
    def _dates(self) -> bool:
        return self._scale.kind in ("date", "time")

    def _slanted_width(self) -> float:
        """That of the longest name, if the levels' names do not fit side by side."""
        levels = self._scale.levels
        widest = max((theme().metrics.horizontalAdvance(_short(x)) for x in levels), default=0)
        return widest if levels and widest + 6 > 0.94 * self._length / len(levels) else 0

    def _paint_up(self, painter: QPainter, shares: Ticks) -> None:
        (edge, length), colours, metrics = self.size().toTuple(), theme().colours, theme().metrics
        painter.drawLine(QLineF(edge - 1, -1, edge - 1, length + 1))
        end, ys = edge - _TICK, [(1 - share) * length for share, _ in shares]
        if self.grid:
            end = edge + self._view.width()
            painter.setPen(theme().pen(faded(colours.faint, 0.25), 0.8))
        painter.drawLines([QLineF(edge, y, end, y) for y in ys])
        painter.setPen(QColor(colours.text if self._of_names else colours.faint))
        right, drop = edge - _TICK - _GAP, metrics.capHeight() / 2
        for y, (_, text) in zip(ys, shares, strict=True):
            painter.drawText(QPointF(right - metrics.horizontalAdvance(text), y + drop), text)

    def _paint_across(self, painter: QPainter, shares: Ticks) -> None:
        length, metrics, slanted = self._length, theme().metrics, self._slanted_width()
        painter.drawLine(QLineF(-1, 1, length + 1, 1))
        xs = [share * length for share, _ in shares]
        painter.drawLines([QLineF(x, 0, x, _TICK) for x in xs])
        painter.setPen(QColor(theme().colours.faint))
        for x, (_, text) in zip(xs, shares, strict=True):
            width = metrics.horizontalAdvance(text)
            if slanted:
                painter.save()
                painter.translate(x, 0.7 * metrics.height())
                painter.rotate(-_SLANT)
                painter.drawText(QPointF(-width, metrics.capHeight() / 2), text)
                painter.restore()
            elif width / 2 - _OVERHANG <= x <= length + _OVERHANG - width / 2:
                painter.drawText(QPointF(x - width / 2, _TICK + metrics.ascent()), text)

    def _paint_title(self, painter: QPainter) -> None:
        """One that is too long gets smaller type, and then loses its middle."""
        metrics, room = theme().metrics, self._length + 10 * self._upright
        share = min(max(room / max(metrics.horizontalAdvance(self.title), 1) - 0.03, 0.75), 1)
        text = metrics.elidedText(self.title, Qt.TextElideMode.ElideMiddle, int(room / share))
        if self._upright:
            painter.translate(metrics.ascent(), self._length / 2)
            painter.rotate(-90)
        else:
            painter.translate(self._length / 2, self.size().height() - metrics.descent() - 1)
        painter.scale(share, share)
        painter.setPen(QColor(theme().colours.text))
        painter.drawText(QPointF(-metrics.horizontalAdvance(text) / 2, 0), text)


def _short(level: str) -> str:
    return clipped(" ".join(level.split()), _LONGEST_LEVEL)


def _crowded(ticks: Vector, pixels_per_unit: float) -> bool:
    """Whether their labels would touch, side by side."""
    if len(ticks) < 2:
        return False
    widest = max(map(theme().metrics.horizontalAdvance, tick_labels(ticks.tolist())))
    return bool((ticks[1] - ticks[0]) * pixels_per_unit < widest + 4)
