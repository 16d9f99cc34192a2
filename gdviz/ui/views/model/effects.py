"""Which columns matter, beside the effect of the one that is chosen."""

from functools import partial

from PySide6.QtCore import Qt

from gdviz.modelling.display.explaining.effect_charts import (
    effect_charts,
    importance_chart,
    rank_columns,
)
from gdviz.ui.plots.chart import ChartPlot
from gdviz.ui.view import View
from gdviz.ui.views.model.judged import Judged, Page
from gdviz.ui.widgets.basics import boxed, column, row, split


class EffectsPage(Page):
    def __init__(self, view: View) -> None:
        super().__init__()
        self._display = view.workspace.display
        self._ranking = view.derived(tuple, "Ranking the columns")
        self._charts = view.derived(tuple, "Following the effect")
        self._names, self._chosen = list[str](), ""
        self.importance, self.effect = ChartPlot("Importance"), ChartPlot("Effect")
        self.cycles = [ChartPlot("First cycle"), ChartPlot("Second cycle")]
        """For a date's weekday and hour."""
        self._below = boxed(row(*((plot, 1) for plot in self.cycles)))
        self.importance.row_picked.connect(self._choose)
        self.importance.stepped.connect(
            lambda step: self._choose(self._names.index(self._chosen) + step if self._names else 0)
        )
        effects = boxed(column((self.effect, 1), (self._below, 1)))
        parts = (self.importance, 2), (effects, 3)
        self.setLayout(column(split("effects", Qt.Orientation.Horizontal, *parts)))

    def show_model(self, judged: Judged | None) -> None:
        ranked = found = None
        if judged:
            ranked = judged.derive(self._ranking, partial(rank_columns, judged.model, judged.run))
        self._names = ranked[1].names if ranked else []
        if ranked:
            wanted = self._display.views.effect
            self._chosen = wanted if wanted in self._names else self._names[0]
            chart = importance_chart(ranked[1], self._chosen)
            self.importance.show_chart(chart._replace(caption=f"{chart.caption} Click one."))
            work = partial(effect_charts, ranked[1], self._chosen)
            found = ranked[0].derive(self._charts, work, self._chosen)
        else:
            self.importance.show_chart(None, self._ranking.placeholder)
        charts = found[1] if found else []
        self.effect.show_chart(charts[0] if charts else None, self._charts.placeholder)
        self._below.setVisible(bool(charts[1:]))
        for at, plot in enumerate(self.cycles, 1):
            plot.setVisible(at < len(charts))
            plot.show_chart(charts[at] if at < len(charts) else None)

    def _choose(self, position: int) -> None:
        if 0 <= position < len(self._names):
            self.importance.reveal(position)
            self._display.show(effect=self._names[position])
