"""ℓ = (h − y)² / 2."""

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.expressions import Variable
from gdviz.core.losses.loss import Loss


class SquaredLoss(Loss):
    link = Variable()
    error_name, error_factor = "mean squared error", 2.0
    largest_curvature = 1.0
    is_quadratic = True
    latex = r"\frac{1}{2m}\sum_i (h_i - y_i)^2"

    def values(self, scores: Matrix, targets: Vector) -> Matrix:
        return (scores - targets) ** 2 / 2

    def slopes(self, scores: Vector, targets: Vector) -> Vector:
        return scores - targets

    def curvatures(self, scores: Vector, targets: Vector) -> Vector:
        return np.ones_like(scores)

    def prediction_change(self, largest: Vector, curved: Vector, highest_target: float) -> Vector:
        return np.asarray(np.minimum(largest, curved))
