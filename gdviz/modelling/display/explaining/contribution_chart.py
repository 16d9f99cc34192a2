"""Why one row gets its prediction: the steps to it from the prediction for an average row."""

from collections.abc import Mapping

import numpy as np

from gdviz.modelling.display.explaining.chart import MARGIN, Chart, Shape, Text, boxes, path
from gdviz.modelling.display.explaining.effect_charts import predicted_name
from gdviz.modelling.display.explaining.typed_row import TypedRow
from gdviz.modelling.display.ticks import span
from gdviz.modelling.models.explaining.contributions import Contributions, contributions
from gdviz.support.progress import Progress
from gdviz.support.words import counted, figure, readable

_MOST_COLUMNS = 10


def _steps(found: Contributions, values: Mapping[str, str]) -> list[tuple[str, float]]:
    """Of the first row, largest first."""
    steps = [(f"{name} = {values[name] or 'blank'}", x[0]) for name, x in found.columns.items()]
    steps.sort(key=lambda step: -abs(step[1]))
    if len(rest := steps[_MOST_COLUMNS:]) > 1:
        steps[_MOST_COLUMNS:] = [(counted(len(rest), "other"), sum(x for _, x in rest))]
    return [*steps, ("held at the limit", found.limit[0])] if found.limit[0] else steps


def _signed(step: float, resolution: float) -> str:
    size = readable(abs(step), resolution)
    return f"{'+' if step > 0 else '−'}{size}" if size.strip("0.") else "0"


def contribution_chart(row: TypedRow, progress: Progress) -> Chart:
    """The row must be one that can be scored."""
    assert row.table
    model, design = row.model, row.model.scorer.design(row.table)
    found, count = contributions(model, design, progress), len(model.inputs)
    quantities = [figure(x[0]) for x in model.covariates.design(design).columns[count:]]
    values = zip(model.covariates.specs, (*row.values, *quantities), strict=True)
    names, parts = zip(*_steps(found, {spec.name: text for spec, text in values}), strict=True)
    steps = np.array(parts)
    levels = found.average[0] + np.append(0, steps.cumsum())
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
        tip="What each value adds, beside that column's values in the training rows.",
        readings=[(-at, name) for at, name in enumerate(rows)],
    )
