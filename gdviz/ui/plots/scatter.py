"""Points or a curve beside a reference line: the Model view's diagnostic plots."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Qt

from gdviz.core.arrays import Matrix, Vector
from gdviz.ui.plots.legend import Key
from gdviz.ui.plots.plot import Plot
from gdviz.ui.theme import faded, theme


class Series(NamedTuple):
    name: str
    """Which rows it is of."""
    xs: Vector
    ys: Vector


class Figure(NamedTuple):
    title: str
    axes: tuple[str, str]
    tip: str
    """How to read it."""
    series: Sequence[Series]
    """A second is that of the held-out rows."""
    reference: tuple[float, float]
    """The intercept and slope of the line to compare with."""
    joined: bool = False
    caption: str = ""
    band: tuple[float, str] | None = None
    """A distance from zero, and what to call the first series' points that lie beyond it."""


class ScatterPlot(Plot):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.figure: Figure | None = None
        self.points, self.line, self._reference = self.dots(1), self.curve(1), self.curve(2)
        self.held_out, self.rings, self._band = self.dots(1.5), self.dots(1.2), self.curve(2)
        self.finish()

    def show_figure(self, figure: Figure | None) -> None:
        self.figure, self.zoomed = figure, False
        self.redraw()

    def redraw(self) -> None:
        figure, colours = self.figure, theme().colours
        for item in (
            self.points,
            self.held_out,
            self.rings,
            self.line,
            self._reference,
            self._band,
        ):
            item.clear()
        if figure is None:
            self.legend.show_keys([])
            return
        self.title.setText(figure.title)
        self.name_axes(*figure.axes, figure.tip)
        self.say(figure.caption)
        parts = [np.clip([series.xs, series.ys], -1e100, 1e100) for series in figure.series]
        xs, ys = np.hstack(parts)
        many, keys = len(xs) > 300, []
        looks = (self.points, colours.points, "o"), (self.held_out, colours.runs[0], "x")
        for series, part, (item, ink, symbol) in zip(figure.series, parts, looks, strict=False):
            keys.append(Key(series.name, ink, "line" if figure.joined else symbol))
            if figure.joined:
                self.line.setData(*part, pen=theme().pen(ink, 2.2))
            else:
                size = (4 if many else 6) * theme().scale * (1.4 if symbol == "x" else 1)
                brush = faded(ink, 0.4 if many and symbol == "o" else 0.8)
                item.setData(*part, size=size, symbol=symbol, brush=brush)
        (intercept, slope), ends = figure.reference, np.array([xs.min(), xs.max()])
        dashed = theme().pen(colours.text, 1, Qt.PenStyle.DashLine)
        self._reference.setData(ends, intercept + slope * ends, pen=dashed)
        if figure.band:
            keys.append(self._show_band(*figure.band, parts[0], ends, many))
        self.legend.show_keys(keys)
        self.frame(xs, ys)

    def _show_band(self, half: float, name: str, points: Matrix, ends: Vector, many: bool) -> Key:
        ink, scale = theme().colours.warning, theme().scale
        pen, heights = theme().pen(ink, 1, Qt.PenStyle.DotLine), np.repeat([-half, half], 2)
        self._band.setData(np.tile(ends, 2), heights, pen=pen, connect="pairs")
        beyond = points[:, np.abs(points[1]) > half]
        self.rings.setData(
            *beyond, size=(6 if many else 12) * scale, brush=None, pen=theme().pen(ink)
        )
        return Key(name, ink, "ring")
