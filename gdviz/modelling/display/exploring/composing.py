"""The chart that suits the kinds of one or two variables."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from gdviz.core.arrays import Indices, Mask, Vector
from gdviz.modelling.data.drawn_rows import drawn_rows
from gdviz.modelling.display.exploring.bars import Bars, by_level, histogram
from gdviz.modelling.display.exploring.chart import HALF_BOX, Line, RowChart
from gdviz.modelling.display.exploring.cloud import FINEST, Groups, Points, Range
from gdviz.modelling.display.exploring.scales import Colouring, Scale, coloured, placed
from gdviz.modelling.display.exploring.summaries import (
    TREND_SHARE,
    period_for,
    period_means,
    quartiles,
    trend,
)
from gdviz.modelling.display.exploring.variables import Variable, Variables
from gdviz.support.errors import GdvizError
from gdviz.support.progress import Progress
from gdviz.support.words import counted

_MOST_LINES = 6
_TIPS = {
    "bars": "Click a bar to select its rows, or drag across several.",
    "scatter": f"Each point of the trend is fitted to the nearest {TREND_SHARE:.0%} of rows.",
    "boxes": (
        "A box spans the middle half of the rows, with a line at the median. Its whiskers reach "
        "the furthest rows within 1.5 times its length."
    ),
}


def chart_of(
    variables: Variables,
    across: str,
    up: str,
    colour: str,
    logs: tuple[bool, bool],
    progress: Progress,
) -> RowChart:
    """By the variables' names, of which the last two may be empty."""
    others = (variables.get(name, progress) if name else None for name in (up, colour))
    return compose(
        variables.get(across, progress),
        next(others),
        next(others),
        variables.kept,
        logs,
        sample=drawn_rows(variables.table),
    )


def compose(
    across: Variable,
    up: Variable | None = None,
    colour: Variable | None = None,
    kept: Mask | None = None,
    logs: tuple[bool, bool] = (False, False),
    finest: int = FINEST,
    sample: Mask | None = None,
) -> RowChart:
    """Without `up`, it counts the rows. A logarithm is taken only of a variable of numbers."""
    on_axes = [across, up] if up else [across]
    logged = [log and each.kind == "number" for each, log in zip(on_axes, logs, strict=False)]
    rows, caption = _rows_to_draw(on_axes, logged, kept, sample)

    def values(variable: Variable) -> Vector:
        return variable.values if len(rows) == len(variable.values) else variable.values[rows]

    stacked = bool(up and up.levels and across.levels)
    colour = up if stacked else colour
    colouring, groups = coloured(colour, values(colour)) if colour else (Colouring(), None)
    if up is None or stacked:
        x = placed(across, values(across), logged[0])
        chart = _bars(*x, rows, groups, shares=stacked)
    else:
        xs, ys = values(across), values(up)
        x, y = placed(across, xs, logged[0], ys), placed(up, ys, logged[1], xs)
        # Between numbered levels, or between two, a mean is a place on the axis.
        has_mean = up.kind == "whole" or len(y[0].levels) in (0, 2)
        lined = groups if len(colouring.labels) <= _MOST_LINES and not colouring.ordered else None
        chart = _points(x, y, rows, groups, finest)
        if has_mean and not across.levels:
            chart = replace(chart, lines=tuple(_lines(chart, x[1], y[1], lined)))
    variables = (*on_axes, *([colour] if colour and colour is not up else []))
    title = f"{up.name} against {across.name}" if up else across.name
    return replace(chart, title=title, variables=variables, colouring=colouring, caption=caption)


def _rows_to_draw(
    variables: list[Variable], logged: list[bool], kept: Mask | None, sample: Mask | None
) -> tuple[Indices, str]:
    """With a sentence that accounts for all the others."""
    total = len(variables[0].values)
    wanted, left, reasons = np.ones(total, bool), total, []
    masks = (sample, "outside a sample, for lack of memory"), (kept, "left out")
    tests = [(mask, reason) for mask, reason in masks if mask is not None]
    for each, log in zip(variables, logged, strict=True):
        blank = "not used by the run" if each.of_the_run else f"with no {each.name}"
        tests.append((~np.isnan(each.values), blank))
        if log:
            tests.append((each.values > 0, f"with {each.name} ≤ 0, which a log axis lacks"))
    for passed, reason in tests:
        wanted &= passed
        if (count := np.count_nonzero(wanted)) < left:
            reasons.append(f"{left - count:,} {reason}")
            left = int(count)
    if not left:
        raise GdvizError(f"No row can be drawn: {'; '.join(reasons) or 'the table has none'}.")
    if not reasons:
        return np.arange(total), f"All {counted(total, 'row')}."
    return np.flatnonzero(wanted), f"{left:,} of {total:,} rows. Not drawn: {'; '.join(reasons)}."


def _bars(scale: Scale, xs: Vector, rows: Indices, groups: Groups | None, shares: bool) -> RowChart:
    binned = by_level(xs, len(scale.levels)) if scale.levels else histogram(xs)
    bars = Bars(binned, rows, groups, shares)
    up = Scale("share of the rows", "share") if shares else Scale("rows", "count")
    narrow = np.flatnonzero(bars.lows == bars.highs)
    spikes = tuple((float(bars.lows[bar]), int(bars.counts[bar].sum())) for bar in narrow)
    box = _extent(scale, bars.box[0]), bars.box[1]
    return RowChart("", scale, up, box, bars, spikes=spikes, tip=_TIPS["bars"])


def _points(
    x: tuple[Scale, Vector],
    y: tuple[Scale, Vector],
    rows: Indices,
    groups: Groups | None,
    finest: int,
) -> RowChart:
    (across, xs), (up, ys) = x, y
    spread = (at + _jitter(len(at)) if scale.levels else at for scale, at in (x, y))
    points = Points(next(spread), next(spread), rows, groups, finest)
    box = _extent(across, points.box[0]), _extent(up, points.box[1])
    if not (across.levels or up.levels):
        tip = _TIPS["scatter"] if across.kind in ("number", "log") else ""
        return RowChart("", across, up, box, points, tip=tip)
    boxes = quartiles(xs, ys) if across.levels else quartiles(ys, xs)
    return RowChart("", across, up, box, points, boxes=boxes, tip=_TIPS["boxes"])


def _lines(chart: RowChart, xs: Vector, ys: Vector, groups: Groups | None) -> Iterator[Line]:
    period = period_for(chart.box[0]) if chart.across.kind in ("date", "time") else ""
    mean = "geometric mean" if chart.up.kind == "log" else "mean"
    if len(chart.up.levels) == 2:
        mean = f"share of {chart.up.levels[1]}"
    for group in [None] if groups is None else range(int(groups.max()) + 1):
        some = slice(None) if group is None else np.flatnonzero(groups == group)
        if period:
            yield Line(period_means(xs[some], ys[some], period), f"{mean} by {period}", group)
        elif len(points := trend(xs[some], ys[some], chart.box[0])):
            yield Line(points, f"trend in the {mean}" if chart.up.levels else "trend", group)


def _extent(scale: Scale, limits: Range) -> Range:
    return (-0.5, len(scale.levels) - 0.5) if scale.levels else limits


@lru_cache(maxsize=1)
def _jitter(count: int) -> Vector:
    return np.random.default_rng(0).uniform(-0.9 * HALF_BOX, 0.9 * HALF_BOX, count)
