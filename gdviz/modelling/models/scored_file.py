"""Scored rows as CSV, a workbook or Parquet. Text stays text in each, and numbers are numbers."""

from __future__ import annotations

import io
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from gdviz.modelling.models.scoring import Scored
from gdviz.support.cells import write_text
from gdviz.support.errors import GdvizError
from gdviz.support.files import PathLike, atomic_write, require_ending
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


def _write_parquet(scored: Scored, stream: BinaryIO, progress: Progress) -> None:
    import polars as pl

    columns = []
    for at, cells in enumerate(scored.cells):
        progress("Writing", at / scored.cells.width)
        columns.append(_typed(cells, scored.read_as) if scored.read_as else cells)
    # Through the stream's own write, so that a full disk is an ordinary OSError.
    pl.DataFrame([*columns, *scored.columns]).write_parquet(packed := io.BytesIO())
    stream.write(packed.getbuffer())


def _typed(texts: pl.Series, read_as: ReadOptions) -> pl.Series:
    """Numbers, unless that would lose a word among them."""
    numbers = _numbers(texts, read_as)
    if (
        numbers is None
        or not _stripped(texts).filter(numbers.is_null()).str.contains(NO_NUMBER).all()
    ):
        return texts
    return numbers.alias(texts.name)


def _write_workbook(scored: Scored, stream: BinaryIO, progress: Progress) -> None:
    import xlsxwriter

    names = [*scored.cells.columns, *scored.outputs]
    height, width = scored.cells.height, len(names)
    if height >= _SHEET_ROWS or width > _SHEET_COLUMNS:
        raise GdvizError(
            f"A worksheet holds {_SHEET_ROWS - 1:,} rows of {_SHEET_COLUMNS:,} columns, and these "
            f"are {height:,} rows of {width:,}. Write .csv or .parquet instead."
        )
    columns = [_sheet_cells(cells, scored.read_as) for cells in scored.cells]
    packed = io.BytesIO()
    with tempfile.TemporaryDirectory() as folder:
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        try:
            with xlsxwriter.Workbook(packed, options) as book:
                sheet, bold = book.add_worksheet("Predictions"), book.add_format({"bold": True})
                sheet.freeze_panes(1, 0)
                for column, name in enumerate(names):
                    write_text(sheet, 0, column, name, bold)
                for row, values in enumerate(zip(*columns, *scored.columns, strict=True), 1):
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
    ".csv": ScoredFormat("CSV", Scored.write),
    ".xlsx": ScoredFormat("Excel workbook", _write_workbook),
    ".parquet": ScoredFormat("Parquet", _write_parquet),
}
