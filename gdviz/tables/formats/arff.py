"""Weka's ARFF: declared attributes, then dense or sparse rows."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl

from gdviz.support.errors import GdvizError
from gdviz.support.limits import require_memory
from gdviz.support.progress import Progress
from gdviz.support.words import counted
from gdviz.tables.formats.sources import TextStream
from gdviz.tables.kinds.spellings import quoted
from gdviz.tables.names import distinct_names

_START = re.compile(rb"(?i)(?:\s|%[^\r\n]*)*+@(?:relation|attribute)\s")
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# As in Weka, commas and white space both part values.
_VALUE = rf"{_QUOTED}|[^\s,{{}}%]+"
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{|[a-z]*)(.*)")
_ROW_WEIGHT = r",\s*\{\s*[\d.]+\s*\}$"
_DATE_FIELDS = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m"}
_DATE_FIELDS |= {"dd": "%d", "d": "%d", "HH": "%H", "mm": "%M", "ss": "%S", "SSS": "%3f", "'": ""}
_BYTES_PER_CELL = 64


class _Attribute(NamedTuple):
    name: str
    type: str
    """`{` for a nominal one."""
    detail: str
    """Its first level, or its date format."""


def is_arff(text: TextStream) -> bool:
    return bool(_START.match(text.start()))


def arff_frame(text: TextStream, notes: list[str], progress: Progress) -> pl.DataFrame:
    file, blocks = text.source.name, _lines(text, progress)
    attributes, first_rows = _header(file, blocks)
    names = distinct_names([attribute.name for attribute in attributes], notes)
    parts, weighted = [], False
    for lines in chain([first_rows], blocks):
        weighted |= lines.str.contains(_ROW_WEIGHT).any()
        parts.append(_cells(file, lines.str.replace(_ROW_WEIGHT, ""), attributes))
    cells = pl.concat(parts)
    if weighted:
        notes.append("The rows' weights were ignored.")
    return pl.DataFrame(dict(zip(names, map(_typed, cells, attributes), strict=True)))


def _lines(text: TextStream, progress: Progress) -> Iterator[pl.Series]:
    """Each block's lines, less comments and empty ones."""
    for block, share in text.blocks():
        progress("Reading", share)
        lines = pl.Series(block.splitlines(), dtype=pl.Binary).cast(pl.String)
        if b"%" in block:
            lines = lines.str.replace_all(rf"({_QUOTED})|%.*", "$1")
        lines = lines.str.strip_chars()
        yield lines.filter(lines != "")


def _header(file: str, blocks: Iterator[pl.Series]) -> tuple[list[_Attribute], pl.Series]:
    """The attributes, and the rest of the block in which they end."""
    attributes: list[_Attribute] = []
    for lines in blocks:
        for at, line in enumerate(lines):
            if attributes and line.lower() == "@data":
                return attributes, lines[at + 1 :]
            if found := _ATTRIBUTE.match(line):
                words = [found[1], *re.findall(_VALUE, found[3]), ""]
                name, detail = _unquoted(pl.Series(words[:2])).fill_null("?")
                if found[2].lower() == "relational":
                    raise GdvizError(
                        f"{name} in {file} holds a table in each row. Flatten it in Weka first."
                    )
                attributes.append(_Attribute(name, found[2].lower(), detail))
    raise GdvizError(f"{file} starts as ARFF, but lacks @attribute or @data. Get a whole copy.")


def _cells(file: str, lines: pl.Series, attributes: Sequence[_Attribute]) -> pl.DataFrame:
    width = len(attributes)
    require_memory(_BYTES_PER_CELL * len(lines) * width, file, "Use fewer rows or columns.")
    found = lines.str.extract_all(_VALUE)
    counts = found.list.len().to_numpy().astype(np.intp)
    values = _unquoted(found.explode().drop_nulls())
    sparse = lines.str.starts_with("{").to_numpy()
    rows = np.repeat(np.arange(len(lines)), counts)
    columns = np.arange(len(values)) - (np.cumsum(counts) - counts)[rows]
    # A sparse row alternates a column's position and its value.
    positions = np.flatnonzero(sparse[rows] & (columns % 2 == 0))
    unclosed = (counts % 2 == 1) | ~lines.str.ends_with("}").to_numpy()
    wrong = np.where(sparse, unclosed, counts != width)
    named = values.gather(positions).cast(pl.UInt32, strict=False).fill_null(width).to_numpy()
    wrong[rows[positions[named >= width]]] = True
    if wrong.any():
        raise GdvizError(
            f"The row {quoted(lines[int(wrong.argmax())])} in {file} does not match its "
            f"{counted(width, 'attribute')}. Write ? for a missing value, and put quotes around "
            "values that hold spaces or commas."
        )
    columns[positions + 1] = named
    held = np.delete(np.arange(len(values)), positions)
    # What a sparse row omits is 0, which for a nominal attribute is its first level.
    omitted = pl.Series([a.detail if a.type == "{" else "0" for a in attributes])
    sources = np.tile(len(values) + np.arange(width)[:, None], len(lines))
    sources[columns[held], rows[held]] = held
    values = pl.concat([values, omitted], rechunk=True)
    return pl.DataFrame({str(at): values.gather(source) for at, source in enumerate(sources)})


def _unquoted(values: pl.Series) -> pl.Series:
    values = values.set(values == "?", None)
    if not values.str.contains("^['\"]").any():
        return values
    bare = values.str.replace(r"""^'(.*)'$|^"(.*)"$""", "$1$2")
    escapes = {r"\n": "\n", r"\r": "\r", r"\t": "\t"} | {f"\\{sign}": sign for sign in "\\'\"%"}
    return bare.str.replace_many(escapes)


def _typed(cells: pl.Series, attribute: _Attribute) -> pl.Series:
    """Cells that are not as declared stay text, to be judged like those of any other table."""
    typed = cells
    if attribute.type == "{":
        typed = cells.cast(pl.Categorical)
    elif attribute.type == "date" and attribute.detail:
        pattern = re.sub("|".join(_DATE_FIELDS), lambda x: _DATE_FIELDS[x[0]], attribute.detail)
        with suppress(pl.exceptions.PolarsError):
            typed = cells.str.to_datetime(pattern)
            typed = typed if "%H" in pattern else typed.dt.date()
    elif attribute.type in ("numeric", "real", "integer"):
        typed = cells.cast(pl.Float64, strict=False)
    return typed if typed.null_count() == cells.null_count() else cells
