"""How far off the model is, on which rows, and where."""

from functools import partial

from PySide6.QtCore import Qt

from gdviz.modelling.display.explaining.class_charts import (
    calibration_chart,
    confusion_of,
    sorting_of,
)
from gdviz.modelling.models.errors_table import error_table
from gdviz.modelling.models.model import Model
from gdviz.support.words import figure
from gdviz.ui.plots.chart import ChartPlot
from gdviz.ui.view import View
from gdviz.ui.views.model.judged import Judged, Page
from gdviz.ui.views.model.residuals import ResidualPlots
from gdviz.ui.widgets.basics import STRETCH, Card, Notes, boxed, column, label, row, split
from gdviz.ui.widgets.class_tables import confusion_fields
from gdviz.ui.widgets.lazy_table import Field, LazyTable, letters_for


class ErrorsPage(Page):
    def __init__(self, view: View) -> None:
        super().__init__()
        self._display = view.workspace.display
        self._sorting = view.derived(tuple, "Sorting the rows")
        self._counts = view.derived(tuple, "Counting the mistakes")
        self.metrics, self.notes = LazyTable("Errors"), Notes("Notes on the model")
        self.residuals, self.calibration = ResidualPlots(view), ChartPlot("Calibration")
        self.confusion = LazyTable("Confusion matrix")
        self._matrix, self._matrix_title = Card(), label(bold=True)
        self._matrix.setLayout(column(self._matrix_title, self.confusion, margin=8))
        facts = boxed(row(column(self.metrics, STRETCH), (self.notes, 1)))
        plots = boxed(row((self.residuals, 1), (self.calibration, 1), (self._matrix, 1)))
        self.setLayout(column(split("errors", Qt.Orientation.Vertical, (facts, 1), (plots, 3))))

    def show_model(self, judged: Judged | None) -> None:
        offered = judged.model.family.diagnostics if judged else frozenset({"residuals"})
        self.residuals.setVisible("residuals" in offered)
        self.calibration.setVisible("roc" in offered)
        self._matrix.setVisible("confusion" in offered and "roc" not in offered)
        self.residuals.show_model(judged if "residuals" in offered else None)
        if judged is None:
            self.notes.clear()
            self.metrics.fill([], 0)
            return
        self._show_facts(judged.model)
        if "roc" in offered:
            folds = self._display.views.cross_validated
            found = judged.derive(self._sorting, partial(sorting_of, judged.run, folds), folds)
            self.calibration.show_chart(
                found and calibration_chart(found[1]), self._sorting.placeholder
            )
        elif "confusion" in offered:
            counts = judged.derive(self._counts, partial(confusion_of, judged.run))
            classes = counts[0].model.classes or () if counts else ()
            fields = confusion_fields(classes, counts[1]) if counts else []
            self.confusion.fill(fields, len(classes))
            rows = "held-out" if judged.model.rows_held_out else "training"
            self._matrix_title.setText(f"Confusion matrix of the {rows} rows")

    def _show_facts(self, model: Model) -> None:
        table = error_table(model)
        fields = [Field("Errors", list(table.rows).__getitem__, letters_for(table.rows, 30))]
        for title, values in zip(
            table.metrics, zip(*table.rows.values(), strict=True), strict=True
        ):
            cells = ["" if value is None else figure(value) for value in values]
            fields.append(Field(title, cells.__getitem__, letters_for(cells, 15), True))
        self.metrics.fill(fields, len(table.rows))
        self.metrics.fit_height()
        self.metrics.setFixedWidth(self.metrics.horizontalHeader().length() + 2)
        remarks = [_distance(model), *table.remarks]
        remarks += [note for note in model.notes if note != model.verdict]
        if model.log_factor and model.delta:
            remarks.append("δ applies to the logarithm, so the residuals here have no band for it.")
        self.notes.show_notes(remarks)


def _distance(model: Model) -> str:
    if model.distance is None:
        return model.verdict
    if not model.distance:
        return "This is the exact optimum."
    return (
        f"At step {model.iterations:,}, θ is {figure(model.distance, 2)} from the exact optimum, "
        "relative to its largest coefficient."
    )
