"""Why one row gets its prediction: the steps to it from the prediction for an average row."""

import numpy as np

from gdviz.core.arrays import Vector
from gdviz.core.rows.design import Design
from gdviz.modelling.display.explaining.chart import MARGIN, Chart, Shape, Text, boxes, path
from gdviz.modelling.display.explaining.effect_charts import predicted_name
from gdviz.modelling.display.explaining.typed_row import TypedRow
from gdviz.modelling.display.ticks import span
from gdviz.modelling.models.explaining.contributions import contributions, running_predictions
from gdviz.modelling.models.model import Model
from gdviz.support.progress import Progress
from gdviz.support.words import counted, figure, readable

_MOST_COLUMNS = 10
_IN_TURN = (
    "Each bar ends at the prediction from the values so far, so its size depends on the order."
)


def _totals(
    model: Model, design: Design, progress: Progress
) -> tuple[list[str], Vector, float, str]:
    """The columns, largest first, the running totals, what the limits add, and a caption."""
    found = contributions(model, design, progress)
    order = sorted(found.columns, key=lambda name: -abs(found.columns[name][0]))
    totals = np.cumsum([found.average[0], *(found.columns[name][0] for name in order)])
    # Those of the last columns are drawn as one step.
    shown = np.arange(len(totals))
    shown = np.append(shown[: _MOST_COLUMNS + 1], shown[-1]) if order[_MOST_COLUMNS:] else shown
    is_curved = model.classes or not model.readout.unlimited.is_straight
    highest, caption = 1 if model.classes else np.inf, ""
    if is_curved and not 0 <= totals[shown].min() <= totals[shown].max() <= highest:
        totals, caption = running_predictions(model, design, order, progress), _IN_TURN
    return order, totals[shown], found.limit[0], caption


def _signed(step: float, resolution: float) -> str:
    size = readable(abs(step), resolution)
    return f"{'+' if step > 0 else '−'}{size}" if size.strip("0.") else "0"


def contribution_chart(row: TypedRow, progress: Progress) -> Chart:
    """The row must be one that can be scored."""
    assert row.table
    model, design = row.model, row.model.scorer.design(row.table)
    order, levels, limit, caption = _totals(model, design, progress)
    count = len(model.inputs)
    quantities = [figure(x[0]) for x in model.covariates.design(design).columns[count:]]
    values = zip(model.covariates.specs, (*row.values, *quantities), strict=True)
    written = {spec.name: text or "blank" for spec, text in values}
    names = [f"{name} = {written[name]}" for name in order]
    if len(rest := names[_MOST_COLUMNS:]) > 1:
        names[_MOST_COLUMNS:] = [counted(len(rest), "other")]
    if limit:
        names, levels = [*names, "held at the limit"], np.append(levels, levels[-1] + limit)
    steps = np.diff(levels)
    ys, rises = -np.arange(1, len(levels)), steps > 0
    bars, last = boxes(levels[:-1], levels[1:], ys - 0.36, ys + 0.36), -len(levels)
    joints = path(np.repeat(levels, 2), np.repeat(-np.arange(len(levels) + 1), 2)[1:-1])
    resolution = model.resolution
    texts = [
        Text(max(pair), y, _signed(step, resolution))
        for *pair, y, step in zip(levels[:-1], levels[1:], ys.tolist(), steps, strict=True)
    ]
    texts += [
        Text(levels[at], y, readable(levels[at], resolution)) for at, y in ((0, 0), (-1, last))
    ]
    rows = ["an average row", *names, "this prediction"]
    return Chart(
        "Why",
        (
            f"P({model.target} = {row.outputs[0]})"
            if model.class_scores
            else predicted_name(model),
            "",
        ),
        [
            Shape("line", joints, "faint"),
            Shape("area", bars[rises], "up", "raises it"),
            Shape("area", bars[~rises], "down", "lowers it"),
            Shape("dots", path(levels[[0, -1]], [0, last]), "text", weight=8),
        ],
        span(levels, MARGIN),
        rows=rows,
        texts=texts,
        caption=caption,
        tip="What each value adds, beside that column's values in the training rows.",
        readings=[(-at, name) for at, name in enumerate(rows)],
    )
