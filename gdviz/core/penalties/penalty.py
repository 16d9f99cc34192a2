"""What a penalty is. It sees arrays only."""

from abc import ABC, abstractmethod

from gdviz.core.arrays import Matrix, Vector


class Penalty(ABC):
    """A sum of one smooth convex function of each θⱼ, times that θⱼ's strength."""

    label: str
    latex = r"\frac{\lambda}{m}\sum_{j \geq 1} w_j p(\theta_j)"
    is_quadratic = False
    """Whether that function is θⱼ²/2, for which least squares has a closed form."""

    def __init__(self, strengths: Vector) -> None:
        self.strengths = strengths
        """λ·wⱼ/m for each θⱼ, and 0 for θ₀."""

    @abstractmethod
    def values(self, thetas: Matrix) -> Vector:
        """For each row."""

    @abstractmethod
    def gradient(self, theta: Vector) -> Vector: ...

    @abstractmethod
    def diagonal(self, theta: Vector) -> Vector:
        """Of its Hessian, which has no other entries."""
