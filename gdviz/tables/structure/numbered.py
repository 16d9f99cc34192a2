"""Telling names that are numbers, such as years or wavelengths, from a first row of data."""

import math
import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from gdviz.tables.formats.records import Record
from gdviz.tables.kinds.columns import to_float
from gdviz.tables.kinds.spellings import shape

ENOUGH_SIGNS = 2
"""One sign leaves it in doubt."""

_JUDGED_COLUMNS = 200
_JUDGED_ROWS = 30
_OUTSIDE, _APART = 0.5, 3
_YEAR = re.compile(r"(?:18|19|20)\d\d")
_UNIT = re.compile(r"(?<=\d) ?[^\d.,]{1,12}$")


def signs_of_names(row: Record, below: Sequence[Record]) -> set[str]:
    """The ways in which the row's numbers are like names, and unlike the rows below."""
    cells = row.cells[:_JUDGED_COLUMNS]
    numbered = [at for at, cell in enumerate(cells) if shape(cell) == "number"]
    names = [cells[at] for at in numbered]
    years = _are_years(names)
    if not (years or (len(names) > 1 and _in_order(names))):
        return set()
    below = [other for other in below[:_JUDGED_ROWS] if len(other.cells) > numbered[-1]]
    rows = [[other.cells[at] for at in numbered] for other in below]
    if not rows:
        return set()

    def only_here(test: Callable[[Sequence[str]], bool]) -> bool:
        return test(names) and 3 * sum(map(test, rows)) <= len(rows)

    # A word or a blank above a column of something else, as in the corner of a matrix.
    corner = 0 not in numbered and shape(cells[0]) != shape(below[-1].cells[0])
    words = {cell for cell in cells if shape(cell) == "word"}
    labelled = corner or bool(words.difference(*(other.cells for other in below)))
    columns = [[*filter(math.isfinite, map(_value, column))] for column in zip(*rows, strict=True)]
    if not corner and all(_value(name) in seen for name, seen in zip(names, columns, strict=True)):
        return set()
    several = len(names) > 2 or (years and len(names) > 1)
    counting = names in ([str(first + n) for n in range(len(names))] for first in (0, 1))
    telling, ordered = several or labelled or len(cells) == 1, only_here(_in_order)
    found = {
        "years": only_here(_are_years),
        "regular": only_here(_are_regular) or (corner and counting),
        "units": only_here(lambda cells: all(map(_UNIT.search, cells))),
        "whole": telling and all(map(_is_whole_above_fractions, names, columns)),
        "long": ordered and len(names) >= (4 if corner else 10),
    }
    distance = min(map(_distance, names, columns)) if telling else 0
    # A total is apart too, but not by so much, and it rises and falls with the other rows.
    patterned = any(found.values()) or distance > (_APART if ordered else 10 * _APART)
    found["placed"] = found["long"] or (patterned and (corner or (labelled and several)))
    found["apart"] = distance > (_OUTSIDE if ordered and len(names) > 3 else _APART)
    return {sign for sign, holds in found.items() if holds}


def are_more_names(row: Record, above: Record, below: Sequence[Record], grouped: bool) -> bool:
    """Whether numbers under a row of names are names too. `grouped` names lack a second row."""
    signs = signs_of_names(row, below)
    if len(signs) < ENOUGH_SIGNS:
        return False
    if grouped and signs & {"years", "regular"}:
        return True
    numbers = [cell for cell in above.cells if shape(cell) == "number"]
    # Wavelengths may stand under wavenumbers, but under years a row that is apart is a total.
    if len(numbers) > 1:
        return "apart" in signs and not _are_years(numbers)
    return {"regular", "whole", "apart"} <= signs


def _value(cell: str) -> float:
    return to_float(_UNIT.sub("", cell[:100]))


def _steps(cells: Sequence[str]) -> list[float]:
    return [after - before for before, after in pairwise(map(_value, cells))]


def _in_order(cells: Sequence[str]) -> bool:
    steps = _steps(cells)
    return all(step > 0 for step in steps) or all(step < 0 for step in steps)


def _are_years(cells: Sequence[str]) -> bool:
    """In order, though they may come again under each label of a row above."""
    distinct = list(dict.fromkeys(cells))
    varied = len(cells) == 1 or len(distinct) > 1
    return varied and all(map(_YEAR.fullmatch, cells)) and _in_order(distinct)


def _are_regular(cells: Sequence[str]) -> bool:
    """Evenly spaced, or years that are close together."""
    steps = _steps(cells)
    if steps and _are_years(cells) and max(map(abs, steps)) <= 10:
        return True
    return len(steps) > 1 and steps[0] != 0 and all(math.isclose(x, steps[0]) for x in steps)


def _is_whole_above_fractions(name: str, values: Sequence[float]) -> bool:
    return name.isdigit() and 2 * sum(not value.is_integer() for value in values) > len(values)


def _distance(name: str, values: Sequence[float]) -> float:
    """From the column's middle, in ranges, or else below its least value, as a factor."""
    # The next value may be a name too.
    others = set(values[1:])
    if len(others) < 3:
        return 0
    low, high, value = min(others), max(others), _value(name)
    return max(abs(value - (low + high) / 2) / (high - low), low / value / 2 if value > 0 else 0)
