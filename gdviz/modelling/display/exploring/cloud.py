"""Any number of points, reduced to what is drawn: dots, or a grid of counts with outlying dots."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdviz.core.arrays import Indices, Mask, Matrix, Vector
from gdviz.modelling.display.ticks import span

Range = tuple[float, float]
Box = tuple[Range, Range]
"""The ranges across and up."""
Groups = NDArray[np.int8]
"""The colour of each row, as a position in a chart's key."""

FINEST = 250
"""The most cells across."""
_DOTS_PER_CELL_ACROSS = 16
# A row is an outlier if its cell and the eight around it hold no more rows than this.
_SPARSE = 12


@dataclass(frozen=True, eq=False)
class Cloud:
    """Each row in the box is either a dot or one of the counts."""

    box: Box
    dots: Matrix
    """A row of x and y for each."""
    groups: Groups
    drawn: Indices
    """Which of the points the dots are."""
    counts: NDArray[np.intp] | None = None
    """By cell up, cell across and group. None if every row is a dot."""

    @property
    def total(self) -> int:
        return len(self.dots) + (0 if self.counts is None else int(self.counts.sum()))


class Points:
    """Rows of the table at places in a plot. Making it reads them all, so a large one is slow."""

    def __init__(
        self,
        xs: Vector,
        ys: Vector,
        rows: Indices,
        groups: Groups | None = None,
        finest: int = FINEST,
    ) -> None:
        """The places must be finite. `rows` are positions in the table."""
        self.xs, self.ys, self.rows, self._finest = xs, ys, rows, finest
        self.groups = np.zeros(len(rows), np.int8) if groups is None else groups
        self.box = span(xs), span(ys)
        self.whole = self.reduced()

    def reduced(self, box: Box | None = None, among: Mask | None = None) -> Cloud:
        """Of the points in a box, or of all. `among` is a mask of the table's rows."""
        wanted = None if among is None else among[self.rows]
        if box is not None:
            wanted = self._inside(box) if wanted is None else wanted & self._inside(box)
        some = slice(None) if wanted is None else np.flatnonzero(wanted)
        xs, ys, groups, box = self.xs[some], self.ys[some], self.groups[some], box or self.box
        most, counts, dots = _DOTS_PER_CELL_ACROSS * self._finest, None, np.arange(0)
        if len(xs) <= most:
            dots = np.arange(len(xs))
        else:
            across = int(np.clip(1.4 * math.sqrt(len(xs)), self._finest // 2, self._finest))
            counts, dots = _gridded(xs, ys, groups, box, (across * 2 // 3, across), most // 2)
        drawn = dots if isinstance(some, slice) else some[dots]
        return Cloud(box, np.column_stack([xs[dots], ys[dots]]), groups[dots], drawn, counts)

    def within(self, box: Box) -> Indices:
        """The table's rows whose points lie in the box."""
        return self.rows[self._inside(box)]

    def nearest(self, x: float, y: float, reach: Range) -> int | None:
        """Which point is closest, of those within `reach` across and up."""
        near = np.flatnonzero((self.xs >= x - reach[0]) & (self.xs <= x + reach[0]))
        with np.errstate(all="ignore"):
            distances = ((self.xs[near] - x) / reach[0]) ** 2
            distances += ((self.ys[near] - y) / reach[1]) ** 2
        return int(near[distances.argmin()]) if (distances <= 1).any() else None

    def _inside(self, box: Box) -> Mask:
        (left, right), (bottom, top) = box
        return (self.xs >= left) & (self.xs <= right) & (self.ys >= bottom) & (self.ys <= top)


def holds(outer: Box, inner: Box) -> bool:
    return all(a[0] <= b[0] and b[1] <= a[1] for a, b in zip(outer, inner, strict=True))


def cells_of(values: Vector, limits: Range, count: int) -> NDArray[Any]:
    """Which of `count` equal parts of the range each value is in."""
    low, high = limits
    cells = values - low
    cells *= count * (1 - 1e-12) / (high - low)
    return cells.astype(np.intp)


def _gridded(
    xs: Vector, ys: Vector, groups: Groups, box: Box, shape: tuple[int, int], most_dots: int
) -> tuple[NDArray[np.intp], Indices]:
    (up, across), colours = shape, int(groups.max()) + 1
    cells = cells_of(ys, box[1], up)
    cells *= across
    cells += cells_of(xs, box[0], across)
    slots = cells * colours + groups if colours > 1 else cells
    counts = np.bincount(slots, minlength=up * across * colours).reshape(up, across, colours)
    sparse = _sparse(counts.sum(axis=2), most_dots)
    counts[sparse] = 0
    return counts, np.flatnonzero(sparse.ravel()[cells])


def _sparse(totals: NDArray[np.intp], most_rows: int) -> Mask:
    """The cells with the emptiest surroundings, which together hold at most so many rows."""
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(totals, 1), totals.shape)
    around = windows.sum(axis=(0, 1))
    rows = np.bincount(around.clip(max=_SPARSE + 1).ravel(), totals.ravel())[: _SPARSE + 1]
    return np.asarray(around < np.searchsorted(rows.cumsum(), most_rows, "right"))
