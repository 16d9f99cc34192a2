"""The model at the playhead: its equation, coefficients, errors and diagnostic plots."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QResizeEvent

from gdviz.modelling.display.labels import theta_title
from gdviz.modelling.models.diagnosis import Diagnosis, diagnose
from gdviz.modelling.models.errors_table import error_table
from gdviz.modelling.models.model import Model
from gdviz.modelling.models.text.equations import (
    FLOAT_DIGITS,
    cancelled_digits,
    equation_latex,
    equation_text,
)
from gdviz.modelling.runs.run import FitRun
from gdviz.modelling.runs.step import cut_short
from gdviz.support.progress import Progress
from gdviz.support.words import chance, counted, figure
from gdviz.ui.panels.penalties import penalty_field
from gdviz.ui.plots.scatter import Figure, ScatterPlot, Series
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import faded, theme
from gdviz.ui.view import View
from gdviz.ui.widgets.basics import (
    Card,
    Notes,
    boxed,
    clipped,
    column,
    digits_wide,
    label,
    row,
    split,
)
from gdviz.ui.widgets.class_tables import class_field, confusion_fields
from gdviz.ui.widgets.lazy_table import Field, LazyTable, letters_for
from gdviz.ui.widgets.maths.formula import Formula
from gdviz.ui.widgets.maths.typesetting import latex_text

_DIGITS = 6
_LONGEST_TERM = 32
_LONGEST_EQUATION = 190
_LONGEST_TYPESET = 130
_DIGITS_OF_A_WIDE_VIEW = 160
_NO_STANDARD_ERROR = (
    "Standard errors hold only at the optimum, and not under a λ that you give, nor for terms that "
    "are dependent or that needed a penalty."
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
        self.formula = Formula(lines=2.4)
        self._wide = False
        self.coefficients, self.metrics = LazyTable("Coefficients"), LazyTable("Errors")
        self.confusion = LazyTable("Confusion matrix")
        self.notes = Notes("Notes on the model")
        self.plots = [ScatterPlot(name) for name in ("Predicted", "Residuals", "Q-Q")]
        facts = boxed(column(self.metrics, (self.notes, 1)))
        tables = split("tables", Qt.Orientation.Horizontal, (self.coefficients, 5), (facts, 2))
        self._matrix, self._matrix_title = Card(), label(bold=True)
        self._matrix.setLayout(column(self._matrix_title, self.confusion, margin=8))
        plots = boxed(row(*((widget, 1) for widget in (*self.plots, self._matrix))))
        both = split("model", Qt.Orientation.Vertical, (tables, 1), (plots, 1))
        self.setLayout(column(self.formula, self.equation, (both, 1)))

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
            self._show_equation(self._judged.placeholder)
        elif judged is not self._shown:
            self._shown = judged
            self._show_equation(judged.equation, judged.diagnosis.model)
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

    def resizeEvent(self, event: QResizeEvent) -> None:
        wide = self.width() >= digits_wide(_DIGITS_OF_A_WIDE_VIEW)
        if wide != self._wide:
            self._wide = wide
            if shown := self._shown:
                self._show_coefficients(shown.run, shown.diagnosis, shown.digits)

    def _show_equation(self, text: str, model: Model | None = None) -> None:
        # By its terms, and not by its numbers, so that it keeps its form as the run plays.
        length = sum(len(term.name) + _DIGITS + 5 for term in model.terms) if model else 0
        if model and model.chosen and length <= _LONGEST_TYPESET:
            length += sum(
                len("".join(x.written(str, "*"))) - len("".join(x.term_names()))
                for x in model.chosen
            )
        typeset = model is not None and length + len(model.target) <= _LONGEST_TYPESET
        latex = equation_latex(model, _DIGITS, latex_text) if model and typeset else ""
        if model and model.class_scores:
            # The table has each class's coefficients.
            typeset, target = True, latex_text(clipped(model.target))
            latex = rf"P({target}=k) = \exp(z_k) / \Sigma_l \exp(z_l), \quad z_k = \theta_k^\top x"
        self.formula.show_formula(latex, text)
        self.formula.setVisible(typeset)
        self.equation.setText(_shortened(text))
        self.equation.setVisible(not typeset)

    def _show_coefficients(self, run: FitRun, diagnosis: Diagnosis, digits: int) -> None:
        names, raw, errors, scaled = zip(*diagnosis.model.parameters, strict=True)
        scores, fields = diagnosis.model.class_scores, list[Field]()
        if scores:
            each = len(names) // len(scores)
            names = tuple(row.name for row in scores[0].parameters[-each:]) * len(scores)
            fields.append(
                class_field("Class", [score.name for score in scores for _ in range(each)])
            )
        fields += [
            Field("Term", names.__getitem__, letters_for(names, _LONGEST_TERM)),
            Field("Coefficient", lambda i: figure(raw[i], digits), digits + 4, True),
            Field(theta_title(run), lambda i: figure(scaled[i], 5), 9, True),
        ]
        if ratios := diagnosis.model.rate_ratios:
            shown = [figure(ratios[name], 5) if name in ratios else "" for name in names]
            ratio = Field("Rate ratio", shown.__getitem__, 8, True)
            fields[2:] = [ratio, fields[2]] if self._wide else [ratio]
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
                title += "*" if run.problem.selected and not run.settings.nested_metrics else ""
                return Field(title, lambda i: "" if errors[i] is None else text(i), letters, True)

            fields += [
                inferred("Std. error", lambda i: figure(errors[i]), 8),
                inferred("p", lambda i: chance(chances[i]), 5),
                inferred("95% interval", interval, 19)
                if self._wide
                else inferred("± (95%)", lambda i: figure(half_widths[i]), 8),
            ]
        if not run.cost.is_smooth:
            fields = [replace(field, colour=lambda i: _grey_if_zero(raw[i])) for field in fields]
        self.coefficients.fill([*fields, penalty_field(self.workspace, run)], len(names))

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
        self.metrics.setMinimumWidth(self.metrics.horizontalHeader().length() + 2)
        remarks = [_distance(model), *table.remarks]
        remarks += [note for note in model.notes if note != model.verdict]
        if any(abs(factor - 1) > 1e-6 for factor in model.added_penalty.values()):
            remarks.append("Penalty × puts the added λ on a term's whole effect, however rare.")
        if model.rate_ratios:
            remarks.append("One more unit of a term multiplies the prediction by its rate ratio.")
        if model.log_factor and model.delta:
            remarks.append("δ applies to the logarithm, so the residuals here have no band for it.")
        if model.delta:
            remarks.append("A Huber fit has no standard errors: outliers break their formula.")
        elif any(parameter.standard_error is None for parameter in model.parameters):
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
            self.confusion.fill(confusion_fields(classes, counts), len(classes))


def _figures(diagnosis: Diagnosis) -> list[Figure]:
    model = diagnosis.model
    if judged := diagnosis.roc:
        rows = counted(model.rows_held_out or model.rows_used, f"{_judged_rows(model)} row")
        rates = ("false positive rate", "true positive rate")
        area = (
            "One class has no area."
            if np.isnan(judged.area)
            else f"Area under it: {judged.area:.4f}."
        )
        tip = "For every threshold. Guessing follows the dashed line."
        series = [Series(rows, *judged.rates)]
        return [Figure("ROC curve", rates, tip, series, (0, 1), True, area)]
    if not diagnosis.residuals:
        return []
    fits, errors, quantiles = [], [], []
    for part, kind in zip(diagnosis.residuals, ("training", "held-out"), strict=False):
        rows = counted(part.count, f"{kind} row")
        drawn = f"{len(part.actual):,} of {rows}" if len(part.actual) < part.count else rows
        fits.append(Series(drawn, part.actual, part.predicted))
        errors.append(Series(drawn, part.predicted, part.residuals))
        quantiles.append(Series(rows, *part.quantiles))
    sampled = any(len(part.actual) < part.count for part in diagnosis.residuals)
    worst = "The worst are among them." if sampled else ""
    residual, meaning = "residual", "actual − predicted"
    spread, spread_name = model.metrics.get("rmse", 0.0), "RMSE"
    if diagnosis.by_deviance:
        residual, meaning = "deviance residual", "the signed root of a row's deviance"
        spread, spread_name = model.metrics.get("deviance", 0.0) ** 0.5, "mean deviance"
    return [
        Figure(
            "Predicted vs actual",
            ("actual", "predicted"),
            "A perfect model's points lie on the dashed line.",
            fits,
            (0, 1),
            caption=worst,
        ),
        Figure(
            "Residuals",
            ("predicted", residual),
            f"A {residual} is {meaning}. A curve or a funnel is something the model misses.",
            errors,
            (0, 0),
            caption=worst,
            band=(model.delta, f"{diagnosis.residuals[0].beyond:,} down-weighted")
            # With a log target δ is a difference of logarithms, and these residuals are not.
            if model.delta and not model.log_factor
            else None,
        ),
        Figure(
            "Q-Q",
            ("normal quantile", residual),
            f"Normal residuals with the training {spread_name} would follow the dashed line.",
            quantiles,
            (0, spread),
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


def _grey_if_zero(coefficient: float) -> QColor | None:
    return None if coefficient else faded(theme().colours.faint, 0.7)
