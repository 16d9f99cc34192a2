"""A table's rows as they are shown: their cells, their names and their order."""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from gdviz.core.arrays import Indices, Mask
from gdviz.modelling.data.dates import holds_dates, with_days
from gdviz.modelling.data.kept_rows import row_numbers
from gdviz.modelling.display.exploring.variables import Variable
from gdviz.modelling.settings import Settings
from gdviz.support.errors import GdvizError
from gdviz.support.scratch import kept_like
from gdviz.tables.kinds.columns import IDENTIFIER
from gdviz.tables.table import Column, Table

_MOST_NAMES, _MOST_VALUES = 2, 10


def cell_text(column: Column, row: int) -> str:
    if column.texts is not None:
        return column.texts[row] or ""
    if column.kind == "category":
        return column.levels[column.codes[row]] if column.codes[row] >= 0 else ""
    return "" if math.isnan(column.numbers[row]) else f"{column.numbers[row]:.15g}"


def row_number(position: int, settings: Settings) -> int:
    return int(row_numbers(np.array([position]), settings)[0])


def describe_row(
    table: Table, settings: Settings, position: int, plotted: Sequence[Variable]
) -> list[tuple[str, str]]:
    """Names and values: the row's number, whatever names it, what is plotted, then the rest."""
    naming = [column for column in table.columns if _names_rows(column)][:_MOST_NAMES]
    found = {column.name: cell_text(column, position) for column in naming}
    for each in plotted:
        column = None if each.of_the_run else table.find(each.name)
        text = cell_text(column, position) if column else each.written(each.values[position])
        found[each.name] = text
    for column in table.columns:
        if len(found) < _MOST_VALUES:
            found.setdefault(column.name, cell_text(column, position))
    return [("Row", f"{row_number(position, settings):,}"), *found.items()]


def row_order(table: Table, name: str, descending: bool, first: Mask | None) -> Indices:
    """Positions by a column, if one is named, with blanks last. Rows that are `first` lead."""
    if name:
        keys = _sort_keys(table.column(name))
        order = kept_like(keys, np.argsort(-keys if descending else keys, kind="stable"))
    else:
        order = np.arange(table.rows)
    return order if first is None else np.append(order[first[order]], order[~first[order]])


def _sort_keys(column: Column) -> np.ndarray:
    if holds_dates(column):
        with suppress(GdvizError):
            return with_days(column).numbers
    if column.texts is not None:
        return column.texts.rank("dense").cast(float).to_numpy()
    if column.kind == "category":
        return np.where(column.codes < 0, np.nan, column.codes)
    return column.numbers


def _names_rows(column: Column) -> bool:
    mostly_distinct = len(column.levels) > max(len(column.codes) / 2, 2)
    return column.left_out == IDENTIFIER or column.kind == "text" or mostly_distinct
