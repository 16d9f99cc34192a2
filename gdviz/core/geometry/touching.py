"""The optimum as the point where a contour of the penalty touches one of the fit.

The first is ridge's circle or the lasso's diamond: all the θs that pay no more penalty than the
optimum does. None of them fits better.
"""

from dataclasses import dataclass

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.cost import Cost
from gdviz.core.geometry.landscape import Contours, Landscape, grid_regions, spaced_levels
from gdviz.core.geometry.planes import Plane
from gdviz.core.penalty import Penalty
from gdviz.core.reference import Reference
from gdviz.support.progress import Progress, silent

_FINE_GRID = 120


@dataclass(frozen=True, eq=False)
class TouchingContours(Contours):
    """Its levels are of the fit: J without the penalty."""

    penalty_outline: list[Matrix]
    fit_outline: list[Matrix]
    """Both pass through the optimum."""


class FitLandscape(Landscape):
    """For a plane through the optimum."""

    def __init__(
        self, cost: Cost, penalty: Penalty, reference: Reference, plane: Plane, most_rows: int
    ) -> None:
        super().__init__(cost, reference, plane, most_rows)
        self._penalty, self._lowest = penalty, reference.optimum.value

    def heights(self, points: Matrix, progress: Progress = silent) -> Vector:
        fit = self._lowest + super().heights(points, progress) - self._penalties(points)
        return np.asarray(np.maximum(fit, 0.0))

    def contours(self, view: Matrix, grid: int = 0, progress: Progress = silent) -> Contours:
        grid = grid if self._cost.rows_read or len(self._best) > _FINE_GRID else _FINE_GRID
        middle, half = view.mean(axis=1), np.ptp(view, axis=1) / 2
        ticks = np.linspace(-1.05, 1.05, grid)
        points = middle + np.stack(np.meshgrid(ticks, ticks), axis=-1) * half
        fits = self.heights(points.reshape(-1, 2), progress).reshape(grid, grid)
        levels = spaced_levels(fits.min(), fits.max(), np.ones(2))
        touching = self.heights(self.centre[None], progress)
        *regions, fit = grid_regions(points, fits, np.append(levels, touching))

        budget = self._penalties(self.centre[None])
        shape = grid_regions(points, self._penalties(points), budget)
        shape = self._kinks(view, _FINE_GRID).sharpen(shape, budget, self._penalties)
        arrows, directions = self._arrows(middle, half, progress), np.linalg.svd(self._root)[2]
        return TouchingContours(levels, regions, arrows, self.centre, directions, shape[0], fit)

    def _penalties(self, points: Matrix) -> Vector:
        return self._penalty.values(self.plane.lift(points))


def penalty_extent(penalty: Penalty, theta: Vector, plane: Plane) -> Matrix:
    """θs at the tips of the penalty's contour, along those of its axes that lie in the plane."""
    inside = np.flatnonzero(plane.axes.any(axis=0) & (penalty.l1 + penalty.l2 > 0))
    if len(inside) > 2:
        inside = inside[:0]
    base = theta.copy()
    base[inside] = 0.0
    budget = float(penalty.values(theta - base))
    l1, l2 = penalty.l1[inside], penalty.l2[inside]
    reach = 2 * budget / (l1 + np.sqrt(l1**2 + 2 * l2 * budget)) if budget else 0 * l1
    tips = np.zeros((len(inside), len(theta)))
    tips[np.arange(len(inside)), inside] = reach
    return np.vstack([base + tips, base - tips])
