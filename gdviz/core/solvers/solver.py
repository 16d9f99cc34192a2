"""What a solver is, and what it is given."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.objectives.base import Objective


class Report(Protocol):
    def __call__(self, theta: Vector | Matrix, evaluations: float, spent: float = 0.0) -> None:
        """Takes each new θ, which must not be changed afterwards, and the evaluations of ∇J so far.

        Rows of θs stand for steps of one evaluation each. `spent` is the seconds that went into
        this step before the run began. It raises when the run is over.
        """


class SolverOptions(NamedTuple):
    alpha: float = 0.0
    alpha_changes: tuple[tuple[int, float], ...] = ()
    """Pairs of an iteration and the α of the steps from it on."""
    momentum: float = 0.9
    batch_size: int = 32
    decay: float = 0.0
    seed: int = 0

    def alpha_at(self, iteration: int) -> float:
        earlier = [change for change in self.alpha_changes if change[0] <= iteration]
        return max(earlier)[1] if earlier else self.alpha


@dataclass(frozen=True)
class Solver:
    label: str
    formula: str
    minimise: Callable[[Objective, Vector, SolverOptions, Report], None]
    """Steps on until `report` raises. It returns only if it can go no further."""
    auto_alpha: Callable[[Objective, SolverOptions], float] | None = None
    """None for a solver that has no α."""
    largest_alpha: Callable[[Objective, SolverOptions], float] | None = None
    """Where the curvature gives a sharp limit."""
    options: tuple[str, ...] = ()
    """The fields of Tuning, besides α, that it reads."""
    exact_for: str | None = None
    """The task that it solves exactly."""
    library: str | None = None
    """A module to import before the clock starts."""
