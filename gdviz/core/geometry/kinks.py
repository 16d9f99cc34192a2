"""The corners that an L1 penalty puts in contours, which a grid alone would round off."""

from collections.abc import Callable

import numpy as np

from gdviz.core.arrays import Matrix, Vector, or_one, row_squares
from gdviz.core.geometry.planes import Plane

_MOST_LINES = 8
_REACH = 1.5


class Kinks:
    """The lines on which a θⱼ is zero, as points that crowd toward `centre`: the sharpest few."""

    def __init__(self, l1: Vector, plane: Plane, view: Matrix, centre: Vector, count: int) -> None:
        middle, half = view.mean(axis=1), np.ptp(view, axis=1) / 2
        self._middle, self._half = middle, half
        # In these units the view is the square from −1 to 1.
        normals, near = plane.axes.T * half, np.clip((centre - middle) / half, -1, 1)
        steepness = np.sqrt(row_squares(normals))
        normals = normals / or_one(steepness)[:, None]
        offsets = plane.lift(middle) / or_one(steepness)
        sharpness = l1 * steepness * (np.abs(offsets) < _REACH)
        chosen = np.argsort(-sharpness)[: min(np.count_nonzero(sharpness), _MOST_LINES)]
        normals, offsets = normals[chosen], offsets[chosen]
        feet = near - (normals @ near + offsets)[:, None] * normals
        side = np.geomspace(1e-4, 2 * _REACH, count)
        ticks = np.concatenate([-side[::-1], [0.0], side])[:, None]
        self._lines = feet[:, None] + ticks * (normals[:, None, ::-1] * [1, -1])

    def sharpen(
        self, regions: list[list[Matrix]], levels: Vector, heights: Callable[[Matrix], Vector]
    ) -> list[list[Matrix]]:
        """A region is convex, so it is the hull of its traced outline and its corners."""
        if not len(self._lines):
            return regions
        lines, middle, half = self._lines, self._middle, self._half
        on_lines = heights(middle + half * lines.reshape(-1, 2)).reshape(lines.shape[:2])
        sharp = []
        for rings, level in zip(regions, levels, strict=True):
            points = [
                *((ring - middle) / half for ring in rings),
                _crossings(lines, on_lines, level),
            ]
            sharp.append([middle + half * ring for ring in _hull(np.vstack(points))])
        return sharp


def _crossings(lines: Matrix, heights: Matrix, level: float) -> Matrix:
    below = heights < level
    line, at = np.nonzero(below[:, 1:] != below[:, :-1])
    share = (level - heights[line, at]) / (heights[line, at + 1] - heights[line, at])
    return np.asarray(lines[line, at] + share[:, None] * (lines[line, at + 1] - lines[line, at]))


def _hull(points: Matrix) -> list[Matrix]:
    """As a closed ring, unless the points have no area."""
    from scipy.spatial import ConvexHull, QhullError

    if len(points) < 3:
        return []
    try:
        corners = ConvexHull(points).vertices
    except QhullError:
        return []
    return [points[np.append(corners, corners[0])]]
