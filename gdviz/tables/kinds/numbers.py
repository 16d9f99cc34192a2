"""Cells of text to numbers: decimal marks, thousands separators, signs and units."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gdviz.support.tally import Tally
from gdviz.tables.kinds.spellings import CURRENCY, GAPS, NUMBER_WITH_UNIT, UNIT, shape
from gdviz.tables.kinds.units import UNITS, convertible
from gdviz.tables.options import AmbiguousNumbers, Mark

OTHER_MARK: dict[Mark, Mark] = {".": ",", ",": "."}
MARK_NAMES = {".": "point", ",": "comma"}
AMBIGUOUS = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"

_SAMPLE = 200
_MOST_CHOICES = 20
_CHOICES = re.compile(r"[1-9][0-9]?(?:, ?[1-9][0-9]?)*|0")
_DIGITS = rf"[.,]?\d(?:[\d.,]|[{GAPS}]\d{{3}})*(?:[eE][-+]?\d+)?"


def _pattern(mark: Mark) -> str:
    group = f"[{OTHER_MARK[mark]}{GAPS}]"
    lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if mark == "." else ""
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+{lakhs})"
    return rf"^[+-]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?$"


PATTERNS = {mark: _pattern(mark) for mark in OTHER_MARK}
_COMPILED = {mark: re.compile(pattern) for mark, pattern in PATTERNS.items()}


@dataclass(frozen=True)
class NumberCells:
    """A column's cells with their units taken off."""

    cells: pl.Series
    unit: str
    """The one that the column is to be in."""
    rows: dict[str, NDArray[np.bool_]]
    """Where each unit was taken off. All can be converted to `unit`."""

    def values(self, mark: Mark) -> pl.Series:
        """Null where a cell is no number with this decimal mark."""
        cells = self.cells
        fits = cells.str.contains(PATTERNS[mark])
        if cells.str.contains(f"[{OTHER_MARK[mark]}{GAPS}]").any():
            cells = cells.str.replace_many([OTHER_MARK[mark], *GAPS], [""])
        if mark == ",":
            cells = cells.str.replace(",", ".", literal=True)
        return cells.cast(pl.Float64, strict=False).set(~fits.fill_null(False), None)

    def mark(self) -> Mark | None:
        """The decimal mark that the cells themselves prove."""
        point, comma = (int(self.cells.str.contains(PATTERNS[mark]).sum()) for mark in OTHER_MARK)
        return _majority_mark(point, comma) or (
            "." if self.rows.keys() & {"$", "£"} and self.doubtful() else None
        )

    def doubtful(self) -> str | None:
        """The first cell such as `1,234`, whose value depends on the decimal mark."""
        found = self.cells.filter(self.cells.str.contains(AMBIGUOUS))
        return found[0] if len(found) else None


def numerals(cells: pl.Series, unit: str = "") -> NumberCells:
    """Take off `unit`, by default the commonest, and the others of its dimension.

    Cells in any other unit keep it, and so are no numbers.
    """
    if not cells.str.contains(r"[^0-9.,eE+-]").any():
        return NumberCells(cells, unit, {})
    if cells.str.contains("[，-９]").any():
        cells = cells.str.replace_many(list("０１２３４５６７８９，－．"), list("0123456789,-."))
    unit = unit or _common_unit(cells)
    rows = {}
    if unit in UNITS:
        written = written_units(cells)
        for other in written.drop_nulls().unique(maintain_order=True):
            if other != unit and convertible(other, unit):
                found = (written == other).fill_null(False)
                rows[other] = found.to_numpy()
                cells = _without(cells, other).zip_with(found, cells)
    if unit and (found := cells.str.contains(unit, literal=True).fill_null(False)).any():
        rows[unit] = found.to_numpy()
        cells = _without(cells, unit)
    if cells.str.contains("[−–(Dd]").any():
        # Typeset minus signs, the brackets of accounts, and the exponents of Fortran.
        cells = cells.str.replace_all("[−–]", "-").str.replace(r"^\(([\d.,].*)\)$", "-$1")
        cells = cells.str.replace(r"^([-+]?\d*\.\d+)[Dd]([-+]?\d+)$", "${1}e$2")
    return NumberCells(cells, unit, rows)


def written_units(cells: pl.Series) -> pl.Series:
    """What each cell holds besides its first number. Null where it has no number."""
    rest = cells.str.replace(_DIGITS, "").str.strip_chars("()+-−–" + GAPS)
    return rest.set(~cells.str.contains(r"\d").fill_null(False), None)


def _without(cells: pl.Series, unit: str) -> pl.Series:
    sign = pl.escape_regex(unit)
    # A unit amid digits, as in 5m30, is not one to take off.
    amid = cells.str.contains(rf"\d\s?{sign}\s?\d").fill_null(False)
    return cells.zip_with(amid, cells.str.replace(rf"\s?{sign}\s?", ""))


def _common_unit(cells: pl.Series) -> str:
    written = cells.drop_nulls()
    sample = written.gather_every(len(written) // _SAMPLE + 1).str.head(60).to_list()
    matches = [match for cell in sample if (match := NUMBER_WITH_UNIT.fullmatch(cell))]
    units = Counter(
        match["before"] or match["after"] or ""
        for match in matches
        if not (match["before"] and match["after"])
    )
    # A few sizes, such as 500 ml and 1 l, are a category. Varied ones are measurements.
    varied = len(set(sample)) > min(10, len(sample) / 2)
    for unit, count in units.most_common():
        if varied:
            count = sum(units[other] for other in units if convertible(other, unit))
        # A word is a unit only where nearly every number has it: `12A` among `12` is a label.
        known = UNIT.fullmatch(unit) or (unit.isalpha() and count >= 10)
        if re.fullmatch(f"{CURRENCY}|%", unit) or (known and count >= 0.9 * len(matches)):
            return unit
    return ""


def proven_mark(texts: pl.Series) -> Mark | None:
    if are_choices(texts.head(_SAMPLE).drop_nulls().to_list()):
        return None
    return numerals(texts.str.strip_chars()).mark()


def are_choices(cells: Sequence[str], among_points: bool = False) -> bool:
    """Whether cells such as `1,3` list the answers to a multiple-choice question.

    `among_points` says that the table's numbers have decimal points, so that less proof will do.
    """
    if "," not in "".join(cells):
        return False
    answers = {cell.strip() for cell in cells if shape(cell) != "blank"}
    if not all(map(_CHOICES.fullmatch, answers)):
        return False
    lists = [[*map(int, answer.split(","))] for answer in answers if "," in answer]
    options = {option for each in lists for option in each}
    if not lists or len(options) > _MOST_CHOICES or any(len({*each}) < len(each) for each in lists):
        return False
    if max(map(len, lists)) > 2:
        return True
    # Halves, as in 1,5 and 2,5, all end alike.
    endings = {each[-1] for each in lists}
    if among_points:
        return endings != {5} and max(options) <= _MOST_CHOICES and len(lists) < len(cells)
    alone = (
        4 * len(answers & {*map(str, options)}) >= 3 * len(options) and str(max(options)) in answers
    )
    return alone and len(lists) > 2 and len(endings) > 1 and all(a < b for a, b in lists)


def written_mark(cells: Sequence[str]) -> Mark | None:
    """The decimal mark that a few cells prove. Much quicker than polars on so few."""
    if are_choices(cells, among_points=True):
        return None
    digits = [
        re.sub(r"^[^\d.,]+|\D+$", "", cell[:100]) for cell in cells if "." in cell or "," in cell
    ]
    point, comma = (sum(map(bool, map(_COMPILED[mark].match, digits))) for mark in OTHER_MARK)
    return _majority_mark(point, comma)


def _majority_mark(point: int, comma: int) -> Mark | None:
    return None if point == comma else "." if point > comma else ","


def agreed_mark(marks: Iterable[Mark | None]) -> Mark | None:
    proven = {mark for mark in marks if mark}
    return proven.pop() if len(proven) == 1 else None


def likelier_mark(name: str, cell: str, separator: str | None, notes: list[str]) -> Mark:
    """Choose for a cell that the file does not settle, say so, or refuse to guess."""
    written: Mark = "," if "," in cell else "."
    readings = {written: cell.replace(",", "."), OTHER_MARK[written]: cell.replace(written, "")}
    if written == "." and separator in (",", " ", None):
        return "."
    likelier: dict[tuple[str | None, Mark], Mark] = {
        (",", ","): ".",
        (";", ","): ",",
        ("\t", "."): ".",
        ("|", "."): ".",
    }
    mark = likelier.get((separator, written))
    if mark is None:
        raise AmbiguousNumbers(
            f"“{cell}” in {name} could mean {readings['.']} or {readings[',']}, and nothing else "
            "in the table settles it. Set the decimal mark: a point (.) for the first, "
            "a comma (,) for the second."
        )
    other = OTHER_MARK[mark]
    note = (
        f"“{cell}” in {name} was read as {readings[mark]}. If it means {readings[other]}, "
        f"set the decimal mark to a {MARK_NAMES[other]} ({other})."
    )
    notes.append(Tally(0, lambda _: note, (name, mark)))
    return mark
