"""The diagnostic charts of a model of numbers, with every row that it was fitted or tested on."""

from dataclasses import replace

import numpy as np

from gdviz.core.arrays import Vector
from gdviz.modelling.data.drawn_rows import drawn_part, drawn_rows
from gdviz.modelling.display.exploring.chart import Line, RowChart
from gdviz.modelling.display.exploring.cloud import FINEST, Points
from gdviz.modelling.display.exploring.scales import Colouring, Scale
from gdviz.modelling.display.exploring.variables import (
    LARGEST,
    predictions,
    run_variable,
    variable_of,
)
from gdviz.modelling.display.ticks import span
from gdviz.modelling.models.model import Model
from gdviz.modelling.runs.run import FitRun
from gdviz.support.progress import Progress
from gdviz.support.words import counted


def residual_charts(model: Model, run: FitRun, progress: Progress) -> list[RowChart]:
    """Predicted against actual, residuals against predicted, and their normal quantiles."""
    dataset, (rows, scores, predicted, actual) = run.problem.dataset, predictions(run, progress)
    predicted, actual = _drawable(predicted), _drawable(actual)
    residuals, name, meaning = actual - predicted, "residual", "actual − predicted"
    spread, spread_name = model.metrics.get("rmse", 0.0), "RMSE"
    if "deviance" in model.family.metrics:
        # Their spread does not grow with the prediction.
        loss = model.family.loss
        deviances = loss.error_factor * loss.values(model.readout.own_scores(scores), actual)
        residuals = _drawable(np.sign(residuals) * np.sqrt(deviances))
        name, meaning = "deviance residual", "the signed root of a row's deviance"
        spread, spread_name = model.metrics.get("deviance", 0.0) ** 0.5, "mean deviance"

    counts = [drawn_part(x, dataset.table).count for x in (dataset.design, dataset.held_out) if x]
    caption = "" if drawn_rows(dataset.table) is None else "A sample, for lack of memory."
    held = np.repeat(np.arange(len(counts), dtype=np.int8), counts)
    labels = tuple(map(counted, counts, ("training row", "held-out row")))
    variables = (
        variable_of(dataset.target.column),
        run_variable(run, "predicted", rows, predicted),
        run_variable(run, name, rows, residuals),
    )

    def chart(title: str, axes: dict[str, Vector], slope: float, tip: str) -> RowChart:
        progress("", 1.0)
        (across, xs), (up, ys) = axes.items()
        points, ends = Points(xs, ys, rows, held, FINEST // 2), np.array(span(xs))
        guide = Line(np.column_stack([ends, _drawable(slope * ends)]), dashed=True)
        scales, colouring = (Scale(across), Scale(up)), Colouring(labels=labels)
        return RowChart(
            title,
            *scales,
            points.box,
            points,
            variables,
            colouring,
            (guide,),
            caption=caption,
            tip=tip,
        )

    fit = chart(
        "Predicted vs actual",
        {"actual": actual, "predicted": predicted},
        1,
        "A perfect model's points lie on the dashed line.",
    )
    errors = chart(
        "Residuals",
        {"predicted": predicted, name: residuals},
        0,
        f"A {name} is {meaning}. A curve or a funnel is something the model misses.",
    )
    parts = np.split(residuals, counts[:1])
    normal = chart(
        "Q-Q",
        {"normal quantile": np.concatenate([*map(_normal_quantiles, parts)]), name: residuals},
        spread,
        f"Normal residuals with the training {spread_name} would follow the dashed line.",
    )
    # With a log target δ is a difference of logarithms, and these residuals are not.
    if model.delta and not model.log_factor:
        beyond = np.count_nonzero((np.abs(actual - scores) > model.delta) & (held == 0))
        label, ends = f"±δ: {beyond:,} down-weighted", errors.box[0]
        band = (np.column_stack([ends, [side * model.delta] * 2]) for side in (-1, 1))
        errors = replace(
            errors, lines=(*errors.lines, *(Line(x, label, dashed=True) for x in band))
        )
    return [fit, errors, normal]


def _drawable(values: Vector) -> Vector:
    return np.nan_to_num(values).clip(-LARGEST, LARGEST)


def _normal_quantiles(values: Vector) -> Vector:
    """For each value, where one of its rank is expected among as many normal ones."""
    from scipy.special import ndtri

    quantiles = np.empty(len(values))
    quantiles[np.argsort(values)] = ndtri((np.arange(len(values)) + 0.5) / len(values))
    return quantiles
