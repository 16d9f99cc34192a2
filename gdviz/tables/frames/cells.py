"""The cells of one column in memory, as numbers or as text."""

from __future__ import annotations

import sys
from numbers import Number
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gdviz.tables.disk_series import DiskSeries, as_series
from gdviz.tables.kinds import columns

if TYPE_CHECKING:
    import polars as pl

    Cells = NDArray[Any] | pl.Series


def holds_numbers(cells: Cells) -> bool:
    if isinstance(cells, np.ndarray):
        return cells.dtype.kind in "fiub" or as_numbers(cells) is not None
    return cells.dtype.is_numeric()


def as_numbers(cells: Cells) -> NDArray[np.float64] | None:
    """The cells as floats, if they are held as numbers."""
    if isinstance(cells, DiskSeries) and cells.dtype.is_numeric():
        return cells.array((each.cast(float).to_numpy() for each in cells.pieces()), np.float64)
    if not isinstance(cells, np.ndarray):
        return cells.cast(float).to_numpy() if cells.dtype.is_numeric() else None
    if cells.dtype.kind == "O":
        kinds = set(map(type, cells)) - {type(None)}
        if (blank := type(getattr(sys.modules.get("pandas"), "NA", None))) in kinds:
            return as_numbers(np.array([None if type(x) is blank else x for x in cells], object))
        if kinds & {bool, complex} or not all(issubclass(kind, Number) for kind in kinds):
            return None
    elif cells.dtype.kind not in "fiub":
        return None
    try:
        return cells.astype(np.float64, copy=False)
    except OverflowError:
        return None


def as_polars_series(cells: Cells) -> pl.Series:
    import polars as pl

    if not isinstance(cells, np.ndarray):
        return cells
    if cells.dtype.kind == "m":
        return pl.Series(cells.astype("m8[us]"))
    if cells.dtype.kind == "M":
        return pl.Series(cells.astype("M8[D]" if cells.dtype == "M8[D]" else "M8[us]"))
    return pl.Series([spelled(value) for value in cells.tolist()], dtype=pl.String)


def as_text(cells: pl.Series) -> pl.Series:
    import polars as pl

    if isinstance(cells, DiskSeries):
        return as_series(cells.mapped(as_text))
    try:
        return cells.cast(pl.String)
    except pl.exceptions.PolarsError:
        return pl.Series(cells.name, [spelled(value) for value in cells.to_list()], pl.String)


def spelled(value: object) -> str | None:
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if isinstance(value, float | np.floating):
        return columns.spell(float(value))
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return None if value is None or str(value) in ("<NA>", "NaT") else str(value)
