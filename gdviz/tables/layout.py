"""Finding the names and the first row of data among a table's first records."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from gdviz.support.errors import GdvizError
from gdviz.support.words import counted
from gdviz.tables.names import folded, require_few_columns
from gdviz.tables.records import Record, usual_width
from gdviz.tables.spellings import UNIT, Shape, quoted, shape

_JUDGED_COLUMNS = 200
_METADATA = re.compile(
    r"(?i).*[:=]$|sep=|(?:source|exported|generated|created|author|title|report|version)\b"
)
_RULER = re.compile(r"[-=_:+| ]*[-=_]{3}[-=_:+| ]*")


@dataclass(frozen=True)
class Layout:
    names: list[str]
    """As written: blank where a column has none."""
    header_row: int
    first_line: int
    """Where the data starts, counted from 0."""
    repeats: list[list[str]]
    """The header's rows, which may come again further down."""
    sample: list[list[str]]
    """The first rows of data."""


class _Body:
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

    def tally(self, row: Record) -> tuple[int, int]:
        """How many of the row's cells suit their column of numbers or dates, and how many clash."""
        found = [
            (shape(row.cells[at]), usual) for at, usual in self.typed.items() if at < len(row.cells)
        ]
        suit = sum(seen == usual for seen, usual in found)
        return suit, sum(seen != "blank" for seen, _ in found) - suit

    def holds(self, row: Record) -> bool:
        """Whether the row is surely data."""
        if row.is_comment or len(row.cells) < 0.6 * self.width:
            return False
        if not self.typed:
            return self.recur(row) > self.width / 2
        suit, clash = self.tally(row)
        return suit > 2 * clash and 2 * suit >= len(self.typed)

    def recur(self, row: Record) -> int:
        """How many of the row's words come again, more than once, in their own columns."""
        pairs = zip(row.cells, self.columns, strict=False)
        return sum(cells.count(cell) > 1 and shape(cell) == "word" for cell, cells in pairs)


def find_layout(
    head: Sequence[Record],
    header_row: int | None,
    expected: Collection[str],
    aligned: bool,
    notes: list[str],
) -> Layout:
    """`expected` are names to look for. `aligned` says that spaces part the cells."""
    rows = [row._replace(cells=[cell.strip() for cell in row.cells]) for row in head]
    end = rows[-1].line + 1 if rows else 0
    rows = [row for row in rows if any(row.cells) and not _RULER.fullmatch("".join(row.cells))]
    if not rows:
        raise GdvizError("The table is empty. Choose one with rows of data.")
    body = _Body([row for row in rows if row.line >= (header_row or 0)] or rows)
    if header_row is None:
        at = _named_header(rows, expected)
        at = _likeliest_header(rows, body, aligned, notes) if at is None else at
    else:
        at = _chosen_header(rows, header_row)
    if at is None:
        start = next((i for i, row in enumerate(rows) if not _is_preamble(row, body)), 0)
        _note_skipped(rows[:start], "above the data", notes)
        sample = [row.cells for row in rows[start:]]
        return Layout([""] * body.width, 0, rows[start].line, [], sample)
    header, start = rows[at], at + 1
    names, above = _uncommented(header, aligned), rows[:at]
    if above and above[-1].line == header.line - 1 and _needs_groups(names, above[-1]):
        names = _joined(above.pop().cells, names, notes)
    _note_skipped(above, "above the header", notes)
    while start < min(len(rows) - 1, at + 4) and _is_subheading(rows[start], body):
        if (
            _needs_groups(rows[start].cells, header)
            and not _are_units(rows[start])
            and not all(names)
        ):
            names = _joined(names, rows[start].cells, notes)
        else:
            _note_skipped([rows[start]], "of units or labels under the header", notes)
        start += 1
    sample = [row.cells for row in rows[start:]]
    names = _widened(names, sample, body, header_row is not None, notes)
    first_line = next((row.line for row in head if row.line > rows[start - 1].line), None)
    repeats = [row.cells for row in rows[at:start]]
    # A header may span lines. With no record after it, there is no data wherever that starts.
    return Layout(names, header.line + 1, first_line or end + 10**6, repeats, sample)


def _chosen_header(rows: Sequence[Record], header_row: int) -> int | None:
    at = next((at for at, row in enumerate(rows) if row.line == header_row - 1), None)
    if at is None and header_row:
        raise GdvizError(
            f"Line {header_row:,} holds no names. Set the header row to the line that does, "
            "counted from 1, or to 0 for none."
        )
    return at


def _named_header(rows: Sequence[Record], expected: Collection[str]) -> int | None:
    wanted = {folded(name) for name in expected}
    hits = [len(wanted.intersection(map(folded, row.cells))) for row in rows[:60] if wanted]
    return hits.index(max(hits)) if hits and 2 * max(hits) > len(wanted) else None


def _likeliest_header(
    rows: Sequence[Record], body: _Body, aligned: bool, notes: list[str]
) -> int | None:
    data = next((at for at, row in enumerate(rows) if body.holds(row)), len(rows))
    if not body.typed:
        data = min(data, 30)
    if (later := _header_under_metadata(rows, data, body)) is not None:
        return later
    candidates = [at for at in range(data) if _could_name(rows[at], body, aligned)]
    if data < len(rows) - 1 and _is_numbered_header(rows[data], rows[data + 1], body):
        if all(_filled(rows[at]) < _filled(rows[data]) for at in candidates):
            notes.append(
                f"The numbers in line {rows[data].line + 1} were read as names. "
                "If they are data, set the header row to 0."
            )
            return data
    plain = [at for at in candidates if not rows[at].is_comment]

    def merit(at: int) -> tuple[float, bool]:
        row = rows[at]
        units = at - 1 in plain and _filled(rows[at - 1]) + 1 >= _filled(row) and _are_units(row)
        names = len({cell for cell in row.cells[: body.width + 1] if shape(cell) == "word"})
        # An unnamed index column costs the true header one name.
        names += (
            bool(not row.cells[0] and all(row.cells[1:])) + (len(row.cells) == body.width - 1) / 2
        )
        apart = at + 1 < data and rows[at + 1].line > row.line + 1
        return (0 if units else min(names, body.width)), not (
            apart or _METADATA.match(row.cells[0])
        )

    return max(plain, key=merit) if plain else max(candidates, default=None)


def _could_name(row: Record, body: _Body, aligned: bool) -> bool:
    cells = _uncommented(row, aligned)
    suit, clash = body.tally(row._replace(cells=cells))
    if row.is_comment and (len(cells) != body.width or suit or ": " in cells[0]):
        return False
    if aligned and len(cells) > body.width:
        return False
    filled = sum(map(bool, cells))
    enough = filled >= min(2, body.width) or (body.width == len(cells) == 2 and not cells[0])
    words = any(shape(cell) != "number" and cell for cell in cells)
    sparse_data = body.typed and not clash and (suit or body.recur(row) or not all(cells))
    return enough and words and len(cells) >= body.width / 2 and not sparse_data


def _header_under_metadata(rows: Sequence[Record], data: int, body: _Body) -> int | None:
    """Metadata such as `Version,2` can pass for data, until a row of names follows it."""
    for at in range(data + 1, min(data + 25, len(rows) - 1)):
        row = rows[at]
        suit, clash = body.tally(row)
        if suit or not clash or _filled(row) < body.width or body.recur(row):
            continue
        if len(set(row.cells)) < body.width or any(row.cells == r.cells for r in rows[:at]):
            return None
        apart = row.line > rows[at - 1].line + 1
        thin = all(_filled(above) < body.width for above in rows[:at])
        labelled = bool(_METADATA.match(rows[0].cells[0])) and at <= len(rows) / 2
        named = any(_could_name(above, body, False) for above in rows[:data])
        if (thin or labelled or (apart and not named)) and body.holds(rows[at + 1]):
            return at
    return None


def _is_numbered_header(row: Record, below: Record, body: _Body) -> bool:
    """Names such as 2019, 2020, 2021, or the 0, 1, 2 that pandas writes."""
    suit, clash = body.tally(row)
    if clash and shape(row.cells[0]) == "word" and all(shape(c) != "word" for c in body.columns[0]):
        return 0 in body.typed and _steps(row) is not None
    steps = _steps(row)
    if steps is None or _steps(below) is not None:
        return False
    fractions = any(not cell.lstrip("-").isdigit() for cell in below.cells[-len(steps) :])
    if steps[0] >= 1800 and steps[-1] <= 2100:
        return not any(
            c.isdigit() and 1800 <= int(c) <= 2100
            for c in below.cells[-len(steps) :]
            if len(c) == 4
        )
    counts = steps == list(range(len(steps))) and (fractions or not row.cells[0])
    return (counts and (len(steps) > 2 or not row.cells[0])) or (suit >= 8 and len(steps) >= 8)


def _steps(row: Record) -> list[int] | None:
    """The row's numbers, if they are whole and rise."""
    numbers = [cell for cell in row.cells if shape(cell) == "number"]
    if len(numbers) < 2 or not all(re.fullmatch("[0-9]{1,9}", cell) for cell in numbers):
        return None
    steps = [int(cell) for cell in numbers]
    gaps = {after - before for before, after in pairwise(steps)}
    return steps if min(gaps) > 0 and (len(gaps) == 1 or steps[0] >= 1800) else None


def _is_preamble(row: Record, body: _Body) -> bool:
    if row.is_comment:
        return len(row.cells) != body.width or not body.tally(row)[0]
    return not body.tally(row)[0] and (
        len(row.cells) != body.width or _filled(row) == 1 < body.width
    )


def _is_subheading(row: Record, body: _Body) -> bool:
    suit, clash = body.tally(row)
    if suit or not body.typed or body.recur(row) or row.is_comment:
        return False
    return _are_units(row) or (clash > 1 and len(set(row.cells)) > 2)


def _are_units(row: Record) -> bool:
    cells = [cell for cell in row.cells if cell.strip("-–")]
    return 2 * sum(bool(UNIT.fullmatch(cell)) for cell in cells) >= max(len(cells), 1)


def _filled(row: Record) -> int:
    return sum(map(bool, row.cells))


def _uncommented(row: Record, aligned: bool) -> list[str]:
    """NumPy writes its header as a comment. In `# of rooms` the sign is part of the name."""
    first, *others = row.cells
    if aligned and first in ("#", "%", "//") and others:
        return others
    return [re.sub(r"^(?:#|//|%) +(?!of )", "", first), *others]


def _needs_groups(names: Sequence[str], above: Record) -> bool:
    unclear = len(set(names)) < len(names) or not all(names)
    return (
        unclear and _filled(above) > 1 and not above.is_comment and len(above.cells) == len(names)
    )


def _joined(upper: Sequence[str], lower: Sequence[str], notes: list[str]) -> list[str]:
    """One row of names out of two. A group's label stands above its first column only."""
    notes.append("The two header rows were joined into one row of names.")
    counts = Counter(lower)
    groups = accumulate(upper, lambda last, label: label or last)
    return [
        (name if counts[name] == 1 else f"{group} {name}".strip()) if name else label
        for label, group, name in zip(upper, groups, lower, strict=False)
    ]


def _widened(
    names: list[str], sample: list[list[str]], body: _Body, chosen: bool, notes: list[str]
) -> list[str]:
    """As many names as there are columns."""
    lacking = body.width - len(names)
    even = [cells for cells in sample if len(cells) == body.width]
    if lacking <= 0 or not any(any(cells[len(names) :]) for cells in even):
        return names + [""] * lacking
    labels = [cells[0] for cells in even]
    counting = all(label.isdigit() for label in labels) and labels == sorted(
        labels, key=lambda x: (len(x), x)
    )
    if (
        lacking == 1
        and len(set(labels)) == len(labels)
        and (counting or 0 not in body.typed or body.typed[0] == "date")
    ):
        notes.append("The header is one name short, so the first column was read as row names.")
        return ["", *names]
    if not chosen:
        raise GdvizError(
            f"The header has {counted(len(names), 'name')} but the rows have {body.width:,} cells, "
            f"as in {quoted(' | '.join(even[0]))}. Put quotes around cells that hold the "
            "separator, or set the header row to read the extra cells as unnamed columns."
        )
    return names + [""] * lacking


def _note_skipped(rows: Sequence[Record], where: str, notes: list[str]) -> None:
    if rows:
        first = quoted(" ".join(filter(None, rows[0].cells)))
        more = " and what follows" if len(rows) > 1 else ""
        notes.append(f"Skipped {counted(len(rows), 'line')} {where}: {first}{more}.")
