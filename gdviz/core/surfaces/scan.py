"""What a grid over part of a surface finds: its domain, its minima, and how steep it is.

A view is a row (low, high) for each variable.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.surfaces.cost import SurfaceCost
from gdviz.core.surfaces.stationary import FAR, is_minimum, kinds_of, lengths, settled
from gdviz.support.errors import GdvizError

_TICKS = {1: 801, 2: 81}
_MOST_SEEDS = 300
_HALF_WIDTHS = (5.0, 50.0, 0.5, 5e3, 5e-3, 5e6)
_USUAL_START = np.array([0.85, 0.75])
"""As shares of the view."""


def grid(view: Matrix, ticks: int) -> Matrix:
    """Indexed by x, then y, then the variable."""
    axes = (np.linspace(low, high, ticks) for low, high in view)
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)


def within(view: Matrix, points: Matrix) -> np.ndarray:
    return np.asarray(((view[:, 0] <= points) & (points <= view[:, 1])).all(axis=-1))


class Minima(NamedTuple):
    """Lowest first."""

    points: Matrix
    values: Vector

    def distinct(self, radius: float) -> "Minima":
        """Without the repeats, as seen in a view of this radius."""
        order = np.argsort(self.values, kind="stable")
        points = self.points[order]
        repeats = np.tril(lengths(points[:, None] - points) < 1e-4 * radius, -1).any(axis=1)
        return Minima(points[~repeats], self.values[order][~repeats])


class Scan:
    def __init__(self, cost: SurfaceCost, view: Matrix) -> None:
        self.cost, self.view = cost, view
        self.radius = float(np.ptp(view, axis=1).max()) / 2
        self._grid = grid(view, _TICKS[cost.size])
        values = cost.values(self._grid)
        defined = np.abs(values) < 1e200
        self._heights = np.where(defined, values, np.inf)
        self.points, self.values = self._grid[defined], values[defined]
        """Of the grid, without its holes."""

    @cached_property
    def minima(self) -> Minima:
        """Those reached from the grid's own lowest points. Some may lie outside the view."""
        cost, heights = self.cost, self._heights
        around = sliding_window_view(np.pad(heights, 1, mode="edge"), (3,) * cost.size)
        around = around.reshape(*heights.shape, -1)
        dips = np.isfinite(heights) & (heights <= around.min(-1)) & (heights < around.max(-1))
        seeds = self._grid[dips][np.argsort(heights[dips], kind="stable")[:_MOST_SEEDS]]
        ends = settled(cost, seeds, self.radius / len(heights))
        ends = ends[is_minimum(kinds_of(cost, ends)) & (lengths(ends) < FAR)]
        return Minima(ends, cost.values(ends)).distinct(self.radius)

    @cached_property
    def usual_values(self) -> Vector:
        """The lowest and the highest f, without the extremes beside a pole."""
        return np.quantile(self.values, [0.05, 0.95])

    @cached_property
    def start(self) -> Vector:
        """A round point of the domain, on a slope and clear of any hole."""
        low, width = self.view[:, 0], np.ptp(self.view, axis=1)
        rounded = self.points.round(1 - int(np.floor(np.log10(self.radius))))
        points = np.vstack([rounded, self.points])
        beside = points[:, None] + 0.06 * width * np.vstack([np.eye(len(low)), -np.eye(len(low))])
        gentle = 0.02 * np.quantile(self._shape[:, 0], 0.9)
        faults = (
            8 * ~(np.abs(self.cost.values(points)) < 1e200)
            + 4 * ~np.isfinite(self.cost.values(beside)).all(axis=1)
            + 2 * (self._shape_at(points)[:, 0] <= gentle)
            + (np.arange(len(points)) >= len(rounded))
        )
        away = np.linalg.norm((points - low) / width - _USUAL_START[: len(low)], axis=1)
        start: Vector = points[np.argmin(2 * faults + away)]
        return start

    @np.errstate(all="ignore")
    def steepest_below(self, start: Vector) -> float:
        """The largest curvature where f is no higher than at a start, which bounds a safe α."""
        certain = self._shape_at(np.vstack([start, self.minima.points]))
        below = np.vstack([self._shape[self.values <= self.cost.values(start)], certain[0]])
        # Beside a hole it may have no bound, so the steepest tenth counts only so far.
        usual = np.minimum(below.max(axis=0), 4 * np.quantile(below, 0.9, axis=0))
        slope, curvature = np.maximum(usual, certain.max(axis=0))
        if 4 * self.radius * curvature < slope:
            # Where f is all but straight, as |x| is, a step should cross a little of the view.
            curvature = 40 * slope / self.radius
        return float(np.clip(curvature or 1.0, 1e-90, 1e90))

    @cached_property
    def _shape(self) -> Matrix:
        return self._shape_at(self.points)

    def _shape_at(self, points: Matrix) -> Matrix:
        """Rows of the slope and the largest curvature."""
        slopes = np.nan_to_num(lengths(self.cost.gradient(points)), posinf=0.0)
        curvatures = np.abs(np.linalg.eigvalsh(self.cost.hessian(points))).max(axis=1)
        return np.column_stack([slopes, curvatures])


def first_scan(cost: SurfaceCost) -> Scan:
    """Of a view that holds some of the domain and, if one is found, a minimum."""
    for half in _HALF_WIDTHS:
        scan = Scan(cost, np.tile([-half, half], (cost.size, 1)))
        if len(scan.points) > 2:
            break
    else:
        raise GdvizError(
            "The formula has no value at any point that was tried. Check for a division by zero, "
            "or a log or a root of something that is always negative."
        )
    found = scan.minima.points
    if len(found) and not within(0.9 * scan.view, found).any():
        return Scan(cost, scan.view + found[0].round()[:, None])
    low, high = scan.points.min(axis=0), scan.points.max(axis=0)
    margin = 0.25 * (high - low).max()
    domain = np.column_stack([low - margin, high + margin]).clip(-half, half)
    return scan if np.array_equal(domain, scan.view) else Scan(cost, domain)
