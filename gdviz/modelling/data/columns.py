"""Which columns are the target and the features, and how the target becomes numbers."""

import re
from collections.abc import Collection
from itertools import chain
from typing import NamedTuple

import numpy as np

from gdviz.core.arrays import Vector
from gdviz.modelling.data.dates import holds_dates, with_days
from gdviz.modelling.data.kept_rows import kept_rows
from gdviz.modelling.data.specs import columns_read
from gdviz.modelling.families import FAMILIES
from gdviz.modelling.settings import Settings
from gdviz.support.caching import once_per_object
from gdviz.support.errors import GdvizError
from gdviz.support.limits import MAX_CLASSES, MAX_TERMS
from gdviz.support.scratch import kept_like
from gdviz.support.words import counted, listed
from gdviz.tables.frames import as_category
from gdviz.tables.kinds.columns import DATES, IDENTIFIER
from gdviz.tables.kinds.spellings import level_spellings
from gdviz.tables.names import folded
from gdviz.tables.table import Column, Table

_TARGET_NAMES = ("target", "label", "outcome")


class Target(NamedTuple):
    column: Column
    """Blank in the rows that the settings leave out."""
    task: str
    values: Vector
    """NaN where missing. For classes, their positions."""
    classes: tuple[str, ...] | None
    delta: float | None = None
    """Of the Huber loss, once the training rows are known."""
    is_log: bool = False
    """Whether the values are the column's logarithms."""

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def label(self) -> str:
        """What the values are."""
        return f"log({self.name})" if self.is_log else self.name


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
            f"{table.name} has no usable column to predict: none holds numbers or classes. "
            "Check its separator and decimal mark."
        )
    return guess


def target_column(table: Table, settings: Settings) -> Column:
    if settings.target is None:
        in_terms = [name for text in settings.terms for name in columns_read(table, text)]
        return default_target(table, [*(settings.features or ()), *in_terms])
    if table.find(settings.target) is None and re.match(r"(?i)(log|ln)\(", settings.target):
        raise GdvizError(
            f"{table.name} has no column “{settings.target}”. To fit a logarithm, name the column "
            "itself and choose a log target (--log-target)."
        )
    return table.column(settings.target)


def _can_be_predicted(column: Column) -> bool:
    if 2 < len(column.levels) <= MAX_CLASSES:
        return bool(np.bincount(column.codes[column.codes >= 0]).min() > 1)
    return column.kind == "number" or len(column.levels) == 2


def default_features(table: Table, target: str) -> list[Column]:
    """The usable columns. Without any, the fullest column of dates gives a trend."""
    others = [column for column in table.columns if column.name != target]
    dates = [column for column in others if column.left_out == DATES]
    usable = [column for column in others if not column.left_out]
    return usable or sorted(dates, key=lambda column: column.missing)[:1]


def choose_target(table: Table, settings: Settings) -> Target:
    kept = kept_rows(table, settings)
    column = kept.blanked(target_column(table, settings))
    if column.missing == table.rows:
        there = " in the rows that are kept" if kept.left_out else ""
        raise GdvizError(f"The target {column.name} has no values{there}. Choose another column.")
    task = usual_task(column) if settings.task == "auto" else settings.task
    family = FAMILIES[task]
    target = Target(column, task, *family.encode(column))
    if settings.positive is not None:
        target = _with_positive_class(target, settings.positive)
    if settings.limits and family.has_classes:
        raise GdvizError(f"Limits are for numbers, and {column.name} holds classes. Remove them.")
    if settings.limits and settings.limits[1] <= family.least_target:
        raise GdvizError(f"A {family.name} prediction is above the upper limit. Raise it.")
    if settings.log_target:
        if reason := why_no_logarithm(target):
            raise GdvizError(f"The logarithm of {column.name} cannot be fitted: {reason}")
        target = target._replace(values=np.log(target.values), is_log=True)
    cells = column.codes if column.levels else column.numbers
    return target._replace(values=kept_like(cells, target.values))


def require_two_classes(target: Target, what: str) -> None:
    if not FAMILIES[target.task].has_threshold:
        raise GdvizError(
            f"{what} is for logistic regression on two classes, and this is "
            f"{FAMILIES[target.task].name} regression of {target.name}. Remove it."
        )


def _with_positive_class(target: Target, label: str) -> Target:
    """It becomes the second."""
    require_two_classes(target, "A positive class")
    classes = target.classes or ()
    (meant,) = [label] if label in classes else level_spellings([label], (), classes)
    if meant not in classes:
        raise GdvizError(f"{target.name} has no class “{label}”. Choose {' or '.join(classes)}.")
    if meant == classes[1]:
        return target
    return target._replace(values=1 - target.values, classes=classes[::-1])


@once_per_object
def usual_task(column: Column) -> str:
    """For a target whose task is not given."""
    return next(name for name, family in reversed(FAMILIES.items()) if family.suits(column))


def why_no_logarithm(target: Target) -> str | None:
    family = FAMILIES[target.task]
    if not family.allows_log_target:
        return f"{family.name} regression has a link of its own. Fit the target as it is."
    if not target.is_log and len(rows := np.flatnonzero(target.values <= 0)):
        more = (
            f", and is not above 0 in {counted(len(rows) - 1, 'more row')}" if rows[1:].size else ""
        )
        return (
            f"it is {target.values[rows[0]]:.15g} in row {rows[0] + 1:,}{more}. Correct such "
            "cells or, if zeros are real, use Poisson regression."
        )
    return None


@once_per_object
def allowed_tasks(column: Column) -> list[str]:
    return [task for task, family in FAMILIES.items() if family.allows(column)]


def suggested_tasks(target: Target) -> dict[str, str]:
    """Other families that may suit the target better, each with its reason."""
    others = (task for task in FAMILIES if task != target.task)
    return {task: why for task in others if (why := FAMILIES[task].suggestion(target.column))}


def choose_features(
    table: Table, target: str, settings: Settings, notes: list[str], used: Collection[str] = ()
) -> list[Column]:
    """`used` has the columns that formulas read, which are therefore not left out."""
    if settings.features is None:
        chosen, reasons = default_features(table, target), dict[str, list[str]]()
        for column in table.columns:
            if column.left_out and column.name not in (target, *used) and column not in chosen:
                reasons.setdefault(column.left_out, []).append(column.name)
        for reason, names in reasons.items():
            each = "each of " if len(names) > 1 else ""
            notes.append(f"Left out {each}{listed(names, most=100)}: {reason}.")
        if chosen and chosen[0].left_out and chosen[0].name not in used:
            notes.append(f"No other column is usable, so {chosen[0].name} gives a trend, per day.")
    else:
        chosen = list(dict.fromkeys(_named_feature(table, name) for name in settings.features))
    features = [as_feature(column, target) for column in chosen]
    others = [as_feature(c, target) for c in map(table.column, used) if c.name != target]
    notes += dict.fromkeys(note for column in (*features, *others) for note in column.notes)
    return features


def _named_feature(table: Table, name: str) -> Column:
    if table.find(name) is None and columns_read(table, name):
        raise GdvizError(f"{table.name} has no column “{name}”. Give a formula as a term (--term).")
    return table.column(name)


def as_feature(column: Column, target: str) -> Column:
    """A column of numbers, of levels, or of dates whose numbers are their days."""
    if column.name == target:
        raise GdvizError(f"{target} is the target, so it cannot be a feature too. Leave it out.")
    if holds_dates(column):
        return with_days(column)
    if column.texts is not None and (distinct := column.texts.n_unique()) > MAX_TERMS:
        raise GdvizError(
            f"{column.name} has {distinct:,} different values, and the limit is {MAX_TERMS:,} "
            "terms. Leave it out."
        )
    return column if column.kind == "number" else as_category(column)
