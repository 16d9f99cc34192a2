"""The model at the playhead: its equation, coefficients, errors and diagnostic plots."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Qt

from gdviz.export.text import FLOAT_DIGITS, cancelled_digits, equation_text
from gdviz.modelling.models.diagnosis import Diagnosis, diagnose
from gdviz.modelling.models.errors_table import error_table
from gdviz.modelling.models.model import Model
from gdviz.modelling.runs.run import FitRun
from gdviz.modelling.runs.step import cut_short
from gdviz.support.progress import Progress
from gdviz.support.words import figure
from gdviz.ui.panels.penalties import penalty_field
from gdviz.ui.plots.scatter import Figure, ScatterPlot
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.view import View
from gdviz.ui.widgets.basics import Card, Notes, boxed, column, label, row, split
from gdviz.ui.widgets.lazy_table import Field, LazyTable

_DIGITS = 6
_LONGEST_EQUATION = 190
_NO_STANDARD_ERROR = (
    "Standard errors hold only at the optimum, and not under a λ that you give, nor for terms that "
    "are dependent or separate the classes."
)


class Judged(NamedTuple):
    run: FitRun
    diagnosis: Diagnosis
    equation: str
    digits: int
    """For the coefficients to predict as the model does."""


def _judge(run: FitRun, progress: Progress) -> Judged:
    with np.errstate(all="ignore"):
        diagnosis = diagnose(run, progress)
    model = diagnosis.model
    digits = min(_DIGITS + cancelled_digits(model), FLOAT_DIGITS)
    return Judged(run, diagnosis, equation_text(model, _DIGITS), digits)


class ModelView(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._judged = self.derived(Judged, "Judging the model")
        self._shown: Judged | None = None
        self.equation = label(bold=True, wrap=True)
        self.equation.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.coefficients, self.metrics = LazyTable("Coefficients"), LazyTable("Errors")
        self.confusion = LazyTable("Confusion matrix")
        self.notes = Notes("Notes on the model")
        self.plots = [ScatterPlot(name) for name in ("Predicted", "Residuals", "Q-Q")]
        facts = boxed(column(self.metrics, (self.notes, 1)))
        tables = split("tables", Qt.Orientation.Horizontal, (self.coefficients, 2), (facts, 1))
        self._matrix, self._matrix_title = Card(), label(bold=True)
        self._matrix.setLayout(column(self._matrix_title, self.confusion, margin=8))
        plots = boxed(row(*((widget, 1) for widget in (*self.plots, self._matrix))))
        both = split("model", Qt.Orientation.Vertical, (tables, 1), (plots, 1))
        self.setLayout(column(self.equation, (both, 1)))

    def follow(self) -> None:
        if not self._judged.busy:
            self.refresh()

    def refresh(self) -> None:
        run, last = self.workspace.runs.fit, self._judged.value
        judged = None
        if run:
            at = min(self.workspace.playback.iteration, run.steps.last_iteration)
            cut, same = cut_short(run, at), last and last.run.problem.dataset is run.problem.dataset
            key = (run, run.outcome, at)
            judged = self._judged.want(key, lambda progress: _judge(cut, progress), bool(same))
        if judged is None:
            self.clear()
            self.equation.setText(self._judged.placeholder)
        elif judged is not self._shown:
            self._shown = judged
            self.equation.setText(_shortened(judged.equation))
            self._show_coefficients(judged.run, judged.diagnosis, judged.digits)
            self._show_facts(judged.diagnosis.model)
            self._show_plots(judged.diagnosis)

    def clear(self) -> None:
        self._shown = None
        self.notes.clear()
        self._matrix.hide()
        for grid in (self.coefficients, self.metrics):
            grid.fill([], 0)
        for plot in self.plots:
            plot.show_figure(None)

    def _show_coefficients(self, run: FitRun, diagnosis: Diagnosis, digits: int) -> None:
        names, raw, errors, scaled = zip(*diagnosis.model.parameters, strict=True)
        fields = [
            Field("Term", names.__getitem__, min(max(map(len, names)) - 2, 20)),
            Field("Coefficient", lambda i: figure(raw[i], digits), digits + 4, True),
            Field("θ (scaled)", lambda i: figure(scaled[i], 5), 9, True),
        ]
        if diagnosis.half_widths is not None and diagnosis.p_values is not None:
            half_widths, chances = diagnosis.half_widths, diagnosis.p_values

            def interval(i: int) -> str:
                # Enough digits to tell the ends apart.
                digits = min(
                    4 + int(np.log10(1 + abs(raw[i]) / (30 * half_widths[i] or np.inf)) + 0.9), 15
                )
                return " to ".join(
                    figure(raw[i] + side * half_widths[i], digits) for side in (-1, 1)
                )

            def inferred(title: str, text: Callable[[int], str], letters: int) -> Field:
                title += "*" if run.problem.selected else ""
                return Field(title, lambda i: "" if errors[i] is None else text(i), letters, True)

            fields += [
                inferred("Std. error", lambda i: figure(errors[i]), 8),
                inferred("p", lambda i: _chance(chances[i]), 6),
                inferred("95% interval", interval, 19),
            ]
        self.coefficients.fill([*fields, penalty_field(self.workspace, run)], len(names))

    def _show_facts(self, model: Model) -> None:
        table = error_table(model)
        fields = [Field("Errors", list(table.rows).__getitem__, max(map(len, table.rows)) - 3)]
        for title, values in zip(
            table.metrics, zip(*table.rows.values(), strict=True), strict=True
        ):
            cells = ["" if value is None else figure(value) for value in values]
            fields.append(Field(title, cells.__getitem__, max(6, *map(len, cells)), True))
        self.metrics.fill(fields, len(table.rows))
        self.metrics.fit_height()
        remarks = [_distance(model), *table.remarks]
        remarks += [note for note in model.notes if note != model.verdict]
        if any(abs(factor - 1) > 1e-6 for factor in model.added_penalty.values()):
            remarks.append("Penalty × puts the added λ on a term's whole effect, however rare.")
        if any(parameter.standard_error is None for parameter in model.parameters):
            remarks.append(_NO_STANDARD_ERROR)
        self.notes.show_notes(remarks)

    def _show_plots(self, diagnosis: Diagnosis) -> None:
        figures, classes = _figures(diagnosis), diagnosis.model.classes
        for index, plot in enumerate(self.plots):
            plot.setVisible(index < len(figures))
            plot.show_figure(figures[index] if index < len(figures) else None)
        self._matrix_title.setText(f"Confusion matrix of the {_judged_rows(diagnosis.model)} rows")
        self._matrix.setVisible(classes is not None)
        if classes and (counts := diagnosis.confusion) is not None:
            predicted = [
                Field(f"Predicted {name}", [f"{n:,.0f}" for n in numbers].__getitem__, 8, True)
                for name, numbers in zip(classes, counts.T, strict=True)
            ]
            self.confusion.fill([Field("Actual", classes.__getitem__, 7), *predicted], 2)


def _figures(diagnosis: Diagnosis) -> list[Figure]:
    model, predicted, actual = diagnosis.model, diagnosis.predicted, diagnosis.actual
    sampled = len(actual) < model.rows_used
    sample = f"{len(actual):,} training rows, with the worst." if sampled else "Training rows."
    if model.classes:
        rates = ("false positive rate", "true positive rate")
        area = f"Area under the curve: {diagnosis.area:.4f}, on the {_judged_rows(model)} rows."
        return [Figure("ROC curve", rates, *diagnosis.curve, (0, 1), True, area)]
    residuals, spread = actual - predicted, model.metrics.get("rmse", 0.0)
    return [
        Figure(
            "Predicted vs actual", ("actual", "predicted"), actual, predicted, (0, 1), False, sample
        ),
        Figure("Residuals", ("predicted", "residual"), predicted, residuals, (0, 0), False, sample),
        Figure(
            "Q-Q",
            ("normal quantile", "residual"),
            *diagnosis.curve,
            (0, spread),
            False,
            "Training rows.",
        ),
    ]


def _shortened(equation: str) -> str:
    if len(equation) <= _LONGEST_EQUATION:
        return equation
    cut = max(equation.rfind(sign, 0, _LONGEST_EQUATION) for sign in (" + ", " - "))
    return f"{equation[: cut if cut > 0 else _LONGEST_EQUATION]} + …   (Edit → Copy has it whole)"


def _distance(model: Model) -> str:
    if model.distance is None:
        return model.verdict
    if not model.distance:
        return "This is the exact optimum."
    return (
        f"At step {model.iterations:,}, θ is {figure(model.distance, 2)} from the exact optimum, "
        "relative to its largest coefficient."
    )


def _judged_rows(model: Model) -> str:
    return "held-out" if model.rows_held_out else "training"


def _chance(p: float) -> str:
    return "<1e-99" if p < 1e-99 else figure(p, 2)
