"""The coordinates of a model with a score for each class: one θ after another."""

from collections.abc import Callable

import numpy as np

from gdviz.core.arrays import Mask, Matrix, Vector
from gdviz.core.rows.scaling import Coordinates


class StackedCoordinates(Coordinates):
    """Each spelling is the classes' own, end to end, as are their levels and their slopes.

    Adding the same to every score changes no probability, so the loss is level along such moves.
    """

    def __init__(self, single: Coordinates, score_count: int) -> None:
        vars(self).update(vars(single))
        self._single, self.score_count, self.size = single, score_count, score_count * single.size
        # Helmert's: orthonormal rows that each sum to zero.
        steps = np.arange(1.0, score_count)[:, None]
        shape = len(steps), score_count
        self._contrasts = (np.tri(*shape) - steps * np.eye(*shape, 1)) / np.sqrt(steps**2 + steps)

    @property
    def single(self) -> Coordinates:
        return self._single

    def contrasted(self, rows: Matrix) -> Matrix:
        return np.asarray(np.kron(self._contrasts, rows), np.float64)

    def balanced(self, theta: Matrix, free: Mask) -> Matrix:
        parts = self.by_score(theta)
        return self.joined(parts - parts.mean(axis=-2, keepdims=True) * free)

    def slopes(self, theta: Matrix) -> Matrix:
        return self._each(self.single.slopes, theta)

    def level(self, theta: Matrix) -> Vector:
        return self.single.level(self.by_score(theta))

    def theta(self, level: Vector | float, slopes: Matrix) -> Matrix:
        return self.joined(self.single.theta(level, self.by_score(slopes)))

    def anchored(self, theta: Matrix) -> Matrix:
        return self._each(self.single.anchored, theta)

    def weights(self, theta: Matrix) -> Matrix:
        return self._each(self.single.weights, theta)

    def by_theta(self, by_weights: Matrix) -> Matrix:
        return self._each(self.single.by_theta, by_weights)

    def coefficients(self, theta: Matrix) -> Matrix:
        return self._each(self.single.coefficients, theta)

    def largest_score(self, theta: Matrix) -> Vector:
        return np.asarray(self.single.largest_score(self.by_score(theta)).max(axis=-1))

    def standardised(self, theta: Matrix) -> Matrix:
        return self._each(self.single.standardised, theta)

    def _each(self, convert: Callable[[Matrix], Matrix], stacked: Matrix) -> Matrix:
        return self.joined(convert(self.by_score(stacked)))
