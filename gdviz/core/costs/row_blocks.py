"""The passes over the rows that a loss needs. Weights are those of (1, centred terms)."""

from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from gdviz.core.arrays import Matrix, Vector, or_one
from gdviz.core.losses.loss import Loss
from gdviz.core.numerics.parallel import over_blocks
from gdviz.core.rows.design import Design
from gdviz.core.rows.training_rows import TrainingRows
from gdviz.support.caching import once_per_object
from gdviz.support.limits import require_memory
from gdviz.support.progress import Progress, silent

_MOST_CELLS_AT_ONCE = 2**17
_MOST_CELLS_KEPT = 2**26
# A score this far in the direction of recession fits its row to within 1e-13.
_SETTLED_SCORE = 30

_Work = Callable[[Matrix, Vector], Any]
"""Takes a block's terms, with a column per row, and its targets."""


class Expansion(NamedTuple):
    """Of the mean loss, to second order."""

    value: Vector
    diagonal: Vector
    """Of the Hessian in the weights."""
    gradient: Vector
    hessian: Matrix


class Movement(NamedTuple):
    """What a change in the weights does to the scores."""

    harm: float
    """The furthest that an unsettled row moves other than in its direction of recession."""
    gain: float
    """The furthest that a row moves in that direction."""
    share: float
    """The largest move, relative to the score."""


class RowBlocks:
    def __init__(self, design: Design, progress: Progress = silent) -> None:
        self._design, self.count = design, design.count
        self._kept: list[Matrix] = []
        cells = design.count * (len(design.terms) + 2)
        # Blocks that are kept halve the time of a pass, but double the memory of a table.
        if cells <= _MOST_CELLS_KEPT:
            require_memory(8.0 * cells, "This regression", "Use fewer terms or rows.")
            self._kept = list(over_blocks(design.block, design.spans(), progress))

    def mean_losses(self, loss: Loss, weights: Matrix, progress: Progress = silent) -> Vector:
        """Of each row of weights."""

        def work(terms: Matrix, targets: Vector) -> Vector:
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
        scores = np.broadcast_to(scores, (*scores.shape[:-1], self.count))
        return float(loss.values(scores, self.targets()).mean())

    def gradient(self, loss: Loss, weights: Vector, progress: Progress = silent) -> Vector:
        return self._mean(
            lambda terms, y: loss.gradient(loss.scores(weights, terms), terms, y), progress
        )

    def value_and_gradient(
        self, loss: Loss, weights: Vector, progress: Progress
    ) -> tuple[float, Vector]:
        def work(terms: Matrix, targets: Vector) -> Vector:
            scores = loss.scores(weights, terms)
            value = loss.values(scores, targets).sum()
            return np.append(value, loss.gradient(scores, terms, targets))

        both = self._mean(work, progress)
        return both[0], both[1:]

    def expansion(
        self, loss: Loss, weights: Vector, progress: Progress, along: Matrix | None = None
    ) -> Expansion:
        """With its gradient and Hessian in the weights, or along the given rows of weights."""
        work = partial(loss.expansion, weights, along=along)
        totals = reduce(lambda a, b: list(map(np.add, a, b)), self._over_blocks(work, progress))
        return Expansion(*(total / self.count for total in totals))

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
        def work(terms: Matrix, targets: Vector) -> list[float]:
            scores, moves = loss.scores(weights, terms), loss.scores(change, terms)
            gains = np.where(loss.recession(targets), loss.margins(moves, targets), -np.abs(moves))
            unsettled = gains[loss.margins(scores, targets) < _SETTLED_SCORE]
            share = np.abs(moves) / np.maximum(np.abs(scores), 1.0)
            return [-unsettled.min(initial=0.0), gains.max(), share.max()]

        return Movement(*np.max(list(self._over_blocks(work, progress)), axis=0))

    def with_positions(
        self, work: Callable[[Matrix, slice], Any], progress: Progress
    ) -> Iterator[Any]:
        """`work` takes a block's terms, and the positions of its rows."""
        design, spans = self._design, self._design.spans()

        def one(index: int) -> Any:
            block = self._kept[index] if self._kept else design.block(spans[index])
            return work(block[:-1], spans[index])

        return over_blocks(one, range(len(spans)), progress)

    def _mean(self, work: _Work, progress: Progress) -> Vector:
        return np.asarray(sum(self._over_blocks(work, progress)) / self.count)

    def _over_blocks(self, work: _Work, progress: Progress) -> Iterator[Any]:
        def split(block: Matrix) -> Any:
            return work(block[:-1], block[-1])

        design = self._design
        if self._kept:
            return over_blocks(split, self._kept, progress)
        return over_blocks(lambda span: split(design.block(span)), design.spans(), progress)


@once_per_object
def blocks_of(rows: TrainingRows, progress: Progress) -> RowBlocks:
    return RowBlocks(rows.design, progress)
