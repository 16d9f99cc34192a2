"""For two classes: the threshold, and all that moves with it."""

from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QGridLayout

from gdviz.modelling.display.explaining.class_charts import (
    USUAL_THRESHOLD,
    Sorting,
    probability_chart,
    roc_chart,
    shares_text,
    sorting_of,
)
from gdviz.modelling.runs.errors import can_cross_validate
from gdviz.support.words import figure
from gdviz.ui.plots.chart import ChartPlot
from gdviz.ui.plots.fit import FitPlot
from gdviz.ui.view import View
from gdviz.ui.views.model.judged import Judged, Page
from gdviz.ui.widgets.basics import STRETCH, Card, button, clipped, column, label, row, tool
from gdviz.ui.widgets.bound import DropDown
from gdviz.ui.widgets.class_tables import confusion_fields
from gdviz.ui.widgets.lazy_table import LazyTable
from gdviz.ui.widgets.number_box import RangeBox

_MANY_ROWS, _MILLISECONDS_BETWEEN_CHANGES = 50_000, 120
_MISTAKES = ("false positive", "false negative")


class ThresholdPage(Page):
    def __init__(self, view: View) -> None:
        super().__init__()
        workspace = self._workspace = view.workspace
        self._found = view.derived(tuple, "Sorting the rows")
        self._cheapest = view.derived(float, "Weighing the costs")
        self._sorting: Sorting | None = None
        self.positive = DropDown("Positive class", lambda x: workspace.editor.change(positive=x))
        self.positive.setToolTip("The class whose probability is predicted.")
        self.threshold = RangeBox("Threshold", 0.0, 1.0, 0.01)
        self.threshold.setToolTip("A row is called positive from this probability up.")
        self.threshold.entered.connect(self._set)
        self.remove = tool("✕", "Remove the threshold", partial(self._set, None))
        self.rows = DropDown("Rows", lambda x: workspace.display.show(cross_validated=x), 14)
        self.rows.setToolTip("The rows that are counted here, and in the calibration under Errors.")
        self.costs = [RangeBox(f"Cost of a {name}", 1e-9, 1e12, 1.0) for name in _MISTAKES]
        for at, box in enumerate(self.costs):
            box.entered.connect(partial(self._set_cost, at))
        for box in (self.threshold, *self.costs):
            box.refused.connect(workspace.messages.complain)
        self.suggest = button("Suggest", lambda: self._set(self._cheapest.value))
        self.advice, self.stored = label(wrap=True), label(faint=True, wrap=True)
        self.spread, self.roc = ChartPlot("Threshold", draggable=True), ChartPlot("ROC curve")
        self.spread.dragged.connect(self._drag)
        self._dragged: float | None = None
        self._pause = QTimer(self, singleShot=True, interval=_MILLISECONDS_BETWEEN_CHANGES)
        self._pause.timeout.connect(lambda: self._set(self._dragged))
        self.fit = FitPlot(workspace)
        self.confusion, self.shares = LazyTable("Confusion matrix"), label(wrap=True)
        workspace.document.settings_changed.connect(self._draw)
        self._arrange()

    def _arrange(self) -> None:
        counts = Card()
        counts.setLayout(column(self.confusion, self.shares, STRETCH, margin=8))
        costs = QGridLayout()
        for at, (name, box) in enumerate(zip(_MISTAKES, self.costs, strict=True)):
            costs.addWidget(label(f"A {name} costs"), at, 0)
            costs.addWidget(box, at, 1)
        weighing = Card()
        weighing.setLayout(column(costs, self.advice, self.suggest, STRETCH, margin=8))
        controls = row(
            *(label("Positive"), self.positive, label("Threshold"), self.threshold, self.remove),
            *((self.stored, 1), self.rows),
        )
        plots = row((self.spread, 1), (self.roc, 1), (self.fit, 1))
        self.setLayout(column(controls, (plots, 1), row((counts, 3), (weighing, 2))))

    def show_model(self, judged: Judged | None) -> None:
        found, folds = None, self._workspace.display.views.cross_validated
        if judged and judged.model.family.has_threshold:
            found = judged.derive(self._found, partial(sorting_of, judged.run, folds), folds)
            classes = judged.model.classes or ()
            self.positive.offer({name: clipped(name) for name in sorted(classes)}, classes[1])
            offered = {False: "Held-out rows" if judged.model.rows_held_out else "Training rows"}
            offered |= {True: "Cross-validated"} if can_cross_validate(judged.run.problem) else {}
            self.rows.offer(offered, folds and True in offered)
        self._sorting = found[1] if found else None
        if found is None:
            self._pause.stop()
        # Each fold has a boundary of its own.
        self.fit.setVisible(not (self._sorting and self._sorting.kind == "cross-validated"))
        if judged:
            self.fit.refresh()
        else:
            self.fit.forget()
        self._draw()

    def follow(self) -> None:
        self.fit.follow()

    def _draw(self) -> None:
        if not self.isVisible():
            return
        sorting, chosen = self._sorting, self._workspace.document.settings.threshold
        chosen = self._dragged if self._pause.isActive() else chosen
        threshold = USUAL_THRESHOLD if chosen is None else chosen
        self.threshold.show_number(threshold)
        self.remove.setVisible(chosen is not None)
        stored = "Predict and the exports give a class too."
        self.stored.setText("Drag the line to set one." if chosen is None else stored)
        spread = probability_chart(sorting, threshold) if sorting else None
        self.spread.show_chart(spread, self._found.placeholder)
        self.roc.show_chart(roc_chart(sorting, threshold) if sorting else None)
        counts = sorting.ranked.confusion(threshold) if sorting else None
        fields = confusion_fields(sorting.classes, counts) if sorting and counts is not None else []
        self.confusion.fill(fields, 2 if fields else 0)
        self.confusion.fit_height()
        self.shares.setText("\n".join(shares_text(sorting, threshold)) if sorting else "")
        self._advise(threshold)

    def _advise(self, threshold: float) -> None:
        sorting, costs, best = (
            self._sorting,
            self._as_shown(self._workspace.display.views.costs),
            None,
        )
        for box, cost in zip(self.costs, costs, strict=True):
            box.show_number(cost)
        if sorting:
            best = self._cheapest.want((sorting, costs), lambda _: sorting.ranked.cheapest(costs))
        self.suggest.setEnabled(best not in (None, self._workspace.document.settings.threshold))
        if sorting is None or best is None:
            return
        now, least = (figure(float(sorting.ranked.cost(x, costs))) for x in (threshold, best))
        self.suggest.setText(f"Use {best:.15g}")
        self.advice.setText(
            f"The mistakes cost {now} here. The best threshold, {best:.15g}, costs {least}."
        )

    def _drag(self, place: float) -> None:
        """On many rows this page follows each move, and the rest of the window a moment later."""
        self._dragged = min(max(round(place, 2), 0.0), 1.0)
        if self._sorting and self._sorting.ranked.count < _MANY_ROWS:
            self._set(self._dragged)
        elif self._sorting:
            self._pause.start()
            self._draw()

    def _set(self, threshold: float | None) -> None:
        self._workspace.editor.change(threshold=threshold)

    def _set_cost(self, at: int, cost: float) -> None:
        first, second = self._as_shown(self._workspace.display.views.costs)
        self._workspace.display.show(costs=self._as_shown((first, cost) if at else (cost, second)))

    def _as_shown(self, costs: tuple[float, float]) -> tuple[float, float]:
        """A cost stays with its mistake, whichever class is positive. Twice undoes it."""
        classes = self._sorting.classes if self._sorting else ()
        return costs if list(classes) == sorted(classes) else (costs[1], costs[0])
