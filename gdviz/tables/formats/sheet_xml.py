"""What fastexcel does not give of an .xlsx sheet: percent formats, merged cells, newer errors."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

_NOT_XLSX = (BadZipFile, KeyError, ElementTree.ParseError)
_BUILT_IN_PERCENT_FORMATS = ("9", "10")
# A quoted or escaped % is only a letter, and does not multiply by 100.
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_VALUE = rb"[^>/]*>(?:<f[^>]*/>|<f[^<]*</f>)?(?:<v>[^<]|<is>)"
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):[A-Z]+(\d{1,7})"')
_ERROR = re.compile(rb'( t="e"[^>/]*>(?:[^<]*<(?!/c>)[^>]*>){0,3}?)#[^<]*(?=</(?:\w+:)?v>)')


class SheetXml:
    """Rows are counted from 0, and columns from the first that has a value, as in fastexcel."""

    def __init__(self, workbook: bytes, sheet: str) -> None:
        self._workbook, self._sheet = workbook, sheet

    def percent_rows(self) -> dict[int, list[int]] | None:
        """By column, the rows whose numbers are shown as percentages. None if that is unknown."""
        try:
            with ZipFile(io.BytesIO(self._workbook)) as archive:
                styles = _percent_styles(ElementTree.fromstring(archive.read("xl/styles.xml")))
        except _NOT_XLSX:
            return None
        if not styles:
            return {}
        # Some writers leave out the cells' addresses, or order the attributes in another way.
        if b'<c r="' not in self._xml:
            return None
        styled = b"|".join(b"%d" % style for style in styles)
        cell = rb'<c r="([A-Z]{1,3})(\d{1,7})"(?![^>]* t="[^n])[^>]* s="(?:%s)"' % styled + _VALUE
        rows: dict[bytes, list[int]] = {}
        for letters, row in re.findall(cell, self._xml):
            rows.setdefault(letters, []).append(int(row) - 1)
        return {column_number(letters) - self._first_column: rows[letters] for letters in rows}

    def merged_rows(self) -> Iterator[tuple[int, range]]:
        """The first column and the rows of each merged range."""
        for letters, top, bottom in _MERGED.findall(self._xml):
            yield column_number(letters) - self._first_column, range(int(top) - 1, int(bottom))

    @cached_property
    def _xml(self) -> bytes:
        with suppress(*_NOT_XLSX), ZipFile(io.BytesIO(self._workbook)) as archive:
            return archive.read(_sheet_part(archive, self._sheet))
        return b""

    @cached_property
    def _first_column(self) -> int:
        filled = set(re.findall(rb'<c r="([A-Z]{1,3})\d+"' + _VALUE, self._xml))
        return min(map(column_number, filled), default=1)


def with_classic_errors(workbook: bytes) -> bytes:
    """A copy in which each error value, such as #SPILL!, is #N/A."""
    with ZipFile(io.BytesIO(workbook)) as old, ZipFile(copy := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, _ERROR.sub(rb"\1#N/A", old.read(name)))
    return copy.getvalue()


def column_number(letters: bytes) -> int:
    """1 for A, 27 for AA."""
    return int(sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters))))


def _percent_styles(styles: ElementTree.Element) -> list[int]:
    formats = set(_BUILT_IN_PERCENT_FORMATS) | {
        custom.attrib["numFmtId"]
        for custom in styles.iterfind("{*}numFmts/{*}numFmt")
        if "%" in _LITERAL.sub("", custom.attrib["formatCode"])
    }
    cells = styles.iterfind("{*}cellXfs/{*}xf")
    return [at for at, style in enumerate(cells) if style.get("numFmtId") in formats]


def _sheet_part(archive: ZipFile, name: str) -> str:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    ids = {
        sheet.get("name"): value
        for sheet in book.iterfind("{*}sheets/{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id")
    }
    target = {link.get("Id"): link.attrib["Target"] for link in links}[ids[name]]
    return target[1:] if target.startswith("/") else f"xl/{target}"
