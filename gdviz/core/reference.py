"""What a run is judged against: a known optimum, and the shape of the cost around it."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from cachetools import LRUCache, cached

from gdviz.core.arrays import Mask, Matrix, Vector
from gdviz.core.curvature import Curvature

TOLERANCE = 1e-6
"""The relative error within which a run has converged."""

_FEW_THETAS = 500
_NEVER = 1e45


@dataclass(frozen=True, eq=False)
class Optimum:
    theta: Vector
    value: float
    """J*."""
    exists: bool
    """False if the cost falls for ever, or rounding hides where it stops. The rest then
    describes the lowest point found."""


class Reference(ABC):
    optimum: Optimum
    length = 0.0
    """Of a sensible first step, where that is known without looking at the start."""

    origin: Vector | float = 0.0
    """The θ whose gap is the measure of all others."""
    grows_exponentially = False
    """Whether the cost does, so that one long step can ruin a run."""

    def __init__(self) -> None:
        # A verdict and its remedies ask for the same few step counts many times.
        self._step_counts, self._lock = LRUCache[object, float](4), threading.Lock()

    @abstractmethod
    def gaps(self, thetas: Matrix) -> Vector:
        """J − J* for each row, computed without the cancellation of subtracting them."""

    @abstractmethod
    def gap_gradient(self, theta: Vector) -> Vector:
        """∇J to the accuracy of `gaps`, as a line search needs it."""

    @abstractmethod
    def is_negligible(self, errors: Matrix) -> Mask:
        """Whether each row θ − θ* is within the tolerance."""

    @property
    @abstractmethod
    def curvature(self) -> Curvature:
        """At the optimum."""

    @property
    def steepest(self) -> float:
        """The largest curvature that a run is likely to meet."""
        return self.curvature.stiffest

    def steepest_from(self, start: Vector, coasting: bool = False) -> float:
        """For a run from this θ. One that is `coasting` can climb as far as it has fallen."""
        return self.steepest

    def has_arrived(self, thetas: Matrix) -> Mask:
        return self.is_negligible(thetas - self.optimum.theta) & self.optimum.exists

    def steps_needed(self, alpha: float, start: Vector) -> float:
        """How many steps plain descent takes to converge: exact if quadratic, else a guide."""
        # `cachedmethod` would make a cycle, which keeps a closed table's rows in memory.
        once = cached(self._step_counts, lambda *_: (alpha, start.tobytes()), self._lock)
        return once(self._count_steps)(alpha, start)

    def _count_steps(self, alpha: float, start: Vector) -> float:
        if not self.optimum.exists or self.curvature.regime(alpha) == "diverges":
            return np.inf
        enough, span, error = _NEVER, _NEVER, start - self.optimum.theta
        # Each round tries a geometric series of counts, and the next looks between two of them.
        tried, rounds = (40, 3) if len(error) <= _FEW_THETAS else (4, 8)
        for _ in range(rounds):
            counts = np.ceil(enough / span ** (np.arange(tried, 0, -1) / tried))
            arrived = self.is_negligible(self.curvature.after(counts, alpha, error))
            enough, span = counts[arrived].min(initial=enough), span ** (1 / tried)
        return float(enough) if enough < _NEVER else np.inf


class SolvedByNewton(Reference):
    """One that found its optimum by Newton's method, with more care than the plain rule takes."""

    @abstractmethod
    def newton_steps(self, start: Vector, report: Callable[[Vector, float], None]) -> None:
        """Report the steps of Newton's method, of which a quadratic cost needs one.

        Each comes with the seconds that were spent on it earlier, in finding the optimum.
        """
