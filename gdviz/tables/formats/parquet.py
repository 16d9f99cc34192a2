"""A Parquet file as a table."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import msgspec
import polars as pl

from gdviz.support import limits
from gdviz.support.errors import GdvizError
from gdviz.support.progress import Progress, silent
from gdviz.support.scratch import ScratchFile
from gdviz.tables.disk_series import DiskSeries, Piece, size_of
from gdviz.tables.formats.sources import ByteSource
from gdviz.tables.frames import from_data
from gdviz.tables.kinds.columns import IDENTIFIER, is_row_counter
from gdviz.tables.names import Expected, require_few_columns
from gdviz.tables.options import ReadOptions
from gdviz.tables.table import Table

_FIRST_ROWS = 1_000


class _PandasMetadata(msgspec.Struct):
    columns: list[dict[str, object]] = []
    index_columns: list[object] = []
    """The names of those that are stored. A RangeIndex is described here instead."""


def read_parquet(
    source: ByteSource,
    options: ReadOptions,
    expected: Expected | None,
    progress: Progress,
    batched: bool,
) -> Iterator[tuple[Table, pl.DataFrame]]:
    """The table or its batches and, if it is read for scoring, the cells as they were stored."""

    def table_of(data: object, first_row: int = 0, file: ScratchFile | None = None) -> Table:
        watch = progress if expected is None else silent
        table = from_data(data, options, expected, watch, pandas is not None, first_row, file)
        columns = tuple(
            column.changed(left_out=IDENTIFIER)
            if name in metadata.index_columns and is_row_counter(column)
            else column
            for name, column in zip(schema, table.columns, strict=True)
        )
        return replace(table, name=source.name, columns=columns)

    def typed(cells: pl.Series) -> pl.Series:
        # Parquet itself holds a categorical column of whole numbers as plain numbers.
        is_category = cells.name in categorical and cells.dtype.is_integer()
        return cells.cast(pl.String).cast(pl.Categorical) if is_category else cells

    def in_pieces(at: int, file: ScratchFile) -> DiskSeries:
        def load(start: int, count: int) -> pl.Series:
            return typed(scan.select(pl.nth(at)).slice(start, count).collect().to_series()).alias(
                ""
            )

        first = load(0, _FIRST_ROWS)
        each = size_of(first) // max(len(first), 1) + 1
        step = limits.BATCH_BYTES // each + 1
        counts = {start: min(step, rows - start) for start in range(0, rows, step)}
        pieces = [Piece(n, n * each, partial(load, start, n)) for start, n in counts.items()]
        return DiskSeries(pieces, first.dtype, file)

    with _whole(source), source.open() as stream:
        pandas = pl.read_parquet_metadata(stream).get("pandas")
        metadata = msgspec.json.decode(pandas or "{}", type=_PandasMetadata)
        described = metadata.columns
        categorical = [
            x.get("field_name") for x in described if x.get("pandas_type") == "categorical"
        ]
        # polars would map the whole of an open file, but reads a named one in parts.
        scan = pl.scan_parquet(getattr(stream, "name", stream), glob=False)
        schema = scan.collect_schema()
        require_few_columns(len(schema))
        rows = scan.select(pl.len()).collect().item()
        size = rows * size_of(first := scan.head(_FIRST_ROWS).collect()) / max(first.height, 1)
        if expected is not None:
            most = min(limits.BATCH_BYTES, size) if batched else size
            limits.require_memory(2 * most, "Scoring these rows", "Use fewer at a time.")
            step = int(rows * most / size) + 1 if size else rows + 1
            for start in range(0, max(rows, 1), step):
                progress("Reading", start / max(rows, 1))
                frame = scan.slice(start, step).collect()
                table = table_of(pl.DataFrame([*map(typed, frame)]), start)
                frame.columns = [column.name for column in table.columns]
                yield table, frame
        elif limits.fits_in_memory(size):
            yield table_of(pl.DataFrame([*map(typed, _columns(scan, progress))])), pl.DataFrame()
        else:
            limits.require_room_for_rows(rows)
            file = ScratchFile(size)
            cells = {name: in_pieces(at, file) for at, name in enumerate(schema)}
            yield table_of(cells, file=file), pl.DataFrame()


@contextmanager
def _whole(source: ByteSource) -> Iterator[None]:
    try:
        yield
    except (
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
        msgspec.DecodeError,
        OSError,
    ) as error:
        raise GdvizError(f"{source.name} is damaged or cut short. Get a whole copy.") from error


def _columns(scan: pl.LazyFrame, progress: Progress) -> Iterator[pl.Series]:
    width = len(scan.collect_schema())
    step = width // 20 + 1
    for at in range(0, width, step):
        progress("Reading", at / width)
        yield from scan.select(pl.nth(range(at, min(at + step, width)))).collect().rechunk()
