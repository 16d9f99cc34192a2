"""What a loss is. It sees arrays only, and scores may be stacked as rows."""

from abc import ABC, abstractmethod

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.expressions import Expression


class Loss(ABC):
    """Convex in the score, with a second derivative, and never below zero."""

    link: Expression
    """From the score to the prediction."""
    error_name: str
    error_factor = 1.0
    """The mean loss times this is the error that cross-validation reports, under `error_name`."""
    largest_curvature: float | None
    """Of ℓ″, if it has a bound."""
    is_quadratic = False
    latex = r"\frac{1}{m}\sum_i \ell(h_i, y_i)"
    """Its mean over the rows."""

    @abstractmethod
    def values(self, scores: Matrix, targets: Vector) -> Matrix: ...

    @abstractmethod
    def slopes(self, scores: Vector, targets: Vector) -> Vector:
        """ℓ′, by the score."""

    @abstractmethod
    def curvatures(self, scores: Vector, targets: Vector) -> Vector:
        """ℓ″."""

    @abstractmethod
    def prediction_change(self, largest: Vector, curved: Vector, highest_target: float) -> Vector:
        """A bound on how far any prediction moves, for max |Δh| and √(Σ ℓ″·Δh²) over the rows."""

    def recession(self, targets: Vector) -> Vector:
        """Per row, the direction of the score (±1) in which the loss falls for ever, or 0."""
        return np.zeros(len(targets))
