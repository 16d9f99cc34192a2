"""Rows counted in bars: the bins of a histogram, with its spikes apart, or a bar for each level."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gdviz.core.arrays import Indices, Mask, Matrix, Vector
from gdviz.core.rows.design import systematic_sample
from gdviz.modelling.display.exploring.cloud import Box, Groups, Range
from gdviz.modelling.display.ticks import span

_FEWEST_BINS, _MOST_BINS = 5, 60
_SAMPLE, _MOST_SPIKES, _NEIGHBOURS = 20_000, 3, 5
_LEAST_SPIKE_ROWS, _LEAST_SPIKE_SHARE = 8, 0.01
# How many times as common as the values on either side of it.
_LEAST_SPIKE_RATIO = 4


class Binned(NamedTuple):
    lows: Vector
    highs: Vector
    """A spike, which is a single value, ends where it begins."""
    bars: Indices
    """The bar of each row."""


@dataclass(frozen=True, eq=False)
class Blocks:
    corners: Matrix
    """A row of left, right, bottom and top for each."""
    groups: Groups


class Bars:
    """Each is a stack, with a block for each group."""

    def __init__(
        self, binned: Binned, rows: Indices, groups: Groups | None = None, shares: bool = False
    ) -> None:
        """With `shares`, every stack is as high as 1."""
        self.lows, self.highs, self._bars = binned
        self.rows, self._groups = rows, groups
        self._colours = 1 if groups is None else int(groups.max()) + 1
        self.counts = self._counted(slice(None))
        """By bar and group."""
        self._unit = 1 / self.counts.sum(axis=1, keepdims=True).clip(1) if shares else 1.0
        self._tops = self.counts.cumsum(axis=1) * self._unit
        self.box = span(np.append(self.lows, self.highs)), (0.0, float(self._tops.max()))
        self.whole = self._blocks(self.counts)

    def reduced(self, box: Box | None = None, among: Mask | None = None) -> Blocks:
        """The rows `among` a mask of the table's fill each block from its foot."""
        return self.whole if among is None else self._blocks(self._counted(among[self.rows]))

    def within(self, box: Box) -> Indices:
        """The table's rows in the bars whose middles lie in the range across."""
        (left, right), middles = box[0], (self.lows + self.highs) / 2
        wanted = (middles >= left) & (middles <= right)
        if not wanted.any():
            wanted = (self.lows <= right) & (self.highs >= left)
        return self.rows[wanted[self._bars]]

    def at(self, x: float, y: float, reach: Range) -> tuple[int, int | None] | None:
        """The bar, and the group if it has several and one's block is there. Spikes come first."""
        widths = self.highs - self.lows
        spike = (widths == 0) & (np.abs(self.lows - x) <= reach[0])
        under = (self.lows <= x) & (x <= self.highs) & self.counts.any(axis=1)
        if not (spike.any() or under.any()):
            return None
        bar = int(np.where(spike, np.abs(self.lows - x), np.inf).argmin())
        bar = bar if spike.any() else int(under.argmax())
        group = int(np.searchsorted(self._tops[bar], y))
        return bar, group if self._colours > 1 and y > 0 and group < self._colours else None

    def rows_of(self, bar: int, group: int | None) -> Indices:
        wanted: Mask = self._bars == bar
        if group is not None:
            wanted &= self._groups == group
        return self.rows[wanted]

    def _counted(self, some: slice | Mask) -> Indices:
        slots = self._bars[some]
        if self._groups is not None:
            slots = slots * self._colours + self._groups[some]
        shape = len(self.lows), self._colours
        return np.bincount(slots, minlength=math.prod(shape)).reshape(shape)

    def _blocks(self, counts: Indices) -> Blocks:
        feet = self._tops - self.counts * self._unit
        bars, groups = filled = np.nonzero(counts)
        sides = self.lows[bars], self.highs[bars], feet[filled]
        tops = (feet + counts * self._unit)[filled]
        return Blocks(np.column_stack([*sides, tops]), groups.astype(np.int8))


def by_level(positions: Vector, count: int) -> Binned:
    middles = np.arange(count, dtype=float)
    return Binned(middles - 0.4, middles + 0.4, positions.astype(np.intp))


def histogram(values: Vector) -> Binned:
    """Bins of one round width, each with its lower edge and the last with both. Spikes follow."""
    spikes = spikes_of(values)
    rest = values[~np.isin(values, spikes)] if len(spikes) else values
    if not len(rest):
        return Binned(spikes, spikes, np.searchsorted(spikes, values))
    edges = _edges(rest)
    last, width = len(edges) - 2, edges[1] - edges[0]
    bars = ((values - edges[0]) / width).clip(0, last).astype(np.intp)
    # Division can put a value on the wrong side of an edge.
    bars -= (values < edges[bars]) & (bars > 0)
    bars += (values >= edges[bars + 1]) & (bars < last)
    for index, spike in enumerate(spikes, last + 1):
        bars[values == spike] = index
    return Binned(np.append(edges[:-1], spikes), np.append(edges[1:], spikes), bars)


def spikes_of(values: Vector) -> Vector:
    """Values that far more rows have than any near them, such as a cap or a code for unknown."""
    sample = values[systematic_sample(len(values), _SAMPLE)]
    distinct, counts = np.unique(sample, return_counts=True)
    if len(distinct) == 1:
        return distinct
    least, found = max(_LEAST_SPIKE_ROWS, _LEAST_SPIKE_SHARE * len(sample)), []
    half_bin = np.ptp(distinct) / (2 * _bin_count(len(values)))
    for index in np.argsort(-counts)[:_MOST_SPIKES]:
        near = counts[max(index - _NEIGHBOURS, 0) : index + _NEIGHBOURS + 1]
        around = counts[np.abs(distinct - distinct[index]) <= half_bin].sum()
        if counts[index] >= max(least, _LEAST_SPIKE_RATIO * np.sort(near)[-2], around / 2):
            found.append(distinct[index])
    return np.sort(np.array(found, float))


def _bin_count(rows: int) -> float:
    """The most that there may be. A round width gives fewer."""
    return min(max(1.2 * math.sqrt(rows), _FEWEST_BINS), _MOST_BINS)


def _edges(values: Vector) -> Vector:
    low, high = span(values)
    least = max((high - low) / _bin_count(len(values)), 1e-13 * max(abs(low), abs(high)))
    sample = values[systematic_sample(len(values), _SAMPLE)]
    if least <= 1 and (sample == sample.round()).all():
        return np.arange(round(low) - 0.5, round(high) + 1, dtype=np.float64)
    exponent = math.floor(math.log10(least))
    step = next(step for step in (1, 2, 5, 10, 20) if step * 10.0**exponent >= least)
    width = step * 10.0**exponent
    first = math.floor(low / width)
    multiples = range(first, max(math.ceil(high / width), first + 1) + 1)
    # From their digits, so that an edge at 0.3 is the 0.3 of the table.
    return np.array([float(f"{step * multiple}e{exponent}") for multiple in multiples])
