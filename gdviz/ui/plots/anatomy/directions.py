"""The error that is left along each eigen-direction of a quadratic cost."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QColor

from gdviz.core.reference import TOLERANCE
from gdviz.modelling.display.anatomy import eigen_errors, is_bowl
from gdviz.modelling.runs.run import Run
from gdviz.support.words import figure
from gdviz.ui.plots.legend import Key
from gdviz.ui.plots.plot import Plot
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import faded, theme

_TIPS = (
    "The Hessian's eigenvectors. Descent shrinks the error along each at a rate of its own.",
    "The size of θ − θ* along that direction, on a log scale.",
)
_MOST_LABELLED = 5


class DirectionsPlot(Plot):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Error by direction")
        self._workspace = workspace
        self.first, self.bars, self.crossed = (
            self.add(pg.BarGraphItem(x=[], height=[], width=1), depth) for depth in range(3)
        )
        self.set_log(False, True)
        self.across.whole = True
        self.finish()

    def redraw(self) -> None:
        if (run := self._run()) is None:
            return
        values, colours = run.reference.curvature.values, theme().colours
        few = len(values) <= _MOST_LABELLED
        texts = [figure(value, 3) for value in values.tolist()]
        if texts[0] != texts[-1]:
            texts[0], texts[-1] = f"stiff: {texts[0]}", f"flat: {texts[-1]}"
        ticks = list(enumerate(texts, 1))
        self.across.show_ticks(ticks if few else None)
        across = "curvature of the direction" if few else "direction, from stiffest to flattest"
        self.name_axes(across, "error", _TIPS)
        colour = theme().run_colour(self._workspace.runs.current_colour())
        self._brushes = faded(colours.faint, 0.25), colour, QColor(colours.runs[5])
        names = "at the start", "now", "now, past the optimum"
        self.legend.show_keys([Key(*key, "s") for key in zip(names, self._brushes, strict=True)])
        self.say(_rates(run))
        self.follow()

    def follow(self) -> None:
        if (run := self._run()) is None:
            return
        first, now = eigen_errors(run, self._workspace.playback.position)
        top = float(np.log10(np.abs(first).max() or 1.0))
        floor = top + float(np.log10(TOLERANCE)) - 1
        places, crossed = np.arange(1, len(first) + 1), np.sign(first) * now < 0
        bars = (
            (self.first, first, 0.9),
            (self.bars, now * ~crossed, 0.6),
            (self.crossed, now * crossed, 0.6),
        )
        for (item, errors, width), brush in zip(bars, self._brushes, strict=True):
            heights = np.clip(np.log10(np.abs(errors) + 1e-300), floor, top + 9) - floor
            item.setOpts(
                x=places, y0=floor, height=heights, width=width, brush=brush, pen=(0, 0, 0, 0)
            )
        self.frame([0.4, len(first) + 0.6], [floor, top + 1], margin=1e-9)

    def _run(self) -> Run | None:
        run = self._workspace.runs.current
        return run if run and is_bowl(run) and self.isVisible() else None


def _rates(run: Run) -> str:
    if not run.is_plain or run.options.alpha_changes:
        return ""
    stiff, flat = 1 - run.options.alpha * run.reference.curvature.values[[0, -1]]
    digits = int(np.clip(2 - np.log10(abs(1 - flat) + 1e-16), 3, 12))
    factors = f"stiffest by {figure(stiff, 3)}, the flattest by {figure(flat, digits)}"
    return f"Each step multiplies the {factors}."
