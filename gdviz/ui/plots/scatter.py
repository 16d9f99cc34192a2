"""Points or a curve beside a reference line: the Model view's diagnostic plots."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Qt

from gdviz.core.arrays import Vector
from gdviz.ui.plots.plot import Plot
from gdviz.ui.theme import faded, theme


class Figure(NamedTuple):
    title: str
    axes: tuple[str, str]
    xs: Vector
    ys: Vector
    reference: tuple[float, float] | None
    """The intercept and slope of the line that a good model's points would follow."""
    joined: bool = False
    caption: str = ""


class ScatterPlot(Plot):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.figure: Figure | None = None
        self.points, self.line, self._reference = self.dots(1), self.curve(1), self.curve(2)
        self.finish()

    def show_figure(self, figure: Figure | None) -> None:
        self.figure, self.zoomed = figure, False
        self.redraw()

    def redraw(self) -> None:
        figure, colours = self.figure, theme().colours
        for item in (self.points, self.line, self._reference):
            item.clear()
        if figure is None:
            return
        self.title.setText(figure.title)
        self.name_axes(*figure.axes)
        self.say(figure.caption)
        xs, ys = np.clip(figure.xs, -1e100, 1e100), np.clip(figure.ys, -1e100, 1e100)
        if figure.joined:
            self.line.setData(xs, ys, pen=theme().pen(colours.points, 2.2))
        else:
            many = len(xs) > 300
            brush = faded(colours.points, 0.4 if many else 0.8)
            self.points.setData(xs, ys, size=(4 if many else 6) * theme().scale, brush=brush)
        if figure.reference:
            (intercept, slope), ends = figure.reference, np.array([xs.min(), xs.max()])
            dashed = theme().pen(colours.text, 1, Qt.PenStyle.DashLine)
            self._reference.setData(ends, intercept + slope * ends, pen=dashed)
        self.frame(xs, ys)
