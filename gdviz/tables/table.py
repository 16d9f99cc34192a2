"""A typed table. Importing this module does not import polars."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from gdviz.support.errors import GdvizError
from gdviz.support.scratch import ScratchFile
from gdviz.support.words import listed
from gdviz.tables.disk_series import DiskSeries, stored_series
from gdviz.tables.options import DateOrder, Kind, ReadOptions

if TYPE_CHECKING:
    import polars as pl

_PIECE_ROWS = 2**16


class Column(msgspec.Struct, frozen=True, eq=False, weakref=True):
    """One column. Its kind says which of `numbers`, `codes` and `texts` holds the cells.

    In a table that is larger than memory, a `DiskArray` or a `DiskSeries` stands in for each.
    """

    name: str
    kind: Kind
    missing: int
    left_out: str | None = None
    """Why it is no feature by default, to follow its name: `it is an identifier`."""
    numbers: NDArray[np.float64] = np.empty(0)
    """Finite, or NaN where missing. A date column has its days here once `read_dates` has run."""
    codes: NDArray[np.int32] = np.empty(0, np.int32)
    """Positions in `levels`, or -1 where missing."""
    levels: tuple[str, ...] = ()
    """Sorted, and never empty text."""
    exact_levels: bool = False
    """Whether a program gave the levels as classes, so that a rare one is no misspelling."""
    texts: pl.Series | None = None
    """The cells of a date or text column, null where missing. None if it was not read."""
    unit: str = ""
    """What `numbers` are in, such as `kg` or `%`. Empty for bare numbers."""
    missing_codes: tuple[float, ...] = ()
    """Numbers such as -9999 that were found to stand for a blank, and were read as one."""
    doubtful_codes: tuple[float, ...] = ()
    """Numbers such as -200 that may stand for a blank, and were kept."""
    old_name: str = ""
    """What the file calls it, if it was renamed."""
    date_order: DateOrder | None = None
    """None leaves it to the cells."""
    blank_dates: tuple[str, ...] = ()
    """The declared missing values, some of which may be dates."""
    notes: tuple[str, ...] = ()
    """On how its dates were read."""

    @property
    def name_in_file(self) -> str:
        return self.old_name or self.name

    def changed(self, **changes: Any) -> Column:
        return msgspec.structs.replace(self, **changes)

    def stored(self, file: ScratchFile | None) -> Column:
        """With its cells in the file, if there is one."""
        if file is None:
            return self
        texts = self.texts
        if texts is not None and not isinstance(texts, DiskSeries):
            starts = range(0, len(texts), _PIECE_ROWS)
            texts = stored_series((texts.slice(at, _PIECE_ROWS) for at in starts), file)
        numbers, codes = file.store(self.numbers), file.store(self.codes)
        return self.changed(numbers=numbers, codes=codes, texts=texts)


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    rows: int
    columns: tuple[Column, ...]
    notes: tuple[str, ...] = ()
    path: Path | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    """The overrides that the user gave."""
    decided: ReadOptions = field(default_factory=ReadOptions)
    """What was used, whether given or worked out."""
    sheets: tuple[str, ...] = ()
    unread_rows: NDArray[np.intp] = field(default_factory=lambda: np.empty(0, np.intp))
    """Those that must get no prediction, because a cell is unknown and not blank.

    The cells did not match the columns, or are in a unit that cannot be converted. Notes say which.
    """

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def find(self, name: str) -> Column | None:
        """The column of this name, whatever its letter case or surrounding spaces.

        Failing that, the one that had this name before it was renamed.
        """
        if name in self._by_name:
            return self._by_name[name]
        wanted = name.strip().casefold()
        matches = [column for column in self.columns if column.name.strip().casefold() == wanted]
        if not matches and self.options.rename:
            matches = [c for c in self.columns if c.old_name and c.old_name.casefold() == wanted]
        if len(matches) > 1:
            names = listed([column.name for column in matches])
            raise GdvizError(f"“{name}” could mean {names}. Write the name exactly.")
        return matches[0] if matches else None

    def column(self, name: str) -> Column:
        column = self.find(name)
        if column is None:
            names = listed([column.name for column in self.columns], most=20)
            raise GdvizError(f"{self.name} has no column “{name}”. Its columns are {names}.")
        return column
