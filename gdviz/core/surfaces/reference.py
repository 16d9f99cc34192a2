"""Judges a run on a surface by stationary points, as there may be many minima, or none."""

from functools import cached_property

import numpy as np

from gdviz.core.arrays import Indices, Mask, Matrix, Vector
from gdviz.core.curvature import Curvature
from gdviz.core.reference import TOLERANCE, Optimum, Reference
from gdviz.core.surfaces.scan import Minima, Scan
from gdviz.core.surfaces.stationary import (
    Bowl,
    Kind,
    is_minimum,
    kinds_of,
    lengths,
    snapped,
    tolerance,
)

_GROWTH_THAT_IS_DIVERGENCE = 1e6


class SurfaceReference(Reference):
    """Its optimum is the lowest minimum found. A run may find lower, so a gap may be negative."""

    def __init__(self, scan: Scan, start: Vector) -> None:
        super().__init__()
        self.scan, self.cost, self.start = scan, scan.cost, start
        self.length = scan.radius / 10
        self.horizon = min(1e30 * (1 + float(lengths(start))), 1e240)
        """A run that gets this far out has run away. Much further, derivatives overflow."""
        points, values = scan.minima
        self.optimum = (
            Optimum(points[0], float(values[0]), exists=True)
            if len(points)
            else Optimum(scan.view.mean(axis=1), 0.0, exists=False)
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
        thetas = snapped(self.cost, thetas)
        steps, kinds = Bowl.at(self.cost, thetas).step(), np.full(len(thetas), Kind.SLOPE)
        known = self.scan.minima.points
        if len(known):
            offsets = known - thetas[:, None]
            nearest = offsets[np.arange(len(thetas)), lengths(offsets).argmin(axis=1)]
            steps = np.where((lengths(steps) <= lengths(nearest))[:, None], steps, nearest)
        if (near := lengths(steps) <= tolerance(thetas)).any():
            kinds[near] = kinds_of(self.cost, (thetas + steps)[near])
        return kinds

    def minima_around(self, view: Matrix) -> Matrix:
        """Those that were known, and any more that a scan of this view finds."""
        here = Scan(self.cost, view)
        both = Minima(*map(np.concatenate, zip(self.scan.minima, here.minima, strict=True)))
        points, values = both.distinct(min(here.radius, self.scan.radius))
        # Rounding must not reorder equally low minima, or their basins would swap colours.
        return points[np.lexsort((*points.round(4).T, values.round(9)))]

    @cached_property
    def limits(self) -> tuple[float, float]:
        """A run whose gap leaves this range has diverged."""
        known = [*self.scan.usual_values, self.cost.values(self.start)]
        gaps = np.array([*known, *self.scan.minima.values[:1]]) - self.optimum.value
        room = min(_GROWTH_THAT_IS_DIVERGENCE * float(np.ptp(gaps) or 1.0), 1e240)
        return float(gaps.min()) - room, float(gaps.max()) + room

    @cached_property
    def curvature(self) -> Curvature:
        """Exact for a bowl. Otherwise the stiffest is what a descent from the start may meet."""
        values, axes = np.linalg.eigh(self.cost.hessian(self.optimum.theta))
        if not self.cost.is_quadratic:
            steepest = self.scan.steepest_below(self.start)
            # With no curved minimum to hurry towards, nothing is gained by overshooting.
            curved = self.optimum.exists and 1e-6 * steepest < values[0] < steepest
            values = np.append(
                values[:-1] if curved else np.full(len(values) - 1, steepest), steepest
            )
        return Curvature(values[::-1], axes.T[::-1])
