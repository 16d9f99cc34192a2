"""A model's errors as the window, the report and the workbook show them."""

from typing import NamedTuple

from gdviz.modelling.models.model import Model
from gdviz.support.words import figure


class ErrorTable(NamedTuple):
    metrics: list[str]
    """The title of each column."""
    rows: dict[str, list[float | None]]
    """By a title that says which rows the errors are of."""
    remarks: list[str]


def error_table(model: Model) -> ErrorTable:
    rows = {
        "training rows": model.metrics,
        "cross-validated": model.cv_metrics,
        "guessing": model.baseline_metrics,
        "held-out rows": model.holdout_metrics,
        "guessing, held-out": model.holdout_baseline_metrics,
    }
    keys = [key for key in model.family.metrics if any(key in (row or ()) for row in rows.values())]
    return ErrorTable(
        [metric_name(model, key) for key in keys],
        {title: [_shown(key, row.get(key)) for key in keys] for title, row in rows.items() if row},
        _remarks(model),
    )


def metric_name(model: Model, key: str) -> str:
    about_zero = key == "r2" and not model.settings.intercept
    return "R² about zero" if about_zero else model.family.metrics[key]


def metrics_text(model: Model, metrics: dict[str, float]) -> str:
    shown = {key: round(x, 4) + 0.0 if key == "r2" else x for key, x in metrics.items()}
    return ", ".join(f"{metric_name(model, key)} {figure(x)}" for key, x in shown.items())


def _shown(key: str, value: float | None) -> float | None:
    """R² is a difference from 1, so its last digits are rounding."""
    return round(value, 14) if key == "r2" and value else value


def _remarks(model: Model) -> list[str]:
    remarks = []
    if model.baseline_metrics:
        remarks.append(f"Guessing always predicts the {model.family.guess} of the training rows.")
    if (threshold := model.settings.threshold) is not None:
        remarks.append(
            f"The model's accuracy is at the threshold of {threshold:.12g}, and that of guessing "
            "is of always naming the commoner class."
        )
    if model.baseline_metrics and model.family.is_judged_by_median:
        remarks.append("The verdict's baseline is the median, whose MAE is harder to beat.")
    if (
        model.settings.nested_metrics
        and (found := model.settings.improvement)
        and found.plain_metrics
    ):
        key, plain = found.plain_metrics[0]
        remarks.append(
            f"The cross-validated errors are of {found.cv_rows:,} rows, each scored by a whole "
            f"search that never saw it. There plain ridge has {metrics_text(model, {key: plain})}."
        )
    if model.cv_metrics and model.outcome != "converged":
        remarks.append("The cross-validated errors are those of a run that is trained to its end.")
    if not (model.cv_metrics or model.holdout_metrics):
        remarks.append(
            "With 1,000 rows or more for each term, new rows have about the training error."
            if model.has_ample_rows
            else "This model was not cross-validated. New rows may have a larger error."
        )
    return remarks
