"""A smooth cost plus an L1 penalty, which puts a kink wherever a θⱼ is zero."""

from copy import copy

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.costs.from_rows import RowsCost
from gdviz.core.costs.from_summary import SummaryCost
from gdviz.core.costs.regression import RegressionCost
from gdviz.core.losses.loss import Loss
from gdviz.core.penalty import shrink
from gdviz.core.rows.scaling import Coordinates
from gdviz.core.rows.training_rows import TrainingRows
from gdviz.support.progress import Progress


def smooth_cost(coordinates: Coordinates, loss: Loss, lambdas: Vector) -> SummaryCost | RowsCost:
    return (SummaryCost if loss.is_quadratic else RowsCost)(coordinates, loss, lambdas)


class LassoCost(RegressionCost):
    is_smooth = False

    def __init__(
        self, coordinates: Coordinates, loss: Loss, lambdas: Vector, l1_ratio: float
    ) -> None:
        super().__init__(coordinates, loss, lambdas, l1_ratio)
        self._smooth = smooth_cost(self.coordinates, loss, lambdas * (1 - l1_ratio))

    @property
    def smooth(self) -> SummaryCost | RowsCost:
        return self._smooth

    @property
    def rows_read(self) -> int:
        return self.smooth.rows_read

    def values(self, thetas: Matrix) -> Vector:
        return self.smooth.values(thetas) + np.abs(thetas) @ self.penalty.l1

    def gradient(self, theta: Vector) -> Vector:
        """On a kink it is the shortest subgradient, so that it is zero at the optimum."""
        slope, l1 = self.smooth.gradient(theta), self.penalty.l1
        return np.where(theta, slope + l1 * np.sign(theta), shrink(slope, l1))

    def mean_losses(self, rows: TrainingRows, weights: Matrix, progress: Progress) -> Vector:
        return self.smooth.mean_losses(rows, weights, progress)

    def sampled(self, most_rows: int) -> "LassoCost":
        if isinstance(self.smooth, SummaryCost) or self.rows_read <= most_rows:
            return self
        sampled = copy(self)
        sampled._smooth = self.smooth.sampled(most_rows)
        return sampled
