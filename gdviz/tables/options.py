"""The user's overrides of how a file is read."""

from typing import Literal

import msgspec

Kind = Literal["number", "category", "date", "text"]


class ReadOptions(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Whatever is left as None or empty is worked out from the file."""

    encoding: str | None = None
    separator: str | None = None
    """One character. A space means any run of white space."""
    header_row: int | None = None
    """The line that holds the names, counted from 1. 0 means that there is no header."""
    decimal: Literal[".", ","] | None = None
    missing_values: tuple[str, ...] = ()
    """Spellings of a missing value besides the usual ones, such as -200."""
    kinds: tuple[tuple[str, Kind], ...] = ()
    """Pairs of a column's name and the kind to read it as."""
    sheet: str | None = None
