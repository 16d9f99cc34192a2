"""Telling a row of data from a row of names, by what the rows further down hold."""

from collections import Counter
from collections.abc import Sequence

from gdviz.tables.formats.records import Record, usual_width, without_legend
from gdviz.tables.kinds.spellings import Shape, shape
from gdviz.tables.names import require_few_columns

_JUDGED_COLUMNS = 200


class BodySample:
    """What the lower rows of the head hold, against which the upper rows are judged."""

    def __init__(self, rows: Sequence[Record]) -> None:
        self.width = usual_width(rows)[0]
        require_few_columns(self.width)
        even = [row for row in rows if len(row.cells) == self.width]
        even = list(without_legend([row for row in even if not row.is_comment] or even))
        self._rows = even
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

    def new_levels(self, row: Record) -> int:
        """How many of the row's words stand alone in columns whose other cells repeat."""
        count = 0
        for at, cell in enumerate(row.cells[: len(self.columns)]):
            if at not in self.typed and shape(cell) == "word":
                cells = [other.cells[at] for other in self._rows if other.line > row.line]
                count += cell not in cells and 0 < 3 * len(set(cells)) <= len(cells)
        return count

    def repeated_words(self, row: Record) -> int:
        """How many of the row's words come again, more than once, in their own columns."""
        pairs = zip(row.cells, self.columns, strict=False)
        return sum(cells.count(cell) > 1 and shape(cell) == "word" for cell, cells in pairs)
