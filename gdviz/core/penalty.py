"""The elastic net, (λ/m)·Σ wⱼ·(R·|θⱼ| + (1 − R)·θⱼ²/2). R = 0 is ridge, and R = 1 the lasso."""

import numpy as np

from gdviz.core.arrays import Matrix, Vector


class Penalty:
    def __init__(self, strengths: Vector, l1_ratio: float = 0.0) -> None:
        """`strengths` holds λ·wⱼ/m for each θⱼ, and 0 for θ₀."""
        self.l1_ratio = l1_ratio
        self.l1, self.l2 = strengths * l1_ratio, strengths * (1 - l1_ratio)
        """What multiplies each |θⱼ|, and each θⱼ²/2."""

    def values(self, thetas: Matrix) -> Vector:
        """For each row."""
        squares = thetas**2 @ self.l2 / 2
        return squares + np.abs(thetas) @ self.l1 if self.l1_ratio else squares

    def gradient(self, theta: Vector) -> Vector:
        """Of its smooth part."""
        return self.l2 * theta

    @property
    def latex(self) -> str:
        if not self.l1_ratio:
            return r"\frac{\lambda}{2m}\sum_{j \geq 1} w_j \theta_j^2"
        term, ratio = r"|\theta_j|", self.l1_ratio
        if ratio < 1:
            term = rf"({ratio:.4g}\,{term} + {(1 - ratio) / 2:.4g}\,\theta_j^2)"
        return rf"\frac{{\lambda}}{{m}}\sum_{{j \geq 1}} w_j {term}"


def shrink(values: Vector, by: Vector | float) -> Vector:
    """Soft thresholding: each value moves toward zero, and stops at exactly zero."""
    return values - np.clip(values, -by, by)
