"""The design matrix, which is only ever built a block of rows at a time."""

from __future__ import annotations

from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cache, cached_property, reduce
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gdviz.core.arrays import Indices, Matrix, Span, TermMatrix, Vector
from gdviz.core.expressions import Cells, Expression, Number
from gdviz.core.numerics.parallel import blas_for, over_blocks, spans_of
from gdviz.core.rows.feature import Chosen, Feature, PlainNumber
from gdviz.core.rows.terms import Recentring, Term, expand
from gdviz.support.progress import Progress, silent

if TYPE_CHECKING:
    from gdviz.core.rows.sparse import SparseLayout

_BLOCK_CELLS = 2**19
_LEAST_BLOCK_ROWS, _LONG_BLOCK_ROWS = 4096, 2**16
# With fewer terms to a column or formula, or fewer cells in all, a dense block is quicker.
_FEWEST_CODED_TERMS, _FEWEST_CODED_CELLS = 16, 2**22
_PASSES_IF_REREAD = 16
# Up to this many rows, copying a whole column is quicker than picking from it.
_SHORT_COLUMN = 500


@dataclass(frozen=True, eq=False)
class Basis:
    """How columns become terms, whatever the rows."""

    features: tuple[Feature, ...]
    """One for each column."""
    terms: tuple[Term, ...]
    """A product comes after the product of all but its last input."""
    chosen: tuple[Chosen, ...] = ()

    @cached_property
    def centres(self) -> Vector:
        return np.array([feature.centre for feature in self.features])

    @cached_property
    def recentring(self) -> Recentring:
        return Recentring(self.terms, self.centres)

    @cached_property
    def expressions(self) -> dict[int, Expression]:
        """By its row in a block, each term that is no product, before centring."""
        own = cache(lambda index: self.features[index].expressions(index))
        return {
            row: own(inputs[0])[level]
            for row, (inputs, level) in enumerate(self.terms, start=1)
            if len(inputs) == 1 and inputs[0] < len(self.features)
        }

    @cached_property
    def chosen_factors(self) -> list[dict[int, tuple[Expression, ...]]]:
        """For each formula, the factors of its terms, by their rows in a block."""
        products = [each.products(self.features) for each in self.chosen]
        found: list[dict[int, tuple[Expression, ...]]] = [{} for _ in products]
        for row, (inputs, level) in enumerate(self.terms, start=1):
            if (index := inputs[0] - len(self.features)) >= 0:
                found[index][row] = products[index][level or 0]
        return found

    @cached_property
    def products(self) -> dict[int, tuple[int, int]]:
        """By its row in a block, the two earlier rows that multiply to each product."""
        if self.is_plain:
            return {}
        row = {term.inputs: i for i, term in enumerate(self.terms, start=1) if term.level is None}
        return {i: (row[key[:-1]], row[key[-1:]]) for key, i in row.items() if len(key) > 1}

    @property
    def has_centred_powers(self) -> bool:
        """Powers of numbers far from zero keep their digits only while they are centred."""
        return bool(self.recentring.needed and self.products)

    @cached_property
    def is_plain(self) -> bool:
        """Whether the terms are just the columns, which a wide table then copies in one call."""
        if len(self.terms) != len(self.features) or self.centres.any():
            return False
        for index, feature in enumerate(self.features):
            own = feature.expressions(index).get(None)
            if self.terms[index] != ((index,), None) or type(own) is not Number:
                return False
            if own.fill is not None:
                return False
        return True

    @cached_property
    def large_groups(self) -> list[dict[int, tuple[Expression, ...]]]:
        """For each column or formula with many terms, their factors by their rows in a block."""
        own: dict[int, dict[int, tuple[Expression, ...]]] = {}
        for row, expression in {} if self.is_plain else self.expressions.items():
            if self.terms[row - 1].level is not None:
                own.setdefault(self.terms[row - 1].inputs[0], {})[row] = (expression,)
        groups = (*own.values(), *self.chosen_factors)
        return [group for group in groups if len(group) >= _FEWEST_CODED_TERMS]

    @cached_property
    def sparse(self) -> SparseLayout | None:
        """None unless some of the large groups have a coding."""
        from gdviz.core.rows.sparse import layout_of

        return layout_of(len(self.terms) + 1, self.large_groups)

    @cached_property
    def uncoded(self) -> Basis:
        """With only the terms that a sparse block holds as they are."""
        assert self.sparse
        return replace(self, terms=tuple(self.terms[row - 1] for row in self.sparse.dense_rows[1:]))


@dataclass(frozen=True, eq=False)
class Design:
    columns: tuple[NDArray[Any], ...]
    """Per input, numbers or level codes, for every row of the table."""
    basis: Basis
    target: Vector
    intercept: bool = True
    rows: Indices | None = None
    """The rows of the table that are in use, or None for all."""
    reread: bool = False
    """Whether many passes are to come, which make a sparse block worth it sooner."""

    @classmethod
    def of_numbers(
        cls, columns: Matrix, target: Vector, intercept: bool, degree: int = 1
    ) -> Design:
        count = len(columns)
        basis = Basis((PlainNumber(),) * count, expand([(None,)] * count, degree))
        return cls(tuple(columns), basis, target, intercept)

    @property
    def count(self) -> int:
        return len(self.target if self.rows is None else self.rows)

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.basis.terms

    @property
    def sparse(self) -> SparseLayout | None:
        """How its blocks keep indicators and splines as codes, if that is worth it."""
        rows = self.count * (_PASSES_IF_REREAD if self.reread else 1)
        if rows * len(self.terms) < _FEWEST_CODED_CELLS:
            return None
        coded = sum(map(len, self.basis.large_groups))
        return self.basis.sparse if coded and rows * coded >= _FEWEST_CODED_CELLS else None

    @property
    def uncoded(self) -> Design:
        """With only the terms that are dense in a compact block."""
        return replace(self, basis=self.basis.uncoded) if self.sparse else self

    def blas(self) -> AbstractContextManager[None]:
        """The context for linear algebra on a problem of this size."""
        return blas_for(self.count, len(self.terms))

    def subset(self, positions: Indices) -> Design:
        return replace(self, rows=positions if self.rows is None else self.rows[positions])

    def refitted(self) -> Design:
        """With what its features learn, such as a mean to fill with, taken from its own rows."""
        if self.basis.is_plain:
            return self
        rows, pairs = self._table_rows(), zip(self.basis.features, self.columns, strict=True)
        features = tuple(feature.refitted(column, rows) for feature, column in pairs)
        chosen = tuple(each.refitted(features, self.cells()) for each in self.basis.chosen)
        same = (features, chosen) == (self.basis.features, self.basis.chosen)
        return self if same else replace(self, basis=Basis(features, self.terms, chosen))

    def applies_what_it_learnt(self) -> bool:
        if self.basis.is_plain:
            return False
        rows, features = self._table_rows(), self.basis.features
        pairs = zip(features, self.columns, strict=True)
        return any(
            feature.applies_what_it_learnt(column, rows) for feature, column in pairs
        ) or any(each.applies_what_it_learnt(features, self.cells()) for each in self.basis.chosen)

    def cells(self, span: Span = slice(None)) -> Cells:
        return Cells(self.columns, self._table_rows(span))

    def spans(self, cells: int = _BLOCK_CELLS, least_rows: int = _LEAST_BLOCK_ROWS) -> list[slice]:
        return spans_of(self.count, max(cells // (len(self.terms) + 2), least_rows))

    def compact_spans(self) -> list[slice]:
        """For `compact_block`."""
        if not (sparse := self.sparse):
            return self.spans()
        # Each block's products have a cell for every pair of codes.
        return self.uncoded.spans(_BLOCK_CELLS, max(sparse.least_rows, _LEAST_BLOCK_ROWS))

    def sample_positions(self, most: int) -> Indices:
        """Up to `most` positions from all over the rows, out of step with any period in them."""
        return systematic_sample(self.count, most)

    def values(self, index: int, span: Span = slice(None)) -> NDArray[Any]:
        """One input's cells: a number's are filled but not centred, and others are as they are."""
        cells = self.cells(span)
        number = self.basis.features[index].expressions(index).get(None)
        return cells.values(index) if number is None else number.evaluate(cells)

    def targets(self, span: Span = slice(None)) -> Vector:
        return self.target[self._table_rows(span)]

    def block(self, span: Span, centred: bool = True) -> Matrix:
        """A column for each of some rows: 1, the terms, and the target."""
        basis, rows, target = self.basis, self._table_rows(span), self.targets(span)
        block = np.empty((len(self.terms) + 2, len(target)))
        block[0], block[-1] = 1.0, target
        if basis.is_plain:
            self._copy_columns(rows, block[1:-1])
            return block
        cells = Cells(self.columns, rows)
        for row, expression in basis.expressions.items():
            (source,), level = self.terms[row - 1]
            centre = basis.centres[source] if centred and level is None else 0.0
            np.subtract(expression.evaluate(cells), centre, out=block[row])
        for by_row in basis.chosen_factors:
            distinct = {id(factor): factor for factors in by_row.values() for factor in factors}
            values = {key: factor.evaluate(cells) for key, factor in distinct.items()}
            for row, factors in by_row.items():
                block[row] = reduce(np.multiply, [values[id(factor)] for factor in factors])
        for row, (rest, last) in basis.products.items():
            np.multiply(block[rest], block[last], out=block[row])
        return block

    def compact_block(self, span: Span) -> tuple[TermMatrix, Vector]:
        """(1, centred terms), sparse where that is quicker, and the targets."""
        block, sparse = self.uncoded.block(span), self.sparse
        return sparse.block(block[:-1], self.cells(span)) if sparse else block[:-1], block[-1]

    def scores(self, weights: Vector, progress: Progress = silent) -> Vector:
        """weights · (1, centred terms) for every row. Several sets of weights give a row each."""
        if len(weights) > len(self.terms) + 1:
            weights = weights.reshape(-1, len(self.terms) + 1)
        scores = np.empty((*weights.shape[:-1], self.count))

        def by_block(span: slice) -> None:
            scores[..., span] = weights @ self.compact_block(span)[0]

        def by_column(span: slice) -> None:
            total, rows = scores[span], self._table_rows(span)
            total[:], part = weights[0], np.empty(len(total))
            for weight, column in zip(weights[1:], self.columns, strict=True):
                total += np.multiply(column[rows], weight, out=part)

        # Long columns are quicker to add up where they are than to copy.
        if self.basis.is_plain and weights.ndim == 1 and self.count > 2 * _LONG_BLOCK_ROWS:
            list(over_blocks(by_column, spans_of(self.count, _LONG_BLOCK_ROWS), progress))
        else:
            list(over_blocks(by_block, self.compact_spans(), progress))
        return scores

    def squared_scores(self, root: Matrix, progress: Progress = silent) -> Vector:
        """For every row of a sparse design, Σ score² over the columns of weights."""
        sparse = self.sparse
        assert sparse
        form = sparse.in_parts(root @ root.T)

        def work(span: slice) -> Vector:
            return sparse.block(self.uncoded.block(span)[:-1], self.cells(span)).quadratic_form(
                form
            )

        return np.concatenate(list(over_blocks(work, self.compact_spans(), progress)))

    def _copy_columns(self, rows: Span, out: Matrix) -> None:
        length = len(self.target)
        if length > _SHORT_COLUMN:
            np.concatenate([column[rows] for column in self.columns], out=out.ravel())
        elif isinstance(rows, slice) and out.shape[1] == length:
            np.concatenate(self.columns, out=out.ravel())
        else:
            whole = np.concatenate(self.columns, dtype=float).reshape(-1, length)
            whole.take(np.arange(length)[rows], axis=1, out=out, mode="clip")

    def _table_rows(self, span: Span = slice(None)) -> Span:
        return span if self.rows is None else self.rows[span]


def systematic_sample(count: int, most: int) -> Indices:
    """Up to `most` of `count` positions: one from each equal stretch, at a varying offset."""
    if count <= most:
        return np.arange(count)
    stretch = np.arange(most)
    golden_offsets = stretch * 0.6180339887498949 % 1
    positions: Indices = (stretch * count // most + golden_offsets * (count // most)).astype(
        np.intp
    )
    return positions
