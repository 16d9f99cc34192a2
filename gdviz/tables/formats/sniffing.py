"""Which separator and quotes a text file uses."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from gdviz.support.errors import GdvizError
from gdviz.tables.formats.records import ANY_GAP, WIDE_GAP, Dialect, records, usual_width
from gdviz.tables.kinds.spellings import CURRENCY, DURATION_IN_WORDS, is_measure, is_number, shape
from gdviz.tables.kinds.units import convertible

_SEPARATORS = "\t;|,"
_NAMES = {"\\t": "\t", "tab": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}
_CLOSE = 0.05
_DIGIT_FIRST = re.compile(r"[-+−]?\.?\d")
_WITH_WORDS = re.compile(
    r"[-+−]?[\d.,]+(?: \d{3})*(?:[eE][-+]?\d+)? (?P<unit>(?:[^\W\d]|[°%])\D*\d?)"
)
_SPACED_NUMBERS = re.compile(r"\d {2,}-?\d")


class _Candidate(NamedTuple):
    dialect: Dialect
    evenness: float
    """The share of rows that have the usual number of cells."""
    values: float
    """The share of cells that are numbers or dates."""


def sniff(lines: Sequence[str], separator: str | None, notes: list[str]) -> Dialect:
    """The dialect of a file's first lines. `separator` is the user's choice, if any."""
    if separator is not None:
        separator = _NAMES.get(separator.lower(), separator)
        if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
            raise GdvizError("The separator must be one character, such as , or ; or a tab.")
    elif declared := re.match(r'(?i)"?sep=([\t !#-~])', lines[0]):
        separator = declared[1]
    text = "".join(lines)
    if separator == " ":
        return _aligned(lines).dialect
    if separator:
        return _with_quote(separator, text)
    candidates = [
        _score_dialect(lines, _with_quote(sign, text)) for sign in _SEPARATORS if sign in text
    ]
    candidates = [candidate for candidate in candidates if candidate.evenness > 0.3]
    if _is_one_column_of_numbers(lines):
        if not candidates:
            return Dialect(",")
        notes.append(
            "The commas were read as part of the numbers in one column. "
            "If they part two columns, set the separator."
        )
        return Dialect("\t")
    if (
        not candidates
        and len(lines) > 1
        and all(_is_quoted_line(line.strip()) for line in lines[:2])
    ):
        raise GdvizError(
            "Each whole line is in quotes, as if it were one cell. Split the cells in a "
            "spreadsheet (Text to Columns) and save again, or set the separator to keep one column."
        )
    best = _best(candidates) if candidates else None
    if " " in text and (best is None or best.values < 0.9):
        aligned = _aligned(lines)
        spaced = aligned.evenness > 0.6 and _is_better_aligned(aligned, best, text)
        if spaced and not _is_one_spaced_column(lines):
            return aligned.dialect
    return best.dialect if best else Dialect(min(",;\t|", key=text.count))


def _is_better_aligned(aligned: _Candidate, best: _Candidate | None, text: str) -> bool:
    """Spaces also part words, so they count as a separator only between values."""
    if best is None:
        return aligned.values > 0.2 or aligned.dialect.gap == WIDE_GAP
    # Beside a comma or the like, a space is padding.
    if aligned.evenness < best.evenness - _CLOSE or re.search(r"[,;|] | [,;|]", text[-200:]):
        return False
    # Text that was aligned by hand mixes tabs with spaces.
    if best.dialect.separator == "\t" and _SPACED_NUMBERS.search(text[-500:]):
        return aligned.values > best.values
    decimal_commas = best.dialect.separator == "," and aligned.values == 1
    return decimal_commas or aligned.values > (0.4 + best.values if best.values else 0.2)


def _is_one_spaced_column(lines: Sequence[str]) -> bool:
    """Cells such as `4000 m`, `1h 23m` or `31 Jan 2024`, under a name that is not two."""
    rows = [line.strip() for line in lines if line.strip()]
    names = [row.split() for row in takewhile(lambda row: not _DIGIT_FIRST.match(row), rows)]
    cells = [row for row in rows[len(names) :] if " " in row]
    if not (names and cells) or any(re.search(WIDE_GAP, cell) for cell in cells):
        return False
    if all(re.match(DURATION_IN_WORDS, cell) for cell in cells):
        return True
    if all(shape(cell) == "date" for cell in cells):
        return all(len(name) != len(cells[0].split()) for name in names)
    units = [found["unit"] for found in map(_WITH_WORDS.fullmatch, cells) if found]
    if len(units) < 0.9 * len(cells):
        return False
    if len(names[-1]) != 2:
        return len(names[-1]) == 1 or all(map(is_measure, units))
    alike = all(is_measure(unit) and convertible(unit, units[0]) for unit in units)
    return alike and not names[-1][1].lower().startswith("unit")


def _is_quoted_line(line: str) -> bool:
    return line.startswith('"') and line.endswith('"') and bool(re.search(r"[,;\t][^ ]", line))


def _with_quote(separator: str, text: str) -> Dialect:
    sign = re.escape(separator)
    wrapped = re.findall(rf"(?m)(?:^|{sign}) ?'[^'\n]*'(?={sign}|\r?$)", text)
    single = len(wrapped) > 1 and 2 * len(wrapped) >= 0.9 * text.count("'") > text.count('"')
    return Dialect(separator, "'" if single and separator != "'" else '"')


def _score_dialect(lines: Sequence[str], dialect: Dialect) -> _Candidate:
    rows = list(records(lines, dialect))
    width, evenness = usual_width(rows)
    if width == 1:
        return _Candidate(dialect, 0.0, 0.0)
    even = [row for row in rows if len(row.cells) == width and not row.is_comment]
    shapes = [shape(cell.strip()) for row in even[1:][-10:] or even for cell in row.cells[:50]]
    filled = [found for found in shapes if found != "blank"]
    return _Candidate(
        dialect, evenness, sum(found != "word" for found in filled) / max(len(filled), 1)
    )


def _aligned(lines: Sequence[str]) -> _Candidate:
    """Single spaces lie inside cells, as in `New York`, where that gives more even rows."""
    narrow, wide = (_score_dialect(lines, Dialect(" ", gap=gap)) for gap in (ANY_GAP, WIDE_GAP))
    return wide if wide.evenness > narrow.evenness and wide.values >= narrow.values else narrow


def _best(candidates: list[_Candidate]) -> _Candidate:
    """The most even split. A comma inside numbers or names can be as even as the separator."""
    top = max(candidate.evenness for candidate in candidates)
    tied = [candidate for candidate in candidates if candidate.evenness >= top - _CLOSE]
    # Commas are common inside cells, so prefer another separator that yields numbers or dates.
    for candidate in tied:
        if candidate.values and (candidate.dialect.separator != "," or candidate is tied[-1]):
            others = [other.values for other in tied if other is not candidate]
            if candidate.values >= max(others, default=0) or candidate.values >= 0.4:
                return candidate
    return max(tied, key=lambda candidate: candidate.evenness)


def _is_one_column_of_numbers(lines: Sequence[str]) -> bool:
    """One name above cells such as `1,5`, `1 234` or `2 kg`."""
    name, *cells = (line.strip() for line in lines)
    cells = [cell for cell in cells if shape(cell) != "blank"]
    one_word = len(name.split()) == 1 or not any(" " in cell for cell in cells)
    if not (cells and name and one_word) or re.search(r"[,;\t|#]", name) or is_number(name):
        return False
    number = r"[-+]?(?:\d+(?:[.,]\d+)?|\d{1,3}(?:[., ]\d{3})+(?:[.,]\d+)?)"
    measure = re.compile(rf"(?:{CURRENCY} ?)?{number} ?(?P<unit>[^\d\s,;|]\S*)?")
    found = map(measure.fullmatch, cells)
    return all(cell and (not cell["unit"] or is_measure(cell["unit"])) for cell in found)
