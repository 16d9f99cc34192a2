"""Which columns matter, and the effect of each."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gdviz.core.arrays import Vector
from gdviz.core.evaluation.inference import Covariance
from gdviz.core.expressions.table_formulas import parse_formula
from gdviz.core.rows.design import Design
from gdviz.modelling.data.columns import as_feature
from gdviz.modelling.display.explaining.chart import (
    MARGIN,
    Chart,
    Ink,
    Shape,
    Text,
    boxes,
    path,
    segments,
)
from gdviz.modelling.display.ticks import span
from gdviz.modelling.features.category import CategoryInput
from gdviz.modelling.features.date import DateInput
from gdviz.modelling.features.formulas import columns_of
from gdviz.modelling.models.explaining.contributions import importance
from gdviz.modelling.models.explaining.effects import Effect, effects_of
from gdviz.modelling.models.fitted import covariance_of
from gdviz.modelling.models.model import Model
from gdviz.modelling.runs.run import FitRun
from gdviz.support.progress import Progress
from gdviz.support.words import counted, figure, listed, readable

_MOST_CLASSES, _MOST_LEVELS = 8, 60
_BAND = "95% confidence"


@dataclass(frozen=True, eq=False)
class Importance:
    model: Model
    design: Design
    """Of the training rows."""
    covariance: Covariance | None
    sizes: dict[str, float]
    """Of each covariate, the largest first."""
    rows: int

    @property
    def names(self) -> list[str]:
        return list(self.sizes)


def training_design(model: Model, run: FitRun) -> Design:
    """With the model's own terms, which a lasso may have left uncentred."""
    dataset = run.problem.dataset
    columns = [as_feature(dataset.table.column(spec.name), model.target) for spec in model.inputs]
    return model.predictors.design(columns, model.scorer.terms, rows=dataset.design.rows)


def measure_importance(model: Model, run: FitRun, progress: Progress) -> Importance:
    design = training_design(model, run)
    return Importance(
        model, design, covariance_of(run, progress), *importance(model, design, progress)
    )


def predicted_name(model: Model) -> str:
    if model.class_scores:
        return "probability"
    if model.classes:
        return f"P({model.target} = {model.classes[1]})"
    return f"{model.target} ({model.target_unit})" if model.target_unit else model.target


def importance_chart(ranking: Importance, chosen: str = "", most: int | None = None) -> Chart:
    names, model = ranking.names[:most], ranking.model
    sizes = np.array([ranking.sizes[name] for name in names])
    some = (
        f" These are the first {most} of {len(ranking.names):,}." if ranking.names != names else ""
    )
    ys, marked = -np.arange(len(names)), np.array([name == chosen for name in names])
    bars = boxes(0, sizes, ys - 0.36, ys + 0.36)
    of = "the predicted class's probability" if model.class_scores else "the prediction"
    return Chart(
        "Which columns matter",
        (f"mean change in {predicted_name(model)}", ""),
        [Shape("area", bars[~marked], opacity=0.5 if chosen else 0.9), Shape("area", bars[marked])],
        (0.0, span([0, *sizes], MARGIN)[1] if sizes.any() else 1.0),
        rows=names,
        texts=[Text(x, y, figure(x, 3)) for x, y in zip(sizes.tolist(), ys.tolist(), strict=True)],
        caption=f"How far each moves {of}, up or down, over {_rows(ranking.rows, model)}.{some}",
        tip="The mean size of a column's contribution, as Predict shows it for one row.",
        readings=[(y, name) for y, name in zip(ys.tolist(), names, strict=True)],
    )


def effect_charts(
    ranking: Importance, name: str, progress: Progress, most_levels: int = _MOST_LEVELS
) -> list[Chart]:
    model = ranking.model
    at = [spec.name for spec in model.covariates.specs].index(name)
    effects = effects_of(model, ranking.design, at, ranking.covariance, progress, most_levels)
    return [(_bars if effect.labels else _curve)(model, effect, at) for effect in effects]


def _curve(model: Model, effect: Effect, at: int) -> Chart:
    spec, xs, shapes = model.covariates.specs[at], effect.values, list[Shape]()
    dates = spec if isinstance(spec, DateInput) else None
    ends = _ends(model, effect)
    if ends is not None:
        outline = path(np.append(xs, xs[::-1]), np.append(ends[0], ends[1][::-1]))
        shapes.append(Shape("area", outline, "main", _BAND, opacity=0.22))
    for ink, name, means in _series(model, effect):
        shapes.append(Shape("line", path(xs, means), ink, name, 2.2))
        if not len(effect.edges):
            shapes.append(Shape("dots", path(xs, means), ink, weight=7))
    heights = effect.counts / max(effect.counts.max(), 1)
    lefts, rights = effect.edges[:-1], effect.edges[1:]
    if not len(effect.edges):
        half = min(np.diff(xs).min(initial=np.inf) / 3, (np.ptp(xs) or 1.0) / 60)
        lefts, rights = xs - half, xs + half
    # A single row must still show.
    heights = np.where(heights > 0, np.maximum(heights, 0.04), 0)
    shapes.append(Shape("density", boxes(lefts, rights, 0, heights), "faint", "rows", opacity=0.45))
    written = dates.written if dates else lambda x: readable(x, np.ptp(xs) / 1000)
    unit = "" if isinstance(spec, CategoryInput) or not spec.unit else f" ({spec.unit})"
    return Chart(
        f"Effect of {effect.name}",
        (effect.name + unit, predicted_name(model)),
        shapes,
        span(xs, 0.03),
        span(np.append(effect.means, [] if ends is None else ends), MARGIN),
        caption=_caption(model, effect, "value"),
        tip=_TIP,
        dates=dates,
        whole=not (xs % 1).any(),
        readings=[(x, _reading(model, effect, i, written(x))) for i, x in enumerate(xs.tolist())],
    )


def _bars(model: Model, effect: Effect, at: int) -> Chart:
    spec, order = model.covariates.specs[at], np.arange(len(effect.values))
    if isinstance(spec, CategoryInput) and not model.class_scores:
        order = np.argsort(-effect.means[0], kind="stable")
    ys, average, shapes = -np.arange(len(order)), effect.average[0], list[Shape]()
    ends, texts = _ends(model, effect), list[Text]()
    if model.class_scores:
        for ink, name, means in _series(model, effect):
            shapes.append(Shape("dots", path(means[order], ys), ink, name, 9))
    else:
        means = effect.means[0, order]
        shapes.append(Shape("area", boxes(average, means, ys - 0.33, ys + 0.33), opacity=0.7))
        line = path(average, [0.6, 0.4 - len(ys)])
        shapes.append(Shape("dashed", line, "faint", "all rows as they are"))
        rights = np.maximum(means if ends is None else ends[1][order], average)
        texts = [
            Text(x, y, readable(mean, np.ptp(means) / 100))
            for x, y, mean in zip(rights.tolist(), ys.tolist(), means.tolist(), strict=True)
        ]
    if ends is not None:
        whiskers = segments(ends[0][order], ys, ends[1][order], ys)
        shapes.append(Shape("line", whiskers, "text", _BAND, 1.4))
    caption = _caption(model, effect, "level") + " Its own rows are counted in brackets."
    if isinstance(spec, CategoryInput) and len(order) < len(spec.levels):
        caption += f" These are the commonest {len(order)} of {len(spec.levels):,} levels."
    reach = [*effect.means.ravel(), *effect.average, *([] if ends is None else ends.ravel())]
    return Chart(
        f"Effect of {effect.name}",
        (predicted_name(model), ""),
        shapes,
        span(reach, MARGIN),
        rows=[f"{effect.labels[i]} ({effect.counts[i]:,.0f})" for i in order],
        texts=texts,
        caption=caption,
        tip=_TIP,
        readings=[
            (-y, _reading(model, effect, i, effect.labels[i])) for y, i in enumerate(order.tolist())
        ],
    )


_TIP = (
    "What the model does with this column, which need not be what it causes. The model may never "
    "have seen some of these values beside the other columns' values."
)


def _series(model: Model, effect: Effect) -> Iterator[tuple[Ink, str, Vector]]:
    """Of many classes, those that change most."""
    if not (model.class_scores and model.classes):
        yield "main", "", effect.means[0]
        return
    for code in sorted(np.argsort(-np.ptp(effect.means, axis=1))[:_MOST_CLASSES].tolist()):
        yield code, model.classes[code], effect.means[code]


def _ends(model: Model, effect: Effect) -> Vector | None:
    if effect.half_widths is None:
        return None
    ends = effect.means[0] + np.outer([-1, 1], effect.half_widths)
    return np.asarray(np.clip(ends, 0, 1) if model.classes else ends)


def _caption(model: Model, effect: Effect, noun: str) -> str:
    caption = f"The mean prediction if {_rows(effect.rows, model)} all had this {noun}."
    quantities = [spec.name for spec in model.covariates.specs[len(model.inputs) :]]
    columns = columns_of(model.inputs) if quantities else {}
    if made := [x for x in quantities if effect.name in parse_formula(x, columns).columns]:
        caption += f" It also acts through {listed(made, most=3)}."
    if effect.beyond:
        caption += f" The axis leaves out {counted(effect.beyond, 'far-off row')}."
    if len(model.class_scores) > _MOST_CLASSES:
        caption += f" These {_MOST_CLASSES} classes change most."
    if effect.half_widths is None and model.lam and not model.added_penalty:
        caption += " A penalised fit has no valid confidence band."
    elif effect.half_widths is None and model.has_standard_errors and not model.class_scores:
        caption += " It has no confidence band, as one of its terms has no standard error."
    return caption


def _rows(count: int, model: Model) -> str:
    sampled = f"{count:,} of " if count < model.rows_used else ""
    return f"{sampled}the {counted(model.rows_used, 'training row')}"


def _reading(model: Model, effect: Effect, index: int, value: str) -> str:
    resolution, ends = float(np.nan_to_num(np.ptp(effect.means))) / 300, _ends(model, effect)
    said = [
        f"{name} {readable(means[index], resolution)}".strip()
        for _, name, means in _series(model, effect)
    ]
    within = "" if ends is None else " to ".join(readable(x, resolution) for x in ends[:, index])
    return f"{effect.name} = {value}: {', '.join(said)}" + (f" ({within})" if within else "")
