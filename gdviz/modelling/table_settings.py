"""The settings that change the table itself: edits by hand, and a generator of synthetic rows."""

import math
from typing import Literal

import msgspec

from gdviz.core.expressions.parsing import parse_function
from gdviz.support.errors import GdvizError
from gdviz.support.limits import MAX_EDITED_ROWS, MAX_GENERATED_ROWS

Cells = tuple[tuple[str, float | str], ...]
"""Pairs of a column's name and a number or a level."""
Drawing = Literal["line", "classes"]

_LARGEST = 1e100


class Edits(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Rows are counted from 0 in the table before any edit."""

    moved: tuple[tuple[int, Cells], ...] = ()
    added: tuple[Cells, ...] = ()
    """They come last, and are blank in the columns that they do not name."""
    deleted: tuple[int, ...] = ()
    checksums: tuple[tuple[str, int], ...] = ()
    """Of the columns that were on show. The edits apply only while those are unchanged."""
    drawing: Drawing | None = None
    """Start from a table with no rows, and not from the file."""

    @property
    def count(self) -> int:
        return len(self.moved) + len(self.added) + len(self.deleted)

    @property
    def verb(self) -> str:
        return "drawn" if self.drawing else "edited"

    @property
    def summary(self) -> str:
        """`2 moved, 1 deleted`."""
        kinds = {"moved": self.moved, "added": self.added, "deleted": self.deleted}
        return ", ".join(f"{len(rows):,} {verb}" for verb, rows in kinds.items() if rows)

    def taken_back(self) -> "Edits | None":
        return Edits(drawing=self.drawing) if self.drawing else None

    def check(self) -> None:
        if self.count > MAX_EDITED_ROWS:
            raise GdvizError(
                f"The limit is {MAX_EDITED_ROWS:,} edited rows. Save the edited table, and open "
                "that."
            )
        for cells in (*self.added, *(cells for _, cells in self.moved)):
            if not all(isinstance(value, str) or abs(value) < _LARGEST for _, value in cells):
                raise GdvizError(f"An edited value must be a number within ±{_LARGEST:g}.")


class Generator(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """y = function(x) + normal noise, for x from `low` to `high`."""

    function: str = "sin(3*x) + x/2"
    noise: float = 0.3
    """Its standard deviation."""
    rows: int = 24
    seed: int = 0
    low: float = -1.0
    high: float = 1.0

    def check(self) -> None:
        parse_function(self.function)
        if not 2 <= self.rows <= MAX_GENERATED_ROWS:
            raise GdvizError(
                f"The generator makes from 2 to {MAX_GENERATED_ROWS:,} rows, not {self.rows:,}."
            )
        if not 0 <= self.noise < _LARGEST:
            raise GdvizError(f"The noise must be a number from 0 up, not {self.noise:g}.")
        if not 0 <= self.seed < 2**32:
            raise GdvizError(f"The generator's seed must be from 0 to {2**32 - 1:,}.")
        if not (self.low < self.high and math.hypot(self.low, self.high) < _LARGEST):
            raise GdvizError("The range of x must run from a lower number to a higher one.")
