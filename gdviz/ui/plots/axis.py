"""An axis with few, round ticks, labelled with as many digits as tell them apart."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QPainter

from gdviz.core.arrays import Vector
from gdviz.modelling.display.date_ticks import date_ticks
from gdviz.modelling.display.ticks import multiples, round_ticks, tick_labels
from gdviz.modelling.features.date import DateInput
from gdviz.support.words import power_of_ten
from gdviz.ui.theme import theme


class Axis(pg.AxisItem):  # type: ignore[misc]
    whole = False
    """Whether only whole numbers make sense on it."""
    _dates: DateInput | None = None
    _date_labels: dict[float, str]

    def show_dates(self, dates: DateInput | None) -> None:
        """Its numbers are the days of this input, or else plain numbers."""
        if dates != self._dates:
            self._dates, self.picture = dates, None
            self.update()

    def paint(self, painter: QPainter, *rest: Any) -> None:
        # Qt's SVG writer keeps the last item's clip until it is given another.
        painter.setClipRect(self.boundingRect().adjusted(-2, -2, 2, 2))
        super().paint(painter, *rest)

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        low, high = sorted((low, high))
        pixels = (28 if self.orientation == "left" else 66) * theme().scale
        share = min(pixels / max(size, 1), 0.3)
        if self._dates:
            least, times = (high - low) * share, self._dates.order == "time"
            # A whole date is wider than a month or a year.
            wide = self.orientation != "left" and least < 14 and not times
            self._date_labels = date_ticks(low, high, least * (1.3 if wide else 1), times)
            return [(1.0, list(self._date_labels))]
        if not self.logMode:
            ticks = round_ticks(low, high, max((high - low) * share, self.whole))
            if len(ticks) < 2:
                # One tick gives no scale.
                ticks = round_ticks(low, high, max((high - low) * 0.2, self.whole))
            if self.orientation != "left" and _crowded(ticks, size / ((high - low) or 1.0)):
                ticks = ticks[::2]
        elif high - low > 2 or abs(high) > 300:
            ticks = multiples(low, high, math.ceil((high - low) * share))
        elif high - low > 0.8:
            ticks = np.add.outer(np.arange(math.floor(low), high), np.log10([1, 3])).ravel()
        else:
            numbers = round_ticks(10**low, 10**high, (10**high - 10**low) * share * 1.5)
            ticks = np.log10(numbers[numbers > 0])
        return [(1.0, ticks[(ticks >= low) & (ticks <= high)].tolist())]

    def tickStrings(self, values: Sequence[float], scale: float, spacing: float) -> list[str]:
        if self._dates:
            return [self._date_labels.get(value, "") for value in values]
        if self.logMode and all(value == round(value) for value in values):
            return [power_of_ten(round(value)) for value in values]
        return tick_labels([10.0**value for value in values] if self.logMode else values)


def _crowded(ticks: Vector, pixels_per_unit: float) -> bool:
    """Whether their labels would touch, side by side. Two are the fewest that give a scale."""
    if len(ticks) < 3:
        return False
    widest = max(map(theme().metrics.horizontalAdvance, tick_labels(ticks.tolist())))
    return bool((ticks[1] - ticks[0]) * pixels_per_unit < widest + 4)
