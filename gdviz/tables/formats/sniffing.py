"""Which separator and quotes a text file uses."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gdviz.support.errors import GdvizError
from gdviz.tables.formats.records import ANY_GAP, WIDE_GAP, Dialect, records, usual_width
from gdviz.tables.kinds.spellings import is_number, shape

_SEPARATORS = "\t;|,"
_NAMES = {"\\t": "\t", "tab": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}
_CLOSE = 0.05
_SPACED_NUMBERS = re.compile(r"\d {2,}-?\d")


class _Trial(NamedTuple):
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
    trials = [_tried(lines, _with_quote(sign, text)) for sign in _SEPARATORS if sign in text]
    trials = [trial for trial in trials if trial.evenness > 0.3]
    if _is_one_column_of_numbers(lines):
        if not trials:
            return Dialect(",")
        notes.append(
            "The commas were read as part of the numbers in one column. "
            "If they part two columns, set the separator."
        )
        return Dialect("\t")
    if not trials and len(lines) > 1 and all(_is_wrapped(line.strip()) for line in lines[:2]):
        raise GdvizError(
            "Each whole line is in quotes, as if it were one cell. Split the cells in a "
            "spreadsheet (Text to Columns) and save again, or set the separator to keep one column."
        )
    best = _best(trials) if trials else None
    if " " in text and (best is None or best.values < 0.9):
        aligned = _aligned(lines)
        if aligned.evenness > 0.6 and _is_better_aligned(aligned, best, text):
            return aligned.dialect
    return best.dialect if best else Dialect(min(",;\t|", key=text.count))


def _is_better_aligned(aligned: _Trial, best: _Trial | None, text: str) -> bool:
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


def _is_wrapped(line: str) -> bool:
    return line.startswith('"') and line.endswith('"') and bool(re.search(r"[,;\t][^ ]", line))


def _with_quote(separator: str, text: str) -> Dialect:
    sign = re.escape(separator)
    wrapped = re.findall(rf"(?m)(?:^|{sign}) ?'[^'\n]*'(?={sign}|\r?$)", text)
    single = len(wrapped) > 1 and 2 * len(wrapped) >= 0.9 * text.count("'") > text.count('"')
    return Dialect(separator, "'" if single and separator != "'" else '"')


def _tried(lines: Sequence[str], dialect: Dialect) -> _Trial:
    rows = list(records(lines, dialect))
    width, evenness = usual_width(rows)
    if width == 1:
        return _Trial(dialect, 0.0, 0.0)
    even = [row for row in rows if len(row.cells) == width and not row.is_comment]
    shapes = [shape(cell.strip()) for row in even[1:][-10:] or even for cell in row.cells[:50]]
    filled = [found for found in shapes if found != "blank"]
    return _Trial(dialect, evenness, sum(found != "word" for found in filled) / max(len(filled), 1))


def _aligned(lines: Sequence[str]) -> _Trial:
    """Single spaces lie inside cells, as in `New York`, where that gives more even rows."""
    narrow, wide = (_tried(lines, Dialect(" ", gap=gap)) for gap in (ANY_GAP, WIDE_GAP))
    return wide if wide.evenness > narrow.evenness and wide.values >= narrow.values else narrow


def _best(trials: list[_Trial]) -> _Trial:
    """The most even split. A comma inside numbers or names can be as even as the separator."""
    top = max(trial.evenness for trial in trials)
    rivals = [trial for trial in trials if trial.evenness >= top - _CLOSE]
    # A tab or semicolon on every line is no accident, if it leaves whole values.
    for trial in rivals:
        if trial.values and (trial.dialect.separator != "," or trial is rivals[-1]):
            others = [rival.values for rival in rivals if rival is not trial]
            if trial.values >= max(others, default=0) or trial.values >= 0.4:
                return trial
    return max(rivals, key=lambda trial: trial.evenness)


def _is_one_column_of_numbers(lines: Sequence[str]) -> bool:
    """One name above cells such as `1,5` or `1 234`."""
    name, *cells = (line.strip() for line in lines)
    cells = [cell for cell in cells if shape(cell) != "blank"]
    one_word = len(name.split()) == 1 or not any(" " in cell for cell in cells)
    if not (cells and name and one_word) or re.search(r"[,;\t|#]", name) or is_number(name):
        return False
    number = r"[-+]?(?:\d+(?:[.,]\d+)?|\d{1,3}(?:[., ]\d{3})+(?:[.,]\d+)?)"
    return all(re.fullmatch(number, cell) for cell in cells)
