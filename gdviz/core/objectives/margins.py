"""The rows as logistic regression reads them, and the passes over them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.expressions import Variable, apply
from gdviz.core.numerics.parallel import over_blocks
from gdviz.core.rows.design import Design
from gdviz.core.rows.training_rows import TrainingRows
from gdviz.support.limits import require_memory
from gdviz.support.progress import Progress, silent

_MOST_CELLS_AT_ONCE = 2**17
_MOST_CELLS_KEPT = 2**26
# A row with this margin is fitted to within 1e-13.
_SETTLED_MARGIN = 30


SIGMOID = apply("divide", 1, apply("exp", apply("minimum", -Variable(), 700)) + 1)


def sigmoid(scores: Vector) -> Vector:
    return np.asarray(1 / (1 + np.exp(np.minimum(-scores, 700.0))))


def log_losses(margins: Matrix) -> Matrix:
    """log(1 + e^−margin)."""
    losses: Matrix = np.log1p(np.exp(-np.abs(margins))) - np.minimum(margins, 0.0)
    return losses


class Margins:
    """Blocks with a column ±(1, centred terms) per row, signed by the row's class.

    Weights then have the margin weights·column, which is positive where they are right.
    """

    def __init__(self, design: Design, progress: Progress = silent) -> None:
        self._design, self.count = design, design.count
        self._kept: list[Matrix] = []
        cells = design.count * (len(design.terms) + 2)
        # Blocks that are kept halve the time of a pass, but double the memory of a table.
        if cells <= _MOST_CELLS_KEPT:
            require_memory(8.0 * cells, "Logistic regression", "Use fewer terms or rows.")
            self._kept = list(self._over_blocks(lambda block: block, progress))

    @classmethod
    def of(cls, training: TrainingRows, progress: Progress) -> Margins:
        return cls(training.design, progress)

    def thinned(self, most: int) -> Margins:
        """Up to `most` of the rows, from all over."""
        if self.count <= most:
            return self
        return Margins(self._design.subset(self._design.sample_positions(max(most, 1))))

    def losses(self, fits: Matrix, progress: Progress = silent) -> Vector:
        """The mean log-loss of each row of `fits`."""

        def work(block: Matrix) -> Vector:
            step = max(_MOST_CELLS_AT_ONCE // block.shape[1], 1)
            parts = [fits[start : start + step] for start in range(0, len(fits), step)]
            return np.concatenate([log_losses(part @ block).sum(axis=1) for part in parts])

        return self._mean(work, progress)

    def gradient(self, fit: Vector, progress: Progress = silent) -> Vector:
        return -self._mean(lambda block: block.dot(sigmoid(-(fit @ block))), progress)

    def expansion(
        self, fit: Vector, progress: Progress, along: Matrix | None = None
    ) -> list[Matrix]:
        """The mean log-loss, its Hessian's diagonal, then its gradient and Hessian.

        The last two are in the weights, or along the given rows of weights.
        """

        def work(block: Matrix) -> list[Matrix]:
            margins = fit @ block
            small = np.exp(-np.abs(margins))
            large = 1 / (1 + small)
            loss = np.log1p(small).sum() - np.minimum(margins, 0.0).sum()
            pull, root = np.exp(-np.maximum(margins, 0.0)) * large, np.sqrt(small) * large
            terms = block if along is None else along.dot(block)
            weighted = terms * root
            hessian = weighted.dot(weighted.T)
            diagonal = hessian.diagonal() if along is None else (block * block).dot(root * root)
            return [loss, diagonal, -terms.dot(pull), hessian]

        totals = reduce(
            lambda so_far, sums: list(map(np.add, so_far, sums)),
            self._over_blocks(work, progress),
        )
        return [total / self.count for total in totals]

    def linearised(self, fit: Vector) -> tuple[Matrix, Vector]:
        """A Newton step as least squares on few rows: RᵀR is the Hessian, and −Rᵀz the gradient."""
        rows = self._signed(slice(None)).T
        margins = rows @ fit
        right, wrong = sigmoid(margins), sigmoid(-margins)
        rows *= np.sqrt(right * wrong / self.count)[:, None]
        return rows, np.sqrt(wrong / right / self.count)

    def movement(self, fit: Vector, change: Vector, progress: Progress) -> Vector:
        """Of a change: its worst fall of an unsettled margin, best rise, and largest share."""

        def work(block: Matrix) -> list[float]:
            margins, moves = fit @ block, change @ block
            unsettled = moves[margins < _SETTLED_MARGIN]
            share = np.abs(moves) / np.maximum(np.abs(margins), 1.0)
            return [-unsettled.min(initial=0.0), moves.max(), share.max()]

        most: Vector = np.max(list(self._over_blocks(work, progress)), axis=0)
        return most

    def _mean(self, work: Callable[[Matrix], Any], progress: Progress) -> Vector:
        return np.asarray(sum(self._over_blocks(work, progress)) / self.count)

    def _over_blocks(self, work: Callable[[Matrix], Any], progress: Progress) -> Iterator[Any]:
        if self._kept:
            return over_blocks(work, self._kept, progress)
        return over_blocks(lambda span: work(self._signed(span)), self._design.spans(), progress)

    def _signed(self, span: slice) -> Matrix:
        block = self._design.block(span)
        block[:-1] *= 2 * block[-1] - 1
        return block[:-1]
