"""A mean loss to second order, and how sparse blocks give it."""

from __future__ import annotations

from itertools import combinations_with_replacement
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gdviz.core.arrays import Mask, Matrix, Vector
from gdviz.core.losses.loss import Loss

if TYPE_CHECKING:
    from gdviz.core.rows.sparse import SparseLayout, SparseTerms


class Expansion(NamedTuple):
    """Of the mean loss, to second order."""

    value: Vector
    diagonal: Vector
    """Of the Hessian in the weights."""
    gradient: Vector
    hessian: Matrix


class SparseExpansion:
    """It is found in the weights, and then taken along any rows of weights.

    That would lose the digits of those that are `cancelling`, so each becomes a further term.
    """

    def __init__(
        self, loss: Loss, weights: Vector, along: Matrix | None, cancelling: Mask | None
    ) -> None:
        self._loss, self._weights, self._along, self._further = loss, weights, along, None
        self._pairs = list(combinations_with_replacement(range(loss.score_count), 2))
        if along is not None and cancelling is not None:
            self._further = along[cancelling]
            self._along = np.hstack(
                [along * ~cancelling[:, None], np.eye(len(along))[:, cancelling]]
            )

    def sums(self, terms: SparseTerms, targets: Vector) -> list[Matrix]:
        """Of one block."""
        loss, scores = self._loss, self._loss.scores(self._weights, terms)
        if self._further is not None:
            terms = terms.extended(self._further @ terms)
        couplings = loss.couplings(scores, targets)
        products = (part for pair in self._pairs for part in terms.products(couplings[pair]))
        return [
            loss.values(scores, targets).sum(),
            loss.gradient(scores, terms, targets),
            *products,
        ]

    def whole(self, layout: SparseLayout, means: list[Matrix]) -> Expansion:
        """From the means of `sums` over all the rows."""
        value, gradient, *products = means
        step, scores = len(products) // len(self._pairs), range(self._loss.score_count)
        blocks = {
            pair: layout.whole_products(products[index * step : (index + 1) * step])
            for index, pair in enumerate(self._pairs)
        }
        rows = [[blocks[min(j, k), max(j, k)] for k in scores] for j in scores]
        hessian = np.block(rows) if len(rows) > 1 else blocks[0, 0]
        diagonal = hessian.diagonal()[: len(self._weights)]
        if self._along is None:
            return Expansion(value, diagonal, gradient, hessian)
        along = _for_each_score(self._along, len(gradient) // self._along.shape[1])
        return Expansion(value, diagonal, along @ gradient, along @ (along @ hessian).T)


def _for_each_score(along: Matrix, count: int) -> Any:
    """Rows of one score's weights serve each. Those that pick single terms are mostly zeros."""
    from scipy.sparse import csr_array

    each = np.kron(np.eye(count), along) if count > 1 else along
    return csr_array(each) if np.count_nonzero(each) < each.size / 10 else each
