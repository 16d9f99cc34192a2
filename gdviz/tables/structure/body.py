"""Telling a row of data from a row of names, by what the rows further down hold."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from gdviz.tables.formats.records import Record, usual_width
from gdviz.tables.kinds.columns import to_float
from gdviz.tables.kinds.spellings import Shape, shape
from gdviz.tables.names import require_few_columns

_JUDGED_COLUMNS = 200
_YEAR = re.compile(r"(?:18|19|20)\d\d")


class BodySample:
    """What the lower rows of the head hold, against which the upper rows are judged."""

    def __init__(self, rows: Sequence[Record]) -> None:
        self.width = usual_width(rows)[0]
        require_few_columns(self.width)
        even = [row for row in rows if len(row.cells) == self.width]
        even = [row for row in even if not row.is_comment] or even
        lower = even[len(even) // 2 :][: max(5, 1_000 // self.width)]
        self.columns = list(zip(*(row.cells[:_JUDGED_COLUMNS] for row in lower), strict=True))
        self.typed: dict[int, Shape] = {}
        for position, cells in enumerate(self.columns):
            votes = Counter(shape(cell) for cell in cells)
            usual: Shape = "date" if votes["date"] > votes["number"] else "number"
            if votes[usual] and votes[usual] >= votes["word"]:
                self.typed[position] = usual

    def count_matches(self, row: Record) -> tuple[int, int]:
        """How many cells match their column of numbers or dates, and how many do not."""
        found = [
            (shape(row.cells[at]), usual) for at, usual in self.typed.items() if at < len(row.cells)
        ]
        matches = sum(seen == usual for seen, usual in found)
        return matches, sum(seen != "blank" for seen, _ in found) - matches

    def holds(self, row: Record) -> bool:
        """Whether the row is surely data."""
        if row.is_comment or len(row.cells) < 0.6 * self.width:
            return False
        if not self.typed:
            return self.repeated_words(row) > self.width / 2
        matches, mismatches = self.count_matches(row)
        return matches > mismatches and 2 * matches >= len(self.typed)

    def repeated_words(self, row: Record) -> int:
        """How many of the row's words come again, more than once, in their own columns."""
        pairs = zip(row.cells, self.columns, strict=False)
        return sum(cells.count(cell) > 1 and shape(cell) == "word" for cell, cells in pairs)


def is_numbered_header(row: Record, below: Record) -> bool:
    """Names such as 2019, 2020, 2021, a row of wavelengths, or the 0, 1, 2 that pandas writes."""
    pairs = zip(row.cells[:_JUDGED_COLUMNS], below.cells, strict=False)
    numbered = [pair for pair in pairs if shape(pair[0]) == "number"]
    names, values = [pair[0] for pair in numbered], [pair[1] for pair in numbered]
    if len(names) < 2 or not _in_order(names):
        return False
    if all(map(_YEAR.fullmatch, names)):
        return not any(map(_YEAR.fullmatch, values))
    labelled = len(names) < len(row.cells) and shape(row.cells[0]) != shape(below.cells[0])
    first = 1 if labelled and names[0] == "1" else 0
    if names == [str(first + count) for count in range(len(names))]:
        fractions = any(re.search("[.,]", value) for value in values)
        if labelled or (len(names) > 2 and fractions and (len(names) > 3 or not _in_order(values))):
            return True
    return len(names) >= (4 if labelled else 10) and not _in_order(values)


def _in_order(cells: Sequence[str]) -> bool:
    steps = [after - before for before, after in pairwise(map(to_float, cells))]
    return all(step > 0 for step in steps) or all(step < 0 for step in steps)
