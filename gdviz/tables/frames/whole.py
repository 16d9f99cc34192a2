"""A table from data in memory, and that data as Parquet can hold it."""

from __future__ import annotations

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np

from gdviz.support.address_space import threads_allowed
from gdviz.support.errors import GdvizError
from gdviz.support.progress import Progress, silent
from gdviz.support.scratch import ScratchFile
from gdviz.tables.frames.cells import as_numbers, as_polars_series, as_text
from gdviz.tables.frames.splitting import equally_long, is_pandas, is_short_and_wide, split_columns
from gdviz.tables.frames.typed import (
    are_digits_as_text,
    column_of_cells,
    was_read_as_text,
    with_blanked_level,
)
from gdviz.tables.kinds import columns
from gdviz.tables.kinds.conversion import in_percent
from gdviz.tables.kinds.missing_codes import notes_on_codes
from gdviz.tables.names import ColumnSpec, Expected, column_specs, distinct_names
from gdviz.tables.options import ReadOptions
from gdviz.tables.renaming import in_file_names, renamed
from gdviz.tables.table import Column, Table

if TYPE_CHECKING:
    import polars as pl

    from gdviz.tables.frames.cells import Cells

NO_OPTIONS = ReadOptions()
_MANY_ROWS, _MOST_THREADS = 100_000, 4
_CELLS_AT_ONCE = 2**17


def from_data(
    data: object,
    options: ReadOptions = NO_OPTIONS,
    expected: Expected | None = None,
    progress: Progress = silent,
    via_pandas: bool = False,
    first_row: int = 0,
    file: ScratchFile | None = None,
) -> Table:
    """A table of a polars or pandas DataFrame, or of a mapping of names to arrays or scalars.

    `via_pandas` says that pandas once held the data, and so may have blanked some levels
    or dropped a percent format. Notes count rows from `first_row`. Any `file` takes the cells.
    """
    rename, (options, expected) = options.rename, in_file_names(options, expected)
    labels, cells = split_columns(data, expected)
    if not cells:
        raise GdvizError("The data has no columns. Give at least one.")
    notes: list[str] = []
    names = distinct_names([str(label).strip() for label in labels], notes)
    cells = equally_long(names, cells)
    unread: set[int] = set()
    holders = [*data.values()] if isinstance(data, Mapping) else [data] * len(cells)
    specs = column_specs(names, options, expected)
    all_text = cache(partial(was_read_as_text, specs, cells))
    rows = len(cells[0])

    def typed_column(at: int) -> tuple[Column, list[str]]:
        spec, values, notes = specs[at], cells[at], list[str]()
        if expected is not None and spec.kind is None:
            return columns.unread_column(spec.name), notes
        if spec.kind is None and are_digits_as_text(values) and not all_text():
            notes.append(columns.note_on_digits(spec.name))
            spec = spec._replace(kind="category")
        column = column_of_cells(spec, values, options, notes, unread, first_row)
        through_pandas = expected is not None and (via_pandas or is_pandas(holders[at]))
        quantity = spec.quantity
        if through_pandas and spec.levels and column.missing:
            column = with_blanked_level(column, values, spec.levels, notes, unread)
        if through_pandas and quantity and quantity.unit == "%" and as_numbers(values) is not None:
            column = column.changed(numbers=in_percent(spec.name, quantity, column.numbers, notes))
        return column.stored(file), notes

    as_they_are = expected is None and file is None and not options.missing_values
    found = _ordinary(specs, cells) if as_they_are and is_short_and_wide(rows, len(names)) else {}
    others = [at for at in range(len(names)) if at not in found]
    with ThreadPoolExecutor(min(threads_allowed(), _MOST_THREADS)) as pool:
        each = pool.map if rows > _MANY_ROWS and file is None else map
        for at, (found[at], own_notes) in zip(others, each(typed_column, others), strict=True):
            progress("Typing columns", at / len(names))
            notes += own_notes
    typed = [found[at] for at in range(len(names))]
    table = Table(
        "the data",
        rows,
        columns.settle_identifiers(typed),
        (*notes, *notes_on_codes(typed)),
        options=options,
        decided=options,
        unread_rows=np.array(sorted(unread), np.intp),
    )
    return renamed(table, rename, strict=expected is None)


def _ordinary(specs: list[ColumnSpec], cells: list[Cells]) -> dict[int, Column]:
    """By position, the columns of numbers that can be typed all at once."""
    positions = [
        at
        for at, values in enumerate(cells)
        if type(values) is np.ndarray and values.dtype.kind in "fiu" and not specs[at].kind
    ]
    found: dict[int, Column] = {}
    step = _CELLS_AT_ONCE // len(cells[0])
    for start in range(0, len(positions), step):
        some = positions[start : start + step]
        numbers = [np.asarray(cells[at], np.float64) for at in some]
        typed = columns.ordinary_columns([specs[at].name for at in some], numbers)
        found |= {at: column for at, column in zip(some, typed, strict=True) if column}
    return found


def as_polars(data: object, table: Table) -> pl.DataFrame:
    """The data's cells in types that Parquet holds, and that give the same `table` again."""
    import polars as pl

    def series(cells: Cells, column: Column) -> pl.Series:
        if not isinstance(cells, np.ndarray):
            return as_text(cells) if cells.dtype.is_object() or cells.dtype.is_nested() else cells
        if cells.dtype.kind == "b" and column.kind == "category":
            return as_polars_series(cells).cast(pl.Categorical)
        numbers = None if column.kind in ("date", "text") else as_numbers(cells)
        return as_polars_series(cells) if numbers is None else pl.Series(numbers)

    names = [column.name_in_file for column in table.columns]
    cells = equally_long(names, split_columns(data)[1])
    return pl.DataFrame(dict(zip(names, map(series, cells, table.columns), strict=True)))
