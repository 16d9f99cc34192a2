"""Any loss, with ridge. Each evaluation is a pass over the rows."""

from copy import copy
from functools import cached_property

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.cost import HessianCost
from gdviz.core.costs.regression import RegressionCost
from gdviz.core.costs.row_blocks import RowBlocks, blocks_of
from gdviz.core.numerics import triangular
from gdviz.core.rows.training_rows import TrainingRows
from gdviz.support.progress import Progress, silent

# Up to this many, one product is the quickest way between θ and the weights.
_FEW_TERMS = 200


class RowsCost(RegressionCost, HessianCost):
    _sample: RowBlocks | None = None

    @property
    def blocks(self) -> RowBlocks:
        return self._sample or blocks_of(self.training)

    @property
    def rows_read(self) -> int:
        return self._sample.count if self._sample else self.count

    @cached_property
    def first_value(self) -> float:
        """At the usual start."""
        return self.blocks.value_of_constant(self.loss, self.first_score)

    @property
    def unit(self) -> float:
        """What its values are measured in. It is 1 for log-loss."""
        return self.first_value / float(np.log(max(self.loss.score_count, 2)))

    def unit_of(self, theta: Vector) -> float:
        """The largest standardised coefficient. A large mean of y must not excuse loose slopes."""
        coordinates = self.coordinates
        sizes = coordinates.by_score(np.abs(coordinates.standardised(theta))).max(axis=0)
        return float(max(min(sizes[0], self.training.target_deviation), sizes[1:].max())) or 1.0

    def fits_all(self, value: float) -> bool:
        """Whether every row is on its own side, with no penalty to stop the scores growing.

        A row on the wrong side of the boundary would cost log 2 by itself.
        """
        fitted = not self.lambdas.any() and value * self.count < 0.5
        return bool(fitted and self.loss.recession(self.training.design.targets()).all())

    def values(self, thetas: Matrix) -> Vector:
        losses = self.blocks.mean_losses(self.loss, self.coordinates.weights(thetas))
        return losses + self.penalty.values(thetas)

    def gradient(self, theta: Vector) -> Vector:
        if self.size > _FEW_TERMS:
            by_weights = self.blocks.gradient(self.loss, self.coordinates.weights(theta))
            slope = self.coordinates.by_theta(by_weights)
        else:
            slope = self._to_weights @ self.blocks.gradient(self.loss, theta @ self._to_weights)
        return slope + self.penalty.gradient(theta)

    def hessian(self, theta: Vector) -> Matrix:
        weights, single = self.coordinates.weights(theta), self.coordinates.single
        along = single.weights(np.eye(single.size))
        of_loss = self.blocks.expansion(self.loss, weights, silent, along).hessian
        return of_loss + np.diag(self.penalty.l2)

    def loss_root(self, weights: Vector, hessian: Matrix | None = None) -> Matrix:
        """R for which RᵀR is the Hessian of the mean loss in the weights, which may be known."""
        if self.count < 2 * self.coordinates.single.size:
            return self.blocks.hessian_root(self.loss, weights)
        if hessian is None:
            hessian = self.blocks.expansion(self.loss, weights, silent).hessian
        return triangular.any_root(hessian)

    def mean_losses(self, rows: TrainingRows, weights: Matrix, progress: Progress) -> Vector:
        return blocks_of(rows).mean_losses(self.loss, weights, progress)

    def sampled(self, most_rows: int) -> "RowsCost":
        if self.count <= most_rows:
            return self
        sampled, design = copy(self), self.training.design
        sampled._sample = RowBlocks(design.subset(design.sample_positions(most_rows)))
        return sampled

    @cached_property
    def _to_weights(self) -> Matrix:
        return self.coordinates.weights(np.eye(self.size))
