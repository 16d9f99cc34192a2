"""What a report says, in the order that it says it, whatever it is written as."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from gdviz.core.arrays import Matrix
from gdviz.modelling.advice.appraisal import appraise
from gdviz.modelling.display.explaining import class_charts
from gdviz.modelling.display.explaining.chart import Chart
from gdviz.modelling.display.explaining.coefficients import DIGITS, Coefficients, remarks_on
from gdviz.modelling.display.explaining.effect_charts import (
    effect_charts,
    importance_chart,
    measure_importance,
)
from gdviz.modelling.display.explaining.row_charts import plain_chart
from gdviz.modelling.display.residuals import residual_charts
from gdviz.modelling.models.fitted import model_of
from gdviz.modelling.models.model import Model
from gdviz.modelling.models.text.equations import equation_text, start_of_equation
from gdviz.modelling.models.text.report import (
    error_grid,
    headlines,
    improvement_steps,
    notes_for_others,
)
from gdviz.modelling.runs.errors import Errors
from gdviz.modelling.runs.run import FitRun
from gdviz.support.progress import Progress, portion
from gdviz.support.words import counted, listed, readable

_MOST_EFFECTS, _MOST_BARS = 12, 25
_LONGEST_EQUATION = 1200
_MOST_CLASSES_IN_A_TABLE = 10
_MOST_ROWS_IN_FULL, _MOST_TERMS_OF_AN_OPEN_GROUP = 350, 8
_MOST_ZEROS_LISTED = 20
_REPEATED = (
    "That gives the same model without searching again, so its cross-validated error is of these "
    "terms alone, and differs from the one above."
)


class Words(NamedTuple):
    style: Literal["title", "heading", "lead", "plain", "remark", "item", "code", "folded"]
    text: str
    """A web page opens a folded one on a click, and a PDF leaves it out."""


class Cells(NamedTuple):
    rows: Sequence[Sequence[str]]
    """The first holds the titles, and the first cell of each is its name."""


Block = Words | Cells | Chart


def report_of(run: FitRun, command: str, progress: Progress) -> tuple[Model, list[Block]]:
    """`command` fits the same model again, if any can."""
    with np.errstate(all="ignore"):
        model = model_of(run, progress)
        model.require_usable()
        blocks = [
            *_opening(model, run),
            *_data(model, run),
            *_equation(model),
            *_errors(model),
            *_effects(model, run, progress),
            Words("heading", "Diagnostics"),
            *_diagnostics(model, run, progress),
            *_coefficients(model),
        ]
    if steps := improvement_steps(model):
        blocks += [Words("heading", "What Improve chose"), *(Words("item", x) for x in steps)]
    if command:
        blocks += [Words("heading", "To fit it again"), Words("code", command)]
    if command and model.settings.improvement:
        blocks.append(Words("remark", _REPEATED))
    return model, blocks


def _opening(model: Model, run: FitRun) -> Iterator[Block]:
    held_out = model.holdout_metrics, model.holdout_baseline_metrics
    errors = Errors(model.metrics, model.baseline_metrics, *held_out, model.cv_metrics)
    yield Words("title", f"A model of {model.target}")
    yield Words("lead", f"It predicts {headlines(model)['predicts']}.")
    appraisal = appraise(run.problem, errors)
    yield Words("lead", model.caution or appraisal.warning or appraisal.summary)


def _data(model: Model, run: FitRun) -> Iterator[Block]:
    table = run.problem.dataset.table
    held = f", and {model.rows_held_out:,} were held out" if model.rows_held_out else ""
    yield Words("heading", "The data, and what was left out")
    size = f"{counted(table.rows, 'row')} and {counted(len(table.columns), 'column')}"
    used = f"{model.rows_used:,} of the rows and {len(model.inputs):,} of the columns"
    yield Words("plain", f"{model.source} has {size}. The model learnt from {used}{held}.")
    read = {model.target, *(spec.name for spec in model.inputs)}
    unused = [column.name for column in table.columns if column.name not in read]
    if unused and model.settings.features is not None:
        yield Words("item", f"Not among the features: {listed(unused, most=100)}.")
    yield from (Words("item", note) for note in notes_for_others(model))


def _equation(model: Model) -> Iterator[Block]:
    facts = headlines(model)
    yield Words("heading", "The equation")
    equation = equation_text(model, DIGITS)
    if len(equation) <= _LONGEST_EQUATION:
        yield from (Words("code", line) for line in equation.splitlines())
    else:
        yield Words("code", start_of_equation(equation, _LONGEST_EQUATION // 2))
        yield Words("plain", f"It has {len(model.terms):,} terms. Every export holds it whole.")
        yield Words("folded", "; ".join(equation.splitlines()))
    yield Words("remark", f"{facts['solver']}. {facts['cost']}. {facts['outcome']}")


def _errors(model: Model) -> Iterator[Block]:
    rows, remarks = error_grid(model)
    yield Words("heading", "Errors, beside guessing")
    yield Cells(rows)
    yield Words("remark", " ".join(remarks))
    if model.error_quantiles and isinstance(mean := model.target_mean, float):
        ends = (mean, *(end.item() for end in model.interval_of(np.array([mean]), 0.9)))
        middle, low, high = (readable(x, model.resolution) for x in ends)
        yield Words(
            "plain",
            f"Where it predicts {middle}, about 90% of new rows lie between {low} and {high}.",
        )


def _effects(model: Model, run: FitRun, progress: Progress) -> Iterator[Block]:
    ranking = measure_importance(model, run, progress)
    names = ranking.names[:_MOST_EFFECTS]
    yield Words("heading", "Which columns matter, and how")
    yield importance_chart(ranking, most=_MOST_BARS)
    for at, name in enumerate(names):
        watch = portion(progress, "Following the effects", at, len(names))
        yield from effect_charts(ranking, name, watch, _MOST_BARS)
    some = f"These are the first {len(names)} effects. " if ranking.names[len(names) :] else ""
    yield Words("remark", f"{some}Each shows what the model does, which need not be a cause.")


def _diagnostics(model: Model, run: FitRun, progress: Progress) -> Iterator[Block]:
    if "residuals" in model.family.diagnostics:
        yield from map(plain_chart, residual_charts(model, run, progress))
    elif model.family.has_threshold:
        chosen = model.settings.threshold
        threshold = class_charts.USUAL_THRESHOLD if chosen is None else chosen
        sorting = class_charts.sorting_of(run, False, progress)
        yield Words("plain", f"Of the {sorting.rows}, at a threshold of {threshold:.12g}:")
        yield _confusion(sorting.classes, sorting.ranked.confusion(threshold))
        yield from (Words("item", x) for x in class_charts.shares_text(sorting, threshold))
        yield class_charts.probability_chart(sorting, threshold)
        yield class_charts.roc_chart(sorting, threshold)
        yield class_charts.calibration_chart(sorting)
    elif model.classes:
        yield Words("plain", f"Of the {'held-out' if model.rows_held_out else 'training'} rows:")
        yield _confusion(model.classes, class_charts.confusion_of(run, progress))


def _confusion(classes: Sequence[str], counts: Matrix) -> Cells:
    """Of many classes, only how many of each are right."""
    titles, rows = [f"predicted {name}" for name in classes], counts
    if len(classes) > _MOST_CLASSES_IN_A_TABLE:
        titles, rows = ["rows", "right"], np.column_stack([counts.sum(axis=1), counts.diagonal()])
    named = zip(classes, rows, strict=True)
    return Cells([["actual", *titles], *([x, *(f"{n:,.0f}" for n in row)] for x, row in named)])


def _coefficients(model: Model) -> Iterator[Block]:
    table, remarks = Coefficients.of(model), remarks_on(model)
    zeros = sum(row.coefficient == 0 and not row.is_reference for row in table.rows)
    if zeros > _MOST_ZEROS_LISTED:
        left = {row[:2] for row in table.rows if row.coefficient}
        kept = [x for x in table.rows if x.coefficient or (x.is_reference and x[:2] in left)]
        table = replace(table, rows=kept)
        remarks.insert(0, f"{zeros:,} coefficients are exactly 0, and are not listed.")
    statistics = table.statistics()
    sizes = Counter(row.group for row in table.rows if len(table.rows) > _MOST_ROWS_IN_FULL)
    closed = {group for group, size in sizes.items() if size > _MOST_TERMS_OF_AN_OPEN_GROUP}
    rows = [
        [": ".join(filter(None, [row.score, row.name])), *(x.text(row) for x in statistics)]
        for row in table.arranged(closed=closed)
        if row.group in closed or not row.members
    ]
    yield Words("heading", "Coefficients")
    yield Words("remark", " ".join(["They are in the file's own units.", *remarks]))
    yield Cells([["Term", *(x.title for x in statistics)], *rows])
