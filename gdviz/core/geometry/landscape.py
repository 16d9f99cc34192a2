"""The cost over a plane, as heights J − J* and as the regions below a set of levels."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from gdviz.core.arrays import Matrix, Vector, column_norms, or_one, row_squares
from gdviz.core.cost import CompositeCost, Cost, QuadraticCost
from gdviz.core.geometry.kinks import Kinks
from gdviz.core.geometry.planes import Plane
from gdviz.core.reference import Reference
from gdviz.support.progress import Progress, silent

LEVELS = 12

_REACH = 1.5
"""Past the view's corners, in coordinates in which the view is the square from −1 to 1."""
_WALL = 100
"""A wall rises this many times as high as the curvature at the optimum foretells."""
_OUTLINE_POINTS = 90
_CORNERS = np.array([[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]])


@dataclass(frozen=True, eq=False)
class Contours:
    levels: Vector
    """Of J − J*, ascending."""
    regions: list[list[Matrix]]
    """For each level, the outlines of where the cost is lower. Past the view they are cut short."""
    arrows: Matrix
    """Rows of a point and the direction of steepest descent there."""
    centre: Vector
    directions: Matrix
    """Of most and least curvature within the plane, as rows."""


class Landscape:
    """Exact and instant for a quadratic cost. For any other, from at most `most_rows` rows."""

    def __init__(self, cost: Cost, reference: Reference, plane: Plane, most_rows: int = 1) -> None:
        self._cost, self._best, self.plane = cost.sampled(most_rows), reference.optimum.theta, plane
        self.centre = plane.project(self._best)
        self.rows = None if self._cost is cost else self._cost.rows_read
        """How many rows the heights come from, if not from all."""
        if isinstance(cost, QuadraticCost):
            root = cost.hessian_root(plane.axes)
        else:
            curvature = reference.curvature
            root = np.sqrt(curvature.values)[:, None] * (curvature.axes @ plane.axes.T)
        self._root: Matrix = np.asarray(np.linalg.qr(np.pad(root, ((0, 2), (0, 0))), mode="r"))
        if not cost.is_quadratic:
            return
        size = or_one(column_norms(self._root))
        inverse = np.linalg.pinv(self._root / size, rcond=1e-13) / size[:, None]
        slope = plane.axes @ reference.gap_gradient(plane.lift(self.centre))
        if not np.allclose(plane.lift(self.centre), self._best, rtol=1e-14, atol=0):
            self.centre = self.centre - inverse @ (slope @ inverse)
        self._floor = float(reference.gaps(plane.lift(self.centre)[None])[0])

    def heights(self, points: Matrix, progress: Progress = silent) -> Vector:
        cost, best, heights = self._cost, self._best, []
        if cost.is_quadratic:
            return self._floor + row_squares((points - self.centre) @ self._root.T) / 2
        # A sample has an optimum of its own. Subtracting its tangent moves that onto the true one.
        base, tangent = cost.values(best[None])[0], cost.gradient(best)
        for start in range(0, len(points), 256):
            progress("Drawing contours", start / len(points))
            thetas = self.plane.lift(points[start : start + 256])
            heights.append(cost.values(thetas) - base - (thetas - best) @ tangent)
        return np.asarray(np.maximum(np.concatenate(heights), 0.0))

    def contours(self, view: Matrix, grid: int = 0, progress: Progress = silent) -> Contours:
        """`view` has a row (low, high) per axis. `grid` is for a cost that is not quadratic."""
        middle, half = view.mean(axis=1), (view[:, 1] - view[:, 0]) / 2
        # In the view's own units, a valley is only as thin as it looks.
        _, steepness, turn = np.linalg.svd(self._root * half)
        offset = turn @ ((middle - self.centre) / half)

        def placed(across: Matrix, along: Matrix) -> Matrix:
            return np.asarray(middle + (np.stack([across, along], axis=-1) @ turn) * half)

        corners = self.heights(middle + _CORNERS * half, progress)
        if self._cost.is_quadratic:
            nearest = np.maximum(np.abs(offset) - 1, 0) * steepness
            levels = spaced_levels(self._floor + nearest @ nearest / 2, corners.max(), steepness)
            radii = np.sqrt(2 * np.maximum(levels - self._floor, 0.0))
            outlines = [_ellipse(radius, steepness, offset) for radius in radii]
            regions = [[placed(*outline)] if outline else [] for outline in outlines]
        else:
            points = placed(*_valley_grid(grid, steepness, offset))
            missed = np.linalg.norm(self.plane.lift(self.centre) - self._best)
            if missed > _REACH * np.linalg.norm(half @ self.plane.axes):
                # The valley at the optimum says nothing about a plane that passes far from it.
                ticks = np.linspace(-1.01, 1.01, grid)
                points = middle + np.stack(np.meshgrid(ticks, ticks), axis=-1) * half
            heights = self.heights(points.reshape(-1, 2), progress).reshape(grid, grid)
            bowl = row_squares((middle + _CORNERS * half - self.centre) @ self._root.T) / 2
            # An exponential wall would take every level, and leave the rest of the map blank.
            gentle = corners[corners <= _WALL * (heights.min() + bowl)].max(initial=corners.min())
            levels = spaced_levels(heights.min(), min(corners.max(), _WALL * gentle), steepness)
            if self._cost.is_smooth:
                # Near the optimum the root of the height is a cone, which interpolates far better.
                regions = grid_regions(points, np.sqrt(heights), np.sqrt(levels))
            else:
                on_kinks = partial(self.heights, progress=progress)
                regions = grid_regions(points, heights, levels)
                regions = self._kinks(view, grid).sharpen(regions, levels, on_kinks)
        directions = np.linalg.svd(self._root)[2]
        arrows = self._arrows(middle, half, progress)
        return Contours(levels, regions, arrows, self.centre, directions)

    def _kinks(self, view: Matrix, grid: int) -> Kinks:
        assert isinstance(self._cost, CompositeCost)
        return Kinks(self._cost.l1, self.plane, view, self.centre, 2 * grid)

    def _arrows(self, middle: Vector, half: Vector, progress: Progress) -> Matrix:
        ticks = np.linspace(-0.9, 0.9, 11)
        points = middle + np.stack(np.meshgrid(ticks, ticks), axis=-1).reshape(-1, 2) * half
        downhill = [
            (self.heights(points - nudge, progress) - self.heights(points + nudge, progress)) / size
            for nudge, size in zip(np.diag(half * 1e-4), half, strict=True)
        ]
        return np.column_stack([points, *downhill])


def spaced_levels(low: float, high: float, steepness: Vector) -> Vector:
    """Geometric, and reaching far enough down that the tips of a thin valley show."""
    thinness = (steepness[1] / (steepness[0] or 1.0)) ** 2
    depth = np.clip(0.03 * thinness, 1e-6, 2e-3)
    span = max(high - low, 1e-12 * high, 1e-300)
    levels = low + span * np.geomspace(depth, 1.0, LEVELS + 1)[:-1]
    # Round numbers are labelled exactly.
    rounded = np.array([float(f"{level:.2g}") for level in levels])
    return rounded if (np.diff(rounded, prepend=low) > 0).all() else levels


def _ellipse(radius: float, steepness: Vector, offset: Vector) -> tuple[Vector, Vector] | None:
    """The part of an ellipse that is near the view, across and along its valley."""
    steep, gentle = np.maximum(steepness, 1e-150)
    first = max(-_REACH, -radius / gentle - offset[1])
    last = min(_REACH, radius / gentle - offset[1])
    if not first < last:
        return None
    # Points crowd at the ends, where an ellipse turns fastest.
    along = first + (last - first) * (1 - np.cos(np.linspace(0, np.pi, _OUTLINE_POINTS))) / 2
    width = np.sqrt(np.maximum(radius**2 - (gentle * (along + offset[1])) ** 2, 0.0)) / steep
    across = np.clip(np.append(width, -width[::-1]) - offset[0], -_REACH, _REACH)
    return across, np.append(along, along[::-1])


def _valley_grid(size: int, steepness: Vector, offset: Vector) -> tuple[Matrix, Matrix]:
    """A grid that lies along the valley, with lines that crowd toward its floor."""

    def crowded(centre: float, width: float) -> Vector:
        centre = float(np.clip(centre, -_REACH, _REACH))
        ends = np.arcsinh((np.array([-_REACH, _REACH]) - centre) / width)
        return centre + width * np.sinh(np.linspace(ends[0], ends[1], size))

    thinness = max(steepness[1] / (steepness[0] or 1.0), 1e-4)
    across, along = np.meshgrid(crowded(-offset[0], 0.2 * thinness), crowded(-offset[1], 0.4))
    return across, along


def grid_regions(points: Matrix, heights: Matrix, levels: Vector) -> list[list[Matrix]]:
    import contourpy

    tracer = contourpy.contour_generator(
        points[..., 0], points[..., 1], heights, fill_type="OuterOffset"
    )
    return [[np.asarray(ring) for ring in tracer.filled(-1.0, z)[0]] for z in levels]
