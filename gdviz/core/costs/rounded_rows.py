"""A copy of the scaled rows in single precision, on which a pass takes half the time."""

from collections.abc import Callable

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.costs.from_rows import RowsCost
from gdviz.core.numerics.parallel import over_blocks, spans_of

# Cells × scores. Fewer are not worth starting threads for.
_MANY_PRODUCTS = 2**24
_BLOCK_CELLS = 2**20


class RoundedRows:
    """What it gives is in θ, and good to about six digits if the terms are standardised."""

    def __init__(self, cost: RowsCost) -> None:
        design, single = cost.training.design, cost.coordinates.single
        self._loss, self.targets = cost.loss, design.targets()
        self._rows = np.empty((cost.count, single.size), np.float32, order="F")

        def copy(span: slice) -> None:
            self._rows[span] = single.scaled_rows(span)

        list(over_blocks(copy, design.spans()))
        many = cost.count * cost.size >= _MANY_PRODUCTS
        self._spans = spans_of(cost.count, _BLOCK_CELLS // single.size if many else cost.count)

    def scores(self, theta: Vector) -> Matrix:
        parts = over_blocks(lambda span: self._scores(theta, span), self._spans)
        return np.concatenate([*parts], axis=-1)

    def gradient(self, scores: Matrix) -> Vector:
        """Of the mean loss."""
        slopes = self._loss.slopes(scores, self.targets)
        return self._mean(lambda span: slopes[..., span])

    def hessian_at(self, scores: Matrix) -> Callable[[Vector], Vector]:
        """Multiplies a direction by the Hessian of the mean loss."""
        curve = {x.start: self._loss.curving(scores[..., x], self.targets[x]) for x in self._spans}
        return lambda direction: self._mean(lambda x: curve[x.start](self._scores(direction, x)))

    def products(self, amounts: Vector) -> Matrix:
        """The mean products of the terms, with an amount from 0 up for each row."""
        weighted = self._rows * np.sqrt(amounts, dtype=np.float32)[:, None]
        return np.asarray(weighted.T @ weighted / len(amounts), np.float64)

    def _scores(self, theta: Vector, span: slice) -> Matrix:
        scores = self._loss.scores(theta.astype(np.float32), self._rows[span].T)
        return scores.astype(np.float64)

    def _mean(self, amounts_of: Callable[[slice], Matrix]) -> Vector:
        """Of the rows, each times its amount for each score."""

        def work(span: slice) -> Vector:
            return np.asarray(amounts_of(span).astype(np.float32) @ self._rows[span], np.float64)

        return np.ravel(sum(over_blocks(work, self._spans)) / len(self.targets))
