"""The report on a fit, for people and for programs."""

from typing import Any

from gdviz.core.rows.scaling import SCALINGS
from gdviz.core.solvers import SOLVERS
from gdviz.export.text import FLOAT_DIGITS, cancelled_digits, equation_text
from gdviz.modelling.models.errors_table import error_table
from gdviz.modelling.models.model import Model
from gdviz.modelling.runs.problem import penalty_name
from gdviz.support.printing import printable, wrapped
from gdviz.support.words import counted, figure

_WIDEST_NAME = 32
_DIGITS = 7


def fit_facts(model: Model) -> dict[str, Any]:
    """The object that `gdviz fit --json` prints."""
    return {
        "task": model.task,
        "target": model.target,
        "classes": model.classes,
        "features": [spec.name for spec in model.inputs],
        "solver": model.solver,
        "scaling": model.settings.scaling,
        "alpha": model.alpha,
        "lambda": model.lam,
        "l1_ratio": model.l1_ratio,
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
        "standard_errors": model.standard_errors,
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
    alpha = "" if model.alpha is None else f", α = {figure(model.alpha)}"
    held = f", {model.rows_held_out:,} held out" if model.rows_held_out else ""
    facts = {
        "predicts": f"{model.meaning}, by {model.task} regression",
        "data": f"{model.source}: {counted(model.rows_used, 'row')} used{held}",
        "solver": SOLVERS[model.solver].label + alpha,
        "cost": f"J = {figure(model.cost, 6)}, with λ = {figure(model.lam)}{_mix(model)} and "
        + SCALINGS[model.settings.scaling].label.lower(),
        "outcome": model.verdict,
    }
    lines = [line for key, text in facts.items() for line in wrapped(f"{key:<10}", text)]
    if model.outcome != "diverged":
        lines += ["", *_errors(model), "", *_coefficients(model)]
    if notes := [note for note in model.notes if note != model.verdict]:
        lines += ["", "Notes", *(line for note in notes for line in wrapped("- ", note))]
    return "\n".join(lines)


def _errors(model: Model) -> list[str]:
    table = error_table(model)
    rows = {"errors": table.metrics}
    for title, values in table.rows.items():
        rows[title] = ["" if value is None else figure(value) for value in values]
    width = max(map(len, rows))
    lines = [
        f"{title:<{width}}" + "".join(f"{cell:>15}" for cell in row) for title, row in rows.items()
    ]
    return lines + [line for remark in table.remarks for line in wrapped("", remark)]


def _coefficients(model: Model) -> list[str]:
    rows, needed = model.parameters, _DIGITS + cancelled_digits(model)
    digits, has_errors = (
        min(needed, FLOAT_DIGITS),
        any(row.standard_error is not None for row in rows),
    )
    width = min(
        max(len("term"), *(len(name) for name, *_ in rows)), _WIDEST_NAME + _DIGITS - digits
    )

    def line(name: str, coefficient: str, error: str, theta: str) -> str:
        error = f"{error:>15}" if has_errors else ""
        return f"{name:<{width}}{coefficient:>{digits + 10}}{error}{theta:>15}"

    lines = [line("term", "coefficient", "std. error", "scaled θ")]
    for name, coefficient, error, theta in rows:
        if len(name) > width:
            lines += wrapped("", name)
            name = ""
        shown = "" if error is None else figure(error)
        lines.append(line(printable(name), figure(coefficient, digits), shown, figure(theta, 6)))
    if needed > FLOAT_DIGITS and cancelled_digits(model, centred=True) < needed - _DIGITS:
        lines += ["", "These powers cancel beyond the digits of a float. To predict, use"]
        lines += wrapped("  ", equation_text(model))
    return lines


def _mix(model: Model) -> str:
    return f" for the {penalty_name(model.l1_ratio)}," if model.l1_ratio else ""
