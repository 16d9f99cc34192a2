"""The Hessian's eigenvalues, and what they say about plain gradient descent."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from gdviz.core.arrays import Matrix, Vector

Regime = Literal["smooth", "overshoots", "diverges"]


_MANY_ROWS = 300


@dataclass(frozen=True, eq=False)
class Curvature:
    values: Vector
    """Stiffest first, without the directions in which the cost is level."""
    axes: Matrix
    """A unit direction per value, as rows."""

    @classmethod
    def of_root(cls, root: Matrix, rank: int) -> "Curvature":
        """From R with RᵀR = H, which keeps eigenvalues that H itself would round away."""
        if 2 * len(root) < root.shape[1] or len(root) > _MANY_ROWS:
            # The rows' products with each other are far cheaper, and as good if well conditioned.
            few = cls.of_hessian(root @ root.T, rank)
            if few.condition < 1e6:
                return cls(few.values, few.axes / np.sqrt(few.values)[:, None] @ root)
        _, singular, axes = np.linalg.svd(root, full_matrices=False)
        return cls(np.maximum(singular[:rank], 1e-20 * singular[0]) ** 2, axes[:rank])

    @classmethod
    def of_hessian(cls, hessian: Matrix, rank: int) -> "Curvature":
        values, axes = np.linalg.eigh(hessian)
        return cls(np.maximum(values[::-1][:rank], 1e-17 * values[-1]), axes.T[::-1][:rank])

    @classmethod
    def of_wide(cls, root: Matrix, penalty_diagonal: Vector) -> "Curvature":
        """Of RᵀR + diag(penalty), where R has few rows and all slopes are penalised alike."""
        spanning = np.vstack([np.eye(1, len(penalty_diagonal)), root])
        basis = np.linalg.qr(spanning.T, mode="complete")[0].T
        inside, outside = basis[: len(spanning)], basis[len(spanning) :]
        stacked = np.vstack([root @ inside.T, (inside * np.sqrt(penalty_diagonal)).T])
        few = cls.of_root(stacked, len(inside))
        values = np.append(few.values, np.full(len(outside), penalty_diagonal[-1]))
        order = np.argsort(-values, kind="stable")
        return cls(values[order], np.vstack([few.axes @ inside, outside])[order])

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
        rate = alpha * self.values
        with np.errstate(divide="ignore"):
            shrink = np.exp(np.multiply.outer(steps, np.log1p(-np.minimum(rate, 2 - rate))))
        left: Matrix = (shrink * (self.axes @ error)) @ self.axes
        return left
