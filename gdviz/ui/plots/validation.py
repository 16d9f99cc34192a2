"""Cross-validated error against a setting, and θ against λ. Nothing in either is cut off."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal

from gdviz.core.arrays import Matrix, Vector
from gdviz.modelling.display.error_curves import ErrorCurves, tried_unpenalised
from gdviz.support.words import figure, power_of_ten
from gdviz.ui.plots.axis import Axis
from gdviz.ui.plots.legend import Key
from gdviz.ui.plots.plot import Plot, Pool
from gdviz.ui.theme import faded, theme
from gdviz.ui.widgets.basics import clipped

_MOST_PATHS = 40
_MOST_NAMED = 5
_GAP_TO_ZERO = 0.14
"""As a share of the range of log λ."""
_LEAST_SHARE = 0.03
"""Of the least validation error. Drawing lower errors would flatten the validation curve."""
_LAMBDA_TIP = "On a log scale, with a place of its own for 0. Click to choose."
_SETTINGS = {
    "lambda": ("penalty λ", _LAMBDA_TIP),
    "degree": ("degree", "The highest power of the features. Click to choose."),
    "features": ("number of features", "In the order in which they were selected."),
    "rows": ("number of training rows", "A random part of each fold's, on a log scale."),
}


class _AxisWithZero(Axis):
    zero: float | None = None
    """Where on a log scale 0 is put."""
    least = 0.0
    """No other tick lies below this."""

    def places(self, low: float, high: float, size: float) -> list[float]:
        ticks = super().places(low, high, size)
        if self.zero is None:
            return ticks
        return [self.zero, *(tick for tick in ticks if tick >= self.least)]

    def labels(self, values: Sequence[float]) -> list[str]:
        if values and values[0] == self.zero:
            return ["0", *super().labels(values[1:])]
        return super().labels(values)


class _SymmetricLogAxis(Axis):
    unit: int | None = None
    """The scale is linear within about 10 to this power of zero. None means everywhere."""

    def place(self, values: Matrix) -> Matrix:
        return values if self.unit is None else np.arcsinh(values / 10.0**self.unit) / np.log(10)

    def places(self, low: float, high: float, size: float) -> list[float]:
        if self.unit is None:
            return super().places(low, high, size)
        step = math.ceil(abs(high - low) * 20 * theme().scale / max(size, 1))
        ticks = np.arcsinh(10.0 ** np.arange(step if step > 1 else 1, 100, step)) / np.log(10)
        return [tick for tick in (*-ticks, 0.0, *ticks) if low <= tick <= high]

    def labels(self, values: Sequence[float]) -> list[str]:
        if self.unit is None:
            return super().labels(values)
        texts = (power_of_ten(self.unit + round(abs(value) - np.log10(2))) for value in values)
        return [f"-{t}" if v < 0 else t if v else "0" for v, t in zip(values, texts, strict=True)]


class _Tunable(Plot):
    """A plot with a setting along the bottom: a line marks its value, and a click picks one."""

    picked = Signal(float)
    across: _AxisWithZero
    up: _SymmetricLogAxis

    def __init__(self, name: str) -> None:
        super().__init__(name, _AxisWithZero, _SymmetricLogAxis)
        self.curves: ErrorCurves | None = None
        self._search = "lambda"
        self._value: float | None = None
        self.marker = self.add(pg.InfiniteLine(), 1)
        self.clicked.connect(self._pick)

    def show_curves(self, curves: ErrorCurves | None, search: str, value: float | None) -> None:
        """`value` is the setting's present one."""
        self.zoomed &= curves is self.curves
        self.curves, self._search, self._value = curves, search, value
        self.redraw()

    def redraw(self) -> None:
        self.view.childGroup.setVisible(self.curves is not None)
        if self.curves is None:
            self.legend.show_keys([])
            self.name_axes(_SETTINGS[self._search][0], "")
            self.say("")
            return
        across, candidates, value = self.across, self.curves.curve.candidates, self._value
        log = self._search in ("lambda", "rows")
        across.whole, across.zero = not log, None
        if self._search == "lambda":
            exponents = np.log10([*candidates, value or candidates[0]])
            across.least = exponents.min()
            across.zero = across.least - _GAP_TO_ZERO * np.ptp(exponents)
        self.set_log(log, self.up.log)
        keys, heights = self._draw(self.curves)
        across.refresh()
        self.up.refresh()
        far_off = self._search == "features" and (value or 0) > 2 * candidates[-1]
        marked = [] if value is None or far_off else [value]
        self.marker.setVisible(bool(marked))
        self.marker.setPen(theme().pen(theme().colours.text, 1.2, Qt.PenStyle.DashLine))
        if value is not None and marked:
            self.marker.setValue(self.place(marked)[0])
            name = {"lambda": "λ = ", "degree": "degree "}.get(self._search, "")
            keys.append(Key(f"now: {name}{figure(value)}", theme().colours.text, "dashed"))
        self.legend.show_keys(keys)
        shape = Qt.CursorShape
        self.canvas.setCursor(
            shape.ArrowCursor if self._search == "rows" else shape.PointingHandCursor
        )
        self.frame(self.place([*self._choices(self.curves), *marked]), heights)

    def place(self, values: Sequence[float] | Vector) -> Vector:
        """Where settings lie across."""
        if not self.across.log:
            return np.array(values, float)
        return np.array([math.log10(value) if value else self.across.zero for value in values])

    def _draw(self, curves: ErrorCurves) -> tuple[list[Key], Vector]:
        """Returns the legend, and the heights that were drawn."""
        raise NotImplementedError

    def _choices(self, curves: ErrorCurves) -> Vector:
        candidates = curves.curve.candidates
        return np.append(candidates, 0.0) if self._search == "lambda" else candidates

    def _pick(self, x: float, y: float) -> None:
        if self.curves:
            choices = self._choices(self.curves)
            self.picked.emit(float(choices[np.abs(self.place(choices) - x).argmin()]))


class ValidationPlot(_Tunable):
    def __init__(self) -> None:
        super().__init__("Cross-validated error")
        self.set_log(True, True)
        self.up.grid = True
        self.training, self.validation, self.choices = self.curve(3), self.curve(3), self.dots(4)
        self.marks_best = True
        self.at_zero, self._to_zero = self.dots(3), [self.curve(2), self.curve(2)]
        self._edges = [(pg.PlotCurveItem(), pg.PlotCurveItem()) for _ in range(2)]
        self._bands = [self.add(pg.FillBetweenItem(*edges)) for edges in self._edges]
        self.finish()

    def _draw(self, curves: ErrorCurves) -> tuple[list[Key], Vector]:
        curve, zero, colours, size = (
            curves.curve,
            curves.unpenalised,
            theme().colours,
            theme().scale,
        )
        parts = [curve, zero] if zero else [curve]
        bands = np.array(
            [
                curves.band(np.hstack([part.training for part in parts]), held=False),
                curves.band(np.hstack([part.validation for part in parts]), held=True),
            ]
        )
        # A model that goes through every row has no error but rounding's, which has no logarithm.
        floor = max(_LEAST_SHARE * bands[1, 0].min(), 1e-15 * bands[0, 0].max(), 1e-150)
        heights, count = np.log10(np.maximum(bands, floor)), len(curve.candidates)
        xs = self.place(np.concatenate([part.candidates for part in parts]))
        inks = theme().run_colour(1), theme().run_colour(0)
        for index, item in enumerate((self.training, self.validation)):
            (mean, *edges), ink = heights[index], inks[index]
            item.setData(xs[:count], mean[:count], pen=theme().pen(ink, 2.2))
            dotted = theme().pen(ink, 1.5, Qt.PenStyle.DotLine)
            self._to_zero[index].setData(xs[count - 1 :], mean[count - 1 :], pen=dotted)
            for edge, ys in zip(self._edges[index], edges, strict=True):
                edge.setData(xs[:count], ys[:count])
            self._bands[index].setBrush(faded(ink, 0.2))
        alone = slice(count if count > 1 else 0, None)
        ends = heights[:, 0, alone].T.ravel()
        self.at_zero.setData(
            np.repeat(xs[alone], 2), ends, size=9 * size, brush=[*inks] * len(xs[alone])
        )
        keys = [Key("training folds", inks[0]), Key("validation", inks[1])]
        self.choices.setVisible(self.marks_best)
        if self.marks_best:
            chosen, sizes = [curve.best, curve.simplest_good], [19 * size, 12 * size]
            marks = {"symbol": ["star", "d"], "size": sizes, "brush": colours.text}
            self.choices.setData(xs[chosen], heights[1, 0, chosen], **marks)
            keys += [Key("best", colours.text, "star"), Key("1 SE", colours.text, "d")]
        setting, tip = _SETTINGS[self._search]
        if self._search == "features" and curves.dataset.predictors.chosen:
            setting = "number of features and terms"
        self.name_axes(setting, curves.error_name, (tip, "Of all the folds' rows, on a log scale."))
        self.title.setText("Learning curve" if self._search == "rows" else self.name)
        self.say(self._caption(curves, floor if bands[:, 0].min() < floor else None))
        return keys, np.append(heights[:, :, :count], ends)

    def _caption(self, curves: ErrorCurves, floor: float | None) -> str:
        remarks = [f"{len(curves.curve.validation)} folds. Bands: one standard error."]
        if curves.rows < curves.dataset.training.count:
            remarks.append(f"From a sample of {curves.rows:,} rows.")
        if self._search == "lambda" and not tried_unpenalised(curves.dataset):
            remarks.append("With so many terms, λ = 0 was not tried.")
        elif self._search == "lambda" and not curves.unpenalised:
            remarks.append("At λ = 0, some folds have no optimum.")
        last, features = int(curves.curve.candidates[-1]), curves.dataset.predictors.size
        if self._search == "features" and last < features:
            remarks.append(f"Selection stops at {last:,} of {features:,}.")
        if self._search == "degree" and last == 1:
            remarks.append("Degree 2 is too large to try here.")
        if self._search == "rows" and curves.dataset.family.has_classes and not curves.settings.lam:
            remarks.append("Where a few rows separate the classes, a penalty is added.")
        if curves.dataset.target.is_log:
            remarks.append("These are errors of the logarithm, unlike the verdict's.")
        if curves.dataset.limits:
            remarks.append("The limits are not applied.")
        if floor:
            remarks.append(f"Errors below {figure(floor, 2)} are drawn at that height.")
        return " ".join(remarks)


class PathsPlot(_Tunable):
    def __init__(self) -> None:
        super().__init__("Coefficient paths")
        self.paths, self.at_zero = Pool(partial(self.curve, 2)), self.dots(3)
        self.entries = self.dots(3.5)
        self.finish()

    def _draw(self, curves: ErrorCurves) -> tuple[list[Key], Vector]:
        assert curves.slopes is not None
        sizes = np.nan_to_num(np.abs(curves.slopes))
        at_best = sizes[curves.curve.best]
        # The first λ at which each is not zero. Of those that enter together, the largest leads.
        sparse, used = bool(curves.settings.l1_ratio), sizes[:-1] > 0
        entry = np.where(used.any(axis=0), used.argmax(axis=0), len(used))
        by_entry = np.lexsort((-sizes[entry, np.arange(len(entry))], entry))
        named = (by_entry if sparse else np.argsort(-at_best))[:_MOST_NAMED].tolist()
        terms = list(dict.fromkeys([*named, *np.argsort(-sizes.max(axis=0))]))[:_MOST_PATHS]
        # Far below the best λ, coefficients may grow so large that the rest would look flat.
        wide = sizes.max() > 8 * at_best.max() > 0
        self.up.unit = math.floor(math.log10(at_best.max())) - 1 if wide else None
        heights, xs = self.up.place(curves.slopes[:, terms]), self.place(self._choices(curves))
        inks = [theme().run_colour(rank) for rank in range(len(named))]
        keys = [Key(clipped(curves.names[t], 20), ink) for t, ink in zip(named, inks, strict=True)]
        inks += [faded(theme().colours.faint, 0.5)] * (len(terms) - len(named))
        for rank, item in enumerate(self.paths.take(len(terms))):
            pen = theme().pen(inks[rank], 1.8 if rank < len(named) else 1)
            item.setData(xs[:-1], heights[:-1, rank], pen=pen)
            item.setZValue(2.5 if rank < len(named) else 2)
        ends = np.full(len(terms), xs[-1]), np.nan_to_num(heights[-1])
        self.at_zero.setData(*ends, size=6 * theme().scale, brush=inks)
        self.at_zero.setVisible(bool(np.isfinite(heights[-1]).all()))
        entering = [rank for rank, t in enumerate(terms) if sparse and 0 < entry[t] < len(used)]
        self.entries.setData(
            [xs[entry[terms[rank]] - 1] for rank in entering],
            [0.0] * len(entering),
            symbol="t1",
            size=9 * theme().scale,
            brush=[inks[rank] for rank in entering],
        )
        if entering:
            keys.append(Key("enters", theme().colours.text, "t1"))
        scale = "on a log scale either side of 0" if wide else "on a linear scale"
        tips = _LAMBDA_TIP, f"The optimum's coefficient of each scaled term, {scale}."
        self.name_axes("penalty λ", "θ (scaled, ±log)" if wide else "θ (scaled)", tips)
        count = len(curves.names)
        remarks = ["Named in the order in which they enter, as λ falls."] if sparse else []
        if count > len(terms):
            remarks.append(f"The {len(terms)} largest of {count:,}.")
        self.say(" ".join(remarks))
        return keys, np.ravel(heights)
