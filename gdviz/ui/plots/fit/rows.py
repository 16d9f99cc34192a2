"""The rows in the fit plot, with their residuals, their mistakes and the shading behind them."""

from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor

from gdviz.core.arrays import Mask, Matrix, Vector
from gdviz.core.evaluation.metrics import likeliest
from gdviz.modelling.display.fit_preview import FitPreview
from gdviz.ui.plots.fit.axes import Axes, Points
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
        self.training, self.held_out = Pool(partial(plot.dots, 1)), Pool(partial(plot.dots, 1))
        """Dots for each class, or for all the rows."""
        self.curves = Pool(partial(plot.curve, 0.5))
        self.places: Points = np.empty(0), np.empty(0)
        """Of every row of the preview."""
        self._groups: list[tuple[Any, Mask]] = []
        self._look: object = None

    def style(self, preview: FitPreview, residuals: bool) -> list[Key]:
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
        return [*_keys(preview), *([Key("residual", colours.faint)] if residuals else [])]

    def show(self, axes: Axes, weights: Vector | None) -> list[Key]:
        """With no weights, only the rows. Returns the key that counts the mistakes, if any."""
        preview = axes.preview
        scores = np.empty(0) if weights is None else preview.scores(weights)
        xs, ys = self.places = axes.places(scores)
        for item, rows in self._groups:
            move(item, xs[rows], ys[rows])
        feet = axes.feet(scores) if weights is not None and self.residuals.isVisible() else None
        ends = ([], []) if feet is None else (np.repeat(xs, 2), np.column_stack([ys, feet]).ravel())
        self.residuals.setData(*ends, connect="pairs")
        classified = weights is not None and bool(preview.classes)
        self.mistakes.setVisible(classified)
        self._show_probabilities(axes, weights if classified else None)
        if not classified:
            return []
        wrong = likeliest(scores) != preview.targets
        move(self.mistakes, xs[wrong], ys[wrong])
        # A crowd of rings would hide the rows.
        self.mistakes.setOpacity(min(_MOST_BOLD_RINGS / max(wrong.sum(), 1), 1.0) ** 0.7)
        return [Key(_mistakes(preview, wrong), theme().colours.bad, "ring")]

    def _show_probabilities(self, axes: Axes, weights: Vector | None) -> None:
        dataset, shares, curves = axes.preview.dataset, None, list[Points]()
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
            self.shading.setImage(np.nan_to_num(shares, nan=0.5), levels=(0, 1))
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


def _keys(preview: FitPreview) -> list[Key]:
    colours, dataset, drawn = theme().colours, preview.dataset, len(preview.positions)
    sampled = dataset is not None and drawn < dataset.training.count
    text = f"{drawn:,} of {dataset.training.count:,} rows" if dataset and sampled else "training"
    keys = [Key(text, colours.points, "o")] if sampled or preview.held.any() else []
    if classes := preview.classes:
        of = f"{clipped(preview.target, 16)} = " if len(classes) == 2 else ""
        keys = [
            Key(of + clipped(name, 16), theme().class_colour(code), _symbol(code))
            for code, name in enumerate(classes[:_MOST_KEYS])
        ]
        if len(classes) > _MOST_KEYS:
            keys.append(Key(f"and {len(classes) - _MOST_KEYS} more", "transparent", "o"))
    return [*keys, Key("held out", colours.text, "x")] if preview.held.any() else keys


def count_of(preview: FitPreview, marked: Mask) -> str:
    """`3 of 20`, of the training rows that are drawn."""
    assert preview.dataset
    drawn = " drawn" if len(preview.positions) < preview.dataset.training.count else ""
    return _share(marked[~preview.held]) + drawn


def _mistakes(preview: FitPreview, wrong: Mask) -> str:
    text = f"wrong: {count_of(preview, wrong)}"
    return f"{text}, {_share(wrong[preview.held])} held out" if preview.held.any() else text


def _share(rows: Mask) -> str:
    # Padded, so that the legend keeps its shape and the plot its size as the count changes.
    total = str(len(rows))
    return str(rows.sum()).rjust(len(total), "\N{FIGURE SPACE}") + f" of {total}"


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
