"""Where a run ends, and how: by a known optimum, or on a surface by stationary points."""

from abc import ABC, abstractmethod
from typing import Literal

import numpy as np

from gdviz.core.arrays import Mask, Matrix, Vector
from gdviz.core.reference import TOLERANCE, Reference
from gdviz.core.solvers.solver import Setup, Solver
from gdviz.core.surfaces.reference import SurfaceReference
from gdviz.core.surfaces.stationary import Bowl, Kind, is_minimum, kinds_of, lengths, tolerance
from gdviz.support.errors import GdvizError

Outcome = Literal["converged", "iteration_limit", "diverged", "stalled", "stopped"]

LARGEST_RECORDED = 1e250
_GROWTH_THAT_IS_DIVERGENCE = 1e6


class Referee(ABC):
    @abstractmethod
    def endings(self, thetas: Matrix, gaps: Vector) -> dict[Outcome, Mask]:
        """Of the next iterates, those that would end the run in each way. The first way wins."""

    @abstractmethod
    def has_converged(self, theta: Vector) -> bool:
        """Of the last iterate, when the solver or the limit has ended the run."""


def referee_for(solver: Solver, setup: Setup) -> Referee:
    reference = setup.reference
    if not abs(reference.gaps(setup.start[None])[0]) < LARGEST_RECORDED:
        raise GdvizError("The start is too far away to compute with. Choose one nearer zero.")
    if isinstance(reference, SurfaceReference):
        return _ByStationaryPoints(reference, solver)
    return _ByOptimum(reference, setup.start, not solver.is_exact)


class _ByOptimum(Referee):
    def __init__(self, reference: Reference, start: Vector, iterative: bool) -> None:
        self._reference, self._iterative, self._arrived = reference, iterative, False
        origin = 0 * start + reference.origin
        gaps = reference.gaps(np.array([start, origin] if (start != origin).any() else [start]))
        self._low_enough = TOLERANCE * max(gaps[-1], reference.optimum.value)
        growth = _GROWTH_THAT_IS_DIVERGENCE * max(gaps.max(), reference.optimum.value)
        self._ceiling = min(growth, LARGEST_RECORDED) if iterative else LARGEST_RECORDED

    def endings(self, thetas: Matrix, gaps: Vector) -> dict[Outcome, Mask]:
        # Beside huge coefficients that cancel, a small distance could still be a poor fit.
        arrived = gaps <= self._low_enough
        arrived[:-1] &= self._iterative
        if arrived.any():
            arrived[arrived] = self._reference.has_arrived(thetas[arrived])
        self._arrived = bool(arrived[-1])
        return {"converged": arrived & self._iterative, "diverged": ~(gaps <= self._ceiling)}

    def has_converged(self, theta: Vector) -> bool:
        return self._arrived


class _ByStationaryPoints(Referee):
    def __init__(self, reference: SurfaceReference, solver: Solver) -> None:
        self._reference, self._solver, self._last = reference, solver, np.inf * reference.start

    def endings(self, thetas: Matrix, gaps: Vector) -> dict[Outcome, Mask]:
        floor, ceiling = self._reference.limits
        lost = ~((floor <= gaps) & (gaps <= ceiling) & (lengths(thetas) < self._reference.horizon))
        kinds = self._reference.kinds(thetas)
        steps, self._last = np.diff(thetas, axis=0, prepend=[self._last]), thetas[-1]
        stuck = (kinds != Kind.SLOPE) & (lengths(steps) <= tolerance(thetas))
        if stuck.any() and not self._solver.is_exact:
            stuck &= ~Bowl.at(self._reference.cost, thetas).slides_off
        return {"diverged": lost, "converged": is_minimum(kinds), "stalled": stuck}

    def has_converged(self, theta: Vector) -> bool:
        """A line search compares values of f, so it gets only as near as their rounding allows."""
        cost, point = self._reference.cost, theta[None]
        step = Bowl.at(cost, point).step()
        gain = abs(float(step[0] @ cost.gradient(theta)))
        hidden = gain <= 1e-14 * abs(cost.values(theta)) and lengths(step)[0] < 1e-3
        if self._solver.rule or not hidden:
            return False
        return bool(is_minimum(kinds_of(cost, point + step))[0])
