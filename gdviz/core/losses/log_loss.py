"""ℓ = log(1 + eʰ) − y·h, for y of 0 or 1. Every form here keeps its digits far from h = 0."""

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.expressions import Constant, Variable, apply
from gdviz.core.losses.loss import Loss

# e to a higher power overflows.
_LARGEST_EXPONENT = 700.0


class LogLoss(Loss):
    link = apply(
        "divide", 1, Constant(1.0) + apply("exp", apply("minimum", -Variable(), _LARGEST_EXPONENT))
    )
    error_name = "log-loss"
    latex = r"\frac{1}{m}\sum_i (\ln(1 + e^{h_i}) - y_i h_i)"
    largest_curvature = 0.25

    def values(self, scores: Matrix, targets: Vector) -> Matrix:
        # The two large parts cancel exactly, before the small one is added.
        return np.asarray(
            np.maximum(scores, 0.0) - targets * scores + np.log1p(np.exp(-np.abs(scores)))
        )

    def slopes(self, scores: Vector, targets: Vector) -> Vector:
        """p − y, as the probability of the other class, with a sign."""
        away = 1 - 2 * targets
        return np.asarray(away / (1 + np.exp(np.minimum(-away * scores, _LARGEST_EXPONENT))))

    def curvatures(self, scores: Vector, targets: Vector) -> Vector:
        """p(1 − p)."""
        odds = np.exp(-np.abs(scores))
        return np.asarray(odds / (1 + odds) ** 2)

    def prediction_change(self, largest: Vector, curved: Vector, highest_target: float) -> Vector:
        # Δp = ℓ″·Δh, and ℓ″ ≤ ¼.
        return np.asarray(np.minimum(largest / 4, curved / 2))

    def recession(self, targets: Vector) -> Vector:
        return 2 * targets - 1
