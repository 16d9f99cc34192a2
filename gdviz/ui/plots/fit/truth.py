"""For synthetic data: the true curve, and the fits that fresh samples give."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGraphicsItem

from gdviz.core.arrays import Matrix
from gdviz.modelling.data.generated import true_values
from gdviz.modelling.display.resampling import SAMPLES, Resampled, resample
from gdviz.modelling.runs.run import FitRun
from gdviz.modelling.setting import Stage
from gdviz.support.words import figure
from gdviz.ui.plots.fit.axes import Axes
from gdviz.ui.plots.legend import Key
from gdviz.ui.plots.plot import Plot
from gdviz.ui.state.jobs.derived import Derived
from gdviz.ui.state.jobs.worker import Worker
from gdviz.ui.theme import faded, theme

_CURVE_POINTS = 400


class TruthMarks:
    def __init__(self, plot: Plot, worker: Worker, arrived: Callable[[], None]) -> None:
        self._resampled = Derived[Resampled](worker, "Resampling", arrived)
        self.curve, self.fits, self.mean = plot.curve(2), plot.curve(-1), plot.curve(3)
        self._drawn: object = None
        self.caption = ""

    def forget(self) -> None:
        self._resampled.clear()

    def show(self, axes: Axes, run: FitRun | None, resampling: bool) -> list[Key]:
        self.caption = ""
        generator = run.settings.generator if run and not axes.preview.classes else None
        applies = axes.preview.plotted == ("x",)
        for item in (self.curve, self.fits, self.mean):
            item.setVisible(bool(generator and applies))
        if not (run and generator and applies):
            return []
        colours, xs = theme().colours, np.linspace(generator.low, generator.high, _CURVE_POINTS)
        pen = theme().pen(colours.text, 1.6, Qt.PenStyle.DashLine)
        self.curve.setData(
            xs, _heights(axes, true_values(generator, xs)), pen=pen, connect="finite"
        )
        keys, found = [Key("true curve", colours.text, "dashed")], None
        if resampling:
            key = run.settings.changed(edits=None).key(Stage.PROBLEM), run.problem.lam
            work = partial(resample, run.settings, run.problem.lam)
            found = self._resampled.want(key, work, keep=True)
            rows = (
                f"new rows, in {axes.preview.target} itself" if axes.preview.is_log else "new rows"
            )
            self.caption = (
                f"On {rows}: {_numbers(found, generator.noise)}"
                if found
                else self._resampled.placeholder
            )
        self.fits.setVisible(found is not None)
        self.mean.setVisible(found is not None)
        if found is None:
            return keys
        if (look := (found, axes.box, axes.names, colours, theme().scale)) != self._drawn:
            self._drawn = look
            low, high = axes.box[1]
            fits = _heights(axes, np.vstack([found.fits, found.fits.mean(axis=0)]))
            fits = np.nan_to_num(fits, nan=-np.inf)
            fits = fits.clip(low - 10 * (high - low), high + 10 * (high - low))
            pen = theme().pen(faded(colours.good, 0.22))
            ends = np.arange(1, found.fits.size + 1) % len(found.xs) > 0
            self.fits.setData(np.tile(found.xs, SAMPLES), fits[:-1].ravel(), pen=pen, connect=ends)
            # Fifty curves take longer to paint than a frame has, and playback does not move them.
            # The cache is made anew, as Qt keeps the part of it that lies outside the new bounds.
            self.fits.setCacheMode(QGraphicsItem.CacheMode.NoCache)
            self.fits.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
            self.mean.setData(found.xs, fits[-1], pen=theme().pen(colours.good, 2.2))
        fresh = Key(f"{SAMPLES} fresh samples' fits", faded(colours.good, 0.4))
        return [*keys, fresh, Key("their mean", colours.good)]


def _heights(axes: Axes, values: Matrix) -> Matrix:
    """Of values in the target's own units."""
    with np.errstate(all="ignore"):
        return np.log(values) if axes.preview.is_log else values


def _numbers(found: Resampled, noise: float) -> str:
    parts = {"bias²": found.squared_bias, "variance": found.variance, "noise²": noise**2}
    terms = " + ".join(f"{name} {figure(value, 3)}" for name, value in parts.items())
    total = sum(parts.values())
    return f"{terms} = {figure(total, 3)}, an RMSE of {figure(total**0.5, 3)}."
