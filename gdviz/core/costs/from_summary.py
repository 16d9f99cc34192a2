"""Least squares with ridge. It is evaluated from the summary, so more rows do not slow it down."""

from functools import cached_property

import numpy as np

from gdviz.core.arrays import Matrix, Vector, row_squares
from gdviz.core.cost import QuadraticCost
from gdviz.core.costs.regression import RegressionCost
from gdviz.core.rows.training_rows import TrainingRows
from gdviz.support.progress import Progress, silent


class SummaryCost(RegressionCost, QuadraticCost):
    def values(self, thetas: Matrix) -> Vector:
        losses = self.mean_losses(self.training, self.coordinates.weights(thetas), silent)
        return losses + self.penalty.values(thetas)

    def gradient(self, theta: Vector) -> Vector:
        root = self.gram_root
        if self.size > 2 * len(root):
            return (root @ theta - self._target) @ root + self.penalty.gradient(theta)
        hessian, right_side = self.normal_equation
        gradient: Vector = hessian.dot(theta) - right_side
        return gradient

    def mean_losses(self, rows: TrainingRows, weights: Matrix, progress: Progress) -> Vector:
        slopes, factor, mean = weights[:, 1:], rows.summary.factor, rows.summary.mean
        bias = weights[:, 0] + slopes @ mean[:-1] - mean[-1]
        variance = row_squares(slopes @ factor[:, :-1].T - factor[:, -1]) / rows.count
        return np.asarray((variance + bias**2) / 2)

    @cached_property
    def normal_equation(self) -> tuple[Matrix, Vector]:
        root = self.gram_root
        return root.T @ root + np.diag(self.penalty.l2), self._target @ root

    def hessian_root(self, directions: Matrix) -> Matrix:
        penalised = np.sqrt(self.penalty.l2) * directions
        return np.vstack([self.gram_root @ directions.T, penalised.T])

    def beside_gram_root(self, target_factor: Vector) -> Vector:
        """Targets or predictions, as a summary has them, to compare with `gram_root` times θ."""
        about_level = target_factor / np.sqrt(self.count)
        if not self.training.intercept:
            return np.asarray(about_level)
        return np.append(self.training.target_anchor, about_level)

    @cached_property
    def _target(self) -> Vector:
        return self.beside_gram_root(self.training.target_factor)
