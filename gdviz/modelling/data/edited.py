"""A table with rows moved, added and deleted. The table that it comes from is never changed."""

import zlib
from bisect import bisect
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from gdviz.modelling.table_settings import Cells, Drawing, Edits
from gdviz.support.errors import GdvizError
from gdviz.support.words import counted
from gdviz.tables.frames import as_category
from gdviz.tables.table import Column, Table

_BLANK_COLUMNS = {
    "line": (Column("x", "number", 0), Column("y", "number", 0)),
    "classes": (
        Column("x1", "number", 0),
        Column("x2", "number", 0),
        Column("class", "category", 0, levels=("A", "B")),
    ),
}


class TooFewPoints(GdvizError):
    """A drawing has only been begun. That is no mistake."""


def blank_table(drawing: Drawing) -> Table:
    return Table("drawing", 0, _BLANK_COLUMNS[drawing])


def require_enough_points(drawing: Table) -> None:
    if any(len({*column.numbers, *column.codes}) < 2 for column in drawing.columns):
        wanted = "points of both classes" if drawing.columns[-1].levels else "two points or more"
        raise TooFewPoints(f"Click in the right-hand plot to draw {wanted}, spread across and up.")


def misfit(table: Table, edits: Edits) -> str | None:
    """Why the edits cannot be those of this table, if so."""
    columns = {column.name: column for column in table.columns}
    for name, checksum in edits.checksums:
        if name not in columns or _checksum(columns[name]) != checksum:
            return f"{name} is not as it was when they were made"
    if not all(0 <= row < table.rows for row in (*edits.deleted, *dict(edits.moved))):
        return f"it has only {counted(table.rows, 'row')}"
    for cells in (*edits.added, *dict(edits.moved).values()):
        for name, value in cells:
            if name not in columns or not _can_hold(columns[name], value):
                return f"it has no column {name} that can hold {value}"
    return None


def edited_table(table: Table, edits: Edits) -> Table:
    if reason := misfit(table, edits):
        raise GdvizError(f"The edits do not fit {table.name}: {reason}. Take them back.")
    if not edits.count:
        return table
    values: dict[str, dict[int, float | str]] = {}
    for row, cells in (*edits.moved, *enumerate(edits.added, table.rows)):
        for name, value in cells:
            values.setdefault(name, {})[row] = value
    columns = tuple(_edited(c, values.get(c.name, {}), edits) for c in table.columns)
    note = "The rows were drawn by hand."
    if not edits.drawing:
        note = f"The rows of {table.name} were edited by hand: {edits.summary}."
    if edits.added and len(edits.added[0]) < len(columns):
        note += " Added rows are blank in the columns that were not on show."
    rows = table.rows + len(edits.added) - len(set(edits.deleted))
    return replace(table, rows=rows, columns=columns, notes=(*table.notes, note))


def with_added(table: Table, edits: Edits, cells: Cells) -> Edits:
    """`table` is the one before any edit, here and below."""
    return _changed(table, edits, dict(cells), added=(*edits.added, cells))


def with_moved(table: Table, edits: Edits, position: int, cells: Cells) -> Edits:
    """`position` is that of the row in the edited table, here and below."""
    row = original_row(edits, position)
    rows = dict(edits.moved) | dict(enumerate(edits.added, table.rows))
    rows[row] = tuple((dict(rows.get(row, ())) | dict(cells)).items())
    moved = tuple(pair for pair in rows.items() if pair[0] < table.rows)
    added = tuple(cells for row, cells in rows.items() if row >= table.rows)
    return _changed(table, edits, dict(cells), moved=moved, added=added)


def with_deleted(table: Table, edits: Edits, position: int, shown: Iterable[str]) -> Edits:
    row = original_row(edits, position)
    if row >= table.rows:
        added = tuple(cells for at, cells in enumerate(edits.added, table.rows) if at != row)
        return _changed(table, edits, shown, added=added)
    moved = tuple(pair for pair in edits.moved if pair[0] != row)
    return _changed(table, edits, shown, moved=moved, deleted=(*edits.deleted, row))


def changed_rows(edited: Table, edits: Edits) -> set[int]:
    """The positions, in the edited table, of the rows that were moved or added."""
    deleted = sorted(set(edits.deleted))
    moved = (row - bisect(deleted, row) for row, _ in edits.moved if row not in deleted)
    return {*moved, *range(edited.rows - len(edits.added), edited.rows)}


def original_row(edits: Edits, position: int) -> int:
    """Added rows are counted on from the table's last."""
    for row in sorted(set(edits.deleted)):
        if row <= position:
            position += 1
    return position


def _changed(table: Table, edits: Edits, shown: Iterable[str], **changes: Any) -> Edits:
    known = dict(edits.checksums)
    new = tuple((name, _checksum(table.column(name))) for name in shown if name not in known)
    return structs.replace(edits, checksums=edits.checksums + new, **changes)


def _checksum(column: Column) -> int:
    if column.kind == "number":
        # In single precision, since generated values may differ in the last digit by platform.
        with np.errstate(over="ignore"):
            return zlib.crc32(np.nan_to_num(column.numbers, nan=-1e30).astype("<f4").data)
    column = as_category(column)
    return zlib.crc32(column.codes.astype("<i4").data, zlib.crc32(ascii(column.levels).encode()))


def _can_hold(column: Column, value: float | str) -> bool:
    if column.kind == "number":
        return not isinstance(value, str)
    return value in as_category(column).levels


def _edited(column: Column, values: dict[int, Any], edits: Edits) -> Column:
    if not (values or edits.added or edits.deleted):
        return column

    def changed(cells: NDArray[Any], blank: float, new: Iterable[float] = ()) -> NDArray[Any]:
        cells = np.append(cells, np.full(len(edits.added), blank, cells.dtype))
        cells[list(values)] = list(new)
        return np.delete(cells, edits.deleted) if edits.deleted else cells

    if column.kind == "number":
        numbers = changed(column.numbers, np.nan, values.values())
        return column.changed(numbers=numbers, missing=int(np.isnan(numbers).sum()))
    if column.kind == "category" or values:
        column = as_category(column)
        codes = changed(column.codes, -1, map(column.levels.index, values.values()))
        return column.changed(codes=codes, missing=int((codes < 0).sum()))
    assert column.texts is not None
    kept = changed(np.ones(len(column.texts), bool), True).nonzero()[0]
    texts = column.texts.extend_constant(None, len(edits.added)).gather(kept)
    return column.changed(texts=texts, missing=texts.null_count())
