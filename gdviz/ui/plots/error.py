"""The cost of each run against iterations, evaluations or time."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QColor

from gdviz.core.arrays import Vector
from gdviz.core.training.trace import Steps, thinned_until
from gdviz.modelling.display.labels import in_symbols_of, run_name, telling_apart
from gdviz.modelling.display.maps.cost_map import Heights
from gdviz.modelling.projects.project import KeptRun, Views
from gdviz.modelling.runs.run import FitRun, Run
from gdviz.modelling.surfaces.surface import as_surface
from gdviz.ui.plots.legend import LINES, Key
from gdviz.ui.plots.plot import Plot, Pool
from gdviz.ui.theme import faded, theme

AGAINST = {"iterations": "iteration", "evaluations": "evaluations of ∇J", "seconds": "time (ms)"}

_LEAST_COST = 1e-280
"""Zero has no logarithm."""
_POINTS = 500
_MOST_NAMED, _MOST_SOLID = 12, 6
_PARTS = {
    "held out": ("text", "dashed"),
    "fit": ("points", "dashed"),
    "penalty": ("good", "dashed"),
    "in the slice": ("text", "dotted"),
}
_TIPS = {
    "iterations": "One step of the solver. Click the curve to go to a step.",
    "evaluations": "A line search takes several in a step, and a batch a share of one.",
    "seconds": "The solver's own, without drawing.",
    "f": "The formula's value. The scale is linear wherever that goes below zero.",
    "J": "The cost that is being minimised.",
    "J − J*": "How much higher the cost is than at the optimum.",
}


class ErrorPlot(Plot):
    sought = Signal(int)

    def __init__(self) -> None:
        super().__init__("Error")
        self._run: Run | None = None
        self._runs: list[KeptRun] = []
        self._views, self._iteration = Views(), np.inf
        self._floor, self._ceiling = _LEAST_COST, np.inf
        self._framed, self._horizon = 0, np.inf
        self._room = -np.inf, np.inf
        """The heights that a growing run may reach before the axes must move."""
        self._ghosts = self._sliced = False
        self.up.grid = True
        self._heights: Heights | None = None
        self.curves = Pool(partial(self.curve, 2))
        self.parts = {name: self.curve(2.5) for name in _PARTS}
        for item in self.parts.values():
            item.setSegmentedLineMode("off")
        self.ghost, self.changes = self.curve(1), self.markers(2)
        self.heads, self._marker = self.markers(3), self.markers(5)
        self.readout = self.add(pg.TextItem(), 6)
        self.hovered.connect(self._hover)
        self.clicked.connect(self._seek)

    def show_runs(
        self, run: Run | None, runs: list[KeptRun], views: Views, sliced: bool = False
    ) -> None:
        """`show_iteration` then draws them. `sliced` says that a slice is beside this plot."""
        if (self._scales(views), run and run.problem) != (
            self._scales(self._views),
            self._run and self._run.problem,
        ):
            self.zoomed = False
        self._run, self._runs, self._views, self._sliced = run, runs, views, sliced
        self._lay_out()

    def redraw(self) -> None:
        self._lay_out()
        self.show_iteration(self._iteration, self._ghosts, self._heights)

    def _lay_out(self) -> None:
        views = self._views
        name, symbol = ("Value of f", "f") if as_surface(self._run) else ("Cost", "J")
        self.title.setText("Error above the optimum" if views.above_optimum else name)
        bottom = in_symbols_of(self._run, AGAINST[views.against])
        if views.log_x and views.against != "seconds":
            bottom += " + 1"
        up = "J − J*" if views.above_optimum else symbol
        self.name_axes(bottom, up, (_TIPS[views.against], _TIPS[up]))
        self.across.whole = views.against == "iterations"
        self.set_log(views.log_x, views.log_y)
        self.leaveEvent(None)
        self._write_legend()
        self._reframe()

    def frame_until(self, iteration: float) -> None:
        """Fit the axes to the steps up to this one, so that they tell nothing of the rest."""
        if iteration != self._horizon:
            self._horizon = iteration
            self._reframe()

    def show_iteration(
        self, iteration: float, ghosts: bool = False, heights: Heights | None = None
    ) -> None:
        """With `ghosts`, the rest of the current run is drawn faintly. `heights` are a slice's."""
        self._iteration, self._ghosts, self._heights, run = iteration, ghosts, heights, self._run
        if run and run.outcome is None and self._has_outgrown(run):
            self._reframe()
        self.ghost.hide()
        self.changes.hide()
        heads, colours = [], [theme().run_colour(kept.colour) for kept in self._runs]
        for item, kept, colour in zip(
            self.curves.take(len(colours)), self._runs, colours, strict=True
        ):
            steps = self._thinned(kept.run.steps, iteration)
            xs, ys = self._xs(steps), self._ys(kept.run, steps)
            style = self._style(kept)
            item.setSegmentedLineMode("on" if style == "line" else "off")
            pen = theme().pen(colour, 2.2 if kept.run is run else 1.5, LINES[style])
            item.setData(xs, ys, pen=pen)
            heads.append((xs[-1], ys[-1]))
            if kept.run is run:
                self._annotate(run, colour)
        self.heads.show_marks(heads, 8 * theme().scale, colours)
        parts = self._parts(iteration, heights)
        for name, item in self.parts.items():
            item.setVisible(name in parts)
            if name in parts:
                key = _part_key(name)
                item.setData(*parts[name], pen=theme().pen(key.colour, 1.6, LINES[key.mark]))

    def leaveEvent(self, event: QEvent | None) -> None:
        self.readout.hide()
        self._marker.clear()

    def _annotate(self, run: Run, colour: QColor) -> None:
        """With the steps still to come, faintly, and where α was changed."""
        if self._ghosts:
            whole = self._thinned(run.steps)
            pen = theme().pen(faded(colour, 0.4))
            self.ghost.setData(self._xs(whole), self._ys(run, whole), pen=pen)
            self.ghost.show()
        if at := [step for step, _ in run.options.alpha_changes if step <= self._iteration]:
            steps = Steps(np.array([run.steps.until(step).table[-1] for step in at]))
            places = np.column_stack([self._xs(steps), self._ys(run, steps)])
            self.changes.show_marks(places, 12 * theme().scale, theme().colours.text, "d")
            self.changes.show()

    def _style(self, kept: KeptRun) -> str:
        if self._run and not kept.run.problem.same_cost(self._run.problem):
            return "dotted"
        # Among so many, colour alone does not tell a run from its neighbours.
        crowded = len(self._runs) > _MOST_SOLID
        return "dashed" if crowded and self._runs.index(kept) % 2 else "line"

    def _parts(
        self, iteration: float, heights: Heights | None = None
    ) -> dict[str, tuple[Vector, Vector]]:
        """The curves that go with the current run's own."""
        run, plain = self._run, not self._views.above_optimum
        if not any(kept.run is run for kept in self._runs) or run is None:
            return {}
        whole, best, costs = run.steps, run.reference.optimum.value, dict[str, Vector]()
        positions = thinned_until(whole, iteration, _POINTS)
        steps = Steps(whole.table[positions, :6])
        if plain and run.has_holdout:
            costs["held out"] = steps.holdout
        if plain and isinstance(run, FitRun) and run.cost.lambdas.any():
            with np.errstate(all="ignore"):
                penalties = run.cost.penalty.values(whole.thetas[positions])
                costs |= {"fit": best + steps.gaps - penalties, "penalty": penalties}
        parts = {name: (self._xs(steps), self._scaled(ys)) for name, ys in costs.items()}
        if self._sliced and len(self._runs) == 1 and not plain:
            parts["in the slice"] = np.empty(0), np.empty(0)
            if heights:
                known = np.isin(steps.iterations, heights.iterations)
                on_map = heights.on_map[heights.iterations.searchsorted(steps.iterations[known])]
                parts["in the slice"] = self._xs(steps)[known], self._scaled(on_map)
        return parts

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

    def _has_outgrown(self, run: Run) -> bool:
        (low, high), ys = self._room, self._ys(run, self._thinned(run.steps, self._horizon))
        return run.steps.last_iteration > self._framed or ys.min() < low or ys.max() > high

    def _reframe(self) -> None:
        if not self._runs:
            return
        runs = [(kept.run, self._thinned(kept.run.steps, self._horizon)) for kept in self._runs]
        first = max(abs(steps.gaps[0] or run.reference.optimum.value or 1.0) for run, steps in runs)
        # A last step may land on the optimum itself, which a log axis shows at its foot.
        gaps = np.concatenate([steps.gaps[:-1] for _, steps in runs])
        lowest = (gaps[gaps > 0] / 1e6).min(initial=first * 1e-12)
        self._floor, self._ceiling = max(lowest, first * 1e-32, _LEAST_COST), np.inf
        growing = self._run is not None and self._run.outcome is None
        # A growing run gets room ahead, so that the axes do not move at every frame.
        self._framed = 2 * max(steps.last_iteration for _, steps in runs)
        xs = np.concatenate([self._xs(steps) for _, steps in runs])
        ys = [self._ys(run, steps) for run, steps in runs]
        heights, log_y = np.concatenate(ys), self._views.log_y
        for name, (_, part) in self._parts(self._horizon).items():
            # The penalty starts at zero, which a log axis cannot reach.
            if name != "in the slice":
                heights = np.append(heights, part[-1:] if name == "penalty" else part)
        if len(runs) > 1:
            # Diverging runs would squash the others flat.
            top = max(y[0] for y in ys)
            heights = np.minimum(heights, top + 3 if log_y else top + max(top, first))
        if not log_y:
            heights = np.append(heights, 0.0)
        elif len(xs) == len(runs):
            heights = np.append(heights, heights.min() - 6)
        # Far enough above the frame that a line which is cut short there still looks upright.
        self._ceiling = heights.max() + 1e4 * np.ptp(heights)
        right = xs.max() or (1 if self._views.log_x else 10)
        if growing:
            right = right + 0.3 if self._views.log_x else 2 * right
            if log_y:
                heights = np.append(heights, heights.min() - np.ptp(heights) / 4)
        self._room = heights.min(), heights.max() if len(runs) == 1 else np.inf
        self.frame([xs.min(), right], heights, margin=0.04)

    def _write_legend(self) -> None:
        runs, parts = self._runs, self._parts(0)
        if len(runs) == 1:
            whole = "fit + penalty" if "fit" in parts else "training rows"
            names = ["all parameters" if "in the slice" in parts else whole] if parts else []
        else:
            names = telling_apart(runs) if len(runs) <= _MOST_NAMED else []
        keys = [
            Key(name, theme().run_colour(kept.colour), self._style(kept))
            for name, kept in zip(names, runs, strict=False)
        ]
        if self._run and self._run.options.alpha_changes:
            keys.append(Key("α changed", theme().colours.text, "d"))
        self.legend.show_keys([*keys, *map(_part_key, parts)])
        foreign = any(self._style(kept) == "dotted" for kept in runs)
        self.say("Dotted: another cost function." if foreign else "")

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
        value = kept.run.reference.optimum.value + gap
        costs = [f"J = {value:.12g}", f"J − J* = {gap:.6g}"]
        lines = [
            run_name(kept.run),
            f"iteration {step.last_iteration:,}",
            *([f"f = {value:.12g}"] if as_surface(kept.run) else costs),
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
        self._marker.show_marks([at], 11 * theme().scale, None, pen=theme().pen(colours.text, 1.5))

    def _seek(self, x: float, y: float) -> None:
        if self._runs:
            self.sought.emit(self._closest(x, y)[1].last_iteration)


def _part_key(name: str) -> Key:
    colour, mark = _PARTS[name]
    return Key(name, getattr(theme().colours, colour), mark)
