"""The rows in the fit plot, with their residuals, their mistakes and the shading behind them."""

from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor

from gdviz.core.arrays import Mask, Matrix, Vector
from gdviz.modelling.display.fit_preview import FitPreview
from gdviz.ui.plots.fit.axes import Axes, Places
from gdviz.ui.plots.fit.every_row import Scored
from gdviz.ui.plots.legend import Key
from gdviz.ui.plots.plot import Plot, Pool
from gdviz.ui.theme import faded, theme
from gdviz.ui.widgets.basics import clipped

_SYMBOLS = ("o", "t1", "s", "d", "t")
_MOST_BOLD_RINGS = 100
_MOST_KEYS = 12
_SHADES = 64
_DEEPEST_SHADE = 0.3


class RowMarks:
    def __init__(self, plot: Plot) -> None:
        self.shading = plot.add(pg.ImageItem(axisOrder="col-major"), -2)
        self.residuals, self.mistakes = plot.curve(0), plot.dots(2)
        self.threshold = plot.curve(0)
        self.threshold.setSegmentedLineMode("off")
        self.training, self.held_out = Pool(partial(plot.dots, 1)), Pool(partial(plot.dots, 1))
        """Dots for each class, or for all the rows."""
        self.curves = Pool(partial(plot.curve, 0.5))
        self.places: Places = np.empty(0), np.empty(0)
        """Of every row of the preview."""
        self._groups: list[tuple[Any, Mask]] = []
        self._look: object = None

    def style(self, preview: FitPreview, residuals: bool) -> None:
        colours, held, many = theme().colours, preview.held, len(preview.targets) > 200
        count, styles = len(preview.classes or [None]), []
        pairs = zip(self.training.take(count), self.held_out.take(count), strict=True)
        for code, (trained, tested) in enumerate(pairs):
            own, ink = (preview.targets == code) | (count == 1), theme().class_colour(code)
            styles.append((trained, own & ~held, ink, _symbol(code)))
            styles.append((tested, own & held, ink if count > 1 else QColor(colours.text), "x"))
        self._groups = [(item, rows) for item, rows, _, _ in styles]
        size = (5 if many else 7.5) * theme().scale
        if (look := (colours, size, count)) != self._look:
            self._look = look
            for item, _, colour, symbol in styles:
                item.clear()
                item.opts.update(symbol=symbol, size=size * (1.2 if symbol == "x" else 1))
                item.setBrush(faded(colour, 0.55 if many else 0.85))
            self.mistakes.clear()
            self.mistakes.opts.update(size=2 * size, brush=pg.mkBrush(None))
            self.mistakes.setPen(pg.mkPen(colours.bad, width=1.3 * theme().scale))
            self.residuals.setPen(theme().pen(faded(colours.faint, 0.6)))
            self.shading.setLookupTable(_shades())
        self.residuals.setVisible(residuals)

    def show(self, sample: Scored, marked: Scored, with_dots: bool) -> None:
        """`marked` has the rows whose residuals are drawn: the sample again, or all of them."""
        xs, ys = self.places = sample.places
        for item, rows in self._groups:
            item.setVisible(with_dots)
            move(item, xs[rows], ys[rows])
        shown = marked.scores.size and self.residuals.isVisible()
        feet, ends = marked.axes.feet(marked.scores) if shown else None, [np.empty(0)] * 2
        if feet is not None:
            xs, ys, feet = (values[marked.dots] for values in (*marked.places, feet))
            ends = [np.repeat(xs, 2), np.column_stack([ys, feet]).ravel()]
        self.residuals.setData(*ends, connect="pairs")

    def show_classes(
        self, axes: Axes, weights: Vector | None, marked: Scored, threshold: float | None
    ) -> list[Key]:
        """The shading, the threshold and the mistakes, with their keys."""
        preview, colours = marked.axes.preview, theme().colours
        classified = weights is not None and bool(preview.classes)
        self.mistakes.setVisible(classified)
        self._show_probabilities(axes, weights if classified else None, threshold)
        line = axes.threshold_line(threshold) if classified and threshold is not None else None
        self.threshold.setVisible(line is not None)
        if not classified:
            return []
        wrong = preview.mistaken(marked.scores, threshold)
        ring(self.mistakes, marked, wrong)
        # A crowd of rings would hide the rows.
        self.mistakes.setOpacity(min(_MOST_BOLD_RINGS / max(len(self.mistakes.data), 1), 1) ** 0.7)
        keys = [Key(_mistakes(preview, wrong), colours.bad, "ring")]
        if line is not None:
            self.threshold.setData(*line, pen=theme().pen(colours.text, 1.2, Qt.PenStyle.DotLine))
            keys.append(Key(f"threshold {threshold:.3g}", colours.text, "dotted"))
        elif threshold is not None:
            keys.append(Key(f"boundary at probability {threshold:.3g}", colours.text, "none"))
        return keys

    def _show_probabilities(
        self, axes: Axes, weights: Vector | None, threshold: float | None
    ) -> None:
        dataset, shares, curves = axes.preview.dataset, None, list[Places]()
        if dataset and weights is not None:
            with np.errstate(all="ignore"):
                shares, curves = axes.probabilities(weights), axes.class_curves(dataset, weights)
        for code, item in enumerate(self.curves.take(len(curves))):
            item.setData(
                *curves[code], pen=theme().pen(theme().class_colour(code), 2), connect="finite"
            )
        self.shading.setVisible(shares is not None)
        if shares is None:
            return
        if shares.ndim > 2:
            self.shading.setImage(_regions(np.nan_to_num(shares)), levels=(0, 255))
        else:
            # The colours meet where the predicted class changes.
            leans = np.interp(shares, [0, 0.5 if threshold is None else threshold, 1], [0, 0.5, 1])
            self.shading.setImage(np.nan_to_num(leans, nan=0.5), levels=(0, 1))
        (left, right), (bottom, top) = axes.box
        self.shading.setRect(QRectF(left, bottom, right - left, top - bottom))


def move(dots: Any, xs: Vector, ys: Vector) -> None:
    """Setting new data would style every dot again, which is a third of a frame."""
    if len(dots.data) != len(xs):
        dots.setData(xs, ys)
    elif not (np.array_equal(dots.data["x"], xs) and np.array_equal(dots.data["y"], ys)):
        dots.prepareGeometryChange()
        dots.data["x"], dots.data["y"], dots.bounds = xs, ys, [None, None]
        dots.invalidate()


def ring(rings: Any, scored: Scored, marked: Mask) -> None:
    """Those of the marked rows that are dots."""
    xs, ys = (values[scored.dots][marked[scored.dots]] for values in scored.places)
    move(rings, xs, ys)


def row_keys(preview: FitPreview, of_all: bool) -> list[Key]:
    """`of_all` says that every row is drawn in place of the sample, and all as round dots."""
    colours, dataset, drawn = theme().colours, preview.dataset, len(preview.positions)
    sampled = dataset is not None and drawn < dataset.training.count
    text = f"{drawn:,} of {dataset.training.count:,} rows" if dataset and sampled else "training"
    if dataset and of_all:
        text = f"all {dataset.training.count:,} {'training ' * bool(dataset.held_out)}rows"
    keys = [Key(text, colours.points, "o")] if sampled or preview.held.any() else []
    if classes := preview.classes:
        of = f"{clipped(preview.target, 16)} = " if len(classes) == 2 else ""
        keys = [
            Key(of + clipped(name, 16), theme().class_colour(code), _symbol(0 if of_all else code))
            for code, name in enumerate(classes[:_MOST_KEYS])
        ]
        if len(classes) > _MOST_KEYS:
            keys.append(Key(f"and {len(classes) - _MOST_KEYS} more", "transparent", "o"))
    if preview.held.any() and not (of_all and classes):
        keys.append(Key("held out", colours.text, "o" if of_all else "x"))
    return keys


def count_of(preview: FitPreview, marked: Mask) -> str:
    """`3 of 20`, of the preview's training rows."""
    assert preview.dataset
    drawn = " sampled" if len(preview.positions) < preview.dataset.training.count else ""
    return _share(marked[~preview.held]) + drawn


def _mistakes(preview: FitPreview, wrong: Mask) -> str:
    text = f"wrong: {count_of(preview, wrong)}"
    return f"{text}, {_share(wrong[preview.held])} held out" if preview.held.any() else text


def _share(rows: Mask) -> str:
    # Padded, so that the legend keeps its shape and the plot its size as the count changes.
    total = f"{len(rows):,}"
    return f"{np.count_nonzero(rows):,}".rjust(len(total), "\N{FIGURE SPACE}") + f" of {total}"


def _symbol(code: int) -> str:
    return _SYMBOLS[code % len(_SYMBOLS)]


def _regions(shares: Matrix) -> Any:
    """The likeliest class's colour, as deep as its lead over the next."""
    inks = np.array([theme().class_colour(code).getRgb() for code in range(len(shares))], np.uint8)
    (second, first), image = np.sort(shares, axis=0)[-2:], inks[shares.argmax(axis=0)]
    image[..., 3] = 255 * _DEEPEST_SHADE * np.sqrt(first - second)
    return image


def _shades() -> Any:
    """From the first class's colour, through none at a probability of ½, to the second's."""
    colours = theme().colours
    shades = (
        faded(colours.warning if lean > 0 else colours.points, _DEEPEST_SHADE * abs(lean))
        for lean in np.linspace(-1, 1, _SHADES)
    )
    return np.array([shade.getRgb() for shade in shades], np.uint8)
