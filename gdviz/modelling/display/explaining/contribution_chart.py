"""Why one row gets its prediction: the steps to it from the prediction for an average row."""

from collections.abc import Sequence

import numpy as np

from gdviz.modelling.display.explaining.chart import Chart, Shape, Text, boxes, path, span_of
from gdviz.modelling.display.explaining.effect_charts import predicted_name
from gdviz.modelling.models.explaining.contributions import Contributions
from gdviz.modelling.models.model import Model
from gdviz.support.words import counted, readable

_MOST_COLUMNS = 10


def contribution_steps(
    model: Model, found: Contributions, values: Sequence[str]
) -> list[tuple[str, float]]:
    """Of the first row, whose cells are the `values`, largest first."""
    parts = found.columns[:, 0]
    order = np.argsort(-np.abs(parts), kind="stable").tolist()
    most = _MOST_COLUMNS if len(order) > _MOST_COLUMNS + 1 else len(order)
    steps = [
        (f"{model.inputs[at].name} = {values[at] or 'blank'}", parts[at]) for at in order[:most]
    ]
    if rest := order[most:]:
        steps.append((counted(len(rest), "other column"), parts[rest].sum()))
    return [*steps, ("held at the limit", found.limit[0])] if found.limit[0] else steps


def contribution_chart(
    model: Model, found: Contributions, values: Sequence[str], label: str = ""
) -> Chart:
    """`label` is the predicted class of a softmax."""
    names, parts = zip(*contribution_steps(model, found, values), strict=True)
    steps = np.array(parts)
    levels = found.average[0] + np.append(0, steps.cumsum())
    ys, rises = -np.arange(1, len(levels)), steps > 0
    bars, last = boxes(levels[:-1], levels[1:], ys - 0.36, ys + 0.36), -len(levels)
    joints = path(np.repeat(levels, 2), np.repeat(-np.arange(len(levels) + 1), 2)[1:-1])
    resolution = resolution_of(model)
    texts = [
        Text(max(pair), y, f"{'+' if step >= 0 else '−'}{readable(abs(step), resolution)}")
        for *pair, y, step in zip(levels[:-1], levels[1:], ys.tolist(), steps, strict=True)
    ]
    texts += [
        Text(levels[at], y, readable(levels[at], resolution)) for at, y in ((0, 0), (-1, last))
    ]
    rows = ["an average row", *names, "this prediction"]
    return Chart(
        "Why",
        (f"P({model.target} = {label})" if label else predicted_name(model), ""),
        [
            Shape("line", joints, "faint"),
            Shape("area", bars[rises], "up", "raises it", 0.9),
            Shape("area", bars[~rises], "down", "lowers it", 0.9),
            Shape("dots", path(levels[[0, -1]], [0, last]), "text", weight=8),
        ],
        span_of(levels, 0.05, 0.3),
        rows=rows,
        texts=texts,
        tip="What each value adds, beside that column's values in the training rows.",
        readings=[(-at, name) for at, name in enumerate(rows)],
    )


def resolution_of(model: Model) -> float:
    """Digits finer than this are far below the model's own error."""
    return 0.001 if model.classes else model.metrics.get("rmse", 0.0) / 100
