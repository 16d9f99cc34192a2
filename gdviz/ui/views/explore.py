"""The columns against each other: a gallery, any one chart, or their correlations."""

from dataclasses import replace
from functools import partial

from gdviz.modelling.display.exploring.chart import RowChart
from gdviz.modelling.display.exploring.composing import chart_of
from gdviz.modelling.display.exploring.correlations import Correlations, correlations
from gdviz.modelling.display.exploring.gallery import Ranking, rank_columns
from gdviz.modelling.display.exploring.variables import PREDICTION, RESIDUAL, Variables
from gdviz.ui.bindings import bound_views
from gdviz.ui.plots.exploring.gallery import Gallery
from gdviz.ui.plots.exploring.matrix import CorrelationMatrix
from gdviz.ui.plots.exploring.plot import RowsPlot
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.view import View
from gdviz.ui.widgets.basics import STRETCH, boxed, clipped, column, label, named, row, tool
from gdviz.ui.widgets.bound import DropDown
from gdviz.ui.widgets.page_bar import PageBar

_PAGES = {
    "gallery": ("Gallery", "The target against each column"),
    "plot": ("One plot", "Any column against any other"),
    "correlations": ("Correlations", "Each pair of columns of numbers"),
}


class ExploreView(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        show, bound = workspace.display.show, bound_views(workspace, self)
        self._ranking = self.derived(Ranking, "Ranking the columns")
        self._chart = self.derived(RowChart, "Drawing the plot")
        self._correlations = self.derived(Correlations, "Correlating the columns")
        self.gallery, self.matrix = Gallery(workspace), CorrelationMatrix()
        self.plot = RowsPlot("Plot", workspace)
        self._panels = {"gallery": self.gallery, "plot": self.plot, "correlations": self.matrix}
        self.bar = PageBar(_PAGES, lambda page: show(explore=page))
        self.up = DropDown("Column up", lambda name: self._choose(up=name), 6)
        self.across = DropDown("Column across", lambda name: self._choose(across=name), 6)
        self.colour = DropDown("Column to colour by", lambda name: show(colour=name), 6)
        self.log_up, self.log_across = (
            bound.check("log_up", "log"),
            bound.check("log_across", "log"),
        )
        named(self.log_up, "Log scale up", "A logarithmic axis up")
        named(self.log_across, "Log scale across", "A logarithmic axis across")
        self.swap = tool("⇄", "Swap the axes", self._swap)
        self._colouring = boxed(row(label("colour"), (self.colour, 1), spacing=4))
        up, across = ((self.up, 3), self.log_up), ((self.across, 3), self.log_across)
        self._choosers = boxed(
            row(*up, label("against"), *across, self.swap, (self._colouring, 3), spacing=4)
        )
        for box in (self.up, self.across, self.colour):
            box.setToolTip(box.accessibleName())
        top = row(self.bar, (self._choosers, 100), STRETCH, spacing=16)
        self.setLayout(column(top, *((panel, 1) for panel in self._panels.values()), spacing=4))
        self._axes = "", ""
        self.gallery.opened.connect(self._open)
        self.matrix.opened.connect(self._open)
        workspace.selection.changed.connect(self._refresh_if_shown)
        workspace.document.settings_changed.connect(self._refresh_if_shown)

    def refresh(self) -> None:
        study, settings = self.workspace.document.study, self.workspace.document.settings
        page = self.workspace.display.views.explore
        self.bar.show_page(page)
        for name, panel in self._panels.items():
            panel.setVisible(name == page)
        self._choosers.setVisible(page == "plot")
        if study is None:
            return
        variables = Variables(study.fitted_table(settings), settings)
        key = variables, variables.target, settings.task
        ranking = self._ranking.want(key, partial(rank_columns, variables), keep=True)
        if page == "plot":
            self._show_plot(variables, ranking)
        elif page == "gallery":
            self.gallery.show_ranking(variables, ranking, self._ranking.placeholder)
        elif ranking:
            work = partial(correlations, variables, ranking)
            found = self._correlations.want((variables, ranking), work, keep=True)
            self.matrix.show_correlations(found, self._correlations.placeholder)
        else:
            self.matrix.show_correlations(None, self._ranking.placeholder)

    def clear(self) -> None:
        self.gallery.show_ranking(None, None)
        self.plot.show_chart(None)
        self.matrix.show_correlations(None)

    def _show_plot(self, variables: Variables, ranking: Ranking | None) -> None:
        views, run = self.workspace.display.views, self.workspace.runs.fit
        is_usable = run and run.outcome and run.problem.dataset.table is variables.table
        with_run = replace(
            variables, run=run if is_usable and self.workspace.trainer.trained else None
        )
        names = with_run.names
        across, up, colour = (
            x if x in names else "" for x in (views.across, views.up, views.colour)
        )
        if not across and ranking:
            across = next(iter(ranking.strengths), ranking.target)
            up = ranking.target if ranking.strengths else ""
        elif not across and not self._ranking.busy:
            across = next(iter(names), "")
        self._axes, options = (across, up), {name: clipped(name, 60) for name in names}
        self.across.offer(options, across)
        self.up.offer({"": "(count of rows)", **options}, up)
        self.colour.offer({"": "(none)", **options}, colour)
        if {across, up, colour} & {PREDICTION, RESIDUAL}:
            variables = with_run
        wanted = variables, across, up, colour, (views.log_across, views.log_up)
        chart = self._chart.want(wanted, partial(chart_of, *wanted), keep=True) if across else None
        self.plot.show_chart(chart, self._chart.placeholder)
        # Where a logarithm leaves nothing to draw, it must still be there to untick.
        kinds = (chart.across.kind, chart.up.kind) if chart else ("", "")
        for box, kind in zip((self.log_across, self.log_up), kinds, strict=True):
            box.setVisible(kind in ("number", "log") or (chart is None and box.isChecked()))
        self._colouring.setVisible(kinds[1] != "share")
        self.swap.setVisible(bool(up))

    def _open(self, across: str, up: str) -> None:
        self.workspace.display.show(
            explore="plot", across=across, up=up, log_across=False, log_up=False
        )

    def _choose(self, **names: str) -> None:
        """The other axis stays, even if it was only the default."""
        self.workspace.display.show(**{"across": self._axes[0], "up": self._axes[1], **names})

    def _swap(self) -> None:
        (across, up), display = self._axes, self.workspace.display
        views = display.views
        display.show(across=up, up=across, log_across=views.log_up, log_up=views.log_across)
