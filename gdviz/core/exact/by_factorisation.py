"""The reference of a quadratic cost, from the normal equation."""

from collections.abc import Callable
from functools import cached_property
from time import perf_counter

import numpy as np

from gdviz.core.arrays import Matrix, Vector, row_squares
from gdviz.core.costs.from_summary import SummaryCost
from gdviz.core.curvature import Curvature
from gdviz.core.exact.regression import RegressionOptimum, RegressionReference
from gdviz.support.progress import Progress


class FactorisedReference(RegressionReference):
    def __init__(self, cost: SummaryCost, progress: Progress) -> None:
        started = perf_counter()
        super().__init__(cost, progress)
        fit = self.ridge
        # The unpenalised fit is made once, and shared by all scalings.
        shared = fit.unpenalised.seconds if fit.unpenalised else 0.0
        self._seconds = max(perf_counter() - started, shared)
        value, exists = fit.squares / cost.count / 2, not self.numerically_singular
        self.optimum = RegressionOptimum(fit.theta, value, exists, fit.weights, fit.coefficients)
        self._fitted = cost.beside_gram_root(self.training.fitted(fit.weights))

    def gaps(self, thetas: Matrix) -> Vector:
        errors = thetas - self.optimum.theta
        squares = row_squares(thetas @ self.cost.gram_root.T - self._fitted)
        return np.where(errors.any(axis=1), squares / 2 + self.cost.penalty.values(errors), 0.0)

    def gap_gradient(self, theta: Vector) -> Vector:
        root, error = self.cost.gram_root, theta - self.optimum.theta
        return (root @ theta - self._fitted) @ root + self.cost.penalty.gradient(error)

    def loss_curvatures(self, errors: Matrix) -> Vector:
        return row_squares(errors @ self.cost.gram_root.T)

    def newton_steps(self, start: Vector, report: Callable[[Vector, float], None]) -> None:
        report(self.optimum.theta, self._seconds)

    @cached_property
    def curvature(self) -> Curvature:
        return self.curvature_with_penalty(self.cost.gram_root)
