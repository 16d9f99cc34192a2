"""A block of rows whose indicators and splines stay as codes, and the sums that a fit needs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, combinations_with_replacement
from typing import Any

import numpy as np
from scipy.sparse import block_diag, csr_array, diags_array, eye_array, hstack

from gdviz.core.arrays import Indices, Matrix, Vector
from gdviz.core.expressions import Cells, Expression
from gdviz.core.rows.coding import Coding, Located, coding_of

_MOST_BLOCK_ROWS = 2**17


def layout_of(
    size: int, groups: Sequence[Mapping[int, tuple[Expression, ...]]]
) -> SparseLayout | None:
    """`groups` hold the factors of terms, by their rows among the `size` of (1, terms)."""
    codings = []
    for group in groups:
        rows, products = list(group), list(group.values())
        # A formula's last term may mark its blanks, and is then unlike the others.
        if coding := coding_of(products):
            codings.append((rows, coding))
        elif coding := coding_of(products[:-1]):
            codings.append((rows[:-1], coding))
    return SparseLayout(size, codings) if codings else None


class SparseLayout:
    """(1, terms) = tables · (dense terms, then for each coding a one-hot of its codes and, if it
    has slopes, the same times the offset). Those stacked rows are called the parts."""

    def __init__(self, size: int, codings: Sequence[tuple[Sequence[int], Coding]]) -> None:
        self.size, self.codings = size, codings
        self.dense_rows = np.setdiff1d(range(size), np.concatenate([rows for rows, _ in codings]))
        tables, defined = [self._placed(self.dense_rows)], [np.ones(len(self.dense_rows), bool)]
        self.slots: list[tuple[int, bool, slice]] = []
        """For each one-hot: its coding, whether the offset multiplies it, and its parts."""
        for index, (rows, coding) in enumerate(codings):
            for sloped, table in ((False, coding.values), (True, coding.slopes)):
                if table is not None and (sloped or table.nnz or coding.slopes is None):
                    first = sum(map(len, defined))
                    self.slots.append((index, sloped, slice(first, first + len(coding.defined))))
                    tables.append(self._placed(rows) @ table)
                    defined.append(coding.defined)
        self.tables: Any = hstack(tables, format="csr")
        self.transposed = self.tables.T
        self.undefined = np.flatnonzero(~np.concatenate(defined))

    @property
    def least_rows(self) -> int:
        """For a block whose products take less time to store than to find."""
        pairs = combinations((len(coding.defined) for _, coding in self.codings), 2)
        return min(max((a * b for a, b in pairs), default=0) // 4, _MOST_BLOCK_ROWS)

    def block(self, dense: Matrix, cells: Cells) -> SparseTerms:
        return SparseTerms(self, dense, [coding.locate(cells) for _, coding in self.codings])

    def whole_products(self, products: Sequence[Matrix]) -> Matrix:
        """The cross-products of the terms, from any sum of `SparseTerms.products`."""
        of_dense, *rest = products
        count, known = self.tables.shape[1], len(self.dense_rows)
        further = np.arange(count, count + len(of_dense) - known)
        dense, pieces = np.append(np.arange(known), further), iter(rest)
        every = np.arange(count)
        # Only half of the symmetric whole, so what lies on the diagonal is halved.
        cells = [np.broadcast_arrays(of_dense / 2, dense[:, None], dense)]
        for _, _, slot in self.slots:
            cells.append(np.broadcast_arrays(next(pieces), dense[:, None], every[slot]))
        for (one, _, rows), (other, _, columns) in combinations_with_replacement(self.slots, 2):
            piece = next(pieces) / (2 if rows == columns else 1)
            down = every[rows] if one == other else every[rows, None]
            cells.append(np.broadcast_arrays(piece, down, every[columns]))
        values, down, across = (
            np.concatenate(each, axis=None) for each in zip(*cells, strict=True)
        )
        half: Any = csr_array((values, (down, across)), (count + len(further),) * 2)
        tables = self.tables_with(len(further))
        half = tables @ half @ tables.T
        return np.asarray((half + half.T).toarray())

    def in_parts(self, symmetric: Matrix) -> Matrix:
        """The same quadratic form, of the parts."""
        return np.asarray(self.transposed @ (self.transposed @ symmetric).T)

    def tables_with(self, further: int) -> Any:
        """For a block that has been extended."""
        return block_diag([self.tables, eye_array(further)], "csr") if further else self.tables

    def extremes(self, reaches: Sequence[Sequence[Matrix]]) -> Matrix:
        """The lowest and highest of each coded term, from `SparseTerms.reach` of every block."""
        found = np.zeros((2, self.size))
        for (rows, coding), each in zip(self.codings, zip(*reaches, strict=True), strict=True):
            low, high = np.min(each, axis=0)[0], np.max(each, axis=0)[1]
            seen = np.flatnonzero(~(low > high))
            ends = coding.values[:, seen]
            if coding.slopes is not None:
                slopes = coding.slopes[:, seen]
                ends = hstack([ends + slopes @ diags_array(end[seen]) for end in (low, high)])
            found[:, rows] = ends.min(axis=1).toarray(), ends.max(axis=1).toarray()
        return found

    def _placed(self, rows: Sequence[int] | Indices) -> Any:
        count = len(rows)
        return csr_array((np.ones(count), (rows, np.arange(count))), (self.size, count))


@dataclass(frozen=True, eq=False)
class SparseTerms:
    """It stands for a matrix with a row for each of (1, terms), and a column per row of a table."""

    layout: SparseLayout
    dense: Matrix
    """The terms without a coding. Any rows beyond those come after all the terms."""
    located: list[Located]

    # So that NumPy leaves `weights @ terms` to this class.
    __array_ufunc__ = None

    def __len__(self) -> int:
        return self.layout.size

    def __rmatmul__(self, weights: Matrix) -> Matrix:
        layout, known = self.layout, len(self.layout.dense_rows)
        of_parts = (layout.transposed @ weights.T).T
        of_parts[..., layout.undefined] = np.nan
        scores: Matrix = of_parts[..., :known].dot(self.dense[:known])
        for codes, offsets, slot in self._slots():
            found = of_parts[..., slot].take(codes, axis=-1)
            scores += found if offsets is None else found * offsets
        return scores

    def dot(self, amounts: Matrix) -> Matrix:
        """For a vector with an amount per row, or a matrix with such a column for each score."""
        if amounts.ndim > 1:
            return np.column_stack([self.dot(column) for column in amounts.T])
        sums = [_sums(codes, offsets, amounts, slot) for codes, offsets, slot in self._slots()]
        own, further = np.split(self.dense.dot(amounts), [len(self.layout.dense_rows)])
        return np.append(self.layout.tables @ np.concatenate([own, *sums]), further)

    def extended(self, rows: Matrix) -> SparseTerms:
        """With further terms, whose products with the others are wanted."""
        return replace(self, dense=np.vstack([self.dense, rows]))

    def products(self, weights: Vector | None = None) -> list[Matrix]:
        """Of each part with each other, summed over the rows with these weights."""
        weighted = self.dense if weights is None else self.dense * weights
        products, slots = [weighted.dot(self.dense.T)], list(self._slots())
        for codes, offsets, slot in slots:
            products.append(np.array([_sums(codes, offsets, row, slot) for row in weighted]))
        for one, other in combinations_with_replacement(slots, 2):
            (codes, offsets, rows), (others, second, columns) = one, other
            amounts = weighted[0] if second is None else weighted[0] * second
            if codes is others:
                products.append(_sums(codes, offsets, amounts, rows))
                continue
            shape = rows.stop - rows.start, columns.stop - columns.start
            pairs = slice(0, shape[0] * shape[1])
            products.append(
                _sums(codes * shape[1] + others, offsets, amounts, pairs).reshape(shape)
            )
        return products

    def quadratic_form(self, of_parts: Matrix) -> Vector:
        """xᵀ·A·x for each row x, where `of_parts` is `SparseLayout.in_parts` of A."""
        known, slots = len(self.dense), list(self._slots())
        total: Vector = np.einsum("ji,ji->i", of_parts[:known, :known].dot(self.dense), self.dense)
        for index, (codes, offsets, slot) in enumerate(slots):
            with_dense = of_parts[:known, slot].take(codes, axis=1)
            row = 2 * np.einsum("ji,ji->i", with_dense, self.dense)
            for position, (others, second, columns) in enumerate(slots[: index + 1]):
                cell = of_parts[slot, columns][codes, others] * (1 if position == index else 2)
                row += cell if second is None else cell * second
            total += row if offsets is None else row * offsets
        return total

    def reach(self) -> list[Matrix]:
        """For each coding, the least and greatest offset at each code, or ±∞ if no row has it."""
        found = []
        for (_, coding), (codes, offsets) in zip(self.layout.codings, self.located, strict=True):
            reach = np.tile([[np.inf], [-np.inf]], len(coding.defined))
            if offsets is None:
                reach[:, np.bincount(codes, minlength=reach.shape[1]) > 0] = 0.0
            else:
                np.minimum.at(reach[0], codes, offsets)
                np.maximum.at(reach[1], codes, offsets)
            found.append(reach)
        return found

    def _slots(self) -> Iterator[tuple[Indices, Vector | None, slice]]:
        for index, sloped, slot in self.layout.slots:
            codes, offsets = self.located[index]
            yield codes, offsets if sloped else None, slot


def _sums(codes: Indices, offsets: Vector | None, amounts: Vector, slot: slice) -> Vector:
    amounts = amounts if offsets is None else amounts * offsets
    return np.asarray(np.bincount(codes, amounts, slot.stop - slot.start), np.float64)
