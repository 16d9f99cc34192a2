"""Which columns are the target and the features, and how the target becomes numbers."""

from collections.abc import Collection
from itertools import chain
from typing import NamedTuple

import numpy as np

from gdviz.core.arrays import Vector
from gdviz.modelling.settings import Settings, Task
from gdviz.support.errors import GdvizError
from gdviz.support.limits import MAX_TERMS
from gdviz.support.words import listed
from gdviz.tables.frames import as_category
from gdviz.tables.kinds.columns import IDENTIFIER
from gdviz.tables.names import folded
from gdviz.tables.table import Column, Table

_TARGET_NAMES = ("target", "label", "outcome")
_HEAD = 64
_FEWEST_ROWS_OF_LABELS = 10


class Target(NamedTuple):
    name: str
    values: Vector
    """NaN where missing. For two classes, 0 and 1."""
    missing: int
    classes: tuple[str, str] | None

    @property
    def task(self) -> Task:
        return "logistic" if self.classes else "linear"


def default_target(table: Table, features: Collection[str] = ()) -> Column:
    """A guess, which is never an identifier nor one of the given features."""
    taken = {table.find(name) for name in features}
    possible = [c for c in table.columns if c.left_out != IDENTIFIER and c not in taken]
    usable = [column for column in possible if not column.left_out]
    guesses = chain(
        (c for c in usable if folded(c.name) in _TARGET_NAMES and _can_be_predicted(c)),
        (column for column in usable[-1:] if len(column.levels) == 2),
        (column for column in reversed(usable) if column.kind == "number"),
        (column for column in reversed(usable) if len(column.levels) == 2),
        (column for column in reversed(possible) if _can_be_predicted(column)),
    )
    if (guess := next(guesses, None)) is None:
        raise GdvizError(
            f"{table.name} has no usable column to predict: none holds numbers or two classes. "
            "Check its separator and decimal mark."
        )
    return guess


def target_column(table: Table, settings: Settings) -> Column:
    if settings.target is None:
        return default_target(table, settings.features or ())
    return table.column(settings.target)


def _can_be_predicted(column: Column) -> bool:
    return column.kind == "number" or len(column.levels) == 2


def default_features(table: Table, target: str) -> list[Column]:
    return [column for column in table.columns if column.name != target and not column.left_out]


def choose_target(table: Table, settings: Settings) -> Target:
    column = target_column(table, settings)
    if column.missing == table.rows:
        raise GdvizError(f"The target {column.name} has no values. Choose another column.")
    if column.kind != "number":
        return _of_labels(as_category(column), settings)
    pair = None if settings.task == "linear" else _two_values(column.numbers)
    # A handful of measurements may take two values by chance.
    labels = pair == (0, 1) or table.rows - column.missing >= _FEWEST_ROWS_OF_LABELS
    if pair and (labels or settings.task == "logistic"):
        low, high = pair
        names = (f"{low:.15g}", f"{high:.15g}")
        return Target(column.name, (column.numbers - low) / (high - low), column.missing, names)
    if settings.task == "logistic":
        return _of_labels(as_category(column), settings)
    return Target(column.name, column.numbers, column.missing, None)


def choose_features(
    table: Table, target: str, settings: Settings, notes: list[str]
) -> list[Column]:
    if settings.features is None:
        reasons: dict[str, list[str]] = {}
        for column in table.columns:
            if column.left_out and column.name != target:
                reasons.setdefault(column.left_out, []).append(column.name)
        for reason, names in reasons.items():
            each = "each of " if len(names) > 1 else ""
            notes.append(f"Left out {each}{listed(names, most=100)}: {reason}.")
        return default_features(table, target)
    chosen = list(dict.fromkeys(table.column(name) for name in settings.features))
    return [_as_feature(column, target) for column in chosen]


def _as_feature(column: Column, target: str) -> Column:
    if column.name == target:
        raise GdvizError(f"{target} is the target, so it cannot be a feature too. Leave it out.")
    if column.kind == "date":
        raise GdvizError(
            f"{column.name} holds dates, which cannot be a feature. Leave it out, or set its "
            "kind to category."
        )
    if column.texts is not None and (distinct := column.texts.n_unique()) > MAX_TERMS:
        raise GdvizError(
            f"{column.name} has {distinct:,} different values, and the limit is {MAX_TERMS:,} "
            "terms. Leave it out."
        )
    return column if column.kind == "number" else as_category(column)


def _two_values(numbers: Vector) -> tuple[float, float] | None:
    head = numbers[:_HEAD]
    if len(set(head[~np.isnan(head)].tolist())) > 2:
        return None
    low, high = float(np.nanmin(numbers)), float(np.nanmax(numbers))
    return (low, high) if low < high and not ((numbers > low) & (numbers < high)).any() else None


def _of_labels(column: Column, settings: Settings) -> Target:
    levels = column.levels
    if len(levels) == 1:
        raise GdvizError(
            f"The target {column.name} is constant, always {levels[0]}. Choose another."
        )
    if len(levels) > 2:
        raise GdvizError(
            f"The target {column.name} has {len(levels):,} classes ({listed(levels, most=4)}), and "
            "logistic regression needs exactly two. Choose a target with two classes, or a numeric "
            "one for linear regression."
        )
    if settings.task == "linear":
        raise GdvizError(
            f"The target {column.name} holds labels, not numbers. Use logistic regression for it."
        )
    values = np.where(column.codes < 0, np.nan, column.codes)
    return Target(column.name, values, column.missing, (levels[0], levels[1]))
