"""Finding the names and the first row of data among a table's first records."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from gdviz.support.errors import GdvizError
from gdviz.support.words import counted
from gdviz.tables.formats.records import Record
from gdviz.tables.kinds.spellings import UNIT, is_measure, quoted, shape
from gdviz.tables.names import folded
from gdviz.tables.structure.body import BodySample, is_numbered_header

_METADATA = re.compile(
    r"(?i).*[:=]$|sep=|(?:source|exported|generated|created|author|title|report|version)\b"
)
_RULER = re.compile(r"[-=_:+| ]*[-=_]{3}[-=_:+| ]*")


@dataclass(frozen=True)
class Header:
    names: list[str]
    """As written: blank where a column has none."""
    header_row: int
    first_line: int
    """Where the data starts, counted from 0."""
    repeats: list[list[str]]
    """The header's rows, which may come again further down."""
    sample: list[list[str]]
    """The first rows of data."""
    units: dict[int, str] = field(default_factory=dict)
    """What a units row gives, by column."""


def find_header(
    head: Sequence[Record],
    header_row: int | None,
    expected: Collection[str],
    aligned: bool,
    notes: list[str],
) -> Header:
    """`expected` are names to look for. `aligned` says that spaces part the cells."""
    rows = [row._replace(cells=[cell.strip() for cell in row.cells]) for row in head]
    end = rows[-1].line + 1 if rows else 0
    rows = [
        row for row in rows if any(row.cells) and not _RULER.fullmatch(" ".join(row.cells)[:500])
    ]
    if not rows:
        raise GdvizError("The table is empty. Choose one with rows of data.")
    body = BodySample([row for row in rows if row.line >= (header_row or 0)] or rows)
    if header_row is None:
        at = _named_header(rows, expected)
        # A model of col1, col2 scores files that have no header, even ones of words alone.
        unnamed = expected and all(re.fullmatch(r"col\d+", name) for name in expected)
        if at is None and (body.typed or not unnamed):
            at = _likeliest_header(rows, body, aligned)
    else:
        at = _chosen_header(rows, header_row)
    if at is None:
        start = next((i for i, row in enumerate(rows) if not _is_preamble(row, body)), 0)
        _note_skipped(rows[:start], "above the data", notes)
        sample = [row.cells for row in rows[start:]]
        return Header([""] * body.width, 0, rows[start].line, [], sample)
    name_row, start = rows[at], at + 1
    if header_row is None and body.count_matches(name_row)[0]:
        notes.append(
            f"Line {name_row.line + 1:,} was read as names, although it holds numbers or dates. "
            "If it is data, set the header row to 0."
        )
    names, above = _uncommented(name_row, aligned), rows[:at]
    if above and above[-1].line == name_row.line - 1 and _needs_groups(names, above[-1]):
        names = _joined(above.pop().cells, names, notes)
    _note_skipped(above, "above the header", notes)
    units: dict[int, str] = {}
    while start < min(len(rows) - 1, at + 4) and _is_subheading(rows[start], body):
        below = rows[start].cells
        nameless = any(cell and not name for name, cell in zip(names[1:], below[1:], strict=False))
        if nameless and len(below) == len(names):
            names = _joined(names, rows[start].cells, notes)
        else:
            _note_skipped([rows[start]], "of units or labels under the header", notes)
            if _are_units(rows[start]):
                labels = enumerate(cell.strip("()[] ") for cell in below)
                units |= {column: label for column, label in labels if is_measure(label)}
        start += 1
    sample = [row.cells for row in rows[start:]]
    names = _padded_names(names, sample, body, header_row is not None, notes)
    first_line = next((row.line for row in head if row.line > rows[start - 1].line), None)
    repeats = [row.cells for row in rows[at:start]]
    # A quoted name may span lines. If no record follows the header, start past the file's end.
    return Header(names, name_row.line + 1, first_line or end + 10**6, repeats, sample, units)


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


def _likeliest_header(rows: Sequence[Record], body: BodySample, aligned: bool) -> int | None:
    data = next((at for at, row in enumerate(rows) if body.holds(row)), len(rows))
    if not body.typed:
        data = min(data, 30)
    if (later := _header_under_metadata(rows, data, body)) is not None:
        return later
    candidates = [at for at in range(data) if _could_name(rows[at], body, aligned)]
    numbered = data < len(rows) - 1 and is_numbered_header(rows[data], rows[data + 1])
    if numbered and all(_filled(rows[at]) < _filled(rows[data]) for at in candidates):
        return data
    plain = [at for at in candidates if not rows[at].is_comment]

    def rank(at: int) -> tuple[float, bool]:
        row = rows[at]
        units = at - 1 in plain and _filled(rows[at - 1]) + 1 >= _filled(row) and _are_units(row)
        names: float = len({cell for cell in row.cells[: body.width + 1] if shape(cell) == "word"})
        # Count the blank above an index column as a name.
        names += (
            bool(not row.cells[0] and all(row.cells[1:])) + (len(row.cells) == body.width - 1) / 2
        )
        apart = at + 1 < data and rows[at + 1].line > row.line + 1
        # In one column, a title and a name look alike: the lower is the name.
        stacked = body.width == 1 and at + 1 in plain and not _are_units(rows[at + 1])
        title = (
            apart
            or _METADATA.match(row.cells[0])
            or (
                stacked
                and body.typed
                and shape(rows[at + 1].cells[0]) == "word"
                and " " in row.cells[0]
            )
        )
        return 0 if units else min(names, body.width), not title

    return max(plain, key=rank) if plain else max(candidates, default=None)


def _could_name(row: Record, body: BodySample, aligned: bool) -> bool:
    cells = _uncommented(row, aligned)
    matches, mismatches = body.count_matches(row._replace(cells=cells))
    if row.is_comment and (len(cells) != body.width or matches or ": " in cells[0]):
        return False
    if aligned and len(cells) > body.width:
        return False
    filled = sum(map(bool, cells))
    enough = filled >= min(2, body.width) or (body.width == len(cells) == 2 and not cells[0])
    words = any(shape(cell) != "number" and cell for cell in cells)
    index_only = not cells[0] and all(cells[1:]) and list(body.typed) == [0]
    fraction = matches >= mismatches and any(re.fullmatch(r"-?\d*[.,]\d+", cell) for cell in cells)
    is_data = body.typed and (
        fraction or not (mismatches or (index_only and not body.repeated_words(row)))
    )
    return enough and words and len(cells) >= body.width / 2 and not is_data


def _header_under_metadata(rows: Sequence[Record], data: int, body: BodySample) -> int | None:
    """Metadata such as `Version,2` can pass for data, until a row of names follows it."""
    for at in range(data + 1, min(data + 25, len(rows) - 1)):
        row = rows[at]
        matches, mismatches = body.count_matches(row)
        if matches or not mismatches or _filled(row) < body.width or body.repeated_words(row):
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


def _is_preamble(row: Record, body: BodySample) -> bool:
    if row.is_comment:
        return len(row.cells) != body.width or not body.count_matches(row)[0]
    if 2 * len(row.cells) < body.width:
        return True
    return not body.count_matches(row)[0] and (
        len(row.cells) != body.width or _filled(row) == 1 < body.width
    )


def _is_subheading(row: Record, body: BodySample) -> bool:
    matches, mismatches = body.count_matches(row)
    dashes = {cell for at, cell in enumerate(row.cells) if cell and at in body.typed} == {"-"}
    if matches or not (mismatches or dashes) or body.repeated_words(row) or row.is_comment:
        return False
    return (
        _are_units(row)
        or set(row.cells) == {"", "-"}
        or (mismatches > 1 and len(set(row.cells)) > 2)
    )


def _are_units(row: Record) -> bool:
    cells = [cell for cell in row.cells if cell.strip("-–")]
    return 2 * sum(bool(UNIT.fullmatch(cell[:100])) for cell in cells) >= max(len(cells), 1)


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


def _forward_fill(last: str, label: str) -> str:
    return label or last


def _joined(upper: Sequence[str], lower: Sequence[str], notes: list[str]) -> list[str]:
    """One row of names out of two. A group's label stands above its first column only."""
    notes.append("The two header rows were joined into one row of names.")
    counts = Counter(lower)
    groups = list(accumulate(upper, _forward_fill))
    return [
        (name if counts[name] == 1 else f"{group} {name}".strip()) if name else label
        for label, group, name in zip(upper, groups, lower, strict=False)
    ]


def _padded_names(
    names: list[str], sample: list[list[str]], body: BodySample, chosen: bool, notes: list[str]
) -> list[str]:
    """As many names as there are columns."""
    if not any(any(cells[body.width :]) for cells in (names, *sample)):
        names = names[: body.width]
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
