"""A column from cells that come with a type of their own."""

from __future__ import annotations

from datetime import timedelta
from typing import TYPE_CHECKING

import numpy as np

from gdviz.support.tally import Tally
from gdviz.support.words import counted, listed
from gdviz.tables.disk_series import DiskSeries, pieces_of
from gdviz.tables.frames.cells import as_numbers, as_polars_series, as_text, holds_numbers, spelled
from gdviz.tables.kinds import columns
from gdviz.tables.kinds.spellings import PANDAS_BLANKS, level_spellings, quoted
from gdviz.tables.kinds.units import DURATION_UNITS, convert, convertible, unit_of_seconds
from gdviz.tables.names import ColumnSpec
from gdviz.tables.options import ReadOptions
from gdviz.tables.table import Column

if TYPE_CHECKING:
    import polars as pl

    from gdviz.tables.frames.cells import Cells


def column_of_cells(
    spec: ColumnSpec,
    cells: Cells,
    options: ReadOptions,
    notes: list[str],
    unread: set[int],
    first_row: int,
) -> Column:
    name = spec.name
    numbers = None if spec.kind in ("date", "text") else as_numbers(cells)
    if numbers is None:
        return _durations(spec, cells, notes) or _text_column(
            spec, as_polars_series(cells), options, notes, unread, first_row
        )
    if isinstance(cells, np.ndarray) and cells.dtype.kind == "b" and spec.kind != "number":
        spellings = [str(bool(value)) if (cells == value).any() else None for value in (0, 1)]
        column = columns.category_column(name, cells.astype(np.int8), spellings)
    else:
        numbers = columns.without_values(numbers, columns.known_blanks(spec.codes, options))
        column = columns.column_of_numbers(spec, numbers, options, notes)
    if spec.kind != "category":
        return column
    column = as_category(column)
    return columns.category_column(
        name, column.codes, level_spellings([*column.levels], (), spec.levels)
    )


def as_category(column: Column) -> Column:
    """Any column as a category. Numbers are spelled `1`, `2.5`."""
    if column.kind == "category":
        return column
    if column.texts is None:
        return columns.numbers_as_category(column.name, column.numbers)
    from gdviz.tables.kinds.inference import codes_of, distinct_cells

    distinct = distinct_cells(column.texts)
    return columns.category_column(
        column.name, codes_of(column.texts, distinct), distinct.to_list()
    )


def are_digits_as_text(cells: Cells) -> bool:
    """They could have been stored as numbers, so they are codes, unless they vary like amounts."""
    if holds_numbers(cells):
        return False
    import polars as pl

    if isinstance(cells, DiskSeries) and cells.dtype == pl.String:
        if not all(piece.str.contains("^[0-9]+$").all() for piece in cells.pieces()):
            return False
        cells = cells.sample()
    if isinstance(cells, np.ndarray):
        first = next(filter(None, map(spelled, cells)), "")
        cells = as_polars_series(cells if first.isdigit() else cells[:0])
    if cells.dtype != pl.String or (texts := cells.drop_nulls()).is_empty():
        return False
    if not all(part.str.contains("^[0-9]+$").all() for part in (texts.head(20), texts)):
        return False
    one_width = texts.str.len_bytes().n_unique() == 1
    # 20240131 is a date.
    if one_width and texts.str.contains(r"^(?:19|20)\d\d[01]\d[0-3]\d$").all():
        return False
    return one_width or not columns.hardly_repeats(texts.n_unique(), len(texts))


def was_read_as_text(specs: list[ColumnSpec], cells: list[Cells]) -> bool:
    """As by the csv module, in which case the types say nothing."""
    from gdviz.tables.kinds.inference import may_be_numbers

    if any(map(holds_numbers, cells)):
        return False
    texts = (as_text(as_polars_series(each)) for each in cells)
    return sum(map(may_be_numbers, specs, (next(iter(pieces_of(each))) for each in texts))) > 1


def with_blanked_level(
    column: Column, cells: Cells, known: tuple[str, ...], notes: list[str], unread: set[int]
) -> Column:
    """Give back a model's level, such as `None`, that pandas reads as missing."""
    lost = [level for level in known if level in PANDAS_BLANKS]
    # If such a level is still in the column, pandas was told to keep them.
    if not lost or set(lost) & set(column.levels):
        return column
    nulls = as_text(as_polars_series(cells)).is_null().to_numpy()
    if not nulls.any():
        return column
    is_plain = len(lost) == 1 and "" not in known
    outcome = (
        "The model has no missing level, so that level was used."
        if is_plain
        else "The model tells them apart, so those rows get no prediction. Read the file with "
        "keep_default_na=False, or give its path."
    )
    cause = f"and pandas reads {listed([*map(quoted, lost)])} as one. {outcome}"
    name = column.name
    notes.append(Tally(int(nulls.sum()), lambda n: f"{name} has {counted(n, 'blank')}, {cause}"))
    if is_plain:
        codes = np.where(nulls, len(column.levels), column.codes)
        return columns.category_column(column.name, codes, [*column.levels, *lost])
    unread.update(np.flatnonzero(nulls).tolist())
    return column


def _durations(spec: ColumnSpec, cells: Cells, notes: list[str]) -> Column | None:
    """None unless the cells are held as durations, and may be read as numbers of time."""
    if not isinstance(cells, np.ndarray) and cells.dtype.to_python() is timedelta:
        cells = cells.to_numpy()
    if not (isinstance(cells, np.ndarray) and cells.dtype.kind == "m"):
        return None
    seconds = cells / np.timedelta64(1, "s")
    unit = (spec.quantity.unit or "") if spec.quantity else unit_of_seconds(seconds)
    if spec.kind not in (None, "number") or not convertible(unit, "s"):
        return None
    if not spec.quantity:
        notes.append(f"{spec.name} holds durations, read in {DURATION_UNITS[unit]}.")
    column = columns.number_column(spec.name, convert(seconds, "s", unit), notes)
    return column.changed(unit=unit)


def _text_column(
    spec: ColumnSpec,
    cells: pl.Series,
    options: ReadOptions,
    notes: list[str],
    unread: set[int],
    first_row: int,
) -> Column:
    import polars as pl

    from gdviz.tables.kinds.inference import ColumnTyper
    from gdviz.tables.kinds.number_parser import NumberParser

    if spec.kind is None and cells.dtype.is_temporal():
        spec = spec._replace(kind="date")
    elif spec.kind is None and cells.dtype in (pl.Categorical, pl.Enum):
        spec = spec._replace(kind="category")
    numbers = NumberParser(options, notes, first_row=first_row, unread_rows=unread)
    typer = ColumnTyper(options, notes, numbers)
    if (
        spec.kind == "category"
        and type(cells) is pl.Series
        and cells.dtype in (pl.Categorical, pl.Enum)
    ):
        return typer.categorical(spec, cells)
    return typer.column(spec, as_text(cells))
