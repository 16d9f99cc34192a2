"""A column at a glance: its range, its shape, and how it relates to the target."""

from dataclasses import dataclass

import numpy as np

from gdviz.core.arrays import Indices, Vector
from gdviz.core.rows.design import systematic_sample
from gdviz.modelling.data.columns import Target
from gdviz.support.progress import Progress
from gdviz.support.words import counted, figure, listed
from gdviz.tables.table import Column, Table

_BINS = 20
_MOST_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class Profile:
    """`values` is of the whole column. The rest comes from up to 50,000 rows spread over it."""

    values: str = ""
    counts: Vector | None = None
    """Per bin, or per level."""
    target_means: Vector | None = None
    """Per bin, NaN where it is empty."""
    relation: str = ""


def profile_columns(table: Table, target: Target | None, progress: Progress) -> list[Profile]:
    rows = systematic_sample(table.rows, _MOST_ROWS)
    targets = np.full(len(rows), np.nan) if target is None else target.values[rows]
    unordered = target is not None and not has_mean(target)
    profiles = []
    for index, column in enumerate(table.columns):
        progress("Profiling the columns", index / len(table.columns))
        with np.errstate(all="ignore"):
            profiles.append(_profile(column, rows, targets, unordered))
    return profiles


def has_mean(target: Target) -> bool:
    """Of two classes it is the share of one. The codes of more have no order."""
    return len(target.classes or ()) <= 2


def _profile(column: Column, rows: Indices, targets: Vector, unordered: bool) -> Profile:
    if column.texts is not None or column.missing == len(column.numbers) + len(column.codes):
        return Profile()
    if column.kind == "number":
        low, high = np.nanmin(column.numbers), np.nanmax(column.numbers)
        values, numbers = f"{figure(low)} to {figure(high)}", column.numbers[rows]
        shares = np.nan_to_num((numbers - low) / ((high - low) or 1.0), nan=-1.0, posinf=1.0)
        bins, size = np.minimum(shares * _BINS, _BINS - 1).astype(int), _BINS
    else:
        size = len(column.levels)
        values, bins = f"{counted(size, 'level')}: {listed(column.levels, 4)}", column.codes[rows]
    counts = np.bincount(bins[bins >= 0], minlength=size).astype(float)
    both = (bins >= 0) & ~np.isnan(targets)
    if both.sum() < 3:
        return Profile(values, counts[: 2 * _BINS])
    bins, targets = bins[both], targets[both]
    means = None if unordered else _means(bins, targets, size)[: 2 * _BINS]
    match column.kind == "number", unordered:
        case True, False:
            symbol, strength = "r", np.corrcoef(numbers[both], targets)[0, 1]
        case False, False:
            symbol, strength = "η", _correlation_ratio(bins, targets)
        case True, True:
            symbol, strength = "η", _correlation_ratio(targets.astype(int), numbers[both])
        case _:
            symbol, strength = "V", _cramers_v(bins, targets.astype(int))
    relation = f"{symbol} = {strength:.2f}" if np.isfinite(strength) else ""
    return Profile(values, counts[: 2 * _BINS], means, relation)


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
