"""Reading a file or pasted cells into a Table."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from gdviz.support.errors import GdvizError
from gdviz.support.files import PathLike
from gdviz.support.progress import Progress, silent
from gdviz.tables.frames import NO_OPTIONS, from_data
from gdviz.tables.names import Expected
from gdviz.tables.options import ReadOptions
from gdviz.tables.spellings import is_number
from gdviz.tables.table import Table


def read_table(
    path: PathLike, options: ReadOptions = NO_OPTIONS, progress: Progress = silent
) -> Table:
    return read_for_scoring(path, options, {}, progress)[0]


def read_bytes(
    data: bytes, name: str, options: ReadOptions = NO_OPTIONS, progress: Progress = silent
) -> Table:
    return replace(from_data(_cells(data, options), options, None, progress), name=name)


def read_for_scoring(
    path: PathLike, options: ReadOptions, expected: Expected, progress: Progress = silent
) -> tuple[Table, pl.DataFrame]:
    try:
        cells = _cells(Path(path).read_bytes(), options)
    except OSError as error:
        raise GdvizError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    table = from_data(cells, options, expected, progress)
    return replace(table, name=Path(path).name, path=Path(path)), cells


def _cells(data: bytes, options: ReadOptions) -> pl.DataFrame:
    first = data.partition(b"\n")[0].decode(errors="replace").strip()
    separator = options.separator or max(",;\t|", key=first.count)
    header = not all(map(is_number, first.split(separator)))
    try:
        cells = pl.read_csv(data, separator=separator, has_header=header, infer_schema=False)
    except pl.exceptions.PolarsError as error:
        raise GdvizError(f"Cannot read the table: {error}") from error
    if not header:
        cells.columns = [f"col{position + 1}" for position in range(cells.width)]
    return cells
