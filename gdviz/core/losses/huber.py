"""ℓ = r²/2 up to |r| = δ, then δ·(|r| − δ/2), where r = h − y."""

import numpy as np

from gdviz.core.arrays import Mask, Matrix, Vector
from gdviz.core.expressions import Variable
from gdviz.core.losses.loss import Loss


class HuberLoss(Loss):
    link = Variable()
    error_name = "Huber loss"
    latex = r"\frac{1}{m}\sum_i \mathrm{Huber}_\delta(h_i - y_i)"
    explanation = "A residual r costs r²/2 up to |r| = δ, and δ·(|r| − δ/2) beyond."
    largest_curvature = 1.0

    def __init__(self, delta: float) -> None:
        self.delta = delta

    def values(self, scores: Matrix, targets: Vector) -> Matrix:
        size = np.abs(scores - targets)
        within = np.minimum(size, self.delta)
        return np.asarray(within * (size - within / 2))

    def slopes(self, scores: Vector, targets: Vector) -> Vector:
        return np.clip(scores - targets, -self.delta, self.delta)

    def curvatures(self, scores: Vector, targets: Vector) -> Vector:
        return np.where(self.down_weighted(scores, targets), 0.0, 1.0)

    def working_weights(self, scores: Matrix, targets: Vector) -> Matrix:
        return np.asarray(self.delta / np.maximum(np.abs(scores - targets), self.delta))

    def down_weighted(self, scores: Vector, targets: Vector) -> Mask:
        return np.abs(scores - targets) > self.delta

    def prediction_change(self, largest: Vector, curved: Vector, highest_target: float) -> Vector:
        return largest

    def usual_curvature(self, mean: float, deviation: float) -> float:
        """About the share of rows within δ of their prediction."""
        return self.delta / max(deviation, self.delta)
