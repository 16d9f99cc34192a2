"""Judges a run on a surface by stationary points, as there may be many minima, or none."""

from functools import cached_property

import numpy as np

from gdviz.core.arrays import Indices, Mask, Matrix, Vector
from gdviz.core.curvature import Curvature
from gdviz.core.reference import TOLERANCE, Optimum, Reference
from gdviz.core.surfaces.stationary import Bowl, Kind, is_minimum, kinds_of, lengths, tolerance
from gdviz.core.surfaces.survey import Survey

_GROWTH_THAT_IS_DIVERGENCE = 1e6


class SurfaceReference(Reference):
    """Its optimum is the lowest minimum found. A run may find lower, so a gap may be negative."""

    def __init__(self, survey: Survey, start: Vector) -> None:
        super().__init__()
        self.survey, self.cost, self.start = survey, survey.cost, start
        self.length = survey.radius / 10
        points, values = survey.minima
        self.optimum = (
            Optimum(points[0], float(values[0]), exists=True)
            if len(points)
            else Optimum(survey.view.mean(axis=1), 0.0, exists=False)
        )

    def gaps(self, thetas: Matrix) -> Vector:
        return self.cost.values(thetas) - self.optimum.value

    def gap_gradient(self, theta: Vector) -> Vector:
        return self.cost.gradient(theta)

    def is_negligible(self, errors: Matrix) -> Mask:
        return lengths(errors) <= TOLERANCE

    def has_arrived(self, thetas: Matrix) -> Mask:
        return is_minimum(self.kinds(thetas))

    @np.errstate(all="ignore")
    def kinds(self, thetas: Matrix) -> Indices:
        """Of the stationary point or known kink that each is within the tolerance of, or SLOPE."""
        steps, kinds = Bowl.at(self.cost, thetas).step(), np.full(len(thetas), Kind.SLOPE)
        known = self.survey.minima.points
        if len(known):
            offsets = known - thetas[:, None]
            nearest = offsets[np.arange(len(thetas)), lengths(offsets).argmin(axis=1)]
            steps = np.where((lengths(steps) <= lengths(nearest))[:, None], steps, nearest)
        if (near := lengths(steps) <= tolerance(thetas)).any():
            kinds[near] = kinds_of(self.cost, (thetas + steps)[near])
        return kinds

    @cached_property
    def limits(self) -> tuple[float, float]:
        """A run whose gap leaves this range has diverged."""
        known = [*np.quantile(self.survey.values, [0.05, 0.95]), self.cost.values(self.start)]
        gaps = np.array([*known, *self.survey.minima.values[:1]]) - self.optimum.value
        room = min(_GROWTH_THAT_IS_DIVERGENCE * float(np.ptp(gaps) or 1.0), 1e240)
        return float(gaps.min()) - room, float(gaps.max()) + room

    @cached_property
    def curvature(self) -> Curvature:
        """Exact for a bowl. Otherwise the stiffest is what a descent from the start may meet."""
        values, axes = np.linalg.eigh(self.cost.hessian(self.optimum.theta))
        if not self.cost.is_quadratic:
            steepest = self.survey.steepest_below(self.start)
            values = np.append(np.clip(values[:-1], 1e-6 * steepest, steepest), steepest)
        return Curvature(values[::-1], axes.T[::-1])
