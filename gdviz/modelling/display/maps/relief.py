"""A cost map's surface, in a box from −1 to 1 across and from 0 to 1 up."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.geometry.planes import Plane
from gdviz.core.geometry.terrain import span_without_poles
from gdviz.modelling.display.maps.cost_map import CostMap
from gdviz.support.progress import Progress

_SIDE, _QUADRATIC_SIDE = 73, 145
_SAMPLED_ROWS = 1500
_LAYERS = 40
_WIRES = 12
_SHORTEST_PIECE, _MOST_PIECES = 0.012, 1500


class Layer(NamedTuple):
    """The part of the surface between two heights."""

    band: int
    """Of the contours."""
    rings: list[Matrix]
    """Its outlines, as rows of (x, y, z)."""
    contours: list[Matrix]
    """Its lower edges, where a band begins there."""
    wires: Matrix
    """Pairs of the ends of the mesh's lines."""


@dataclass(frozen=True, eq=False)
class Relief:
    plane: Plane
    bounds: Matrix
    """A row (low, high) for each of the plane's axes, and one for the heights."""
    heights: Matrix
    """On a grid, as shares of the box's height. NaN where the cost has no value."""
    layers: list[Layer]
    """Lowest first. Seen from above, a layer can hide only lower ones."""
    floor: list[tuple[int, list[Matrix]]]
    """Each band of the contours, with its outlines."""
    rows: int | None
    """How many rows the heights come from, if not from all."""
    missed: str
    """A sentence on how much of the error a slice misses."""

    def placed(self, points: Matrix) -> Matrix:
        """Points of the plane, on the surface. They are NaN outside the box and over a hole."""
        low, span = self.bounds[:2, 0], np.ptp(self.bounds[:2], axis=1)
        return _on(self.heights, 2 * (points - low) / span - 1)

    def draped(self, path: Matrix) -> Matrix:
        """A path cut into pieces short enough to lie on the surface."""
        steps = np.arange(len(path))
        with np.errstate(all="ignore"):
            lengths = np.abs(np.diff(path, axis=0) / np.ptp(self.bounds[:2], axis=1)).max(axis=1)
        # Of a step that leaves the box, only as much as could lie inside it is cut up.
        near = np.minimum(np.nan_to_num(lengths), 1.0)
        piece = max(_SHORTEST_PIECE, near.sum() / _MOST_PIECES)
        counts = (near // piece).astype(int)
        owners = np.repeat(steps[:-1], counts)
        ranks = np.arange(len(owners)) - np.repeat(counts.cumsum() - counts, counts) + 1
        at = np.union1d(steps, owners + ranks * piece / lengths[owners])
        return self.placed(np.column_stack([np.interp(at, steps, axis) for axis in path.T]))


def relief_of(cost_map: CostMap, plane: Plane, progress: Progress) -> Relief:
    import contourpy

    cost, view = cost_map.run.cost, cost_map.bounds()
    side = _QUADRATIC_SIDE if cost.is_quadratic else _SIDE
    landscape = cost_map.landscape(plane, _SAMPLED_ROWS)
    ticks = np.linspace(-1, 1, side)
    grid = np.stack(np.meshgrid(ticks, ticks, indexing="ij"), axis=-1)
    points = view[:, 0] + (grid.reshape(-1, 2) + 1) / 2 * np.ptp(view, axis=1)
    with np.errstate(all="ignore"):
        values = np.ma.masked_invalid(landscape.heights(points, progress).reshape(side, side))
    low, high = (float(values.min()), float(values.max())) if values.count() else (0.0, 1.0)
    if cost_map.home and values.count():
        # A pole would flatten the rest of a typed surface, so its tip is cut off.
        low, high = span_without_poles(values.compressed())
        values = np.ma.masked_outside(values, low, high)
    # The grid seldom hits the optimum, whose height of 0 belongs on the axis.
    low = 0.0 if 0 < low < 0.02 * high else low
    span = high - low or 1.0
    heights = ((values - low) / span).filled(np.nan)
    # Rounded, as a cut that all but repeats another has the same root.
    bands = ((landscape.contours(view, 24, progress).levels - low) / span).round(12)
    # Near a minimum the root of the height is a cone, which interpolates far better.
    tracer = contourpy.contour_generator(
        grid[..., 0], grid[..., 1], np.sqrt(heights), fill_type="OuterOffset", line_type="Separate"
    )

    def lifted(lines: list[Matrix]) -> list[Matrix]:
        return [line[~np.isnan(line[:, 2])] for line in (_on(heights, each) for each in lines)]

    def between(bottom: float, top: float) -> list[Matrix]:
        found = tracer.filled(np.sqrt(bottom) or -1.0, np.sqrt(top))
        parts = zip(*found, strict=True)
        return [ring for corners, ends in parts for ring in np.split(corners, ends[1:-1])]

    def band(bottom: float) -> int:
        return int(np.searchsorted(bands, bottom, "right"))

    edges = np.unique([0.0, *bands[(bands > 0) & (bands < 1)], 1.001])
    cuts = np.union1d(edges, np.linspace(0, 1, _LAYERS, endpoint=False).round(12))
    wires = _wires(np.dstack([grid, heights]))
    owners = np.searchsorted(cuts, wires[..., 2].max(axis=1), "right") - 1
    layers = []
    for index, (bottom, top) in enumerate(pairwise(cuts)):
        progress("Drawing the surface", index / len(cuts))
        lines = tracer.lines(np.sqrt(bottom)) if bottom in bands else []
        rings, contours = lifted(between(bottom, top)), lifted([*map(np.asarray, lines)])
        layers.append(Layer(band(bottom), rings, contours, wires[owners == index]))
    floor = [(band(a), between(a, b)) for a, b in pairwise(edges)]
    bounds = np.vstack([view, [low, low + span]])
    missed = "" if cost_map.is_whole else cost_map.heights(landscape)[cost_map.run].sentence(np.inf)
    return Relief(plane, bounds, heights, layers, floor, landscape.rows, missed)


def _wires(grid: Matrix) -> Matrix:
    every = (len(grid) - 1) // _WIRES
    along = (grid[::every], grid.swapaxes(0, 1)[::every])
    wires = np.vstack([np.stack([g[:, :-1], g[:, 1:]], 2).reshape(-1, 2, 3) for g in along])
    return np.asarray(wires[np.isfinite(wires).all(axis=(1, 2))])


def _on(heights: Matrix, points: Matrix) -> Matrix:
    """By bilinear interpolation, from whichever corners have a height."""
    outside = ~(np.abs(points) <= 1 + 1e-9).all(axis=1)
    last = len(heights) - 1
    cell = np.clip((np.nan_to_num(points).clip(-1, 1) + 1) / 2 * last, 0, last - 1e-9)
    (i, j), (u, v) = cell.astype(int).T, (cell % 1).T
    corners = heights[[i, i, i + 1, i + 1], [j, j + 1, j, j + 1]]
    weights = np.array([(1 - u) * (1 - v), (1 - u) * v, u * (1 - v), u * v]) * ~np.isnan(corners)
    with np.errstate(invalid="ignore"):
        z: Vector = np.nansum(weights * corners, axis=0) / weights.sum(axis=0)
    return np.where((outside | np.isnan(z))[:, None], np.nan, np.column_stack([points, z]))
