"""The two-dimensional slices through θ that contours are drawn on."""

from dataclasses import dataclass

import numpy as np

from gdviz.core.arrays import Matrix, Vector, or_one, row_squares
from gdviz.core.reference import Reference


@dataclass(frozen=True, eq=False)
class Plane:
    origin: Vector
    axes: Matrix
    """Two orthogonal rows. With only one parameter, the second is zero."""

    def project(self, thetas: Matrix) -> Matrix:
        return (thetas - self.origin) @ self.axes.T / or_one(row_squares(self.axes))

    def lift(self, points: Matrix) -> Matrix:
        return self.origin + points @ self.axes

    def through(self, theta: Vector) -> "Plane":
        """The parallel plane that holds `theta`. Projections onto the two are the same."""
        return Plane(self.origin + (theta - self.lift(self.project(theta))), self.axes)

    def moved(self, theta: Vector, point: Vector) -> Vector:
        """`theta`, shifted within the plane so that it projects to `point`."""
        return self.through(theta).lift(point)

    def in_units(self, units: Vector) -> "Plane":
        return Plane(self.origin, self.axes * units[:, None])


def pair_plane(reference: Reference, first: int, second: int) -> Plane:
    best = reference.optimum.theta
    axes = np.zeros((2, len(best)))
    axes[0, first], axes[1, second] = 1.0, float(first != second)
    return Plane(np.zeros(len(best)), axes).through(best)


def path_plane(reference: Reference, thetas: Matrix) -> Plane:
    """Through the optimum, and as close to the iterates as a plane can be."""
    errors = thetas - reference.optimum.theta
    # The stiffest and flattest axes, very faintly, settle the plane when the path is a line.
    faint = 1e-9 * (np.abs(errors).max() or 1.0) * reference.curvature.axes[[0, -1]]
    return _oriented(reference, np.linalg.svd(np.vstack([errors, faint]), False)[2][:2], thetas[0])


def curvature_plane(reference: Reference, start: Vector) -> Plane:
    """Through the optimum, with the flattest direction across and the stiffest up."""
    axes = reference.curvature.axes
    return _oriented(reference, axes[[-1, 0]] if len(axes) > 1 else axes, start)


def _oriented(reference: Reference, axes: Matrix, start: Vector) -> Plane:
    """An SVD's signs are arbitrary. These put the start at the upper left, so nothing flips."""
    axes = np.pad(axes, ((0, 2 - len(axes)), (0, 0)))
    signs = np.where(axes @ (start - reference.optimum.theta) < 0, -1.0, 1.0) * [-1, 1]
    return Plane(reference.optimum.theta, axes * signs[:, None])
