"""A worksheet as cells of text that keep every digit of its numbers."""

import re
import zipfile
import zlib
from collections.abc import Iterable

import fastexcel
import numpy as np
import polars as pl
from numpy.typing import NDArray

from gdviz.support.errors import GdvizError
from gdviz.support.limits import require_memory
from gdviz.support.progress import Progress
from gdviz.support.words import counted, listed
from gdviz.tables.formats.blocks import ParsePlan
from gdviz.tables.formats.percentages import reconciled
from gdviz.tables.formats.readers import HEAD_LINES, Frames
from gdviz.tables.formats.records import Record
from gdviz.tables.formats.sheet_xml import SheetXml, column_number, with_classic_errors
from gdviz.tables.formats.sources import ByteSource, require_small_unpacked
from gdviz.tables.names import folded, require_few_columns
from gdviz.tables.options import ReadOptions

_BYTES_PER_CELL = 80
_DECIMAL_COMMA = r"^[-+€ ]*\d[\d. ]*,(?:\d\d?|\d{4,})[ €%]*$"
_LIBRARY_ERRORS = (
    fastexcel.FastExcelError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    UnicodeError,
    pl.exceptions.PolarsError,
)


class SheetReader:
    sheets: tuple[str, ...]
    _sheet: str
    _cells: pl.DataFrame

    def __init__(
        self, source: ByteSource, options: ReadOptions, notes: list[str], progress: Progress
    ) -> None:
        try:
            _require_memory_for(source)
            data = source.start(-1)
            try:
                book = self._open(data, options.sheet, progress)
            except fastexcel.CalamineError as error:
                # The library knows only the seven oldest error values.
                if "cell error value" not in str(error):
                    raise
                book = self._open(with_classic_errors(data), options.sheet, progress)
            xml = SheetXml(data, self._sheet)
            self._percent_rows = xml.percent_rows()
            has_blanks = any(cells.has_nulls() for cells in self._cells)
            self._merged = list(xml.merged_rows()) if has_blanks else []
            self._mark = options.decimal
            if self._mark is None and any(
                c.str.contains(_DECIMAL_COMMA).any() for c in self._cells
            ):
                self._mark = ","
            if self._mark == ",":
                self._cells = _with_decimal_commas(
                    self._cells, _load(book, self._sheet, "boolean").to_polars()
                )
        except _LIBRARY_ERRORS as error:
            raise GdvizError(
                f"{source.name} is not a workbook that can be opened: it may be damaged, locked or "
                "another kind of archive. Save it again as .xlsx or CSV."
            ) from error
        if options.sheet is None and len(self.sheets) > 1:
            others = listed([sheet for sheet in self.sheets if sheet != self._sheet])
            notes.append(f"Read the sheet {self._sheet}. Set the sheet to read another: {others}.")
        top = self._cells.head(max(options.header_row or 0, 0) + HEAD_LINES).fill_null("")
        self.head = [Record(line, list(cells)) for line, cells in enumerate(top.iter_rows())]

    def start_at(self, line: int, notes: list[str]) -> None:
        columns, self._fractions = [], []
        for at, cells in enumerate(self._cells.slice(line)):
            formatted = None
            if self._percent_rows is not None:
                formatted = [row - line for row in self._percent_rows.get(at, ()) if row >= line]
            column, fractions = reconciled(cells, formatted)
            columns.append(column)
            self._fractions.append(fractions)
        merged = [(at, range(rows.start - line, rows.stop - line)) for at, rows in self._merged]
        self._cells = _filled_down(pl.DataFrame(columns), merged, notes)

    def shows_percentages(self, column: int) -> bool | None:
        return self._fractions[column]

    def decided(self) -> ReadOptions:
        return ReadOptions(sheet=self._sheet, decimal=self._mark)

    def frames(self, plan: ParsePlan, as_text: bool) -> Frames:
        yield self._cells, 1.0

    def _open(self, data: bytes, sheet: str | None, progress: Progress) -> fastexcel.ExcelReader:
        book = fastexcel.read_excel(data)
        self.sheets = tuple(book.sheet_names)
        self._sheet, self._cells = self._chosen(book, sheet, progress)
        return book

    def _chosen(
        self, book: fastexcel.ExcelReader, wanted: str | None, progress: Progress
    ) -> tuple[str, pl.DataFrame]:
        """The sheet asked for, or else the first that holds a table and not just a cover note."""
        names = list(self.sheets)
        if wanted is not None:
            names = [n for n in names if n == wanted] or [
                n for n in names if folded(n) == folded(wanted)
            ]
            if not names:
                raise GdvizError(
                    f"There is no sheet “{wanted}”. The sheets are {listed(self.sheets, most=20)}."
                )
        fallback = None
        for name in names:
            progress("Reading", 0.0)
            sheet = _load(book, name, "string")
            require_few_columns(sheet.width)
            if not (sheet.width and sheet.height):
                continue
            progress("Reading", 0.4)
            floats = _load(book, name, "float").to_polars()
            cells = _full_precision(sheet.to_polars(), floats)
            numbers = sorted(floats.count().row(0))
            if sheet.visible == "visible" and numbers[-1] >= 3 and sheet.width > 1:
                return name, cells
            fallback = max(fallback or (name, cells), (name, cells), key=lambda x: x[1].height)
        if fallback is None:
            raise GdvizError("The sheet is empty. Choose one with rows of data.")
        return fallback


def _load(book: fastexcel.ExcelReader, name: str, dtype: fastexcel.DType) -> fastexcel.ExcelSheet:
    return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)


def _filled_down(
    cells: pl.DataFrame, merged: Iterable[tuple[int, range]], notes: list[str]
) -> pl.DataFrame:
    """A merged cell is stored in its top row, and stands for every row beside it."""
    sources: dict[int, NDArray[np.intp]] = {}
    for at, rows in merged:
        if len(rows) > 1 and rows.start in range(cells.height) and at in range(cells.width):
            if at not in sources:
                sources[at] = np.arange(cells.height)
            sources[at][rows.start : rows.stop] = rows.start
    if not sources:
        return cells
    # A row with nothing of its own only makes the one above it taller.
    has_own = pl.any_horizontal(pl.all().is_not_null())
    filled = cells.with_columns(
        pl.when(has_own).then(pl.nth(at).gather(rows)) for at, rows in sources.items()
    )
    if count := sum(filled.count().row(0)) - sum(cells.count().row(0)):
        notes.append(f"Merged cells were filled down into {counted(count, 'blank')}.")
    return filled


def _with_decimal_commas(cells: pl.DataFrame, truths: pl.DataFrame) -> pl.DataFrame:
    """Spell true numbers as the cells of text do. Only true numbers can be read as truth values."""
    return pl.DataFrame(
        text.zip_with(truth.is_null(), text.str.replace(".", ",", literal=True))
        for text, truth in zip(cells, truths, strict=True)
    )


def _full_precision(texts: pl.DataFrame, floats: pl.DataFrame) -> pl.DataFrame:
    """The library rounds numbers to nine decimals when it gives them as text."""
    columns = {}
    for position, (text, number) in enumerate(zip(texts, floats, strict=True)):
        rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
        cells = number.cast(pl.String).zip_with(rounded, text) if rounded.any() else text
        columns[str(position)] = cells.str.strip_suffix(" 00:00:00")
    return pl.DataFrame(columns)


def _require_memory_for(source: ByteSource) -> None:
    """The library holds a sheet as one dense block, and aborts the process if that cannot fit."""
    if source.start(2) != b"PK":
        return
    with source.open() as stream, zipfile.ZipFile(stream) as archive:
        parts = archive.infolist()
        unpacked = sum(part.file_size for part in parts)
        require_small_unpacked(source.name, unpacked)
        remedy = "Delete cells far from the table, or save the sheet as CSV."
        require_memory(3 * unpacked, source.name, remedy)
        for part in parts:
            if "worksheets/" in part.filename and part.filename.endswith(".xml"):
                with archive.open(part) as xml:
                    declared = re.findall(
                        rb'<dimension ref="\w+:([A-Z]+)(\d{1,9})"', xml.read(4096)
                    )
                # Formatting alone stretches the declared range, so look for cells with values.
                if not declared or _area(declared) > 10**7:
                    cells = re.findall(rb'<c r="([A-Z]+)(\d{1,9})"[^>/]*>', archive.read(part))
                    require_memory(_area(cells) * _BYTES_PER_CELL, source.name, remedy)


def _area(cells: list[tuple[bytes, bytes]]) -> int:
    letters = max({column for column, _ in cells}, key=lambda x: (len(x), x), default=b"")
    return column_number(letters[:4]) * max((int(row) for _, row in cells), default=0)
