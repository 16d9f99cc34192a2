"""The user's overrides of how a file is read."""

from typing import Literal

import msgspec

from gdviz.support.errors import GdvizError

Kind = Literal["number", "category", "date", "text", "day-first", "month-first", "year-first"]
"""The last three can only be asked for. They give a date column, and settle what 01/02/24 means."""
DateOrder = Literal["iso", "dmy", "mdy", "ymd", "time"]
"""How to read 01/02/24: `iso` does not say, and `time` is for times of day without dates."""
Mark = Literal[".", ","]


class AmbiguousNumbers(GdvizError):
    """Nothing in the file says what `1,234` means. Setting `decimal` either way settles it."""


class ReadOptions(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Whatever is left as None or empty is worked out from the file."""

    encoding: str | None = None
    separator: str | None = None
    """One character. A space means any run of white space."""
    header_row: int | None = None
    """The line that holds the names, counted from 1. 0 means that there is no header."""
    decimal: Mark | None = None
    missing_values: tuple[str, ...] = ()
    """Spellings of a missing value besides the usual ones, such as -200."""
    keep_values: tuple[str, ...] = ()
    """Numbers that look like codes for a missing value, such as 9999, and are not."""
    kinds: tuple[tuple[str, Kind], ...] = ()
    """Pairs of a column's name and the kind to read it as."""
    sheet: str | None = None
    rename: tuple[tuple[str, str], ...] = ()
    """Pairs of a column's name in the file and its new one, by which other options know it."""
