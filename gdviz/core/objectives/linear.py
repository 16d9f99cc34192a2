"""Least squares. Nothing here reads a row, so nothing here slows down as rows are added."""

from collections.abc import Callable
from functools import cached_property
from time import perf_counter

import numpy as np

from gdviz.core.arrays import Matrix, Vector, row_squares
from gdviz.core.curvature import Curvature
from gdviz.core.objectives.base import Errors, Objective, Optimum
from gdviz.core.rows.scaling import Coordinates
from gdviz.core.rows.summary import Summary
from gdviz.core.rows.training_rows import TrainingRows
from gdviz.support.progress import Progress, silent


class Linear(Objective):
    """J(θ) = (Σ(h − y)² + Σ penaltyⱼ·θⱼ²) / 2m."""

    quadratic = True

    def __init__(
        self, coordinates: Coordinates, penalty: Vector, progress: Progress = silent
    ) -> None:
        started = perf_counter()
        super().__init__(coordinates, penalty, progress)
        training, fit = self.training, self.ridge
        # The unpenalised fit is made once, and shared by all scalings.
        shared = fit.unpenalised.seconds if fit.unpenalised else 0.0
        self._solve_seconds = max(perf_counter() - started, shared)
        fitted, cost = training.fitted(fit.weights), fit.squares / training.count / 2
        self.optimum = Optimum(
            fit.theta, cost, fit.weights, fit.coefficients, not self.numerically_singular
        )

        level = [training.target_anchor] * training.intercept
        self._target: Vector = np.append(level, training.target_factor / np.sqrt(training.count))
        self._fitted: Vector = np.append(level, fitted / np.sqrt(training.count))

    def gradient(self, theta: Vector) -> Vector:
        root = self.gram_root
        if self.size > 2 * len(root):
            return (root @ theta - self._target) @ root + self.penalty_diagonal * theta
        hessian, pull = self.normal_equation
        gradient: Vector = hessian.dot(theta) - pull
        return gradient

    def gaps(self, thetas: Matrix) -> Vector:
        errors = thetas - self.optimum.theta
        squares = row_squares(thetas @ self.gram_root.T - self._fitted)
        return np.where(errors.any(axis=1), (squares + errors**2 @ self.penalty_diagonal) / 2, 0.0)

    def gap_gradient(self, theta: Vector) -> Vector:
        root, error = self.gram_root, theta - self.optimum.theta
        return (root @ theta - self._fitted) @ root + self.penalty_diagonal * error

    def residuals(self, scores: Vector, targets: Vector) -> Vector:
        return scores - targets

    def errors_on(self, rows: TrainingRows, progress: Progress) -> Errors:
        return lambda thetas: mean_squares(rows.summary, self.weights(thetas)) / 2

    def exact_path(self, start: Vector, report: Callable[[Vector, float], None]) -> None:
        report(self.optimum.theta, self._solve_seconds)

    def prediction_errors(self, errors: Matrix) -> Vector:
        all_rows = np.sqrt(self.training.count * row_squares(errors @ self.gram_root.T))
        return np.asarray(np.minimum(all_rows, self.coordinates.largest_score(errors)))

    @cached_property
    def curvature(self) -> Curvature:
        return self.curvature_of(self.gram_root)

    @property
    def steepest(self) -> float:
        return self.curvature.stiffest

    def hessian_along(self, directions: Matrix) -> Matrix:
        """R for which RᵀR is the Hessian along the given rows."""
        return np.vstack(
            [self.gram_root @ directions.T, (np.sqrt(self.penalty_diagonal) * directions).T]
        )

    @cached_property
    def normal_equation(self) -> tuple[Matrix, Vector]:
        """H and b, for which ∇J = H·θ − b."""
        root = self.gram_root
        return root.T @ root + np.diag(self.penalty_diagonal), self._target @ root


def mean_squares(summary: Summary, weights: Matrix) -> Vector:
    """The mean squared error of each row of weights on the summarised rows."""
    slopes, factor, mean = weights[:, 1:], summary.factor, summary.mean
    bias = weights[:, 0] + slopes @ mean[:-1] - mean[-1]
    spread = row_squares(slopes @ factor[:, :-1].T - factor[:, -1]) / summary.count
    return np.asarray(spread + bias**2)
