"""For a robust fit: rings on the rows that it down-weights, and least squares beside it."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from gdviz.modelling.runs.run import FitRun
from gdviz.ui.plots.fit.axes import Axes
from gdviz.ui.plots.fit.every_row import Scored
from gdviz.ui.plots.fit.rows import count_of, ring
from gdviz.ui.plots.legend import Key
from gdviz.ui.plots.plot import Plot
from gdviz.ui.theme import theme


class RobustMarks:
    def __init__(self, plot: Plot) -> None:
        self.rings, self.least_squares = plot.dots(2), plot.curve(2.5)
        self.least_squares.setSegmentedLineMode("off")
        self._look: object = None

    def show(self, axes: Axes, run: FitRun | None, scored: Scored) -> list[Key]:
        delta = run.problem.dataset.target.delta if run else None
        self.rings.setVisible(delta is not None)
        self.least_squares.setVisible(delta is not None and axes.draws_lines)
        if run is None or delta is None:
            return []
        preview, colours = scored.axes.preview, theme().colours
        self._style(many=len(preview.targets) > 200)
        beyond = (np.abs(scored.scores - preview.targets) > delta) & ~preview.held
        ring(self.rings, scored, beyond)
        keys = [Key(f"down-weighted: {count_of(preview, beyond)}", colours.warning, "ring")]
        if not axes.draws_lines:
            return keys
        line = axes.model(run.problem.dataset, run.reference.ridge.weights)
        self.least_squares.setData(*line, connect="finite")
        return [Key("least squares", colours.faint, "dashed"), *keys]

    def _style(self, many: bool) -> None:
        colours, scale = theme().colours, theme().scale
        if (look := (colours, scale, many)) != self._look:
            self._look = look
            self.rings.clear()
            self.rings.opts.update(size=(8 if many else 15) * scale, brush=pg.mkBrush(None))
            self.rings.setPen(pg.mkPen(colours.warning, width=(1 if many else 1.5) * scale))
            self.least_squares.setPen(theme().pen(colours.faint, 1.6, Qt.PenStyle.DashLine))
