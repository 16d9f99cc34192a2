"""The design matrix, which is only ever built a block of rows at a time."""

from __future__ import annotations

from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdviz.core.arrays import Indices, Matrix, Vector
from gdviz.core.numerics.parallel import blas_for, over_blocks
from gdviz.core.rows.terms import BLANK, Recentring, Term
from gdviz.support.progress import Progress, silent

Span = slice | Indices

_BLOCK_CELLS = 2**19
_LEAST_BLOCK_ROWS = 4096


@dataclass(frozen=True, eq=False)
class Design:
    columns: tuple[NDArray[Any], ...]
    """Per input, numbers or level codes, for every row of the table."""
    terms: tuple[Term, ...]
    """A product comes after the product of all but its last input."""
    centres: Vector
    """Per input, what is subtracted before it enters a term."""
    fills: tuple[float | None, ...]
    """Per input, what stands in for NaN, or None if nothing needs to."""
    target: Vector
    intercept: bool = True
    rows: Indices | None = None
    """The rows of the table that are in use, or None for all."""
    shares: dict[int, Vector] = field(default_factory=dict)
    """For the categories in which these rows may have a level that training lacks, each level's
    share of the training rows. The indicators of such a row take those values."""

    @property
    def count(self) -> int:
        return len(self.target if self.rows is None else self.rows)

    @cached_property
    def recentring(self) -> Recentring:
        return Recentring(self.terms, self.centres)

    def blas(self) -> AbstractContextManager[None]:
        """The context for linear algebra on a problem of this size."""
        return blas_for(self.count, len(self.terms))

    def subset(self, positions: Indices) -> Design:
        return replace(self, rows=positions if self.rows is None else self.rows[positions])

    @cached_property
    def uncentred(self) -> Design:
        return replace(self, centres=np.zeros_like(self.centres))

    def refilled(self) -> Design:
        """The design with its blanks filled by the means of its own rows."""
        fills = list(self.fills)
        for index, fill in enumerate(fills):
            if fill is not None:
                values = self.columns[index][self._table_rows(slice(None))]
                known = values[~np.isnan(values)]
                fills[index] = float(known.mean()) if len(known) else 0.0
        return replace(self, fills=tuple(fills))

    @cached_property
    def level_counts(self) -> dict[int, int]:
        """By input, for the categories."""
        return {i[0]: level + 1 for i, level in self.terms if level is not None and level != BLANK}

    def level_shares(self, index: int) -> Vector:
        counts = np.bincount(self.values(index), minlength=self.level_counts[index])
        return np.asarray(counts / self.count)

    def spans(self, cells: int = _BLOCK_CELLS, least_rows: int = _LEAST_BLOCK_ROWS) -> list[slice]:
        step = max(cells // (len(self.terms) + 2), least_rows)
        return [slice(start, start + step) for start in range(0, self.count, step)]

    def sample_positions(self, most: int) -> Indices:
        """Up to `most` positions from all over the rows, out of step with any period in them."""
        return systematic_sample(self.count, most)

    def values(self, index: int, span: Span = slice(None)) -> NDArray[Any]:
        """One input's values, filled but not centred."""
        values = self.columns[index][self._table_rows(span)]
        fill = self.fills[index]
        return values if fill is None else np.where(np.isnan(values), fill, values)

    def targets(self, span: Span = slice(None)) -> Vector:
        return self.target[self._table_rows(span)]

    def block(self, span: Span) -> Matrix:
        """A column for each of some rows: 1, the centred terms, and the target."""
        target = self.targets(span)
        block = np.empty((len(self.terms) + 2, len(target)))
        block[0], block[-1] = 1.0, target
        if self._is_plain:
            rows = self._table_rows(span)
            np.concatenate([column[rows] for column in self.columns], out=block[1:-1].ravel())
            return block
        current, values = -1, self.columns[0]
        for row, (inputs, level) in enumerate(self.terms, start=1):
            if len(inputs) > 1:
                rest, last = self.products[row]
                np.multiply(block[rest], block[last], out=block[row])
                continue
            if inputs[0] != current:
                current, values = inputs[0], self.values(inputs[0], span)
                if current in self.shares:
                    # The code of an unknown level, -1, picks the added zero.
                    unseen = np.flatnonzero(np.append(self.shares[current], 0)[values] == 0)
            if level is None:
                np.subtract(values, self.centres[current], out=block[row])
            elif level == BLANK:
                block[row] = np.isnan(self.columns[current][self._table_rows(span)])
            else:
                block[row] = values == level
                if current in self.shares:
                    block[row, unseen] = self.shares[current][level]
        return block

    def scores(self, weights: Vector, progress: Progress = silent) -> Vector:
        """weights · (1, centred terms) for every row."""
        parts = over_blocks(lambda s: weights @ self.block(s)[:-1], self.spans(), progress)
        return np.concatenate([np.empty(0), *parts])

    @cached_property
    def products(self) -> dict[int, tuple[int, int]]:
        """For the block row of each product, the two earlier rows that multiply to it."""
        row = {term.inputs: i for i, term in enumerate(self.terms, start=1) if term.level is None}
        return {i: (row[key[:-1]], row[key[-1:]]) for key, i in row.items() if len(key) > 1}

    @cached_property
    def _is_plain(self) -> bool:
        """Whether the terms are just the columns, which a wide table then copies in one call."""
        untouched = not self.centres.any() and all(fill is None for fill in self.fills)
        return untouched and self.terms == tuple(((i,), None) for i in range(len(self.columns)))

    def _table_rows(self, span: Span) -> Span:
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
