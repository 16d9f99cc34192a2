"""The rows that SGD takes its next step from, lit up in the fit plot."""

from collections.abc import Callable

from gdviz.core.arrays import Indices, Vector
from gdviz.modelling.display.fit_preview import preview_of_rows
from gdviz.modelling.runs.replay import batch_rows
from gdviz.modelling.runs.run import FitRun
from gdviz.ui.plots.fit.axes import Axes, Places
from gdviz.ui.plots.fit.choosing import axes_for
from gdviz.ui.plots.legend import Key
from gdviz.ui.plots.plot import Plot
from gdviz.ui.state.jobs.at_playhead import AtPlayhead
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import faded, theme

_MOST_LIT = 300


class BatchMarks:
    def __init__(self, plot: Plot, workspace: Workspace, arrived: Callable[[], None]) -> None:
        self._workspace = workspace
        self._rows = AtPlayhead(workspace, batch_rows, arrived)
        self.dots = plot.dots(2.5)
        self._option = plot.menu.addAction("Light Up the Batch")
        self._option.setCheckable(True)
        self._option.triggered.connect(lambda on: workspace.display.show(batch=on))

    def show(
        self, axes: Axes, run: FitRun | None, weights: Vector | None, drawn: Places
    ) -> list[Key]:
        """`drawn` holds the places of the plot's own rows."""
        self._option.setVisible(run is not None and run.solver.is_noisy)
        self._option.setChecked(self._workspace.display.views.batch)
        wanted = self._option.isVisible() and self._option.isChecked()
        rows = self._rows.get(run if wanted else None)
        self.dots.setVisible(rows is not None)
        if not (run and wanted) or weights is None:
            return []
        colour, size = theme().colours.runs[5], min(run.options.batch_size, run.cost.count)
        if rows is not None:
            places = _places(axes, run, weights, drawn, rows[:_MOST_LIT])
            look = {"brush": faded(colour, 0.45), "pen": theme().pen(colour, 1.5)}
            self.dots.setData(*places, size=11 * theme().scale, **look)
        text = f"{_MOST_LIT} rows of the next batch" if size > _MOST_LIT else "next batch"
        return [Key(text, colour, "o")]


def _places(axes: Axes, run: FitRun, weights: Vector, drawn: Places, rows: Indices) -> Places:
    if len(axes.preview.positions) == run.cost.count:
        return drawn[0][rows], drawn[1][rows]
    # A sample holds few of a batch's rows, so they are drawn for themselves.
    batch = preview_of_rows(run.problem.dataset, rows)
    return axes_for(batch, axes.box).places(batch.scores(weights))
