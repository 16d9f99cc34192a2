"""Finding the names and the first row of data among a table's first records."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, zip_longest

from gdviz.support.errors import GdvizError
from gdviz.support.words import counted
from gdviz.tables.formats.records import Record
from gdviz.tables.kinds.spellings import UNIT, is_measure, quoted, shape
from gdviz.tables.names import folded
from gdviz.tables.structure.body import BodySample
from gdviz.tables.structure.numbered import ENOUGH_SIGNS, are_more_names, signs_of_names

_METADATA = re.compile(
    r"(?i).*[:=]$|sep=|(?:source|exported|generated|created|author|title|report|version)\b"
)
_RULER = re.compile(r"[-=_:+| ]*[-=_]{3}[-=_:+| ]*")
# The US Geological Survey gives each column's width and type under its name: 15s, 20d, 14n.
_FIELD_FORMAT = re.compile(r"\d+[sdn]")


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
        if header_row is None and signs_of_names(rows[start], rows[start + 1 :]):
            notes.append(
                f"Line {rows[start].line + 1:,} was read as data, but its numbers may be names. "
                f"If they are, set the header row to {rows[start].line + 1}."
            )
        sample = [row.cells for row in rows[start:]]
        return Header([""] * body.width, 0, rows[start].line, [], sample)
    name_row, start = rows[at], at + 1
    if header_row is None and body.count_matches(name_row)[0]:
        notes.append(
            f"Line {name_row.line + 1:,} was read as names, although it holds numbers or dates. "
            "If it is data, set the header row to 0."
        )
    names = _uncommented(name_row, aligned)
    top = at
    while top and _needs_groups(names, rows[top], rows[top - 1]):
        top -= 1
        names = _joined(rows[top].cells, names)
    _note_skipped(rows[:top], "above the header", notes)
    joined = at - top
    units: dict[int, str] = {}
    while start < min(len(rows) - 1, at + 5):
        row, below = rows[start], _uncommented(rows[start], aligned)
        if start - top > 1 and _names_the_index(row, rows[start - 1], body):
            names = [label or name for label, name in zip_longest(below, names, fillvalue="")]
        elif not _is_subheading(rows, start, names, body):
            break
        elif len(below) == len(names) and (
            _fills_gaps(below, names) or (_has_repeats(names) and not _are_units(row))
        ):
            names, joined = _joined(names, below), joined + 1
        else:
            _note_skipped([row], "of units or labels under the header", notes)
            if _are_units(row):
                labels = enumerate(cell.strip("()[] ") for cell in below)
                units |= {column: label for column, label in labels if is_measure(label)}
        start += 1
    if joined:
        notes.append(f"The {joined + 1} header rows were joined into one row of names.")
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
    if data < len(rows) and len(signs_of_names(rows[data], rows[data + 1 :])) >= ENOUGH_SIGNS:
        count = sum(map(bool, rows[data].cells[1:]))
        rivals = [rows[at] for at in candidates if rows[at].as_prose <= rows[data].as_prose]
        if all(len(set(row.cells[1:]) - {""}) < count for row in rivals):
            return data
    # In a table of words, rows of data could be names too, so only the first few compete.
    few = [rows[at] for at in (candidates[-3:] if body.typed else candidates[:3])]
    candidates = [at for at in candidates if not any(_is_title(rows[at], x, body) for x in few)]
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

    if plain:
        return max(plain, key=rank)
    # Of commented lines, the last holds the names, unless it holds their units.
    names = [at for at in candidates if not (at - 1 in candidates and _are_units(rows[at]))]
    return max(names, default=None)


def _is_title(row: Record, later: Record, body: BodySample) -> bool:
    """Whether a line only happens to hold separators, as a later one names every column."""
    if later.line <= row.line or body.width == 1 or body.repeated_words(later):
        return False
    matches, mismatches = body.count_matches(later)
    unlike_data = mismatches if body.typed else body.new_levels(later)
    if matches or not unlike_data or not (all(later.cells[1:]) and len(later.cells) == body.width):
        return False
    if all(UNIT.fullmatch(cell[:100]) for cell in later.cells if cell):
        return False
    if _filled(row) > body.width or (row.as_prose and not later.as_prose):
        return True
    words = [max(len(cell.split()) for cell in line.cells) for line in (row, later)]
    return words[0] > 3 and words[1] == 1 and mismatches > 1 and not _are_units(later)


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


def _is_subheading(rows: Sequence[Record], at: int, names: list[str], body: BodySample) -> bool:
    row = rows[at]
    matches, mismatches = body.count_matches(row)
    if mismatches and all(map(_FIELD_FORMAT.fullmatch, row.cells)):
        return True
    if matches:
        grouped = _has_repeats(names) or _fills_gaps(row.cells, names)
        return are_more_names(row, rows[at - 1], rows[at + 1 :], grouped)
    if row.is_comment:
        return mismatches > 1 and _are_units(row)
    words = [cell for cell in row.cells if shape(cell) == "word"]
    # A survey puts its options, or “Response”, under the questions and nothing under the ids.
    if body.typed and (mismatches > 1 or not row.cells[0]) and _fills_gaps(row.cells, names):
        return bool(words)
    if body.repeated_words(row):
        return False
    if mismatches:
        # Unlike labels, the words for missing in a row of data are all the same.
        cells = {cell for column, cell in enumerate(row.cells) if column in body.typed}
        labels = [word for word in cells.intersection(words) if not re.match(r"\W*\d", word)]
        varied = len(labels) + body.new_levels(row) > 1
        varied |= mismatches > 1 and len({*row.cells}) > 2
        return varied or _are_units(row) or (not row.cells[0] and len(body.typed) > mismatches)
    dashes = {cell for at, cell in enumerate(row.cells) if cell and at in body.typed} == {"-"}
    if dashes:
        return _are_units(row) or set(row.cells) == {"", "-"}
    return 0 in body.typed and not row.cells[0] and _has_repeats(words)


def _names_the_index(row: Record, above: Record, body: BodySample) -> bool:
    """Under several rows of names, pandas gives those of the index a row of their own."""
    count = _filled(row)
    leading = all(shape(cell) == "word" for cell in row.cells[:count])
    unnamed = not any(above.cells[1:count]) and all(above.cells[count:])
    return leading and unnamed and count < len(row.cells) and not body.repeated_words(row)


def _fills_gaps(cells: Sequence[str], names: Sequence[str]) -> bool:
    return any(cell and not name for name, cell in zip(names[1:], cells[1:], strict=False))


def _has_repeats(names: Sequence[str]) -> bool:
    return len(set(names) - {""}) < sum(map(bool, names))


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


def _needs_groups(names: Sequence[str], row: Record, above: Record) -> bool:
    unclear = _has_repeats(names) or not all(names)
    labels = _filled(above) > 1 and not above.is_comment and above.as_prose <= row.as_prose
    return unclear and labels and above.line == row.line - 1 and len(above.cells) == len(names)


def _forward_fill(last: str, label: str) -> str:
    return label or last


def _joined(upper: Sequence[str], lower: Sequence[str]) -> list[str]:
    """One row of names out of two. A group's label may stand above its first column only."""
    uppers, lowers = Counter(upper), Counter(lower)
    groups = list(accumulate(upper, _forward_fill))
    spans = Counter(groups)
    # Where some columns have a label alone, the labels are names and not only those of groups.
    upper_names = any(label and not name for label, name in zip(upper, lower, strict=True))

    def joined(label: str, group: str, name: str) -> str:
        if not name or (upper_names and label and spans[label] == 1):
            return label
        grouped = lowers[name] > 1 or (label and uppers[label] > 1)
        return f"{group} {name}".strip() if grouped else name

    return list(map(joined, upper, groups, lower))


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
