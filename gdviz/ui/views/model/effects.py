"""Which columns matter, beside the effect of the one that is chosen."""

from functools import partial

from PySide6.QtCore import Qt

from gdviz.modelling.display.explaining.chart import Chart
from gdviz.modelling.display.explaining.effect_charts import (
    Importance,
    effect_charts,
    importance_chart,
    measure_importance,
)
from gdviz.support.progress import Progress
from gdviz.ui.plots.chart import ChartPlot
from gdviz.ui.view import View
from gdviz.ui.views.model.judged import Judged, Page
from gdviz.ui.widgets.basics import boxed, column, row, split


def _chosen(ranking: Importance, wanted: str) -> str:
    return wanted if wanted in ranking.names else ranking.names[0]


def _explain(
    judged: Judged, ranking: Importance | None, wanted: str, progress: Progress
) -> tuple[Importance, list[Chart]]:
    ranking = ranking or measure_importance(judged.model, judged.run, progress)
    return ranking, effect_charts(ranking, _chosen(ranking, wanted), progress)


class EffectsPage(Page):
    def __init__(self, view: View) -> None:
        super().__init__()
        self._display = view.workspace.display
        self._found = view.derived(tuple, "Following the effects")
        self._names, self._chosen = list[str](), ""
        self.importance, self.effect = ChartPlot("Importance"), ChartPlot("Effect")
        self.cycles = [ChartPlot("First cycle"), ChartPlot("Second cycle")]
        """For a date's weekday and hour."""
        self._below = boxed(row(*((plot, 1) for plot in self.cycles)))
        self.importance.canvas.setCursor(Qt.CursorShape.PointingHandCursor)
        self.importance.row_picked.connect(self._choose)
        self.importance.stepped.connect(
            lambda step: self._choose(self._names.index(self._chosen) + step if self._names else 0)
        )
        effects = boxed(column((self.effect, 1), (self._below, 1)))
        parts = (self.importance, 2), (effects, 3)
        self.setLayout(column(split("effects", Qt.Orientation.Horizontal, *parts)))

    def show_model(self, judged: Judged | None) -> None:
        wanted, found = self._display.views.effect, None
        if judged:
            last = self._found.value
            known = last[1][0] if last and last[0].key == judged.key else None
            found = judged.derive(self._found, partial(_explain, judged, known, wanted), wanted)
        ranking, charts = found[1] if found else (None, [])
        self._names, chart = ranking.names if ranking else [], None
        if ranking:
            self._chosen = _chosen(ranking, wanted)
            chart = importance_chart(ranking, self._chosen)
        self.importance.show_chart(chart, self._found.placeholder)
        self.effect.show_chart(charts[0] if charts else None)
        self._below.setVisible(bool(charts[1:]))
        for at, plot in enumerate(self.cycles, 1):
            plot.setVisible(at < len(charts))
            plot.show_chart(charts[at]._replace(caption="") if at < len(charts) else None)

    def _choose(self, position: int) -> None:
        if 0 <= position < len(self._names):
            self.importance.reveal(position)
            self._display.show(effect=self._names[position])
