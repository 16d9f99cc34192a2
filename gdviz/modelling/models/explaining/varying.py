"""The terms of some rows, with one covariate set to other values."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gdviz.core.arrays import Matrix
from gdviz.core.rows.design import Basis, Design
from gdviz.core.rows.terms import Term

Reads = Sequence[tuple[int, ...]]


class Varied:
    """Only the terms that depend on the covariate are worked out again."""

    def __init__(self, design: Design, read: Reads, at: int, among: Reads | None = None) -> None:
        """`read` has the covariates that each term depends on, and `among` those to vary it by."""
        self._at, terms = at, design.terms
        self.terms = [position for position, each in enumerate(among or read) if at in each]
        """The positions of those that are varied."""
        needed = {part for position in self.terms for part in _parts(terms[position])}
        kept = [position for position, term in enumerate(terms) if term in needed]
        self._basis = Basis(
            design.basis.features, tuple(terms[x] for x in kept), design.basis.chosen
        )
        self._rows = np.searchsorted(kept, self.terms) + 1
        self._inputs = {at for position in kept for at in read[position]}

    def values(self, rows: Design, cells: Matrix) -> Matrix:
        """Terms × variants × rows, for a row of `cells` in each variant."""
        (count, _), own = cells.shape, rows.cells()
        blank = np.broadcast_to(0.0, cells.size)
        columns = [
            np.tile(own.values(at), count) if at in self._inputs else blank
            for at in range(len(rows.columns))
        ]
        columns[self._at] = cells.ravel().astype(rows.columns[self._at].dtype)
        varied = replace(rows, columns=tuple(columns), basis=self._basis, target=blank, rows=None)
        with np.errstate(all="ignore"):
            return varied.block(slice(None))[self._rows].reshape(-1, *cells.shape)


def _parts(term: Term) -> list[Term]:
    """Itself, and those that a product is built from."""
    inputs = term.inputs
    if len(inputs) == 1:
        return [term]
    starts = [Term(inputs[: length + 1]) for length in range(len(inputs))]
    return [*starts, *(Term((at,)) for at in inputs)]
