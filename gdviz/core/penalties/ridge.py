"""(λ/m)·Σ wⱼθⱼ² / 2."""

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.penalties.penalty import Penalty


class Ridge(Penalty):
    label = "Ridge"
    latex = r"\frac{\lambda}{2m}\sum_{j \geq 1} w_j \theta_j^2"
    is_quadratic = True

    def values(self, thetas: Matrix) -> Vector:
        return thetas**2 @ self.strengths / 2

    def gradient(self, theta: Vector) -> Vector:
        return self.strengths * theta

    def diagonal(self, theta: Vector) -> Vector:
        return self.strengths
