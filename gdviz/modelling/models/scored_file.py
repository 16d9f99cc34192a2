"""Scored rows as CSV, a workbook or Parquet. Text stays text in each, and numbers are numbers."""

from __future__ import annotations

import io
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple, cast

import numpy as np

from gdviz.modelling.models.scoring import Batch, Scored
from gdviz.support.cells import write_text
from gdviz.support.errors import GdvizError
from gdviz.support.files import PathLike, atomic_write, require_ending
from gdviz.support.limits import require_memory
from gdviz.support.progress import Progress, silent
from gdviz.tables.frames import as_text
from gdviz.tables.kinds.spellings import NO_NUMBER
from gdviz.tables.options import ReadOptions

if TYPE_CHECKING:
    import polars as pl

_SHEET_ROWS, _SHEET_COLUMNS = 1_048_576, 16_384
_CODE = r"^(?:[-+]?0\d|[-+]?\d{16,}$|\+\d{7,}$)"
"""Such as 007, an id with more digits than a float keeps, or a telephone number."""


def write_scored(
    scored: Scored,
    path: PathLike,
    inputs: Iterable[PathLike | None] = (),
    progress: Progress = silent,
) -> None:
    """Write the format that the ending names, or CSV if it names none.

    It never replaces `inputs` or the training table.
    """
    require_ending(path, SCORED_FORMATS)
    scored.model.require_not_source(path)
    chosen = SCORED_FORMATS.get(Path(path).suffix.lower(), SCORED_FORMATS[".csv"])
    with atomic_write(path, inputs) as stream:
        chosen.write(scored, stream, progress)


def _write_csv(scored: Scored, stream: BinaryIO, progress: Progress) -> None:
    scored.write(stream)


def _write_parquet(scored: Scored, stream: BinaryIO, progress: Progress) -> None:
    """The first batch sets the columns' types. If a later one needs others, it starts again."""
    import polars as pl

    order: list[pl.DataType] = [pl.Null(), pl.Int64(), pl.Float64(), pl.String()]
    needed: dict[str, pl.DataType] = {}

    def schema() -> dict[str, pl.DataType]:
        return {name: pl.String() if kind == pl.Null else kind for name, kind in needed.items()}

    def frames() -> Iterator[pl.DataFrame]:
        settled = None
        for batch in scored.batches():
            typed = list(batch.cells)
            if batch.read_as:
                typed = [_typed(cells, batch.read_as) for cells in typed]
                for x in typed:
                    needed[x.name] = max(x.dtype, needed.get(x.name, x.dtype), key=order.index)
            settled = schema() if settled is None else settled
            if settled != schema():
                changed.append(True)
                continue
            columns = (
                written if (kind := settled.get(x.name)) in (None, pl.String) else x.cast(kind)
                for written, x in zip(batch.cells, typed, strict=True)
            )
            yield pl.DataFrame([*columns, *batch.columns])

    changed: list[bool] = []
    _sink_parquet(frames(), stream)
    if changed:
        stream.seek(0)
        stream.truncate()
        _sink_parquet(frames(), stream)


def _sink_parquet(frames: Iterator[pl.DataFrame], stream: BinaryIO) -> None:
    """polars asks for each frame from a thread of its own, and would disguise what that raises."""
    from polars.io.plugins import register_io_source

    first, raised = [next(frames)], list[BaseException]()

    def source(*_: object) -> Iterator[pl.DataFrame]:
        try:
            yield first.pop()
            yield from frames
        except BaseException as error:
            raised.append(error)

    class Sink(io.RawIOBase):
        # Through the stream's own write, so that a full disk is an ordinary OSError.
        def write(self, data: Any) -> int:
            try:
                return stream.write(data)
            except OSError as error:
                raised.append(error)
                raise

    try:
        register_io_source(source, schema=first[0].schema).sink_parquet(cast(BinaryIO, Sink()))
    finally:
        if raised:
            raise raised[0]


def _typed(texts: pl.Series, read_as: ReadOptions) -> pl.Series:
    """Numbers, unless that would lose a word among them. Of the null type if all are blank."""
    import polars as pl

    numbers, cells = _numbers(texts, read_as), _stripped(texts)
    others = cells if numbers is None else cells.filter(numbers.is_null())
    if not others.str.contains(NO_NUMBER).all():
        return texts
    return (
        pl.Series(texts.name, [None] * len(texts)) if numbers is None else numbers.alias(texts.name)
    )


def _write_workbook(scored: Scored, stream: BinaryIO, progress: Progress) -> None:
    import xlsxwriter

    whole = _for_one_sheet(scored)
    names, height = [*whole.cells.columns, *whole.outputs], whole.cells.height
    columns = [_sheet_cells(cells, whole.read_as) for cells in whole.cells]
    packed = io.BytesIO()
    with tempfile.TemporaryDirectory() as folder:
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        try:
            with xlsxwriter.Workbook(packed, options) as book:
                sheet, bold = book.add_worksheet("Predictions"), book.add_format({"bold": True})
                sheet.freeze_panes(1, 0)
                for column, name in enumerate(names):
                    write_text(sheet, 0, column, name, bold)
                for row, values in enumerate(zip(*columns, *whole.columns, strict=True), 1):
                    if row % 500 == 1:
                        progress("Writing", row / height)
                    for column, value in enumerate(values):
                        if isinstance(value, str):
                            write_text(sheet, row, column, value)
                        elif value is not None:
                            sheet.write_number(row, column, value)
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from error
    stream.write(packed.getbuffer())


def _for_one_sheet(scored: Scored) -> Batch:
    """All the batches as one, since a column's cells decide together whether they are numbers."""
    import polars as pl

    batches, height = list[Batch](), 0
    for batch in scored.batches():
        batches.append(batch)
        height, width = height + batch.cells.height, batch.cells.width + len(batch.outputs)
        if height >= _SHEET_ROWS or width > _SHEET_COLUMNS:
            raise GdvizError(
                f"A worksheet holds {_SHEET_ROWS - 1:,} rows of {_SHEET_COLUMNS:,} columns, and "
                f"these are at least {height:,} rows of {width:,}. Write .csv or .parquet instead."
            )
        require_memory(48 * height * width, "The workbook", "Write .csv or .parquet instead.")
    outputs = {name: np.concatenate([x.outputs[name] for x in batches]) for name in batch.outputs}
    return Batch(outputs, pl.concat(x.cells for x in batches), batch.read_as)


def _sheet_cells(cells: pl.Series, read_as: ReadOptions | None) -> Iterable[float | str | None]:
    """A sheet, unlike Parquet, can keep a word among numbers."""
    texts = as_text(cells)
    numbers = None
    if read_as or cells.dtype.is_numeric():
        numbers = _numbers(texts, read_as or ReadOptions())
    if numbers is None:
        return (text or None for text in texts)
    return (text or None if x is None else x for x, text in zip(numbers, texts, strict=True))


def _numbers(texts: pl.Series, read_as: ReadOptions) -> pl.Series | None:
    """Null where a cell is no bare number. None if the column holds codes, or mostly words."""
    import polars as pl

    from gdviz.tables.kinds.numbers import numerals

    cells, mark = _stripped(texts), read_as.decimal or "."
    found = numerals(cells)
    if found.unit or cells.str.contains(_CODE).any():
        return None
    # 1,234 is a thousand only where other cells or the separator say so.
    settled = mark == "," or read_as.separator == "," or found.mark() == "."
    if not settled and "," in (found.doubtful() or ""):
        return None
    numbers = found.values(mark)
    numbers = numbers.set(numbers.is_infinite().fill_null(False), None)
    if 2 * numbers.count() <= (~cells.str.contains(NO_NUMBER)).sum():
        return None
    whole = cells.cast(pl.Int64, strict=False)
    return whole if whole.count() == numbers.count() else numbers


def _stripped(texts: pl.Series) -> pl.Series:
    # polars takes a name such as ^a$ for a pattern.
    return texts.alias("cells").str.strip_chars()


class ScoredFormat(NamedTuple):
    label: str
    write: Callable[[Scored, BinaryIO, Progress], None]


SCORED_FORMATS = {
    ".csv": ScoredFormat("CSV", _write_csv),
    ".xlsx": ScoredFormat("Excel workbook", _write_workbook),
    ".parquet": ScoredFormat("Parquet", _write_parquet),
}
