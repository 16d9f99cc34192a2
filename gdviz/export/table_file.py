"""A table as CSV, for one that is in no file as it stands."""

import numpy as np

from gdviz.tables.options import ReadOptions
from gdviz.tables.table import Table


def table_csv(table: Table) -> bytes:
    """Numbers have every digit, and no unit."""
    import polars as pl

    cells = {}
    for column in table.columns:
        if column.kind == "number":
            cells[column.name] = pl.Series(column.numbers, nan_to_null=True)
        elif column.texts is not None:
            cells[column.name] = column.texts
        else:
            # A missing cell's code is -1, which picks the last.
            cells[column.name] = pl.Series([*column.levels, None], dtype=pl.String).gather(
                column.codes.astype(np.int64)
            )
    return pl.DataFrame(cells).write_csv().encode()


def reading_back(table: Table) -> ReadOptions:
    """Options under which that CSV gives the same columns again, whatever they look like."""
    kinds = tuple((c.name, c.kind) for c in table.columns if c.kind == "category")
    return ReadOptions(separator=",", header_row=1, decimal=".", kinds=kinds)
