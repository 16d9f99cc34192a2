"""From new rows to a model's θᵀx: reading them as its training table was read, and summing."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import TypeVar

import msgspec
import numpy as np

from gdviz.core.arrays import Mask, Matrix, Vector
from gdviz.core.rows.design import Basis, Design
from gdviz.core.rows.feature import PlainNumber
from gdviz.core.rows.terms import Term
from gdviz.modelling.features import Input
from gdviz.modelling.features.number import NumberInput
from gdviz.modelling.features.terms import Predictors
from gdviz.modelling.models.unscored import Unscored, what_was_filled
from gdviz.support.errors import GdvizError
from gdviz.support.progress import Progress, silent
from gdviz.support.tally import added_up
from gdviz.support.words import listed
from gdviz.tables.frames import bare_numbers, from_data
from gdviz.tables.names import Expected, folded
from gdviz.tables.options import ReadOptions
from gdviz.tables.renaming import NameClash
from gdviz.tables.table import Table

Cells = TypeVar("Cells")


@dataclass(frozen=True, eq=False)
class Scorer:
    """The part of a `Model` that scoring needs."""

    predictors: Predictors
    terms: tuple[Term, ...]
    weights: Vector
    largest_score: float
    missing_values: tuple[str, ...]
    renamed: dict[str, str]

    @property
    def inputs(self) -> tuple[Input, ...]:
        return self.predictors.inputs

    @cached_property
    def expected(self) -> Expected:
        """What the table reader needs to know of each input."""
        return {spec.name: spec.expected for spec in self.inputs}

    def reading_options(self, given: ReadOptions | None = None) -> ReadOptions:
        """The options for a table to score: those given, and the model's missing values."""
        given = given or ReadOptions()
        missing = tuple(dict.fromkeys(self.missing_values + given.missing_values))
        return msgspec.structs.replace(given, missing_values=missing)

    def score_data(self, data: object, given: ReadOptions) -> tuple[Vector, list[str]]:
        """Like `score`, for a file or data in memory. The reader's notes come first."""
        as_given = not (given.missing_values or given.rename or self.missing_values or self.renamed)
        in_memory = not isinstance(data, str | os.PathLike)
        if as_given and in_memory and (scores := self._score_bare(data)) is not None:
            return scores, []
        unscored, parts, read, filled = Unscored(), [], list[str](), list[str]()
        for table in self._tables_of(data, given, batched=True):
            scores, notes = self.score(table, unscored)
            parts.append(scores)
            read, filled = added_up([*read, *table.notes]), added_up([*filled, *notes])
        scores = np.concatenate(parts, axis=-1) if parts[1:] else parts[0]
        return scores, [*map(str, [*read, *unscored.notes, *filled])]

    def table_of(self, data: object, given: ReadOptions) -> Table:
        [table] = self._tables_of(data, given, batched=False)
        return table

    def _tables_of(self, data: object, given: ReadOptions, batched: bool) -> Iterator[Table]:
        def reader(options: ReadOptions, expected: Expected) -> Iterator[tuple[Table, object]]:
            if not isinstance(data, str | os.PathLike):
                return iter([(from_data(data, options, expected), None)])
            from gdviz.tables.reading import read_for_scoring, read_in_batches

            if batched:
                return read_in_batches(data, options, expected)
            return iter([read_for_scoring(data, options, expected)])

        return (table for table, _ in self.read(reader, self.reading_options(given)))

    def read(
        self,
        reader: Callable[[ReadOptions, Expected], Iterator[tuple[Table, Cells]]],
        options: ReadOptions,
    ) -> Iterator[tuple[Table, Cells]]:
        """Tables to score, whose columns have the training table's own names or the new ones."""
        if self.renamed and not options.rename:
            as_trained = msgspec.structs.replace(options, rename=tuple(self.renamed.items()))
            with suppress(NameClash):
                first = next(batches := reader(as_trained, self.expected))
                if all(_has(first[0], name, self.old_name(name)) for name in self.expected):
                    return chain(iter([first]), batches)
        return reader(options, self.expected)

    def score(
        self, table: Table, unscored: Unscored | None = None, progress: Progress = silent
    ) -> tuple[Vector, list[str]]:
        """θᵀx for each row of a table read as `expected` says, and notes on the filled rows."""
        design = self.design(table)
        scores = design.scores(self.weights, progress)
        # Their cells are unknown, not blank, so filling them would be a guess.
        scores[..., table.unread_rows] = np.nan
        failed = self._failed(scores)
        scores[..., failed] = np.nan
        if unscored is not None:
            unscored.add(self.predictors, design.columns, failed, table.unread_rows)
        return scores, what_was_filled(self.predictors, design.columns, failed)

    def design(self, table: Table) -> Design:
        absent = [spec.name for spec in self.inputs if table.find(spec.name) is None]
        if absent:
            present = listed([column.name for column in table.columns], most=20)
            olds = {new: f"{new} (once {old})" for old, new in self.renamed.items()}
            absent = [olds.get(name, name) for name in absent]
            raise GdvizError(
                f"The model needs {listed(absent, most=20)}, which {table.name} lacks. "
                f"Its columns are {present}."
            )
        columns = [table.column(spec.name) for spec in self.inputs]
        return self.predictors.design(columns, self.terms)

    def _score_bare(self, data: object) -> Vector | None:
        """Bare numbers are spared the table reader, which is most of the time on a wide table."""
        if not self._takes_bare_numbers or not (columns := bare_numbers(data, self.expected)):
            return None
        design = Design(columns, self._bare_basis, np.broadcast_to(0.0, len(columns[0])))
        scores = design.scores(self.weights)
        return None if self._failed(scores).any() else scores

    def _failed(self, scores: Matrix) -> Mask:
        usable = np.isfinite(scores) & (scores <= self.largest_score)
        return np.asarray(~np.atleast_2d(usable).all(axis=0))

    @cached_property
    def _takes_bare_numbers(self) -> bool:
        """Whether every term holds its inputs' numbers, so that a bad one shows in the score."""
        plain = all(
            type(spec) is NumberInput and spec.unit != "%" and not spec.missing_codes
            for spec in self.inputs
        )
        return plain and all(term.level is None for term in self.terms)

    @cached_property
    def basis(self) -> Basis:
        """The expression of each term."""
        return Basis(self.inputs, self.terms, self.predictors.chosen)

    @cached_property
    def _bare_basis(self) -> Basis:
        """It fills no blanks, which are left to the reader."""
        return Basis(tuple(PlainNumber(spec.centre) for spec in self.inputs), self.terms)

    def old_name(self, name: str) -> str:
        return next((old for old, new in self.renamed.items() if new == name), name)


def _has(table: Table, name: str, name_in_file: str) -> bool:
    column = table.find(name)
    found = (column.name, column.name_in_file) if column else ()
    return [*map(folded, found)] == [folded(name), folded(name_in_file)]
