"""ℓ = eʰ − y·h, for y ≥ 0, less its value at a perfect fit. That is half the deviance."""

import numpy as np

from gdviz.core.arrays import Matrix, Vector, or_one
from gdviz.core.expressions import Variable, apply
from gdviz.core.losses.loss import Loss

# Far above any target, and low enough that a sum of squares of eʰ does not overflow.
_LARGEST_SCORE = 300.0


class PoissonLoss(Loss):
    link = apply("exp", Variable())
    error_name, error_factor = "deviance", 2.0
    latex = r"\frac{1}{m}\sum_i (e^{h_i} - y_i h_i - c_i)"
    explanation = (
        "The prediction is eʰ. The constant c = y − y·ln y makes a perfect fit cost 0, so the fit "
        "is half the mean deviance. The cost in a report or a model file does not subtract it."
    )
    largest_curvature = None

    def values(self, scores: Matrix, targets: Vector) -> Matrix:
        # As y·(eᵈ − 1 − d), with d = h − ln y, it keeps its digits however large the counts.
        excess = np.minimum(scores, _LARGEST_SCORE) - np.log(or_one(targets))
        values: Matrix = targets * (np.expm1(excess) - excess)
        zeros = np.flatnonzero(targets == 0)
        values[..., zeros] = np.exp(excess[..., zeros])
        return values

    def slopes(self, scores: Vector, targets: Vector) -> Vector:
        return self.curvatures(scores, targets) - targets

    def curvatures(self, scores: Vector, targets: Vector) -> Vector:
        return np.exp(np.minimum(scores, _LARGEST_SCORE))

    def prediction_change(self, largest: Vector, curved: Vector, highest_target: float) -> Vector:
        # Δμ = μ·Δh and ℓ″ = μ. The optimum may predict more than any target, hence the margin.
        highest = 4 * highest_target
        return np.asarray(np.minimum(largest * highest, curved * np.sqrt(highest)))

    def recession(self, targets: Vector) -> Vector:
        return np.where(targets == 0, -1.0, 0.0)

    def first_score(self, mean: float) -> float:
        """From h = 0, the cost's curvature could be out by any factor."""
        return float(np.log(mean)) if mean > 0 else 0.0

    def usual_curvature(self, mean: float, deviation: float) -> float:
        return mean or 1.0

    def dispersion(self, mean_loss: float, mean: float) -> float:
        return max(2 * mean_loss, min(mean, 1.0))
