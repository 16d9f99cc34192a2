"""A column at a glance: its range, its shape, and how it relates to the target."""

from dataclasses import dataclass

import numpy as np

from gdviz.core.arrays import Vector
from gdviz.core.rows.design import systematic_sample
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


def profile_columns(table: Table, target: Vector | None, progress: Progress) -> list[Profile]:
    rows = systematic_sample(table.rows, _MOST_ROWS)
    targets = np.full(len(rows), np.nan) if target is None else target[rows]
    profiles = []
    for index, column in enumerate(table.columns):
        progress("Profiling the columns", index / len(table.columns))
        with np.errstate(all="ignore"):
            profiles.append(_profile(column, rows, targets))
    return profiles


def _profile(column: Column, rows: np.ndarray, targets: Vector) -> Profile:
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
    means = np.bincount(bins, targets, size) / np.bincount(bins, minlength=size)
    # For a category, the correlation of the target with its level's mean is the ratio η.
    symbol, predictor = ("r", numbers[both]) if column.kind == "number" else ("η", means[bins])
    strength = np.corrcoef(predictor, targets)[0, 1]
    relation = f"{symbol} = {strength:.2f}" if np.isfinite(strength) else ""
    return Profile(values, counts[: 2 * _BINS], means[: 2 * _BINS], relation)
