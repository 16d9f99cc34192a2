"""The Hessian's eigenvalues, and what they say about plain gradient descent."""

from collections.abc import Callable
from functools import cached_property
from typing import Literal

import numpy as np

from gdviz.core.arrays import Matrix, Vector

Regime = Literal["smooth", "overshoots", "diverges"]


_MANY_ROWS = 300
# Products square the condition number. Up to these, the least value keeps ten digits, or five.
_WELL_CONDITIONED, _WORTH_SPARING_AN_SVD = 1e6, 1e11


class Curvature:
    def __init__(self, values: Vector, axes: Matrix) -> None:
        self.values, self._axes = values, axes
        """Stiffest first, without the directions in which the cost is level."""

    @property
    def axes(self) -> Matrix:
        """A unit direction per value, as rows."""
        return self._axes

    @classmethod
    def of_root(cls, root: Matrix, rank: int) -> "Curvature":
        """From R with RᵀR = H, which keeps eigenvalues that H itself would round away."""
        worst = _WORTH_SPARING_AN_SVD if min(root.shape) > _MANY_ROWS else _WELL_CONDITIONED
        if len(root) > max(_MANY_ROWS, root.shape[1]):
            if (whole := cls.of_hessian(root.T @ root, rank)).condition < worst:
                return whole
        elif 2 * len(root) < root.shape[1] or len(root) > _MANY_ROWS:
            # The rows' products with each other are far cheaper, and as good if well conditioned.
            few = cls.of_hessian(root @ root.T, rank)
            if few.condition < worst:
                return cls(few.values, few.axes / np.sqrt(few.values)[:, None] @ root)
        _, singular, axes = np.linalg.svd(root, full_matrices=False)
        return cls(np.maximum(singular[:rank], 1e-20 * singular[0]) ** 2, axes[:rank])

    @classmethod
    def of_hessian(cls, hessian: Matrix, rank: int) -> "Curvature":
        values, axes = np.linalg.eigh(hessian)
        return cls(np.maximum(values[::-1][:rank], 1e-17 * values[-1]), axes.T[::-1][:rank])

    @property
    def stiffest(self) -> float:
        """L."""
        return float(self.values[0])

    @property
    def flattest(self) -> float:
        """μ."""
        return float(self.values[-1])

    @property
    def condition(self) -> float:
        return self.stiffest / self.flattest

    @property
    def smooth_alpha(self) -> float:
        """Above this, each step crosses the valley."""
        return 1 / self.stiffest

    @property
    def fastest_alpha(self) -> float:
        """2/(L + μ), kept just clear of 2/L so that rounding it cannot make it diverge."""
        return min(2 / (self.stiffest + self.flattest), 0.99 * self.largest_alpha)

    @property
    def largest_alpha(self) -> float:
        return 2 / self.stiffest

    def regime(self, alpha: float) -> Regime:
        if alpha >= self.largest_alpha:
            return "diverges"
        return "overshoots" if alpha > self.smooth_alpha * (1 + 1e-9) else "smooth"

    def after(self, steps: float | Vector, alpha: float, error: Vector) -> Matrix:
        """What is left of θ − θ* after so many steps of stable descent on a quadratic cost."""
        return self.scaled(error, lambda values: _shrunk(steps, alpha * values))

    def scaled(self, vector: Vector, factors: Callable[[Vector], Matrix]) -> Matrix:
        """With its part along each axis multiplied by a function of that axis's value."""
        return np.asarray((factors(self.values) * (self.axes @ vector)) @ self.axes)


class WideCurvature(Curvature):
    """Of RᵀR + diag(penalty), where R has few rows and all slopes are penalised alike.

    Outside the span of those rows it is the penalty's alone, so most axes wait until wanted.
    """

    def __init__(self, root: Matrix, penalty_diagonal: Vector) -> None:
        inside = np.linalg.qr(np.vstack([np.eye(1, len(penalty_diagonal)), root]).T)[0].T
        penalty = np.diag(np.sqrt(penalty_diagonal[: len(inside)]))
        few = Curvature.of_root(np.vstack([root @ inside.T, penalty]), len(inside))
        self._inside, self._rest = Curvature(few.values, few.axes @ inside), penalty_diagonal[-1:]
        values = np.append(few.values, penalty_diagonal[len(inside) :])
        self._order = np.argsort(-values, kind="stable")
        self.values = values[self._order]

    @cached_property
    def axes(self) -> Matrix:
        inside = self._inside.axes
        outside = np.linalg.qr(inside.T, mode="complete")[0].T[len(inside) :]
        return np.vstack([inside, outside])[self._order]

    def scaled(self, vector: Vector, factors: Callable[[Vector], Matrix]) -> Matrix:
        outside = vector - self._inside.axes @ vector @ self._inside.axes
        return self._inside.scaled(vector, factors) + factors(self._rest) * outside


def _shrunk(steps: float | Vector, rates: Vector) -> Matrix:
    with np.errstate(divide="ignore"):
        return np.exp(np.multiply.outer(steps, np.log1p(-np.minimum(rates, 2 - rates))))
