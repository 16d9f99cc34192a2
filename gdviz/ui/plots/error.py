"""The cost of each run against iterations, evaluations or time."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, Qt, Signal

from gdviz.core.arrays import Vector
from gdviz.core.training.trace import Steps, thinned_until
from gdviz.modelling.display.labels import run_name, telling_apart
from gdviz.modelling.projects.project import KeptRun, Views
from gdviz.modelling.runs.run import Run
from gdviz.ui.plots.legend import Key
from gdviz.ui.plots.plot import Plot, Pool
from gdviz.ui.theme import theme

AGAINST = {"iterations": "iteration", "evaluations": "evaluations of ∇J", "seconds": "time (ms)"}

_POINTS = 500
_MOST_NAMED = 12


class ErrorPlot(Plot):
    sought = Signal(int)

    def __init__(self) -> None:
        super().__init__("Error")
        self._run: Run | None = None
        self._runs: list[KeptRun] = []
        self._views, self._iteration = Views(), np.inf
        self._floor, self._ceiling = 0.0, np.inf
        self._framed = 0
        self.plot.showGrid(x=False, y=True, alpha=0.25)
        self.curves, self.holdout = Pool(partial(self.curve, 2)), self.curve(1)
        self.holdout.setSegmentedLineMode("off")
        self.heads, self._marker = self.dots(3), self.dots(5)
        self.readout = self.add(pg.TextItem(), 6)
        self.hovered.connect(self._hover)
        self.clicked.connect(self._seek)

    def show_runs(self, run: Run | None, runs: list[KeptRun], views: Views) -> None:
        if (self._scales(views), run and run.problem) != (
            self._scales(self._views),
            self._run and self._run.problem,
        ):
            self.zoomed = False
        self._run, self._runs, self._views = run, runs, views
        self.redraw()

    def redraw(self) -> None:
        views, run = self._views, self._run
        self.title.setText("Error above the optimum" if views.above_optimum else "Error")
        bottom = AGAINST[views.against]
        if views.log_x and views.against != "seconds":
            bottom += " + 1"
        self.name_axes(bottom, "J − J*" if views.above_optimum else "J")
        self.plot.getAxis("bottom").whole = views.against == "iterations"
        self.set_log(views.log_x, views.log_y)
        self.leaveEvent(None)
        remarks = []
        if run and any(not kept.run.problem.same_cost(run.problem) for kept in self._runs):
            remarks.append("Dotted: another cost function.")
        if self._shows_holdout:
            remarks.append("Dashed: the error on held-out rows.")
        self.say(" ".join(remarks))
        self._write_legend()
        self._reframe()
        self.show_iteration(self._iteration)

    def show_iteration(self, iteration: float) -> None:
        self._iteration, run = iteration, self._run
        if run and run.outcome is None and run.steps.last_iteration > self._framed:
            self._reframe()
        heads, colours = [], [theme().run_colour(kept.colour) for kept in self._runs]
        self.holdout.clear()
        for item, kept, colour in zip(
            self.curves.take(len(colours)), self._runs, colours, strict=True
        ):
            steps = self._thinned(kept.run.steps, iteration)
            xs, ys = self._xs(steps), self._ys(kept.run, steps)
            foreign = run is not None and not kept.run.problem.same_cost(run.problem)
            style = Qt.PenStyle.DotLine if foreign else Qt.PenStyle.SolidLine
            item.setSegmentedLineMode("off" if foreign else "on")
            item.setData(xs, ys, pen=theme().pen(colour, 2.2 if kept.run is run else 1.5, style))
            heads.append((xs[-1], ys[-1]))
            if kept.run is run and self._shows_holdout:
                dashed = theme().pen(colour, 1.5, Qt.PenStyle.DashLine)
                self.holdout.setData(xs, self._scaled(steps.holdout), pen=dashed)
        self.heads.setData(pos=heads, size=8 * theme().scale, brush=colours)

    def leaveEvent(self, event: QEvent | None) -> None:
        self.readout.hide()
        self._marker.clear()

    @property
    def _shows_holdout(self) -> bool:
        return bool(self._run and self._run.has_holdout and not self._views.above_optimum)

    @staticmethod
    def _scales(views: Views) -> tuple[object, ...]:
        return views.above_optimum, views.against, views.log_x, views.log_y

    def _thinned(self, steps: Steps, iteration: float = np.inf) -> Steps:
        most = _POINTS if len(self._runs) < 8 else _POINTS // 3
        return Steps(steps.table[thinned_until(steps, iteration, most), :6])

    def _xs(self, steps: Steps) -> Vector:
        timed = self._views.against == "seconds"
        xs: Vector = getattr(steps, self._views.against) * (1000 if timed else 1)
        return np.log10(np.maximum(xs, 1e-3) if timed else xs + 1) if self._views.log_x else xs

    def _ys(self, run: Run, steps: Steps) -> Vector:
        return self._scaled(
            steps.gaps + (0 if self._views.above_optimum else run.reference.optimum.value)
        )

    def _scaled(self, costs: Vector) -> Vector:
        if self._views.log_y:
            return np.log10(np.maximum(costs, self._floor))
        return np.minimum(costs, self._ceiling)

    def _reframe(self) -> None:
        if not self._runs:
            return
        runs = [(kept.run, self._thinned(kept.run.steps)) for kept in self._runs]
        first = max(steps.gaps[0] or run.reference.optimum.value or 1.0 for run, steps in runs)
        # A last step may land on the optimum itself, which a log axis shows at its foot.
        gaps = np.concatenate([steps.gaps[:-1] for _, steps in runs])
        lowest = (gaps[gaps > 0] / 10).min(initial=first * 1e-12)
        self._floor, self._ceiling = max(lowest, first * 1e-32), first * 1e6
        growing = self._run is not None and self._run.outcome is None
        # A growing run gets room ahead, so that the axes do not move at every frame.
        self._framed = 2 * max(steps.last_iteration for _, steps in runs)
        xs = np.concatenate([self._xs(steps) for _, steps in runs])
        ys = [self._ys(run, steps) for run, steps in runs]
        if self._run and self._shows_holdout:
            ys.append(self._scaled(self._thinned(self._run.steps).holdout))
        heights, log_y = np.concatenate(ys), self._views.log_y
        if len(runs) > 1:
            # Diverging runs would squash the others flat.
            top = max(y[0] for y in ys)
            heights = np.minimum(heights, top + 3 if log_y else 2 * top)
        if not log_y:
            heights = np.append(heights, 0.0)
        elif len(heights) == 1:
            heights = np.append(heights, heights[0] - 6)
        right = max(xs.max(), 10 * (len(xs) == 1 and not self._views.log_x))
        if growing:
            right = right + 0.3 if self._views.log_x else 2 * right
        self.frame([xs.min(), right], heights, margin=0.04)

    def _write_legend(self) -> None:
        runs = self._runs if 1 < len(self._runs) <= _MOST_NAMED else []
        named = zip(telling_apart(runs), runs, strict=True)
        self.legend.show_keys([Key(name, theme().run_colour(kept.colour)) for name, kept in named])

    def _closest(self, x: float, y: float) -> tuple[KeptRun, Steps]:
        """The recorded step nearest a point, as a record of one row."""
        found = []
        for kept in self._runs:
            steps = kept.run.steps.until(self._iteration)
            index, pixels = self.nearest(x, y, self._xs(steps), self._ys(kept.run, steps))
            found.append((pixels, kept, Steps(steps.table[index : index + 1])))
        return min(found, key=lambda each: each[0])[1:]

    def _hover(self, x: float, y: float) -> None:
        if not self._runs:
            return
        kept, step = self._closest(x, y)
        gap, colours = float(step.gaps[0]), theme().colours
        lines = [
            run_name(kept.run),
            f"iteration {step.last_iteration:,}",
            f"J = {kept.run.reference.optimum.value + gap:.12g}",
            f"J − J* = {gap:.6g}",
            *([f"held out = {step.holdout[0]:.8g}"] if kept.run.has_holdout else []),
        ]
        at = (self._xs(step)[0], self._ys(kept.run, step)[0])
        (left, right), (low, high) = self.view.viewRange()
        self.readout.setFont(self.font())
        self.readout.setText("\n".join(lines), colours.text)
        self.readout.fill, self.readout.border = pg.mkBrush(colours.card), pg.mkPen(colours.line)
        # In the corner away from the point, where it is whole and hides nothing of interest.
        on_left, on_top = at[0] > (left + right) / 2, at[1] < (low + high) / 2
        self.readout.setAnchor((not on_left, not on_top))
        self.readout.setPos(left if on_left else right, high if on_top else low)
        self.readout.show()
        self._marker.setData(
            pos=[at], size=11 * theme().scale, brush=None, pen=theme().pen(colours.text, 1.5)
        )

    def _seek(self, x: float, y: float) -> None:
        if self._runs:
            self.sought.emit(self._closest(x, y)[1].last_iteration)
