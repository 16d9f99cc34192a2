"""A Parquet file as a table."""

from dataclasses import replace

import msgspec
import polars as pl

from gdviz.support.errors import GdvizError
from gdviz.support.limits import require_memory
from gdviz.support.progress import Progress
from gdviz.tables.formats.sources import ByteSource
from gdviz.tables.frames import from_data
from gdviz.tables.kinds.columns import IDENTIFIER, is_row_counter
from gdviz.tables.names import Expected, require_few_columns
from gdviz.tables.options import ReadOptions
from gdviz.tables.table import Table


class _PandasMetadata(msgspec.Struct):
    columns: list[dict[str, object]] = []
    index_columns: list[object] = []
    """The names of those that are stored. A RangeIndex is described here instead."""


def read_parquet(
    source: ByteSource, options: ReadOptions, expected: Expected | None, progress: Progress
) -> tuple[Table, pl.DataFrame]:
    """The table, and its cells as they were stored."""
    try:
        frame = _frame(source, progress)
        with source.open() as stream:
            pandas = pl.read_parquet_metadata(stream).get("pandas")
        metadata = msgspec.json.decode(pandas or "{}", type=_PandasMetadata)
    except (
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
        msgspec.DecodeError,
        OSError,
    ) as error:
        raise GdvizError(f"{source.name} is damaged or cut short. Get a whole copy.") from error
    index, described = metadata.index_columns, metadata.columns
    # Parquet itself holds a categorical column of whole numbers as plain numbers.
    levels = [x.get("field_name") for x in described if x.get("pandas_type") == "categorical"]
    typed = frame.with_columns(
        cells.cast(pl.String).cast(pl.Categorical)
        for cells in frame
        if cells.name in levels and cells.dtype.is_integer()
    )
    table = from_data(typed, options, expected, progress, via_pandas=pandas is not None)
    columns = tuple(
        replace(column, left_out=IDENTIFIER) if name in index and is_row_counter(column) else column
        for name, column in zip(frame.columns, table.columns, strict=True)
    )
    frame.columns = [column.name for column in columns]
    return replace(table, name=source.name, columns=columns), frame


def _frame(source: ByteSource, progress: Progress) -> pl.DataFrame:
    with source.open() as stream:
        scan = pl.scan_parquet(stream)
        width = len(scan.collect_schema())
        require_few_columns(width)
        rows = scan.select(pl.len()).collect().item()
        require_memory(16 * rows * width, source.name, "Use fewer rows or columns.")
        parts = []
        step = width // 20 + 1
        for at in range(0, width, step):
            progress("Reading", at / width)
            parts.append(scan.select(pl.nth(range(at, min(at + step, width)))).collect().rechunk())
        return pl.DataFrame([column for part in parts for column in part])
