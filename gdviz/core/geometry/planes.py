"""The two-dimensional slices through θ that contours are drawn on."""

from dataclasses import dataclass

import numpy as np

from gdviz.core.arrays import Matrix, Vector, or_one, row_squares
from gdviz.core.objectives.base import Objective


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


def pair_plane(objective: Objective, first: int, second: int) -> Plane:
    axes = np.zeros((2, objective.size))
    axes[0, first], axes[1, second] = 1.0, float(first != second)
    return Plane(np.zeros(objective.size), axes).through(objective.optimum.theta)


def path_plane(objective: Objective, thetas: Matrix) -> Plane:
    """Through the optimum, and as close to the iterates as a plane can be."""
    errors = thetas - objective.optimum.theta
    # The stiffest and flattest axes, very faintly, settle the plane when the path is a line.
    faint = 1e-9 * (np.abs(errors).max() or 1.0) * objective.curvature.axes[[0, -1]]
    return _oriented(objective, np.linalg.svd(np.vstack([errors, faint]), False)[2][:2], thetas[0])


def curvature_plane(objective: Objective, start: Vector) -> Plane:
    """Through the optimum, with the flattest direction across and the stiffest up."""
    axes = objective.curvature.axes
    return _oriented(objective, axes[[-1, 0]] if len(axes) > 1 else axes, start)


def leading_pair(objective: Objective) -> tuple[int, int]:
    """The two slopes that matter most or, with too few, the first two parameters."""
    if objective.training.width < 2:
        return 0, objective.size - 1
    slopes = np.abs(objective.coordinates.standardised(objective.optimum.theta)[1:])
    first, second = sorted(np.argsort(-slopes)[:2] + objective.coordinates.first_slope)
    return int(first), int(second)


def _oriented(objective: Objective, axes: Matrix, start: Vector) -> Plane:
    """An SVD's signs are arbitrary. These put the start at the upper left, so nothing flips."""
    axes = np.pad(axes, ((0, 2 - len(axes)), (0, 0)))
    signs = np.where(axes @ (start - objective.optimum.theta) < 0, -1.0, 1.0) * [-1, 1]
    return Plane(objective.optimum.theta, axes * signs[:, None])
