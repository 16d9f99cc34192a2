"""Cross-validated error against λ, the degree or the number of features, and θ against λ."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.evaluation.validation import Curve, standard_error
from gdviz.ui.plots.plot import Plot, Pool
from gdviz.ui.theme import faded, theme
from gdviz.ui.widgets.basics import clipped

_MOST_PATHS = 40
_MOST_NAMED = 5


class _Tunable(Plot):
    """A plot with a setting along the bottom: a line marks its value, and a click picks one."""

    picked = Signal(float)

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.candidates: Vector = np.empty(0)
        self._log = False
        self._value: float | None = None
        self.marker = self.add(pg.InfiniteLine(), 1)
        self.canvas.setCursor(Qt.CursorShape.PointingHandCursor)
        self.clicked.connect(self._pick)

    def mark(self, value: float | None) -> None:
        self._value = value
        self.marker.setVisible(bool(value))
        self.marker.setPen(theme().pen(theme().colours.text, 1, Qt.PenStyle.DashLine))
        if value:
            self.marker.setValue(np.log10(value) if self._log else value)

    @property
    def _xs(self) -> Vector:
        return np.log10(self.candidates) if self._log else self.candidates

    def _pick(self, x: float, y: float) -> None:
        if len(self.candidates):
            self.picked.emit(float(self.candidates[np.abs(self._xs - x).argmin()]))


class ValidationPlot(_Tunable):
    def __init__(self) -> None:
        super().__init__("Cross-validated error")
        self._curve: Curve | None = None
        self.plot.showGrid(x=False, y=True, alpha=0.25)
        self.training, self.validation, self.choices = self.curve(3), self.curve(3), self.dots(4)
        self._edges = [(pg.PlotCurveItem(), pg.PlotCurveItem()) for _ in range(2)]
        self._bands = [self.add(pg.FillBetweenItem(*edges)) for edges in self._edges]
        self._names = [self.add(pg.TextItem(), 5) for _ in range(4)]
        self.finish()

    def show_curve(self, curve: Curve | None, setting: str, error: str, log: bool) -> None:
        if curve is not self._curve:
            self._curve, self._log, self.zoomed = curve, log, False
            self.candidates = curve.candidates if curve else np.empty(0)
            self.plot.getAxis("bottom").whole = not log
            self.name_axes(setting, error)
            self.redraw()

    def redraw(self) -> None:
        curve = self._curve
        self.view.childGroup.setVisible(curve is not None)
        if curve is None:
            return
        self.set_log(self._log, True)
        xs, colours = self._xs, theme().colours
        scale = curve.training.mean(axis=0).max()
        floor = max(1e-6 * curve.validation.mean(axis=0).min(), 1e-30 * scale, 1e-300)
        lines = []
        for item, errors, edges, band, colour in zip(
            (self.training, self.validation),
            (curve.training, curve.validation),
            self._edges,
            self._bands,
            (theme().run_colour(1), theme().run_colour(0)),
            strict=True,
        ):
            mean, spread = np.maximum(errors.mean(axis=0), floor), standard_error(errors)
            lines.append(np.log10(mean))
            item.setData(xs, lines[-1], pen=theme().pen(colour, 2.2))
            edges[0].setData(xs, np.log10(np.maximum(mean - spread, mean / 10)))
            edges[1].setData(xs, np.log10(mean + spread))
            band.setBrush(faded(colour, 0.2))
        best, simplest = curve.best, curve.simplest_good
        self.choices.setData(
            xs[[best, simplest]],
            lines[1][[best, simplest]],
            symbol=["star", "d"],
            size=[19 * theme().scale, 12 * theme().scale],
            brush=colours.text,
        )
        top = min(lines[1].max(), max(lines[0].max(), lines[1].min()) + 1.2)
        clear = np.abs(xs - xs[best]) >= 0.3 * np.ptp(xs)
        apart = int(np.argmax(np.where(clear, np.minimum(lines[1], top) - lines[0], -np.inf)))
        side = float(xs[apart] > xs.mean())
        named: tuple[tuple[str, int, Vector, tuple[float, float], QColor | str], ...] = (
            ("training", apart, lines[0], (side, -0.1), theme().run_colour(1)),
            ("validation", apart, np.minimum(lines[1], top), (side, 1.1), theme().run_colour(0)),
            ("best", best, lines[1], (0.5, -0.35), colours.text),
            ("1 SE" if simplest != best else "", simplest, lines[1], (0.5, 1.3), colours.text),
        )
        for item, (text, index, ys, anchor, ink) in zip(self._names, named, strict=True):
            item.setFont(self.font())
            item.setText(text, ink)
            item.setAnchor(anchor)
            item.setPos(xs[index], ys[index])
        room = 0.06 * (top - lines[0].min())
        self.frame(xs, [lines[0].min() - room, lines[1].min() - room, top + room, lines[0].max()])
        self.mark(self._value)


class PathsPlot(_Tunable):
    def __init__(self) -> None:
        super().__init__("Coefficient paths")
        self._log = True
        self._slopes: Matrix = np.empty((0, 0))
        self._framed = self._slopes
        self._terms: Sequence[str] = ()
        self.paths = Pool(partial(self.curve, 2))
        self._names = Pool(lambda: self.add(pg.TextItem(anchor=(0, 0.9)), 3))
        self.name_axes("λ", "θ (scaled)")
        self.finish()

    def show_paths(
        self, lambdas: Vector, slopes: Matrix, terms: Sequence[str], best: float = 0
    ) -> None:
        if lambdas is not self.candidates:
            # Far below the best λ, coefficients may grow so large that the rest look flat.
            self._framed = slopes[lambdas >= best / 300]
            self.candidates, self._slopes, self._terms, self.zoomed = lambdas, slopes, terms, False
            self.redraw()

    def redraw(self) -> None:
        self.view.childGroup.setVisible(bool(self._slopes.size))
        if not self._slopes.size:
            return
        self.set_log(True, False)
        xs, slopes = self._xs, self._framed
        largest = np.argsort(-np.abs(slopes).max(axis=0))[:_MOST_PATHS]
        for rank, (item, term) in enumerate(
            zip(self.paths.take(len(largest)), largest, strict=True)
        ):
            leading = rank < _MOST_NAMED
            colour = theme().run_colour(rank) if leading else faded(theme().colours.faint, 0.5)
            item.setData(xs, self._slopes[:, term], pen=theme().pen(colour, 1.8 if leading else 1))
        written: list[float] = []
        for rank, item in enumerate(self._names.take(min(len(largest), _MOST_NAMED))):
            y = slopes[-1, largest[rank]]
            clear = all(abs(y - other) > 0.11 * np.ptp(slopes) for other in written)
            written += [y] * clear
            item.setFont(self.font())
            item.setText(clipped(self._terms[largest[rank]], 24) * clear, theme().run_colour(rank))
            item.setPos(xs[len(slopes) - 1], y)
        hidden = slopes.shape[1] > _MOST_PATHS
        self.say(f"The {_MOST_PATHS} largest of {slopes.shape[1]:,}." if hidden else "")
        self.frame(xs, [slopes.min(), slopes.max() + 0.1 * np.ptp(slopes)])
        self.mark(self._value)
