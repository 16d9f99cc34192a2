"""Reading a file or pasted cells into a Table."""

import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from operator import attrgetter
from pathlib import Path

import polars as pl

from gdviz.support.errors import GdvizError
from gdviz.support.files import PathLike
from gdviz.support.progress import Progress, silent
from gdviz.tables.formats.arff import arff_frame, is_arff
from gdviz.tables.formats.parquet import read_parquet
from gdviz.tables.formats.readers import CellReader, TextReader
from gdviz.tables.formats.sources import ByteSource, TextStream
from gdviz.tables.formats.statistical import is_statistical, statistical_frame
from gdviz.tables.frames import NO_OPTIONS, from_data
from gdviz.tables.names import Expected
from gdviz.tables.options import ReadOptions
from gdviz.tables.renaming import in_file_names, renamed
from gdviz.tables.structure.assembly import Assembly
from gdviz.tables.table import Table

Batches = Iterator[tuple[Table, pl.DataFrame]]

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(
    path: PathLike, options: ReadOptions = NO_OPTIONS, progress: Progress = silent
) -> Table:
    """Read a table in any of the formats, which are told apart by content and not by name."""
    [(table, _)] = _read_file(path, options, None, progress)
    return table


def read_bytes(
    data: bytes, name: str, options: ReadOptions = NO_OPTIONS, progress: Progress = silent
) -> Table:
    """Read pasted cells, or a file that is held in memory."""
    source = ByteSource(name, len(data), lambda: io.BytesIO(data))
    [(table, _)] = _read(source, options, None, progress)
    return table


def read_for_scoring(
    path: PathLike, options: ReadOptions, expected: Expected, progress: Progress = silent
) -> tuple[Table, pl.DataFrame]:
    """Read a model's inputs as the kinds it expects, and keep the cells as they were written.

    Rows of blank cells are kept, so that predictions line up with the file.
    """
    [whole] = _read_file(path, options, expected, progress)
    return whole


def read_in_batches(
    path: PathLike, options: ReadOptions, expected: Expected, progress: Progress = silent
) -> Batches:
    """Like `read_for_scoring`, with text and Parquet in batches of rows."""
    return _read_file(path, options, expected, progress, batched=True)


def first_rows(path: PathLike) -> list[list[str]]:
    """The cells at the top of a file, with its names among them. Empty if it is no table."""
    file = Path(path)
    try:
        source = ByteSource(file.name, file.stat().st_size, lambda: file.open("rb"))
        if _is_parquet(source):
            with source.open() as stream:
                return [list(pl.read_parquet_schema(stream))]
        opened = _opened(source, NO_OPTIONS, None, [], silent)
        if isinstance(opened, pl.DataFrame):
            return [opened.columns]
        return [record.cells for record in opened.head]
    except (GdvizError, OSError, pl.exceptions.PolarsError):
        return []


def _read_file(
    path: PathLike,
    options: ReadOptions,
    expected: Expected | None,
    progress: Progress,
    batched: bool = False,
) -> Batches:
    file = Path(path)
    try:
        if "\0" in str(file) or not stat.S_ISREG((status := file.stat()).st_mode):
            raise GdvizError(f"Cannot read {file}: it is not a file. Give a file name.")
        # A file's name may hold undecodable bytes, which a model file cannot store.
        name = file.name.encode(errors="replace").decode()
        source = ByteSource(name, status.st_size, lambda: file.open("rb"))
        with _unchanged(file, status):
            for table, written in _read(source, options, expected, progress, batched):
                yield replace(table, path=file), written
    except OSError as error:
        raise GdvizError(
            f"Cannot read {file}: {error.strerror or error}. Check the path."
        ) from error


@contextmanager
def _unchanged(file: Path, before: os.stat_result) -> Iterator[None]:
    """A file is read in several passes, so a write meanwhile would mix two versions of it."""
    try:
        yield
    except GdvizError:
        # A half-written file looks damaged, which would be the wrong cause to name.
        _require_same(file, before)
        raise
    _require_same(file, before)


def _require_same(file: Path, before: os.stat_result) -> None:
    version = attrgetter("st_ino", "st_size", "st_mtime_ns", "st_ctime_ns")
    if version(file.stat()) != version(before):
        raise GdvizError(
            f"{file} changed while it was read. Try again once it is written, or read a copy."
        )


def _read(
    source: ByteSource,
    options: ReadOptions,
    expected: Expected | None,
    progress: Progress,
    batched: bool = False,
) -> Batches:
    progress("Reading", 0.0)
    rename, (options, expected) = options.rename, in_file_names(options, expected)
    for table, cells in _batches(source, options, expected, progress, batched):
        yield renamed(table, rename, strict=expected is None), cells


def _batches(
    source: ByteSource,
    options: ReadOptions,
    expected: Expected | None,
    progress: Progress,
    batched: bool,
) -> Batches:
    if _is_parquet(source):
        yield from read_parquet(source, options, expected, progress, batched)
        return
    notes: list[str] = []
    opened = _opened(source, options, expected, notes, progress)
    if not isinstance(opened, pl.DataFrame):
        assembly = Assembly(opened, source.name, options, expected, notes)
        yield from assembly.batches(progress) if batched else [assembly.whole(progress)]
    elif opened.is_empty():
        raise GdvizError(f"{source.name} has no rows. Choose a table with rows of data.")
    else:
        table = from_data(opened, options, expected, progress)
        opened.columns = [column.name for column in table.columns]
        yield replace(table, name=source.name, notes=(*notes, *table.notes)), opened


def _is_parquet(source: ByteSource) -> bool:
    start = source.start(8)
    return start.startswith(b"PAR1") and not start.decode("latin-1").isprintable()


def _opened(
    source: ByteSource,
    options: ReadOptions,
    expected: Expected | None,
    notes: list[str],
    progress: Progress,
) -> CellReader | pl.DataFrame:
    """A frame where the format declares its columns, and otherwise cells yet to be laid out."""
    start = source.start(16)
    if start.startswith(_WORKBOOK_STARTS):
        from gdviz.tables.formats.workbooks import SheetReader

        return SheetReader(source, options, notes, progress)
    if is_statistical(start):
        return statistical_frame(source, options, expected, notes, progress)
    text = TextStream(source, options.encoding, progress)
    return arff_frame(text, notes, progress) if is_arff(text) else TextReader(text, options, notes)
