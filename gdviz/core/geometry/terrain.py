"""The contours of a typed surface, which may have many valleys, none, and holes."""

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.geometry.landscape import LEVELS, Contours, Landscape
from gdviz.core.geometry.planes import Plane
from gdviz.core.surfaces.cost import SurfaceCost
from gdviz.core.surfaces.reference import SurfaceReference
from gdviz.core.surfaces.scan import grid
from gdviz.support.progress import Progress, silent

_FINER = 3
"""Than the grid that is asked for, as a formula is far cheaper than a table's rows."""
_HOLE_TICKS = 301


class Terrain(Landscape):
    def __init__(self, reference: SurfaceReference, plane: Plane) -> None:
        super().__init__(reference.cost, reference, plane)
        self._reference = reference

    def heights(self, points: Matrix, progress: Progress = silent) -> Vector:
        """NaN in a hole."""
        gaps = self._reference.gaps(self.plane.lift(points))
        return np.where(np.abs(gaps) < 1e200, gaps, np.nan)

    def contours(self, view: Matrix, grid: int = 0, progress: Progress = silent) -> Contours:
        points = _padded_grid(view, _FINER * grid)
        heights, base = self.heights(points), self._reference.optimum.value
        known = heights[~np.isnan(heights)]
        levels = _levels(base + (known if len(known) else np.zeros(1))) - base
        regions = _below(points, heights, levels)
        arrows = self._arrows(view.mean(axis=1), np.ptp(view, axis=1) / 2, progress)
        arrows = arrows[np.isfinite(arrows).all(axis=1)]
        return Contours(levels, regions, arrows, self.centre, self._reference.curvature.axes)


def holes(cost: SurfaceCost, view: Matrix) -> list[Matrix]:
    """The outlines of where f has no value, in a view of two axes. f(x) ignores the second."""
    points = _padded_grid(view, _HOLE_TICKS)
    defined = np.isfinite(cost.values(points[..., : cost.size]))
    return [] if defined.all() else _below(points, defined.astype(float), np.array([0.5]))[0]


def span_without_poles(values: Vector) -> tuple[float, float]:
    """From the least to the greatest, unless those belong to a pole."""
    least, low, high, greatest = np.quantile(values, [0, 0.03, 0.97, 1]).tolist()
    room = (high - low) or np.inf
    return low if low - least > room else least, high if greatest - high > 2 * room else greatest


def _padded_grid(view: Matrix, ticks: int) -> Matrix:
    return grid(view + np.ptp(view, axis=1, keepdims=True) * [-0.01, 0.01], ticks)


def _levels(values: Vector) -> Vector:
    """Crowded towards the bottom by as much as puts a third of the view below the middle one."""
    low, high = span_without_poles(values)
    span = max(high - low, 1e-9 * abs(high)) or 1.0
    third = np.clip((np.quantile(values, 1 / 3) - low) / span, 1e-3, 0.5)
    levels = low + span * (np.arange(1, LEVELS + 1) / (LEVELS + 1)) ** min(-np.log2(third), 4)
    # Round numbers are labelled exactly.
    rounded = np.array([float(f"{level:.2g}") for level in levels])
    return rounded if (np.diff(rounded, prepend=low) > 0).all() else np.asarray(levels)


def _below(points: Matrix, heights: Matrix, levels: Vector) -> list[list[Matrix]]:
    import contourpy

    tracer = contourpy.contour_generator(
        points[..., 0], points[..., 1], heights, fill_type="OuterOffset"
    )
    return [
        [
            ring
            for corners, ends in zip(*tracer.filled(-np.inf, level), strict=True)
            for ring in np.split(corners, ends[1:-1])
        ]
        for level in levels
    ]
