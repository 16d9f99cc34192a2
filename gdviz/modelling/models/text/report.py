"""The report on a fit, for people and for programs."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import Any, NamedTuple

from gdviz.core.rows.scaling import SCALINGS
from gdviz.core.solvers import SOLVERS
from gdviz.modelling.data.dataset import NO_TARGET
from gdviz.modelling.features.date import DateInput
from gdviz.modelling.features.number import BLANK
from gdviz.modelling.improving.ticks import is_ticked
from gdviz.modelling.models.errors_table import error_table
from gdviz.modelling.models.model import Model
from gdviz.modelling.models.text.equations import FLOAT_DIGITS, cancelled_digits, equation_text
from gdviz.modelling.runs.problem import penalty_name
from gdviz.support.printing import LINE_WIDTH, printable, wrapped
from gdviz.support.words import chance, counted, figure

_DIGITS = 7
_WIDTHS = {"std. error": 12, "p": 9, "scaled θ": 14, "rate ratio": 14}


class Grid(NamedTuple):
    rows: list[list[str]]
    """The first holds the titles. The first cell of each is its name."""
    remarks: list[str]


def fit_facts(model: Model) -> dict[str, Any]:
    """The object that `gdviz fit --json` prints."""
    return {
        "task": model.task,
        "target": model.target,
        "classes": model.classes,
        "threshold": model.settings.threshold,
        "where": model.settings.where,
        "features": model.predictors.features,
        "terms": model.predictors.specs,
        "log_target": model.settings.log_target,
        "limits": model.settings.limits,
        "steps": improvement_steps(model),
        "solver": model.solver,
        "scaling": model.settings.scaling,
        "alpha": model.alpha,
        "lambda": model.lam,
        "l1_ratio": model.l1_ratio,
        "delta": model.delta,
        "penalties": dict(model.settings.penalties),
        "added_penalty": model.added_penalty,
        "outcome": model.outcome,
        "verdict": model.verdict,
        "iterations": model.iterations,
        "cost": model.cost,
        "distance": model.distance,
        "rows_used": model.rows_used,
        "rows_held_out": model.rows_held_out,
        "intercept": model.by_class(lambda equation: equation.intercept),
        "coefficients": model.coefficients,
        "rate_ratios": model.rate_ratios,
        "odds_ratios": model.odds_ratios,
        "robust_errors": model.settings.robust_errors,
        "standard_errors": model.standard_errors,
        "p_values": model.p_values,
        "theta": model.by_class(
            lambda e: {p.name: p.theta for p in e.parameters[1 - model.settings.intercept :]}
        ),
        "metrics": dict.fromkeys(model.family.metrics) | model.metrics,
        "holdout_metrics": model.holdout_metrics,
        "cv_metrics": model.cv_metrics,
        "baseline_metrics": model.baseline_metrics,
        "holdout_baseline_metrics": model.holdout_baseline_metrics,
        "notes": model.notes,
    }


def fit_text(model: Model) -> str:
    lines = [line for key, text in headlines(model).items() for line in wrapped(f"{key:<10}", text)]
    if model.outcome != "diverged":
        lines += ["", *_errors(model), "", *_coefficients(model)]
    if steps := improvement_steps(model):
        lines += ["", "Improved by", *(line for step in steps for line in wrapped("- ", step))]
    if notes := other_notes(model):
        lines += ["", "Notes", *(line for note in notes for line in wrapped("- ", note))]
    return "\n".join(lines)


def headlines(model: Model) -> dict[str, str]:
    alpha = "" if model.alpha is None else f", α = {figure(model.alpha)}"
    held = f", {model.rows_held_out:,} held out" if model.rows_held_out else ""
    delta = f" with δ = {figure(model.delta)}" if model.delta else ""
    return {
        "predicts": f"{model.meaning}, by {model.family.name} regression{delta}{_rule(model)}",
        "data": f"{model.source}: {counted(model.rows_used, 'row')} used{held}",
        "solver": SOLVERS[model.solver].label + alpha,
        "cost": f"J = {figure(model.cost, 6)}, with λ = {figure(model.lam)}{_mix(model)} and "
        + SCALINGS[model.settings.scaling].label.lower(),
        "outcome": model.verdict,
    }


def improvement_steps(model: Model) -> list[str]:
    """Those that the model has."""
    steps = model.settings.improvement.steps if model.settings.improvement else ()
    return [step.text for step in steps if is_ticked(step, model.settings)]


def other_notes(model: Model) -> list[str]:
    return [note for note in model.notes if note != model.verdict]


def notes_for_others(model: Model) -> list[str]:
    """Whoever is handed the model has no target to choose."""
    return [note for note in other_notes(model) if not note.startswith(NO_TARGET)]


def error_grid(model: Model) -> Grid:
    table = error_table(model)
    rows = [
        [title, *("" if value is None else figure(value) for value in values)]
        for title, values in table.rows.items()
    ]
    return Grid([["errors", *table.metrics], *rows], table.remarks)


def coefficient_grid(model: Model) -> Grid:
    names, coefficients, errors, thetas = zip(*model.parameters, strict=True)
    digits = _digits(model)
    columns = [
        ["term", *_with_units(model, names)],
        ["coefficient", *(figure(x, digits) for x in coefficients)],
    ]
    if any(error is not None for error in errors):
        chances = model.p_values_of(model.parameters)
        columns.append(["std. error", *("" if x is None else figure(x) for x in errors)])
        columns.append(["p", *("" if p is None else chance(p) for p in chances)])
    if ratios := model.rate_ratios:
        # There is room for only one of the two.
        columns.append(
            ["rate ratio", *(figure(ratios[n], 6) if n in ratios else "" for n in names)]
        )
    else:
        columns.append(["scaled θ", *(figure(theta, 6) for theta in thetas)])
    remarks, lost = [], cancelled_digits(model)
    if _DIGITS + lost > FLOAT_DIGITS and cancelled_digits(model, centred=True) < lost:
        remarks.append("These powers cancel beyond the digits of a float. To predict, use")
        remarks += equation_text(model).splitlines()
    return Grid([list(row) for row in zip(*columns, strict=True)], remarks)


def _with_units(model: Model, names: Sequence[str]) -> list[str]:
    """Nothing else says that the slope of a date, or of a curve in one, is per day."""
    per_day = [isinstance(spec, DateInput) for spec in model.inputs]
    per_day += [term.is_per_day for term in model.chosen]
    marks = [False] * model.settings.intercept + [
        len(term.inputs) == 1 and term.level != BLANK and per_day[term.inputs[0]]
        for term in model.terms
    ]
    return [f"{name} (per day)" if mark else name for name, mark in zip(names, cycle(marks))]


def _digits(model: Model) -> int:
    return min(_DIGITS + cancelled_digits(model), FLOAT_DIGITS)


def _errors(model: Model) -> list[str]:
    rows, remarks = error_grid(model)
    width = max(len(title) for title, *_ in rows)
    lines = [f"{title:<{width}}" + "".join(f"{cell:>15}" for cell in row) for title, *row in rows]
    return lines + [line for remark in remarks for line in wrapped("", remark)]


def _coefficients(model: Model) -> list[str]:
    (rows, remarks), digits = coefficient_grid(model), _digits(model)
    if model.class_scores:
        rows = [rows[0], *_under_classes([score.name for score in model.class_scores], rows[1:])]
    widths = [digits + 10, *(_WIDTHS[title] for title in rows[0][2:])]
    width = min(max(len(name) for name, *cells in rows if cells), LINE_WIDTH - sum(widths))
    lines = []
    for name, *cells in rows:
        if not cells:
            lines += wrapped("", name)
            continue
        if len(name) > width:
            lines += wrapped("", name)
            name = ""
        lines.append(printable(name).ljust(width) + "".join(map(str.rjust, cells, widths)))
    if remarks:
        lines += ["", remarks[0], *(line for text in remarks[1:] for line in wrapped("  ", text))]
    return lines


def _under_classes(classes: list[str], rows: list[list[str]]) -> Iterator[list[str]]:
    """A class is named once, above its terms, which leaves them the room."""
    each = len(rows) // len(classes)
    for index, label in enumerate(classes):
        yield [f"{label}:"]
        for name, *cells in rows[index * each : (index + 1) * each]:
            yield [" " + name.removeprefix(f"{label}:"), *cells]


def _rule(model: Model) -> str:
    threshold, classes = model.settings.threshold, model.classes or ()
    return (
        ""
        if threshold is None
        else f". Its class is {classes[1]} if that is {threshold:.12g} or more"
    )


def _mix(model: Model) -> str:
    return f" for the {penalty_name(model.l1_ratio)}," if model.l1_ratio else ""
