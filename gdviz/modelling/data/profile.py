"""A column at a glance: its range, its shape, and how it relates to the target."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gdviz.core.arrays import Indices, Mask, Vector
from gdviz.core.expressions.dates import written_date
from gdviz.core.rows.design import systematic_sample
from gdviz.modelling.data.columns import Target
from gdviz.modelling.data.dataset import Dataset
from gdviz.modelling.data.dates import holds_dates, with_days
from gdviz.support.errors import GdvizError
from gdviz.support.progress import Progress
from gdviz.support.words import counted, figure, listed
from gdviz.tables.table import Column, Table

_BINS = 20
_MOST_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class Profile:
    """Of the rows that are kept. The pictures and `relation` come from up to 50,000 of them."""

    missing: int | None = None
    values: str = ""
    quartiles: tuple[str, ...] = ("", "", "")
    counts: Vector | None = None
    """Per bin, or per level."""
    target_means: Vector | None = None
    """Per bin, NaN where it is empty."""
    relation: str = ""


def profile_columns(
    table: Table, target: Target | None, kept: Mask | None, progress: Progress
) -> list[Profile]:
    every = slice(None) if kept is None else kept
    rows = systematic_sample(table.rows if kept is None else int(kept.sum()), _MOST_ROWS)
    rows = rows if kept is None else np.flatnonzero(kept)[rows]
    targets = np.full(len(rows), np.nan) if target is None else target.values[rows]
    unordered = target is not None and not has_mean(target)
    profiles = []
    for index, column in enumerate(table.columns):
        progress("Profiling the columns", index / len(table.columns))
        with np.errstate(all="ignore"):
            profiles.append(_profile(_with_any_days(column), every, rows, targets, unordered))
    return profiles


def columns_in_use(dataset: Dataset) -> set[str]:
    """A column's `left_out` is only the default, which a tick, a term or the target overrules."""
    return {dataset.target.name, *(spec.name for spec in dataset.inputs)}


def has_mean(target: Target) -> bool:
    """Of two classes it is the share of one. The codes of more have no order."""
    return len(target.classes or ()) <= 2


def _with_any_days(column: Column) -> Column:
    with suppress(GdvizError):
        return with_days(column) if holds_dates(column) else column
    return column


def _profile(
    column: Column, every: slice | Mask, rows: Indices, targets: Vector, unordered: bool
) -> Profile:
    is_numeric = column.kind == "number" or bool(len(column.numbers))
    if column.texts is not None and not is_numeric:
        return Profile(int(column.texts.is_null().to_numpy()[every].sum()))
    cells = (column.numbers if is_numeric else column.codes)[every]
    known = cells[~np.isnan(cells) if is_numeric else cells >= 0]
    profile = Profile(len(cells) - len(known))
    del cells
    if not len(known):
        return profile
    if is_numeric:
        # A date that lies between two of the table's would come with a time of day.
        method: Any = "lower" if column.kind == "date" else "linear"
        known.sort()
        quarters = [0, 0.25, 0.5, 0.75, 1]
        low, *_, high = five = np.quantile(known, quarters, method=method, overwrite_input=True)
        first, *quartiles, last = (_written(column, value) for value in five)
        profile = replace(profile, values=f"{first} to {last}", quartiles=tuple(quartiles))
        numbers = column.numbers[rows]
        shares = np.nan_to_num((numbers - low) / ((high - low) or 1.0), nan=-1.0, posinf=1.0)
        bins, size = np.minimum(shares * _BINS, _BINS - 1).astype(int), _BINS
    else:
        size, bins = len(column.levels), column.codes[rows]
        levels = [column.levels[code] for code in np.flatnonzero(np.bincount(known))]
        profile = replace(profile, values=f"{counted(len(levels), 'level')}: {listed(levels, 4)}")
    counts = np.bincount(bins[bins >= 0], minlength=size).astype(float)
    profile = replace(profile, counts=counts[: 2 * _BINS])
    both = (bins >= 0) & ~np.isnan(targets)
    if both.sum() < 3:
        return profile
    bins, targets = bins[both], targets[both]
    means = None if unordered else _means(bins, targets, size)[: 2 * _BINS]
    match is_numeric, unordered:
        case True, False:
            symbol, strength = "r", np.corrcoef(numbers[both], targets)[0, 1]
        case False, False:
            symbol, strength = "η", _correlation_ratio(bins, targets)
        case True, True:
            symbol, strength = "η", _correlation_ratio(targets.astype(int), numbers[both])
        case _:
            symbol, strength = "V", _cramers_v(bins, targets.astype(int))
    relation = f"{symbol} = {strength:.2f}" if np.isfinite(strength) else ""
    return replace(profile, target_means=means, relation=relation)


def _written(column: Column, value: float) -> str:
    if column.kind != "date":
        return figure(value)
    return written_date(value, column.date_order == "time")


def _means(groups: Indices, values: Vector, size: int = 0) -> Vector:
    return np.bincount(groups, values, size) / np.bincount(groups, minlength=size)


def _correlation_ratio(groups: Indices, values: Vector) -> float:
    spread = np.std(values) if np.ptp(values) else np.nan
    return float(np.std(_means(groups, values)[groups]) / spread)


def _cramers_v(levels: Indices, classes: Indices) -> float:
    by_level, by_class = np.bincount(levels), np.bincount(classes)
    cells, counts = np.unique(levels * len(by_class) + classes, return_counts=True)
    level, code = np.divmod(cells, len(by_class))
    phi_squared = (counts**2 / by_level[level] / by_class[code]).sum() - 1
    freedom = min(np.count_nonzero(by_level), np.count_nonzero(by_class)) - 1
    return float(np.sqrt(max(phi_squared, 0) / freedom)) if freedom else np.nan
