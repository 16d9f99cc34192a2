"""An axis with few, round ticks, labelled with as many digits as tell them apart."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter

from gdviz.core.arrays import Vector
from gdviz.modelling.display.date_ticks import date_ticks
from gdviz.modelling.display.exploring.scales import Scale
from gdviz.modelling.display.ticks import multiples, round_ticks, tick_labels
from gdviz.modelling.features.date import DateInput
from gdviz.support.words import power_of_ten
from gdviz.ui.theme import theme
from gdviz.ui.widgets.basics import clipped

_SLANT, _LONGEST_LEVEL = 40, 20


class Axis(pg.AxisItem):  # type: ignore[misc]
    whole = False
    """Whether only whole numbers make sense on it."""
    _scale, _in_thousands = Scale(""), False
    _date_labels: dict[float, str]

    def show_dates(self, dates: DateInput | None) -> None:
        """Its numbers are the days of this input, or else plain numbers."""
        kind: Any = "number" if dates is None else "time" if dates.order == "time" else "date"
        self.show_scale(Scale("", kind))

    def show_scale(self, scale: Scale) -> None:
        if scale != self._scale:
            self._scale, self.picture = scale, None
            self.whole = scale.kind == "count"
            self.textWidth = self.textHeight = 0
            self.update()
        self._make_room()

    @property
    def _dates(self) -> bool:
        return self._scale.kind in ("date", "time")

    def resizeEvent(self, event: Any = None) -> None:
        super().resizeEvent(event)
        self._make_room()

    def _slanted_width(self) -> float:
        """That of the longest name, if the levels' names do not fit side by side."""
        levels = self._scale.levels if self.orientation == "bottom" else ()
        widest = max((theme().metrics.horizontalAdvance(_short(x)) for x in levels), default=0)
        return widest if levels and widest + 6 > 0.94 * self.width() / len(levels) else 0

    def _make_room(self) -> None:
        slanted, line = self._slanted_width(), theme().metrics.height()
        height = slanted * math.sin(math.radians(_SLANT)) + 2.2 * line if slanted else None
        if self.orientation == "bottom" and height != self.fixedHeight:
            self.setHeight(height)

    def _paint_slanted(self, painter: QPainter, width: float) -> None:
        (low, high), line = self.range, theme().metrics.height()
        painter.setPen(self.textPen())
        painter.setFont(self.style["tickFont"])
        painter.setClipRect(self.boundingRect().adjusted(-width, 0, 0, 0))
        for position, level in enumerate(self._scale.levels):
            if low <= position <= high:
                painter.save()
                painter.translate((position - low) / (high - low) * self.width(), 0.7 * line)
                painter.rotate(-_SLANT)
                side = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
                painter.drawText(
                    QRectF(-width - 2, -line / 2, width + 2, line), side, _short(level)
                )
                painter.restore()

    def paint(self, painter: QPainter, *rest: Any) -> None:
        # Qt's SVG writer keeps the last item's clip until it is given another.
        painter.setClipRect(self.boundingRect().adjusted(-2, -2, 2, 2))
        super().paint(painter, *rest)
        if width := self._slanted_width():
            self._paint_slanted(painter, width)

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        low, high = sorted((low, high))
        if levels := self._scale.levels:
            # Names that would overlap one above the other are thinned out.
            room = size / (high - low) / theme().metrics.ascent()
            step = math.ceil(1 / max(room, 0.01)) if self.orientation == "left" else 1
            return [(1.0, [at for at in range(0, len(levels), step) if low <= at <= high])]
        pixels = (28 if self.orientation == "left" else 66) * theme().scale
        share = min(pixels / max(size, 1), 0.3)
        if self._dates:
            least, times = (high - low) * share, self._scale.kind == "time"
            # A whole date is wider than a month or a year.
            wide = self.orientation != "left" and least < 14 and not times
            self._date_labels = date_ticks(low, high, least * (1.3 if wide else 1), times)
            return [(1.0, list(self._date_labels))]
        if not self.logMode:
            ticks = round_ticks(low, high, max((high - low) * share, self.whole))
            if len(ticks) < 2:
                # One tick gives no scale.
                ticks = round_ticks(low, high, max((high - low) * 0.2, self.whole))
            per_unit = size / ((high - low) or 1.0)
            if self.orientation != "left" and ticks[2:].size and _crowded(ticks, per_unit):
                ticks = ticks[::2]
            # Two are the fewest that give a scale, so those get shorter labels.
            self._in_thousands = self.orientation != "left" and _crowded(ticks, per_unit)
        elif high - low > 2 or abs(high) > 300:
            ticks = multiples(low, high, math.ceil((high - low) * share))
        elif high - low > 0.8:
            ticks = np.add.outer(np.arange(math.floor(low), high), np.log10([1, 3])).ravel()
        else:
            numbers = round_ticks(10**low, 10**high, (10**high - 10**low) * share * 1.5)
            ticks = np.log10(numbers[numbers > 0])
        return [(1.0, ticks[(ticks >= low) & (ticks <= high)].tolist())]

    def tickStrings(self, values: Sequence[float], scale: float, spacing: float) -> list[str]:
        if self._scale.levels or self._scale.kind == "share":
            return ["" if self._slanted_width() else _short(self._scale.written(x)) for x in values]
        if self._dates:
            return [self._date_labels.get(value, "") for value in values]
        if self.logMode and all(value == round(value) for value in values):
            return [power_of_ten(round(value)) for value in values]
        if self._in_thousands and not self.logMode and not any(x % 1000 for x in values):
            return [f"{label}k" for label in tick_labels([x / 1000 for x in values])]
        return tick_labels([10.0**value for value in values] if self.logMode else values)


def _short(level: str) -> str:
    return clipped(" ".join(level.split()), _LONGEST_LEVEL)


def _crowded(ticks: Vector, pixels_per_unit: float) -> bool:
    """Whether their labels would touch, side by side."""
    if len(ticks) < 2:
        return False
    widest = max(map(theme().metrics.horizontalAdvance, tick_labels(ticks.tolist())))
    return bool((ticks[1] - ticks[0]) * pixels_per_unit < widest + 4)
