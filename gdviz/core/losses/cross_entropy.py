"""ℓ = log Σₖ e^hₖ − h_y, for a score hₖ per class and y the code of the row's class.

Scores have a row per class. Every form here keeps its digits where one class is nearly certain.
"""

from collections.abc import Callable
from functools import reduce
from itertools import combinations

import numpy as np

from gdviz.core.arrays import Indices, Matrix, TermMatrix, Vector
from gdviz.core.losses.loss import Loss
from gdviz.core.numerics.parallel import added, spans_of

_MOST_CELLS_AT_ONCE = 2**18
_FEWEST_ROWS_AT_ONCE = 256


def softmax(scores: Matrix) -> Matrix:
    """The probability of each class."""
    powers: Matrix = np.exp(scores - scores.max(axis=0))
    powers /= powers.sum(axis=0)
    return powers


class CrossEntropy(Loss):
    error_name = "log-loss"
    latex = r"\frac{1}{m}\sum_i (\ln\sum_k e^{h_{ik}} - h_{iy_i})"
    # Böhning's bound on diag(p) − ppᵀ.
    largest_curvature = 0.5

    def __init__(self, classes: int, unseen: Vector | None = None) -> None:
        self.score_count = classes
        self._unseen = unseen
        """The share of every row's target that goes to each class which no row has."""

    def for_targets(self, targets: Callable[[], Vector]) -> Loss:
        """A class that a fold lacks counts as half a row, or its score would fall for ever."""
        rows = np.bincount(targets().astype(np.intp), minlength=self.score_count)
        absent = rows == 0
        unseen = absent / (2 * rows.sum() + absent.sum()) if absent.any() else None
        return CrossEntropy(self.score_count, unseen)

    def scores(self, weights: Matrix, terms: TermMatrix) -> Matrix:
        flat: Matrix = weights.reshape(-1, len(terms)) @ terms
        return flat.reshape(*weights.shape[:-1], self.score_count, flat.shape[1])

    def values(self, scores: Matrix, targets: Vector) -> Matrix:
        below = scores - scores.max(axis=-2, keepdims=True)
        cells, flat = _own(targets), (*scores.shape[:-2], -1)
        own, powers = below.reshape(flat).take(cells, axis=-1), np.exp(below, order="C")
        powers.reshape(flat)[..., cells] = np.expm1(own)
        if self._unseen is not None:
            own = own * (1 - self._unseen.sum()) + self._unseen @ below
        return np.asarray(np.log1p(powers.sum(axis=-2)) - own)

    def slopes(self, scores: Matrix, targets: Vector) -> Matrix:
        return self._slopes(softmax(scores), targets)

    def curvatures(self, scores: Matrix, targets: Vector) -> Matrix:
        """p(1 − p), the diagonal of diag(p) − ppᵀ."""
        shares = softmax(scores)
        return np.asarray(shares * ((1 - np.eye(self.score_count)) @ shares))

    def couplings(self, scores: Matrix, targets: Vector) -> dict[tuple[int, int], Vector]:
        shares, own = softmax(scores), enumerate(self.curvatures(scores, targets))
        pairs = combinations(range(self.score_count), 2)
        return {(k, k): each for k, each in own} | {
            (j, k): -shares[j] * shares[k] for j, k in pairs
        }

    def curving(self, scores: Matrix, targets: Vector) -> Callable[[Matrix], Matrix]:
        shares = softmax(scores)
        return lambda moves: shares * (moves - np.einsum("ki,ki->i", shares, moves))

    def working_weights(self, scores: Matrix, targets: Vector) -> Matrix:
        # All the scores move at once, so each alone would go too far.
        return self.curvatures(scores, targets) * self.score_count / (self.score_count - 1)

    def gradient(self, scores: Matrix, terms: TermMatrix, targets: Vector) -> Vector:
        return np.asarray(terms.dot(self.slopes(scores, targets).T).T.ravel())

    def hessian_root(self, scores: Matrix, terms: Matrix, targets: Vector) -> Matrix:
        shares, identity = softmax(scores), np.eye(self.score_count)[:, :, None]
        root = (identity - shares[:, None]) * np.sqrt(shares)
        return np.asarray(root[:, None] * terms[:, None]).reshape(-1, shares.size)

    def expansion(
        self, weights: Vector, terms: Matrix, targets: Vector, along: Matrix | None
    ) -> list[Matrix]:
        scores = self.scores(weights, terms)
        value = self.values(scores, targets).sum()
        if along is None:
            hessian = self._hessian(shares := softmax(scores), terms)
            gradient = self._slopes(shares, targets).dot(terms.T).ravel()
            return [value, hessian.diagonal(), gradient, hessian]
        diagonal = self.curvatures(scores, targets).dot((terms * terms).T).ravel()
        if along.shape[1] == len(terms):
            terms = along.dot(terms)
            gradient = self.gradient(scores, terms, targets)
            return [value, diagonal, gradient, self._hessian(softmax(scores), terms)]
        parts = (
            self._along(along, scores[:, some], terms[:, some], targets[some])
            for some in _spans(len(targets), len(along) * self.score_count)
        )
        return [value, diagonal, *reduce(added, parts)]

    def prediction_change(self, largest: Vector, curved: Vector, highest_target: float) -> Vector:
        # Of a probability, in the units of the codes, whose spread the tolerance goes by.
        return np.asarray(np.minimum(largest, curved) / 2 * highest_target)

    def recession(self, targets: Vector) -> Vector:
        return np.full(len(targets), float(self._unseen is None))

    def margins(self, scores: Matrix, targets: Vector) -> Matrix:
        return np.asarray(scores.take(_own(targets)) - scores)

    def _slopes(self, shares: Matrix, targets: Vector) -> Matrix:
        """p − y, in place of p. For the row's own class, that is minus the sum of the others."""
        if self._unseen is not None:
            shares -= self._unseen[:, None]
        shares.put(own := _own(targets), 0.0)
        shares.put(own, -shares.sum(axis=0))
        return shares

    def _hessian(self, shares: Matrix, terms: Matrix) -> Matrix:
        """Between two classes it is −Σ pₖpₗ·xxᵀ, and each row of such blocks sums to zero."""
        count, width = self.score_count, len(terms)
        hessian = np.zeros((count * width, count * width))
        for some in _spans(terms.shape[1], len(hessian)):
            weighted = (shares[:, None, some] * terms[:, some]).reshape(len(hessian), -1)
            hessian -= weighted.dot(weighted.T)
        blocks, each = hessian.reshape(count, width, count, width), np.arange(count)
        blocks[each, :, each] = 0.0
        blocks[each, :, each] = -blocks.sum(axis=2)
        return hessian

    def _along(self, along: Matrix, scores: Matrix, terms: Matrix, targets: Vector) -> list[Matrix]:
        """The gradient and the Hessian, from what each direction does to each row's scores."""
        moves, shares = self.scores(along, terms), softmax(scores)
        moves -= moves[:, scores.argmax(axis=0), np.arange(len(targets))][:, None]
        flat = moves.reshape(len(along), -1)
        gradient = flat.dot(self.slopes(scores, targets).ravel())
        moves -= np.einsum("dki,ki->di", moves, shares)[:, None]
        moves *= np.sqrt(shares)
        return [gradient, flat.dot(flat.T)]


def _own(targets: Vector) -> Indices:
    """Where each row's own class is among the scores, once they are flat."""
    return targets.astype(np.intp) * len(targets) + np.arange(len(targets))


def _spans(rows: int, cells_per_row: int) -> list[slice]:
    return spans_of(rows, max(_MOST_CELLS_AT_ONCE // cells_per_row, _FEWEST_ROWS_AT_ONCE))
