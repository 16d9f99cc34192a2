"""J(θ) = the mean loss of the training rows + the penalty."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property, partial
from typing import Self

import numpy as np

from gdviz.core.arrays import Indices, Matrix, Vector, row_squares
from gdviz.core.cost import Batch, BatchedCost, CompositeCost
from gdviz.core.losses.loss import Loss
from gdviz.core.numerics.parallel import over_blocks
from gdviz.core.penalty import Penalty
from gdviz.core.rows.scaling import Coordinates
from gdviz.core.rows.stacked import StackedCoordinates
from gdviz.core.rows.training_rows import TrainingRows
from gdviz.support.limits import fits_in_memory
from gdviz.support.progress import Progress

_CELLS_BUILT_AT_ONCE, _CELLS_TAKEN_AT_ONCE = 2**22, 2**17
_MOST_CELLS_COPIED = 2**26


class RegressionCost(BatchedCost, CompositeCost):
    def __init__(
        self, coordinates: Coordinates, loss: Loss, lambdas: Vector, l1_ratio: float = 0.0
    ) -> None:
        if loss.score_count > coordinates.score_count:
            coordinates = StackedCoordinates(coordinates, loss.score_count)
        self.coordinates, self.training = coordinates, coordinates.training
        self.size, self.count = coordinates.size, self.training.count
        self.loss, self.lambdas = loss.for_targets(self.training.design.targets), lambdas
        """λ·wⱼ for each term."""
        self._penalised = bool(lambdas.any())
        strengths = np.append(np.zeros(coordinates.first_slope), lambdas / self.count)
        self.penalty = Penalty(np.concatenate([strengths] * loss.score_count), l1_ratio)

    @abstractmethod
    def mean_losses(self, rows: TrainingRows, weights: Matrix, progress: Progress) -> Vector:
        """Of each row of weights, on any rows that have the same terms."""

    def with_lambdas(self, lambdas: Vector) -> Self:
        return type(self)(self.coordinates, self.loss, lambdas, self.penalty.l1_ratio)

    @property
    def smooth(self) -> "RegressionCost":
        """All of it but the L1 penalty."""
        return self

    @property
    def l1(self) -> Vector:
        return self.penalty.l1

    @cached_property
    def axis_curvatures(self) -> Vector:
        return np.resize(row_squares(self.gram_root.T), self.size)

    @cached_property
    def first_score(self) -> float:
        """Of every row at the usual start."""
        training = self.training
        return self.loss.first_score(training.summary.mean[-1]) if training.intercept else 0.0

    @property
    def usual_start(self) -> Vector:
        return np.append(self.first_score, np.zeros(self.size - 1))

    @property
    def row_weight(self) -> float:
        """The largest ℓ″ or, if there is no bound, its usual size."""
        mean, deviation = self.training.summary.mean[-1], self.training.target_deviation
        return self.loss.largest_curvature or self.loss.usual_curvature(mean, deviation)

    @cached_property
    def gram_root(self) -> Matrix:
        """A with AᵀA = XᵀX/m for the scaled terms. The level's row comes first."""
        coordinates, factor = self.coordinates, self.training.raw_factor
        first = int(self.training.intercept)
        root = np.empty_like(factor, shape=(len(factor) + first, coordinates.single.size))
        np.divide(factor, coordinates.scale * np.sqrt(self.count), out=root[first:, first:])
        if first:
            root[0, 0], root[0, 1:], root[1:, 0] = 1.0, coordinates.scaled_anchor, 0.0
        return root

    @cached_property
    def row_curvature(self) -> float:
        """From the squared lengths of a typical row and of the longest."""
        single, design = self.coordinates.single, self.training.design
        if design.sparse:
            longest = design.squared_scores(single.weights(np.eye(single.size)).T).max()
        else:
            rows = single.scaled_rows
            longest = max(over_blocks(lambda span: row_squares(rows(span)).max(), design.spans()))
        highest = self.loss.largest_curvature or self.loss.usual_curvature(
            self.training.summary.high[-1], self.training.target_deviation
        )
        return float(np.sum(self.gram_root**2) * self.row_weight + longest / 3 * highest)

    def batches(self, size: int, seed: int) -> Iterator[Batch]:
        copy, design = self._copied_rows(), self.training.design
        cells = _CELLS_BUILT_AT_ONCE if copy is None else _CELLS_TAKEN_AT_ONCE
        stride = size * max(cells // (size * self.size), 1)
        random, gradient_sum = np.random.default_rng(seed), self._gradient_sum
        while True:
            order = random.permutation(self.count)
            for start in range(0, self.count, stride):
                picked = order[start : start + stride]
                if stride == size:
                    # The order within one batch does not matter, and memory is faster in order.
                    picked.sort()
                rows = (
                    self.coordinates.scaled_rows(picked) if copy is None else copy.take(picked, 0)
                )
                targets = design.targets(picked)
                for first in range(0, len(rows), size):
                    batch = rows[first : first + size]
                    yield len(batch), partial(gradient_sum, batch, targets[first : first + size])

    def gradient_sum(self, positions: Indices, theta: Vector) -> Vector:
        rows = self.coordinates.scaled_rows(positions)
        return self._gradient_sum(rows, self.training.design.targets(positions), theta)

    def _gradient_sum(self, rows: Matrix, targets: Vector, theta: Vector) -> Vector:
        total: Vector = self.loss.gradient(self.loss.scores(theta, rows.T), rows.T, targets)
        return total + len(rows) * self.penalty.gradient(theta) if self._penalised else total

    def _copied_rows(self) -> Matrix | None:
        """If there is room, the scaled rows with each in one piece, which is far quicker."""
        design, build = self.training.design, self.coordinates.scaled_rows
        table_cells, width = self.count * (len(design.columns) + 1), self.coordinates.single.size
        cells = self.count * width
        if cells > min(2 * table_cells, _MOST_CELLS_COPIED) or not fits_in_memory(8.0 * cells):
            return None
        copy = np.empty((self.count, width))
        list(over_blocks(lambda span: np.copyto(copy[span], build(span)), design.spans()))
        return copy
