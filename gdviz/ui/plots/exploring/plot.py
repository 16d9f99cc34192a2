"""One chart, with its axes and its key."""

from PySide6.QtGui import QPainter

from gdviz.modelling.display.exploring.bars import Bars
from gdviz.modelling.display.exploring.chart import RowChart
from gdviz.modelling.display.exploring.cloud import Cloud
from gdviz.ui.plots.exploring.painting import (
    inks_of,
    line_ink,
    paint_spike_labels,
    paint_summaries,
    selected_ink,
)
from gdviz.ui.plots.exploring.pointer import Pointer
from gdviz.ui.plots.exploring.rows_layer import RowsLayer
from gdviz.ui.plots.legend import Key
from gdviz.ui.plots.plot import Plot
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import theme
from gdviz.ui.widgets.basics import clipped

_MARGIN = 0.03
_HOW = "Drag to select rows, scroll to zoom, and double-click to see them all again."


class _ChartLayer(RowsLayer):
    chart: RowChart | None = None

    def draw(self, painter: QPainter) -> None:
        super().draw(painter)
        if self.chart:
            paint_summaries(painter, self.pixels, self.chart)
            paint_spike_labels(painter, self.pixels, self.chart, self.boundingRect())


class RowsPlot(Plot):
    def __init__(self, name: str, workspace: Workspace) -> None:
        super().__init__(name)
        self.chart: RowChart | None = None
        self._selection = workspace.selection
        self.layer, self.pointer = _ChartLayer(self, workspace), Pointer(self, workspace)
        workspace.selection.changed.connect(self._show_keys)
        self.finish()

    def show_chart(self, chart: RowChart | None, placeholder: str = "") -> None:
        """The zoom stays for as long as the axes are the same."""
        old, self.chart = self.chart, chart
        if chart is not old:
            self.pointer.forget()
            self.zoomed &= bool(old and chart and (old.across, old.up) == (chart.across, chart.up))
        if chart is None:
            self.title.setText(self.name)
            self.say(placeholder)
        self.redraw()

    def redraw(self) -> None:
        chart = self.layer.chart = self.chart
        self.plot.setVisible(chart is not None)
        self._show_keys()
        if chart is None:
            self.layer.show_rows(None)
            return
        scales = {self.across: chart.across, self.up: chart.up}
        names = [f"{x.name} (log scale)" if x.kind == "log" else x.name for x in scales.values()]
        self.title.setText(chart.title)
        self.name_axes(names[0], names[1], f"{chart.tip} {_HOW}".strip())
        self.set_log(chart.across.kind == "log", chart.up.kind == "log")
        for axis, scale in scales.items():
            axis.show_scale(scale)
        self.frame(*chart.box, margin=_MARGIN)
        if isinstance(chart.rows, Bars) and not self.zoomed:
            self.view.setYRange(
                0, chart.box[1][1] * (1 + _MARGIN * (3 if chart.spikes else 1)), padding=0
            )
        self.layer.show_rows(chart.rows, inks_of(chart.colouring))
        self.say(chart.caption)

    def _show_keys(self) -> None:
        self.legend.show_keys(self._keys(self.chart) if self.chart else [])

    def _keys(self, chart: RowChart) -> list[Key]:
        inks, colouring, keys = inks_of(chart.colouring), chart.colouring, list[Key]()
        mark = "s" if isinstance(chart.rows, Bars) else "o"
        if colouring.name:
            keys.append(Key(f"{clipped(colouring.name, 30)}:", "transparent", "none"))
        keys += [
            Key(clipped(x, 30), ink, mark) for x, ink in zip(colouring.labels, inks, strict=False)
        ]
        whole = chart.rows and chart.rows.whole
        if isinstance(whole, Cloud) and whole.counts is not None:
            ink = theme().colours.faint if colouring.labels else inks[0]
            keys.append(Key("density of rows", ink, "s"))
        for name, line in {line.name: line for line in chart.lines if line.name}.items():
            ink = line_ink(line if line.dashed else line._replace(group=None), inks)
            keys.append(Key(name, ink, "dashed" if line.dashed else "line"))
        if self._selection.count and keys and len(inks) == 1:
            keys.append(Key("selected", selected_ink(), mark))
        return keys
