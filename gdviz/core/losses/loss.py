"""What a loss is. It sees arrays only, and scores may be stacked as rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial

import numpy as np

from gdviz.core.arrays import Matrix, TermMatrix, Vector
from gdviz.core.expressions import Expression


class Loss(ABC):
    """Convex in the score, with a second derivative, and never below zero.

    Terms have a column per row of the table, and weights are those of all the scores, end to end.
    """

    score_count = 1
    """For each row. With several, the arrays of scores have an axis for them before the rows'."""
    link: Expression
    """From a single score to the prediction."""
    error_name: str
    error_factor = 1.0
    """The mean loss times this is the error that cross-validation reports, under `error_name`."""
    largest_curvature: float | None
    """Of ℓ″, if it has a bound."""
    is_quadratic = False
    latex = r"\frac{1}{m}\sum_i \ell(h_i, y_i)"
    """Its mean over the rows."""
    explanation = ""
    """Of what that formula leaves unsaid."""

    @abstractmethod
    def values(self, scores: Matrix, targets: Vector) -> Matrix: ...

    @abstractmethod
    def slopes(self, scores: Vector, targets: Vector) -> Vector:
        """ℓ′, by the score."""

    @abstractmethod
    def curvatures(self, scores: Vector, targets: Vector) -> Vector:
        """ℓ″."""

    def couplings(self, scores: Matrix, targets: Vector) -> dict[tuple[int, int], Vector]:
        """The second derivatives by each pair of scores, with the earlier one first."""
        return {(0, 0): self.curvatures(scores, targets)}

    def curving(self, scores: Matrix, targets: Vector) -> Callable[[Matrix], Matrix]:
        """From a small move of the scores to the change in the slopes."""
        return partial(np.multiply, self.curvatures(scores, targets))

    @abstractmethod
    def prediction_change(self, largest: Vector, curved: Vector, highest_target: float) -> Vector:
        """A bound on how far any prediction moves, for max |Δh| and √(Σ ℓ″·Δh²) over the rows."""

    def working_weights(self, scores: Matrix, targets: Vector) -> Matrix:
        """Of the rows, for reweighted least squares on one score at a time."""
        return self.curvatures(scores, targets)

    def recession(self, targets: Vector) -> Vector:
        """Per row, the direction of the score (±1) in which the loss falls for ever, or 0."""
        return np.zeros(len(targets))

    def first_score(self, mean: float) -> float:
        """Of every row where training starts, for a target with this mean."""
        return 0.0

    def usual_curvature(self, mean: float, deviation: float) -> float:
        """The size of ℓ″ on a target with this mean and standard deviation."""
        return self.largest_curvature or 1.0

    def dispersion(self, mean_loss: float, mean: float) -> float:
        """The loss over this is a negative log-likelihood, for a fit with this mean loss."""
        return 1.0

    def margins(self, scores: Vector, targets: Vector) -> Vector:
        """How far the scores lie in their direction of recession."""
        return self.recession(targets) * scores

    def for_targets(self, targets: Callable[[], Vector]) -> "Loss":
        """As it is minimised on some training rows."""
        return self

    def scores(self, weights: Matrix, terms: TermMatrix) -> Matrix:
        scores: Matrix = weights @ terms
        return scores

    def gradient(self, scores: Vector, terms: TermMatrix, targets: Vector) -> Vector:
        """Of the sum over the rows, by the weights."""
        gradient: Vector = terms.dot(self.slopes(scores, targets))
        return gradient

    def hessian_root(self, scores: Vector, terms: Matrix, targets: Vector) -> Matrix:
        """R for which RRᵀ is the Hessian of the sum."""
        return terms * np.sqrt(self.curvatures(scores, targets))

    def expansion(
        self, weights: Vector, terms: Matrix, targets: Vector, along: Matrix | None
    ) -> list[Matrix]:
        """The sum, the diagonal of its Hessian in the weights, its gradient and its Hessian.

        The last two are along the given rows of weights. Rows of one score's weights serve each.
        """
        scores = weights @ terms
        curvatures = self.curvatures(scores, targets)
        projected = terms if along is None else along.dot(terms)
        weighted = projected * np.sqrt(curvatures)
        hessian = weighted.dot(weighted.T)
        diagonal = hessian.diagonal() if along is None else (terms * terms).dot(curvatures)
        gradient = self.gradient(scores, projected, targets)
        return [self.values(scores, targets).sum(), diagonal, gradient, hessian]
