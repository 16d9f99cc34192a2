"""A worksheet as cells of text that keep every digit of its numbers."""

import re
import zipfile
import zlib

import fastexcel
import polars as pl

from gdviz.support.errors import GdvizError
from gdviz.support.limits import require_memory
from gdviz.support.progress import Progress
from gdviz.support.words import listed
from gdviz.tables.formats.blocks import ParsePlan
from gdviz.tables.formats.percent_styles import column_number, percent_cells
from gdviz.tables.formats.readers import HEAD_LINES, Frames
from gdviz.tables.formats.records import Record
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
    def __init__(
        self, source: ByteSource, options: ReadOptions, notes: list[str], progress: Progress
    ) -> None:
        try:
            _require_memory_for(source)
            book = fastexcel.read_excel(source.start(-1))
            self.sheets = tuple(book.sheet_names)
            self._sheet, self._cells = self._chosen(book, options.sheet, progress)
            self._percentages = _percent_shares(source, self._sheet, self._cells)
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

    def shows_percentages(self, column: int) -> bool | None:
        if self._percentages is None:
            return None
        share = self._percentages.get(column, 0)
        return None if 0 < share < 0.5 else share > 0

    def decided(self) -> ReadOptions:
        return ReadOptions(sheet=self._sheet, decimal=self._mark)

    def frames(self, first_line: int, plan: ParsePlan, as_text: bool) -> Frames:
        yield self._cells.slice(first_line), 1.0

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


def _percent_shares(source: ByteSource, sheet: str, cells: pl.DataFrame) -> dict[int, float] | None:
    """For columns that have any, the share of their numbers that are shown as percentages."""
    if source.start(2) != b"PK":
        return None
    with source.open() as stream, zipfile.ZipFile(stream) as archive:
        counts = percent_cells(archive, sheet)
    if counts is None:
        return None
    return {
        at: count / max(cells[:, at].cast(pl.Float64, strict=False).count(), 1)
        for at, count in counts.items()
        if at < cells.width
    }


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
