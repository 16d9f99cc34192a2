"""Where the surface's box lands on the screen."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF

from gdviz.core.arrays import Matrix

FLOOR = -0.85
"""The floor lies this far below the surface, so that its contours can be seen."""
CORNERS = np.array([[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]])

_TALLNESS = 1.15


class Camera(NamedTuple):
    """A parallel projection, in which equal heights look equal everywhere."""

    azimuth: float = 30.0
    elevation: float = 23.0
    zoom: float = 1.0

    def moved(self, across: float = 0, up: float = 0, closer: float = 1) -> "Camera":
        """It stays above the surface, which is painted from the bottom up."""
        elevation, zoom = min(max(self.elevation + up, 4), 80), min(max(self.zoom * closer, 1), 8)
        return Camera(self.azimuth + across, elevation, zoom)

    def projection(self, area: QRectF) -> Callable[[Matrix], Matrix]:
        """The box fills the area at any angle. Points of two columns lie on the floor."""
        box = self._turned(np.vstack([at_height(CORNERS, FLOOR), at_height(CORNERS, 1)]))
        scale = np.array([area.width(), area.height()]) / np.ptp(box, axis=0)
        scale = self.zoom * np.minimum(scale, 1.5 * scale.min())
        middle, turn = (box.min(axis=0) + box.max(axis=0)) / 2, self._turned(np.eye(3)) * scale
        origin = area.center().toTuple() - middle * scale

        def pixels(points: Matrix) -> Matrix:
            points = at_height(points, FLOOR) if points.shape[-1] == 2 else points
            return np.asarray(points @ turn + origin)

        return pixels

    def _turned(self, points: Matrix) -> Matrix:
        around, above = math.radians(self.azimuth), math.radians(self.elevation)
        right = [math.cos(around), math.sin(around), 0]
        down = [math.sin(around) * math.sin(above), -math.cos(around) * math.sin(above)]
        return np.asarray(points @ np.array([right, [*down, -_TALLNESS * math.cos(above)]]).T)


def at_height(points: Matrix, height: float) -> Matrix:
    return np.column_stack([points, np.full(len(points), height)])


def opening_camera(heights: Matrix) -> Camera:
    """It looks in over the lowest corner, and so into the valley rather than at its wall."""
    ends = np.nan_to_num(heights[[-1, -1, 0, 0], [0, -1, -1, 0]])
    return Camera(azimuth=30.0 + 90 * int(ends.argmin()))
