"""A function to minimise, and what more it may offer. A solver names the kind that it needs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

from gdviz.core.arrays import Indices, Matrix, Vector


class Cost(ABC):
    size: int
    """The length of θ."""
    is_smooth = True
    """False if it has kinks."""

    @abstractmethod
    def values(self, thetas: Matrix) -> Vector:
        """J for each row."""

    @abstractmethod
    def gradient(self, theta: Vector) -> Vector: ...

    @property
    def rows_read(self) -> int:
        """By one evaluation. A cost that reads none is quick enough for the GUI thread."""
        return 0

    def sampled(self, most_rows: int) -> "Cost":
        """An estimate of it that reads no more than so many rows."""
        return self

    @property
    def is_quadratic(self) -> bool:
        return isinstance(self, QuadraticCost)


class HessianCost(Cost):
    @abstractmethod
    def hessian(self, theta: Vector) -> Matrix: ...


class QuadraticCost(HessianCost):
    def hessian(self, theta: Vector) -> Matrix:
        return self.normal_equation[0]

    @property
    @abstractmethod
    def normal_equation(self) -> tuple[Matrix, Vector]:
        """H and b, for which ∇J = H·θ − b."""

    @abstractmethod
    def hessian_root(self, directions: Matrix) -> Matrix:
        """R for which RᵀR is the Hessian along the given rows."""


class CompositeCost(Cost):
    """f(θ) + Σ l1ⱼ·|θⱼ|, where f is convex and has a Hessian. The l1ⱼ may all be zero."""

    @property
    @abstractmethod
    def smooth(self) -> Cost:
        """f."""

    @property
    @abstractmethod
    def l1(self) -> Vector: ...

    @property
    @abstractmethod
    def axis_curvatures(self) -> Vector:
        """In proportion to how much f may curve along each θⱼ."""


Batch = tuple[int, Callable[[Vector], Vector]]
"""Its number of rows, and the sum of their gradients at a θ, each with the penalty's."""


class BatchedCost(Cost):
    """A mean over rows, whose gradient a few of them estimate."""

    count: int

    @abstractmethod
    def batches(self, size: int, seed: int) -> Iterator[Batch]:
        """Without end. Each epoch takes every row once, in a new order.

        The orders are the successive permutations of `default_rng(seed)`.
        """

    @abstractmethod
    def gradient_sum(self, positions: Indices, theta: Vector) -> Vector:
        """As a batch of these rows gives it."""

    @property
    @abstractmethod
    def row_curvature(self) -> float:
        """About how much steeper than the whole cost a batch of one row is."""
