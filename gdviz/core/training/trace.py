"""The record of a run, which one thread writes while another reads it."""

from bisect import bisect_right
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from gdviz.core.arrays import Indices, Matrix, Vector

_MOST_CELLS = 2_000_000
_MOST_STEPS = 30_000
_ITERATION, _GAP, _SECONDS, _EVALUATIONS, _HOLDOUT, _THETA = range(6)


class Steps:
    """Some iterates of a run, in order. It never changes, so any thread may hold it."""

    def __init__(self, table: Matrix) -> None:
        self.table = table
        """A row per iterate: iteration, J − J*, seconds, evaluations, hold-out error, θ."""

    def __len__(self) -> int:
        return len(self.table)

    @property
    def iterations(self) -> Vector:
        return self.table[:, _ITERATION]

    @property
    def gaps(self) -> Vector:
        return self.table[:, _GAP]

    @property
    def seconds(self) -> Vector:
        return self.table[:, _SECONDS]

    @property
    def evaluations(self) -> Vector:
        return self.table[:, _EVALUATIONS]

    @property
    def holdout(self) -> Vector:
        """NaN if no rows are held out."""
        return self.table[:, _HOLDOUT]

    @property
    def thetas(self) -> Matrix:
        return self.table[:, _THETA:]

    @property
    def last_iteration(self) -> int:
        return int(self.table[-1, _ITERATION])

    def until(self, iteration: float) -> "Steps":
        """The iterates up to and including an iteration. The start is always among them."""
        # NumPy's searchsorted would first copy the column.
        return Steps(self.table[: max(bisect_right(self.iterations, iteration), 1)])


@lru_cache(maxsize=256)
def thinned(count: int, most: int) -> Indices:
    """Positions that keep the shape of a run: all early steps, then ever fewer, and the last."""
    if count <= most:
        return np.arange(count)
    early = np.geomspace(1, count - 1, most // 2).astype(np.intp)
    regular = np.arange(0, count, 2 * count // most | 1)
    return np.unique(np.concatenate([early, regular, [count - 1]]))


def thinned_until(steps: Steps, iteration: float, most: int) -> Indices:
    """Those up to an iteration, and its own. The earlier ones hold still as it moves."""
    positions, last = thinned(len(steps), most), len(steps.until(iteration)) - 1
    return np.append(positions[: positions.searchsorted(last)], last)


class Trace:
    """Keeps every iterate until it is full, then the early ones and a regular share of the rest."""

    def __init__(self, size: int) -> None:
        self._most = int(np.clip(_MOST_CELLS // (size + _THETA), 1500, _MOST_STEPS))
        self._buffer = np.empty((0, size + _THETA))
        self._used = 0
        self._stride = 1
        self.steps = Steps(self._buffer)

    def extend(self, rows: Matrix) -> None:
        """Add rows laid out as `Steps.table`."""
        kept = rows if self._stride == 1 else rows[self._wanted(rows[:, _ITERATION])]
        used = self._used + len(kept)
        if used > len(self._buffer):
            self._reallocate(self._buffer[: self._used], min(4 * used, self._most + len(rows)))
        self._buffer[self._used : used] = kept
        self._used = used
        if used > self._most:
            # Thinning by an odd factor keeps a zigzag a zigzag.
            self._stride *= 3
            everything = self._buffer[:used]
            self._reallocate(everything[self._wanted(everything[:, _ITERATION])], used)
        self._newest = rows[-1]
        self.steps = Steps(self._buffer[: self._used])

    def finish(self) -> None:
        """Make the newest iterate the last of `steps`, and give back spare memory."""
        table = self.steps.table
        if len(table):
            self.steps = Steps(
                np.vstack([table[: np.count_nonzero(table[:, 0] < self._newest[0])], self._newest])
            )
        self._buffer = self.steps.table

    def _wanted(self, iterations: Vector) -> NDArray[np.bool_]:
        return np.asarray((iterations <= self._most // 5) | (iterations % self._stride == 0))

    def _reallocate(self, rows: Matrix, capacity: int) -> None:
        # Readers hold views of the old buffer, so rows are never moved within it.
        self._buffer = np.empty((capacity, rows.shape[1]))
        self._buffer[: len(rows)] = rows
        self._used = len(rows)
