"""A block of lines to a frame of cells. Clean blocks cost one call of polars."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import IntEnum

import polars as pl

from gdviz.tables.formats.records import ANY_GAP, Dialect, records, split_lines
from gdviz.tables.formats.sources import count_bytes
from gdviz.tables.kinds.spellings import NO_NUMBER
from gdviz.tables.kinds.units import UNITS
from gdviz.tables.options import Mark

FAULT = "fault"
"""A column that only the frames of uneven blocks have."""

# Files that hold NUL are refused, so it never occurs inside a cell.
_CELL_DELIMITER = "\0"
_EMPTY_LINE = re.compile(rb"\n(?=\r?\n)")


class Fault(IntEnum):
    NONE = 0
    EMPTY_LINE = 1
    STRAY_QUOTE = 2
    SHORT = 3
    REMARK = 4
    """Words follow the last column."""
    UNPLACED = 5
    """Too many cells, or too few to tell which is which."""
    CUT = 6


@dataclass(frozen=True)
class ParsePlan:
    """How to parse the rows. Columns are called 0, 1, 2 until they are typed."""

    width: int
    mark: Mark
    plain: Mapping[str, str]
    """The columns that seem to hold bare numbers, each with its usual word for missing."""
    numeric: Collection[str]
    """The columns whose first rows hold numbers, bare or not, or else nothing."""

    @property
    def keys(self) -> list[str]:
        return [str(position) for position in range(self.width)]


def parse_block(block: bytes, dialect: Dialect, plan: ParsePlan, as_text: bool) -> pl.DataFrame:
    """Plain columns come as floats where the whole block allows it. All else is text."""
    if _polars_can_parse(block, dialect):
        for numbers in (False,) if as_text or not plan.plain else (True, False):
            frame = _even_rows(block, dialect, plan, numbers)
            if frame is not None:
                return frame
    return _uneven_rows(block, dialect, plan)


def _polars_can_parse(block: bytes, dialect: Dialect) -> bool:
    if dialect.separator == " ":
        runs = (b"  ", b"\t", b"\n ", b" \n", b" \r")
        padded = block.startswith(b" ") or any(run in block for run in runs)
        if padded or dialect.gap != ANY_GAP:
            return False
    quote = dialect.quote.encode()
    if quote not in block:
        return True
    padded = dialect.separator.encode() + b" " + quote in block
    return not padded and count_bytes(block, dialect.quote) % 2 == 0


def _even_rows(
    block: bytes, dialect: Dialect, plan: ParsePlan, numbers: bool
) -> pl.DataFrame | None:
    """None if polars fails, or may have silently padded or merged rows."""
    plain = plan.plain if numbers else {}
    words = {key: word for key, word in plain.items() if word}
    try:
        frame = pl.read_csv(
            block,
            has_header=False,
            separator=dialect.separator,
            quote_char=dialect.quote,
            schema={key: pl.Float64 if key in plain else pl.String for key in plan.keys},
            null_values=words or None,
            decimal_comma=bool(plain) and plan.mark == ",",
        )
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return None
    texts = [frame[key] for key in plan.keys if key not in plain]

    def all_in_texts(sign: str, besides: int = 0) -> bool:
        inside = sum(int(cells.str.count_matches(sign, literal=True).sum()) for cells in texts)
        return count_bytes(block, sign) == inside + besides

    # With a decimal comma, polars still reads the 1.234 that stands for 1234 as a fraction.
    if plain and plan.mark == "," and b"." in block and not all_in_texts("."):
        return None
    # polars pads short rows with nulls, so count the separators to find them.
    if frame[plan.keys[-1]].has_nulls():
        empty = frame.select(pl.all_horizontal(pl.all().is_null())).to_series()
        lines = len(_EMPTY_LINE.findall(b"\n" + block)) if empty.any() else 0
        if not all_in_texts(dialect.separator, (frame.height - lines) * (plan.width - 1)):
            return None
        # `NA,NA` and `,,` are all null too, but must not be taken for empty lines.
        if (words or lines) and empty.sum() != lines:
            return None
        if lines:
            frame = frame.with_columns((empty.cast(pl.Int32) * Fault.EMPTY_LINE.value).alias(FAULT))
    if (
        texts
        and _has_breaks_in_cells(block, dialect, frame.height)
        and any(_may_hide_rows(cells, dialect, plan) for cells in texts)
    ):
        return None
    return frame


def _has_breaks_in_cells(block: bytes, dialect: Dialect, rows: int) -> bool:
    ends = rows - (not block.endswith(b"\n"))
    if b"\r" in block and count_bytes(block, "\r") != ends:
        return True
    return dialect.quote.encode() in block and count_bytes(block, "\n") != ends


def _may_hide_rows(cells: pl.Series, dialect: Dialect, plan: ParsePlan) -> bool:
    broken = cells.filter(cells.str.contains("[\r\n]"))
    separators = broken.str.count_matches(dialect.separator, literal=True)
    return bool(((separators >= plan.width - 1) | broken.str.contains("\r(?:[^\n]|$)")).any())


def _uneven_rows(block: bytes, dialect: Dialect, plan: ParsePlan) -> pl.DataFrame:
    lines, delimiter = _joined_lines(block.decode(), dialect)
    line, width = pl.col("line"), plan.width
    count = line.str.count_matches(delimiter, literal=True) + 1
    # A comment is one cell, however many separators it holds.
    comment = line.str.contains(r"^(?:#|//)(?:\s|#)") & (count != width)
    whole = line.str.replace_all(delimiter, " ", literal=True)
    if lines.select(comment.any()).item():
        lines = lines.with_columns(pl.when(comment).then(whole).otherwise(line))
    parts = line.str.splitn(delimiter, width + 1).struct.rename_fields([*plan.keys, "rest"])
    frame = lines.select(parts, "stray", count=count, empty=line.str.strip_chars(" ") == "")
    frame = frame.unnest("line")
    count, last = pl.col("count"), pl.col(plan.keys[-1])
    long = pl.col("rest").str.strip_chars(delimiter + " ").fill_null("") != ""
    remark = _is_remark(plan, delimiter)
    long &= ~remark
    short = (count < width) & ~pl.col("empty")
    several = short & (count > 1)
    is_last = pl.int_range(pl.len()) == pl.len() - 1
    cut = several & is_last & (short.sum() == 1) & (not block.endswith((b"\n", b"\r")))
    fault = pl.lit(Fault.NONE.value)
    for condition, found in (
        (pl.col("empty"), Fault.EMPTY_LINE),
        (pl.col("stray"), Fault.STRAY_QUOTE),
        (remark, Fault.REMARK),
        (short, Fault.SHORT),
        (long | (several & (dialect.separator == " ")), Fault.UNPLACED),
        (cut, Fault.CUT),
    ):
        fault = pl.when(condition).then(found.value).otherwise(fault)
    rest = pl.col("rest").str.replace_all(delimiter, dialect.separator, literal=True)
    whole_last = pl.when(long).then(last + dialect.separator + rest).otherwise(last)
    return frame.select(*plan.keys[:-1], whole_last, fault.alias(FAULT))


def _is_remark(plan: ParsePlan, delimiter: str) -> pl.Expr:
    """Whether the extra cells are words, and all the others are in their own columns."""
    rest = pl.col("rest").str.strip_chars(delimiter + " ")
    remark = rest.str.contains(r"^[(\[*#]*(?:\p{L}|$)") & ~rest.str.contains(NO_NUMBER)
    cells = pl.col(plan.numeric).str.strip_chars()
    in_place = [cells.str.contains(rf"^\P{{L}}*(?:\d|$)|{NO_NUMBER}")] if plan.numeric else []
    if plan.keys[-1] not in plan.numeric:
        # The last cell is whole if it also ends an even row, which the New of New York does not.
        last = pl.col(plan.keys[-1])
        in_place.append(last.is_in(last.filter(pl.col("count") == plan.width).implode()))
    return pl.all_horizontal(remark, ~rest.is_in(list(UNITS)), *in_place).fill_null(False)


def _joined_lines(text: str, dialect: Dialect) -> tuple[pl.DataFrame, str]:
    """Each record as one string, and the character that parts its cells there."""
    if dialect.quote in text:
        joined, strays = [], []
        for record in records(split_lines(text), dialect):
            joined.append(_CELL_DELIMITER.join(record.cells))
            strays.append(record.stray_quote)
        schema = {"line": pl.String, "stray": pl.Boolean}
        return pl.DataFrame({"line": joined, "stray": strays}, schema), _CELL_DELIMITER
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    lines = pl.Series("line", text.removesuffix("\n").split("\n"))
    delimiter = dialect.separator
    if delimiter == " ":
        delimiter = _CELL_DELIMITER
        lines = lines.str.strip_chars(" \t").str.replace_all(dialect.gap, delimiter)
    return lines.to_frame().with_columns(stray=False), delimiter
