"""Text to records of cells, one by one: for a file's head, and for lines with odd quotes."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gdviz.support import limits
from gdviz.tables.formats.sources import long_cell_error
from gdviz.tables.kinds.spellings import is_number

ANY_GAP = r"[ \t]+"
WIDE_GAP = r"[ \t]{2,}|\t"

_COMMENT = re.compile(r"#(?![\w/]+[!?]?$)|//|% ")
_NUMERAL = re.compile(r"\s*[-+]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?[%*#]?\s*")


class Record(NamedTuple):
    line: int
    """Where it starts, counted from 0."""
    cells: list[str]
    stray_quote: bool = False
    as_prose: bool = False
    """Whether it is spaced like a sentence. Known only in the head of a text file."""

    @property
    def is_comment(self) -> bool:
        return bool(self.cells and _COMMENT.match(self.cells[0]))


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'
    gap: str = ANY_GAP
    """What parts the cells where the separator is a space."""

    def is_prose(self, line: str) -> bool:
        """Whether it is not aligned in columns, and has a space after some separator."""
        if self.separator == " ":
            return not re.search(WIDE_GAP, line.strip())
        spaced = f"{self.separator} "
        return spaced in line and f"{spaced} " not in line and self.quote not in line


def split_lines(text: str) -> list[str]:
    return io.StringIO(text.replace("\r\r\n", "\r\n"), newline="").readlines()


def records(lines: Sequence[str], dialect: Dialect) -> Iterator[Record]:
    """A quote that does not close properly is kept as a letter, and never swallows other lines."""
    if dialect.separator == " ":
        yield from _aligned_records(lines, dialect)
        return
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_CELL_CHARACTERS))
    separator, quote = dialect.separator, dialect.quote
    at = 0
    while at < len(lines):
        start = at
        rest = map(lines.__getitem__, range(start, len(lines)))
        reader = csv.reader(
            rest, delimiter=separator, quotechar=quote, skipinitialspace=True, strict=True
        )
        try:
            for cells in reader:
                end = start + reader.line_num
                if end > at + 1 and _are_whole_rows(lines[at:end], separator):
                    break
                yield Record(at, cells)
                at = end
        except csv.Error:
            pass
        # Resume at the line that failed, which may start a valid record. Parse those before alone.
        resume = min(max(start + reader.line_num - 1, at + 1), len(lines))
        for line in range(at, resume):
            yield _lenient_record(line, lines[line].rstrip("\r\n"), dialect)
        at = resume


def _lenient_record(at: int, line: str, dialect: Dialect) -> Record:
    separator, quote = re.escape(dialect.separator), dialect.quote
    cell = (
        rf" *{quote}((?:[^{quote}]|{quote}{quote})*+){quote} *(?={separator}|$)|([^{separator}]*)"
    )
    found = re.findall(rf"{separator}(?:{cell})", dialect.separator + line)
    if any(len(inner + bare) > limits.MAX_CELL_CHARACTERS for inner, bare in found):
        raise long_cell_error()
    cells = [inner.replace(2 * quote, quote) or bare for inner, bare in found]
    return Record(at, cells, any(bare.lstrip().startswith(quote) for _, bare in found))


def _are_whole_rows(lines: Sequence[str], separator: str) -> bool:
    """Whether lines inside one pair of quotes are really rows, between two stray quotes."""
    first, *others = (
        [is_number(c.strip().strip('"')) for c in line.split(separator)] for line in lines[:6]
    )
    alike = sum(pattern == first for pattern in others)
    return len(first) > 1 and any(first) and alike > len(others) / 2


def _aligned_records(lines: Sequence[str], dialect: Dialect) -> Iterator[Record]:
    bare = r"[^ \t]+" if dialect.gap == ANY_GAP else r"[^ \t]+(?: [^ \t]+)*"
    cell = re.compile(rf'"((?:[^"]|"")*+)"(?![^ \t])|({bare})')
    for at, line in enumerate(lines):
        found = cell.findall(line.rstrip("\r\n"))
        yield Record(at, [inner.replace('""', '"') or word for inner, word in found])


def usual_width(rows: Sequence[Record]) -> tuple[int, float]:
    """The commonest number of cells, and the share of rows that have it."""
    filled = [row for row in rows if any(row.cells)]
    filled = [row for row in filled if not row.is_comment] or filled
    widths = [len(row.cells) for row in filled]
    if len(set(widths)) > 1:
        widths = _widths_less_remarks(without_legend(filled))
    # Titles and metadata come first, so later rows count for more.
    votes: Counter[int] = Counter()
    for position, count in enumerate(widths):
        votes[count] += 2 if 2 * position >= len(widths) - 1 else 1
    if not votes:
        return 1, 0.0
    width = max(votes, key=lambda count: (votes[count], count))
    return width, votes[width] / votes.total()


def without_legend(rows: Sequence[Record]) -> Sequence[Record]:
    """Less the lines of words below a short table of numbers, which could outvote it."""
    for end in range(len(rows), max(len(rows) // 3, 2), -1):
        if any(map(_NUMERAL.fullmatch, rows[end - 1].cells)):
            return rows[:end]
    return rows


def _widths_less_remarks(rows: Sequence[Record]) -> list[int]:
    """Words that trail some rows are no column, if the names end where the other rows do."""
    named = {len(row.cells) for row in rows if not any(map(_NUMERAL.fullmatch, row.cells))}
    data = [row.cells for row in rows if any(map(_NUMERAL.fullmatch, row.cells))]
    ends = {(len(cells), _word(cells[-1])) for cells in data if len(cells) in named}

    def width(cells: list[str]) -> int:
        at = len(cells)
        while at > 1 and _word(cells[at - 1]) and (at, _word(cells[at - 1])) not in ends:
            at -= 1
        return at if len(cells) not in named and (at, _word(cells[at - 1])) in ends else len(cells)

    return [width(row.cells) for row in rows]


def _word(cell: str) -> str:
    return cell if cell[:1].isalpha() else ""
