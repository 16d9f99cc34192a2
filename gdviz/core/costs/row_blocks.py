"""The passes over the rows that a loss needs. Weights are those of (1, centred terms)."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from gdviz.core.arrays import Mask, Matrix, TermMatrix, Vector, or_one
from gdviz.core.costs.expansion import Expansion, SparseExpansion
from gdviz.core.losses.loss import Loss
from gdviz.core.numerics.parallel import added, over_blocks
from gdviz.core.rows.design import Design
from gdviz.core.rows.training_rows import TrainingRows
from gdviz.support.caching import once_per_object
from gdviz.support.limits import fits_in_memory
from gdviz.support.progress import Progress, silent

_MOST_CELLS_AT_ONCE = 2**17
_MOST_CELLS_KEPT = 2**26
_FEW_PASSES = 8
# A score this far in the direction of recession fits its row to within 1e-13.
_SETTLED_SCORE = 30

_Block = tuple[TermMatrix, Vector]
_Work = Callable[[Any, Vector], Any]
"""Takes a block's terms, with a column per row, and its targets."""


class Movement(NamedTuple):
    """What a change in the weights does to the scores."""

    harm: float
    """The furthest that an unsettled row moves other than in its direction of recession."""
    gain: float
    """The furthest that a row moves in that direction."""
    share: float
    """The largest move, relative to the score."""


class RowBlocks:
    def __init__(self, design: Design) -> None:
        self._design = design = replace(design, reread=True)
        self.count = design.count
        self._sparse, self._spans = design.sparse, design.compact_spans()
        self._kept: list[_Block] = []
        # Fresh memory costs as much as several copies of plain columns into memory that is reused.
        self._passes_until_kept = _FEW_PASSES if design.basis.is_plain and self._spans[2:] else 0

    @property
    def is_sparse(self) -> bool:
        """If so, a Hessian takes little longer than a gradient."""
        return self._sparse is not None

    def mean_losses(self, loss: Loss, weights: Matrix, progress: Progress = silent) -> Vector:
        """Of each row of weights."""

        def work(terms: TermMatrix, targets: Vector) -> Vector:
            step = max(_MOST_CELLS_AT_ONCE // (len(targets) * loss.score_count), 1)
            parts = [weights[start : start + step] for start in range(0, len(weights), step)]
            scores = (loss.scores(part, terms) for part in parts)
            return np.concatenate([loss.values(each, targets).sum(axis=1) for each in scores])

        return self._mean(work, progress)

    def targets(self) -> Vector:
        return self._design.targets()

    def value_of_constant(self, loss: Loss, score: float) -> float:
        """The mean loss if every score of every row is this."""
        scores = loss.scores(np.full(loss.score_count, score), np.ones((1, 1)))

        def work(span: slice) -> float:
            targets = self._design.targets(span)
            every_row = np.broadcast_to(scores, (*scores.shape[:-1], len(targets)))
            return float(loss.values(every_row, targets).sum())

        return sum(over_blocks(work, self._spans)) / self.count

    def gradient(self, loss: Loss, weights: Vector, progress: Progress = silent) -> Vector:
        return self._mean(
            lambda terms, y: loss.gradient(loss.scores(weights, terms), terms, y), progress
        )

    def value_and_gradient(
        self, loss: Loss, weights: Vector, progress: Progress
    ) -> tuple[float, Vector]:
        def work(terms: TermMatrix, targets: Vector) -> Vector:
            scores = loss.scores(weights, terms)
            value = loss.values(scores, targets).sum()
            return np.append(value, loss.gradient(scores, terms, targets))

        both = self._mean(work, progress)
        return both[0], both[1:]

    def expansion(
        self,
        loss: Loss,
        weights: Vector,
        progress: Progress,
        along: Matrix | None = None,
        cancelling: Mask | None = None,
    ) -> Expansion:
        """With its gradient and Hessian in the weights, or along the given rows of weights.

        Along those that are `cancelling`, the Hessian of the terms themselves has too few digits.
        """
        work, design, sparse = (
            partial(loss.expansion, weights, along=along),
            self._design,
            self._sparse,
        )
        cancelling = cancelling if cancelling is not None and cancelling.any() else None
        if not sparse:
            parts = self._over_blocks(work, progress)
        elif cancelling is None or loss.score_count == 1:
            coded = SparseExpansion(loss, weights, along, cancelling)
            return coded.whole(sparse, self._means(self._over_blocks(coded.sums, progress)))
        else:
            # Several scores cancel each other too, which only dense blocks allow for.
            parts = over_blocks(
                lambda span: work(design.block(span)[:-1], design.targets(span)),
                design.spans(),
                progress,
            )
        return Expansion(*self._means(parts))

    def products(self, amounts: Mask | Vector, along: Matrix, progress: Progress) -> Matrix:
        """The mean products along some rows of weights, with an amount from 0 up for each row."""

        def work(terms: Any, span: slice) -> list[Matrix]:
            if self._sparse:
                return list(terms.products(amounts[span]))
            own = amounts[span]
            projected = along.dot(terms.compress(own > 0, axis=1))
            projected *= np.sqrt(own[own > 0], dtype=float)
            return [projected.dot(projected.T)]

        means = self._means(self.with_positions(work, progress))
        return along @ self._sparse.whole_products(means) @ along.T if self._sparse else means[0]

    def hessian_root(self, loss: Loss, weights: Vector) -> Matrix:
        """For few rows: R for which RᵀR is the Hessian."""
        block = self._design.block(slice(None))
        root = loss.hessian_root(loss.scores(weights, block[:-1]), block[:-1], block[-1])
        return np.asarray(root.T / np.sqrt(self.count))

    def linearised(self, loss: Loss, weights: Vector) -> Iterator[tuple[Matrix, Vector]]:
        """Each score's own Newton step, as least squares on few rows.

        RᵀR is the Hessian, and −Rᵀz the gradient.
        """
        block = self._design.block(slice(None))
        scores, targets = loss.scores(weights, block[:-1]), block[-1]
        roots = np.atleast_2d(np.sqrt(loss.curvatures(scores, targets) / self.count))
        for root, slopes in zip(roots, np.atleast_2d(loss.slopes(scores, targets)), strict=True):
            yield block[:-1].T * root[:, None], -slopes / self.count / or_one(root)

    def movement(self, loss: Loss, weights: Vector, change: Vector, progress: Progress) -> Movement:
        def work(terms: TermMatrix, targets: Vector) -> list[float]:
            scores, moves = loss.scores(weights, terms), loss.scores(change, terms)
            gains = np.where(loss.recession(targets), loss.margins(moves, targets), -np.abs(moves))
            unsettled = gains[loss.margins(scores, targets) < _SETTLED_SCORE]
            share = np.abs(moves) / np.maximum(np.abs(scores), 1.0)
            return [-unsettled.min(initial=0.0), gains.max(), share.max()]

        return Movement(*np.max(list(self._over_blocks(work, progress)), axis=0))

    def with_positions(
        self, work: Callable[[TermMatrix, slice], Any], progress: Progress
    ) -> Iterator[Any]:
        """`work` takes a block's terms and the positions of its rows. Many passes are expected."""
        self._passes_until_kept = min(self._passes_until_kept, 0)
        return self._each(lambda block, span: work(block[0], span), progress)

    def _means(self, sums: Iterator[list[Matrix]]) -> list[Matrix]:
        return [total / self.count for total in reduce(added, sums)]

    def _mean(self, work: _Work, progress: Progress) -> Vector:
        return np.asarray(sum(self._over_blocks(work, progress)) / self.count)

    def _over_blocks(self, work: _Work, progress: Progress) -> Iterator[Any]:
        return self._each(lambda block, _: work(*block), progress)

    def _each(self, work: Callable[[_Block, slice], Any], progress: Progress) -> Iterator[Any]:
        design, spans = self._design, self._spans
        if not (self._kept or self._passes_until_kept):
            one_hots = len(self._sparse.slots) if self._sparse else 0
            cells = design.count * (len(design.uncoded.terms) + 2 + one_hots)
            # Blocks that are kept halve the time of a pass, but double the memory of a table.
            if cells <= _MOST_CELLS_KEPT and fits_in_memory(8.0 * cells):
                self._kept = list(over_blocks(design.compact_block, spans, progress))
        self._passes_until_kept -= 1
        if self._kept:
            return over_blocks(
                lambda pair: work(*pair), [*zip(self._kept, spans, strict=True)], progress
            )
        return over_blocks(lambda span: work(design.compact_block(span), span), spans, progress)


@once_per_object
def blocks_of(rows: TrainingRows) -> RowBlocks:
    return RowBlocks(rows.design)
