"""A chart, ready to draw, and what a place or a box in it stands for."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gdviz.core.arrays import Indices, Matrix
from gdviz.modelling.display.exploring.bars import Bars
from gdviz.modelling.display.exploring.cloud import Box, Points, Range
from gdviz.modelling.display.exploring.scales import Colouring, Scale
from gdviz.modelling.display.exploring.variables import Variable
from gdviz.support.words import counted

HALF_BOX = 0.32
"""Of a box's width, where levels stand 1 apart. Its rows are spread over the same width."""


class Line(NamedTuple):
    points: Matrix
    name: str = ""
    """For the legend."""
    group: int | None = None
    """Whose colour it has, if it is of one group's rows."""
    dashed: bool = False


class Pick(NamedTuple):
    rows: Indices
    """Positions in the table."""
    columns: tuple[str, ...] = ()
    """Those whose values may tell these rows from all the others."""


class Pointed(NamedTuple):
    """A row and its place, or else words on a bar or a box."""

    text: str = ""
    row: int | None = None
    place: tuple[float, float] | None = None


@dataclass(frozen=True, eq=False)
class RowChart:
    title: str
    across: Scale
    up: Scale
    box: Box
    """What must be in view."""
    rows: Points | Bars | None
    """None in a thumbnail, which keeps only what is drawn."""
    variables: tuple[Variable, ...] = ()
    colouring: Colouring = field(default_factory=Colouring)
    lines: tuple[Line, ...] = ()
    boxes: Matrix = field(default_factory=lambda: np.empty((0, 7)))
    """As `quartiles` gives them, along whichever axis has levels."""
    spikes: tuple[tuple[float, int], ...] = ()
    """The place across and the count of each."""
    caption: str = ""
    tip: str = ""
    """How to read it."""

    def spike_label(self, place: float, count: int) -> str:
        return f"{counted(count, 'row')} at {self.across.written(place, 10)}"

    def pointed(self, x: float, y: float, reach: Range) -> Pointed | None:
        """`reach` is how far off a point may be, across and up."""
        rows = self.rows
        if isinstance(rows, Bars):
            found = rows.at(x, y, reach)
            return Pointed(self._of_bar(rows, *found)) if found else None
        if (box := self._box_at(x, y, reach)) is not None:
            return Pointed(self._of_box(box))
        if rows is None or (index := rows.nearest(x, y, reach)) is None:
            return None
        return Pointed(row=int(rows.rows[index]), place=(rows.xs[index], rows.ys[index]))

    def clicked(self, x: float, y: float, reach: Range) -> Pick:
        if isinstance(self.rows, Bars) and (found := self.rows.at(x, y, reach)):
            return Pick(self.rows.rows_of(*found), self._columns)
        if (box := self._box_at(x, y, reach)) is not None:
            level, everything = (box[0], box[0]), (-np.inf, np.inf)
            return self.within((level, everything) if self.across.levels else (everything, level))
        pointed = self.pointed(x, y, reach)
        return Pick(np.array([pointed.row] if pointed else [], np.intp))

    def within(self, box: Box) -> Pick:
        """A level's rows are spread at random, so a box that touches its strip takes its width."""
        assert self.rows is not None
        if isinstance(self.rows, Points):
            box = _whole_strips(box[0], self.across), _whole_strips(box[1], self.up)
        return Pick(self.rows.within(box), self._columns)

    @property
    def _columns(self) -> tuple[str, ...]:
        shown = self.variables if isinstance(self.rows, Bars) else self.variables[:2]
        return tuple(each.name for each in shown if not each.of_the_run)

    def _box_at(self, x: float, y: float, reach: Range) -> Matrix | None:
        level, value, slack = (x, y, reach[1]) if self.across.levels else (y, x, reach[0])
        position, _, _, lower, _, upper, _ = self.boxes.T
        inside = (lower - slack / 2 <= value) & (value <= upper + slack / 2)
        found = self.boxes[inside & (np.abs(position - level) <= HALF_BOX)]
        return found[0] if len(found) else None

    def _of_box(self, box: Matrix) -> str:
        levels, numbers = (self.across, self.up) if self.across.levels else (self.up, self.across)
        lower, median, upper = map(numbers.written, box[3:6])
        return (
            f"{levels.name} = {levels.written(box[0])}: {counted(int(box[1]), 'row')}\n"
            f"{numbers.name}: median {median}, quartiles {lower} and {upper}"
        )

    def _of_bar(self, bars: Bars, bar: int, group: int | None) -> str:
        low, high, total = bars.lows[bar], bars.highs[bar], int(bars.counts[bar].sum())
        name, written = self.across.name, self.across.written
        # A bin of width 1 that lies between halves holds one whole number.
        if self.across.levels or low == high or (high - low, low % 1) == (1, 0.5):
            text = f"{name} = {written((low + high) / 2, 10)}: {counted(total, 'row')}"
        else:
            text = f"{name} from {written(low)} to {written(high)}: {counted(total, 'row')}"
        if group is None:
            return text
        count, key = int(bars.counts[bar, group]), self.colouring
        return f"{text}\n{key.name} {key.labels[group]}: {count:,} of them ({count / total:.0%})"


def _whole_strips(limits: Range, scale: Scale) -> Range:
    if not scale.levels:
        return limits
    return np.ceil(limits[0] - HALF_BOX) - 0.49, np.floor(limits[1] + HALF_BOX) + 0.49
