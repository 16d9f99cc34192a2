"""Which rows can be used, and what the features and formulas learn from them.

Each depends on the other: dropped rows can leave a term constant, and leaving it out brings back
the rows that were dropped for its sake.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gdviz.core.arrays import Indices, Mask
from gdviz.modelling.data.columns import as_feature
from gdviz.modelling.data.specs import learn_predictors
from gdviz.modelling.features.chosen import Spec, naming
from gdviz.modelling.features.terms import Predictors, learn_features
from gdviz.modelling.settings import Settings
from gdviz.support.errors import GdvizError
from gdviz.support.words import listed
from gdviz.tables.table import Column, Table


class Rows(NamedTuple):
    """Of a table. In these masks, None stands for no restriction."""

    total: int
    usable: Mask | None
    held: Mask | None

    def without(self, dropped: Sequence[Mask]) -> "Rows":
        if not dropped:
            return self
        return self._replace(usable=self.among(~np.any(dropped, axis=0)))

    def among(self, mask: Mask) -> Mask:
        return mask if self.usable is None else mask & self.usable

    @property
    def training(self) -> Indices | None:
        mask = self.usable if self.held is None else self.among(~self.held)
        return None if mask is None or mask.all() else np.flatnonzero(mask)


class Learnt(NamedTuple):
    predictors: Predictors
    columns: list[Column]
    """One for each input."""
    rows: Rows
    incomplete: int
    """How many rows lack a number, whether they were dropped or filled."""
    outside: dict[str, int]
    """For each formula, how many further rows it has no value in, if any."""
    left_out: dict[str, str]
    """The reason for each column or formula."""


def learn_terms(
    table: Table,
    target: str,
    features: list[Column],
    specs: list[Spec],
    rows: Rows,
    settings: Settings,
) -> Learnt:
    left_out: dict[str, str] = {}
    while True:
        columns, only_in_formulas = _with_their_columns(table, target, features, specs)
        learnt = _attempt(columns, only_in_formulas, specs, rows, settings)
        if not learnt.left_out:
            return learnt._replace(left_out=left_out)
        left_out |= learnt.left_out
        features = [column for column in features if column.name not in left_out]
        specs = [spec for spec in specs if (spec.plain_column or spec.text) not in left_out]


def with_blanks(columns: Sequence[Column]) -> list[Column]:
    """A category has none, since its blanks are a level."""
    return [column for column in columns if column.kind != "category" and column.missing]


def _with_their_columns(
    table: Table, target: str, features: list[Column], specs: list[Spec]
) -> tuple[list[Column], set[str]]:
    """All the columns in use, and the names of those that have no term of their own."""
    columns = {column.name: column for column in features}
    own = {*columns} - {spec.curved_column for spec in specs}
    own |= {spec.plain_column for spec in specs if spec.plain_column}
    for spec in specs:
        with naming(spec.text):
            new = (table.column(name) for name in spec.columns if name not in columns)
            columns |= {column.name: as_feature(column, target) for column in new}
    return list(columns.values()), set(columns) - own


def _attempt(
    columns: list[Column],
    only_in_formulas: set[str],
    specs: list[Spec],
    rows: Rows,
    settings: Settings,
) -> Learnt:
    """It is of no use if it leaves anything out."""

    def learn(rows: Rows, causes: list[str]) -> tuple[Predictors, dict[str, str]]:
        training = rows.training
        _require_rows(rows.total if training is None else len(training), causes, settings)
        inputs = learn_features(columns, training, settings)
        return learn_predictors(inputs, columns, specs, only_in_formulas, training, settings)

    drops = settings.missing == "drop"
    gappy = sorted(with_blanks(columns), key=lambda column: -column.missing)
    blank = np.zeros(rows.total if gappy else 0, bool)
    for column in gappy:
        blank |= np.isnan(column.numbers)
    incomplete = int(rows.among(blank).sum()) if gappy else 0
    causes = [column.name for column in gappy if drops]
    rows = rows.without([blank] if causes else [])
    predictors, left_out = learn(rows, causes)
    outside = {} if left_out else _outside_domains(predictors, columns, rows)
    if drops and outside:
        rows = rows.without(list(outside.values()))
        predictors, left_out = learn(rows, [*outside, *causes])
    counts = {name: int(mask.sum()) for name, mask in outside.items()}
    return Learnt(predictors, columns, rows, incomplete, counts, left_out)


def _outside_domains(predictors: Predictors, columns: list[Column], rows: Rows) -> dict[str, Mask]:
    if not predictors.chosen:
        return {}
    cells = predictors.design(columns, ()).cells()
    masks = {x.name: rows.among(x.outside(predictors.inputs, cells)) for x in predictors.chosen}
    return {name: mask for name, mask in masks.items() if mask.any()}


def _require_rows(count: int, causes: list[str], settings: Settings) -> None:
    if count >= 2:
        return
    remedy = "Hold out fewer." if settings.holdout else "Add more rows."
    if causes:
        remedy = f"Fill the missing values, or leave out {listed(causes, most=4)}."
    raise GdvizError(f"Training needs at least 2 rows, and {count} can be used. {remedy}")
