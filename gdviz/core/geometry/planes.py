"""The two-dimensional slices through θ that contours are drawn on."""

from dataclasses import dataclass, replace

import numpy as np

from gdviz.core.arrays import Matrix, Vector, or_one, row_squares
from gdviz.core.reference import Reference

_FAINT = 1e-4
_PREDICTED_STEPS = 4.0 ** np.arange(8) - 1


@dataclass(frozen=True, eq=False)
class Plane:
    origin: Vector
    axes: Matrix
    """Two orthogonal rows. With only one parameter, the second is zero."""
    duals: Matrix | None = None
    """Rows that give a θ's place on the axes, where the projection is not orthogonal."""

    def project(self, thetas: Matrix) -> Matrix:
        if self.duals is not None:
            return (thetas - self.origin) @ self.duals.T
        return (thetas - self.origin) @ self.axes.T / or_one(row_squares(self.axes))

    def lift(self, points: Matrix) -> Matrix:
        return self.origin + points @ self.axes

    def through(self, theta: Vector) -> "Plane":
        """The parallel plane that holds `theta`. Projections onto the two are the same."""
        return replace(self, origin=self.origin + (theta - self.lift(self.project(theta))))

    def moved(self, theta: Vector, point: Vector) -> Vector:
        """`theta`, shifted within the plane so that it projects to `point`."""
        return self.through(theta).lift(point)

    def in_units(self, units: Vector) -> "Plane":
        duals = None if self.duals is None else self.duals / units[:, None]
        return Plane(self.origin, self.axes * units[:, None], duals)


def pair_plane(through: Vector, first: int, second: int) -> Plane:
    axes = np.zeros((2, len(through)))
    axes[0, first], axes[1, second] = 1.0, float(first != second)
    return Plane(np.zeros(len(through)), axes).through(through)


def error_plane(reference: Reference, thetas: Matrix, quadratic: bool) -> Plane:
    """Through the optimum, and holding as much of the iterates' error as a plane can.

    It is principal components. On a quadratic cost, lengths are measured by the Hessian, in the
    projection too, so that J − J* is the height in the plane plus a rest that is never negative.
    """
    curvature, best = reference.curvature, reference.optimum.theta
    root = np.sqrt(curvature.values) if quadratic else np.ones(len(curvature.values))

    def whitened(errors: Matrix) -> Matrix:
        return errors @ curvature.axes.T * root

    # Plain descent and the extreme directions, faintly, settle the plane when the path is a line.
    errors = thetas - best
    predicted = curvature.after(_PREDICTED_STEPS, 0.9 * curvature.smooth_alpha, errors[0])
    extremes = (np.abs(errors[0]).max() or 1.0) * curvature.axes[[0, -1]]
    errors = np.vstack([errors, _FAINT * predicted, _FAINT**2 * extremes])
    white = whitened(errors)
    # A diverging run counts no more than its start does.
    lengths = np.sqrt(row_squares(white))
    weights = 1 / np.maximum(lengths / (lengths[0] or lengths.max()), 1)[:, None]
    # The triangle has the same left singular vectors, and is small however many terms there are.
    triangle = np.asarray(np.linalg.qr((white * weights).T, mode="r")).T
    mixes = np.linalg.svd(triangle, full_matrices=False)[0]
    axes = np.linalg.qr((mixes[:, :2].T @ (errors * weights)).T)[0].T
    white_axes = whitened(axes)
    norms = or_one(np.sqrt(row_squares(white_axes)))[:, None]
    duals = np.linalg.pinv(white_axes / norms).T / norms * root @ curvature.axes
    # With θ = 0 due left of the optimum, the map does not turn from one run to the next.
    angle = np.arctan2(*(duals @ best)[::-1])
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return _oriented(best, turn @ axes, np.zeros_like(best), turn @ duals)


def path_plane(thetas: Matrix) -> Plane:
    """Through the last iterate, and as close to the others as a plane can be."""
    offsets = np.vstack([thetas - thetas[-1], np.zeros_like(thetas[:1])])
    return _oriented(thetas[-1], np.linalg.svd(offsets, full_matrices=False)[2][:2], thetas[0])


def curvature_plane(reference: Reference, start: Vector) -> Plane:
    """Through the optimum, with the flattest direction across and the stiffest up."""
    axes = reference.curvature.axes
    return _oriented(reference.optimum.theta, axes[[-1, 0]] if len(axes) > 1 else axes, start)


def _oriented(origin: Vector, axes: Matrix, start: Vector, duals: Matrix | None = None) -> Plane:
    """An SVD's signs are arbitrary. These put the start on the left, so that nothing flips."""
    plane = Plane(origin, np.pad(axes, ((0, 2 - len(axes)), (0, 0))), duals)
    signs = -plane.project(start)[0], max(plane.axes[1], key=abs)
    return plane.in_units(np.where(np.array(signs) < 0, -1.0, 1.0))
