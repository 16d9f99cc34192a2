"""Building a Table: plan the parse from the first rows, collect all rows, type the columns."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from gdviz.support.errors import GdvizError
from gdviz.support.progress import Progress
from gdviz.support.words import counted, listed
from gdviz.tables.formats.blocks import FAULT, Fault, ParsePlan
from gdviz.tables.formats.readers import CellReader
from gdviz.tables.kinds.columns import settle_identifiers, unread_column
from gdviz.tables.kinds.inference import ColumnTyper
from gdviz.tables.kinds.missing_codes import notes_on_codes
from gdviz.tables.kinds.number_parser import NumberParser
from gdviz.tables.kinds.numbers import agreed_mark, proven_mark, written_mark
from gdviz.tables.kinds.spellings import Shape, quoted, shape
from gdviz.tables.kinds.units import FRACTION
from gdviz.tables.names import ColumnSpec, Expected, column_specs, distinct_names
from gdviz.tables.options import Mark, ReadOptions
from gdviz.tables.structure.collecting import RawColumn, RowCollector
from gdviz.tables.structure.footers import Footers
from gdviz.tables.structure.header import Header, find_header
from gdviz.tables.table import Column, Table

_SAMPLE_CELLS = 3_000
_BARE = r"[-+]?(?!0\d{{3}})(?:[0-9]+[{0}]?[0-9]*|[{0}][0-9]+)(?:[eE][-+]?[0-9]+)?"
_FAULTS = {
    Fault.STRAY_QUOTE: "A quote that does not close was kept as text in",
    Fault.REMARK: "A remark after the last column was skipped in",
    Fault.SHORT: "There are fewer cells than columns, so the last ones were read as missing, in",
    Fault.UNPLACED: "The cells do not match the columns, so all were read as missing, in",
    Fault.CUT: "The file seems cut short, so all cells were read as missing in",
}


def assemble(
    reader: CellReader,
    name: str,
    options: ReadOptions,
    expected: Expected | None,
    notes: list[str],
    progress: Progress,
) -> tuple[Table, pl.DataFrame]:
    """The table and, if it is read for scoring, its cells as they were written."""
    separator, scoring = reader.decided().separator, expected is not None
    header = find_header(reader.head, options.header_row, expected or (), separator == " ", notes)
    reader.start_at(header.first_line, notes)
    names = distinct_names([" ".join(name.splitlines()) for name in header.names], notes)
    specs = _with_declared(column_specs(names, options, expected), header, reader)
    samples = _samples(header)
    shapes = [_usual_shape(cells) for cells in samples]
    numeric = [cells for cells, found in zip(samples, shapes, strict=True) if found == "number"]
    mark = options.decimal or reader.decided().decimal or agreed_mark(map(written_mark, numeric))
    plan = _plan(samples, shapes, specs, mark or ".")
    settled = mark is not None or separator in (",", " ", None)
    while True:
        found = list(notes)
        collector = RowCollector(header, plan, scoring)
        with closing(reader.frames(plan, scoring)) as frames:
            cells = collector.read(frames, progress)
        if not collector.rows:
            raise GdvizError(
                f"{name} has names but no rows. If the names are data, set the header row to 0."
            )
        keep = _data_rows(collector, cells, shapes, mark or ".", scoring, found)
        if not keep.all():
            cells = [column.only(keep) for column in cells]
        parser = NumberParser(options, found, separator, mark)
        reread = {
            str(at)
            for at, column in enumerate(cells)
            if (specs[at].kind or not scoring)
            and not _needs_no_reread(column, specs[at], settled, parser)
        }
        if not reread:
            break
        # These columns looked like bare numbers in the first rows only. Read them again as text.
        plan = replace(
            plan, plain={key: word for key, word in plan.plain.items() if key not in reread}
        )
        del collector, cells
    if mark is None:
        texts = [
            c.texts
            for c, found in zip(cells, shapes, strict=True)
            if found == "number" and c.numbers is None
        ]
        parser.mark = agreed_mark(map(proven_mark, texts))
    typer = ColumnTyper(options, found, parser)
    columns = _typed(cells, specs, header, typer, scoring, progress)
    missing = {*plan.plain.values(), *parser.missing_seen, *typer.missing_seen}
    decided = msgspec.structs.replace(
        reader.decided(),
        header_row=header.header_row,
        decimal=parser.mark or agreed_mark(parser.marks_used) or ".",
        missing_values=tuple(sorted({*missing, *options.missing_values} - {""})),
        kinds=options.kinds,
    )
    if options.encoding is None and decided.encoding == "windows-1252":
        found.append("The text was read as Windows-1252. If letters look wrong, set the encoding.")
    found += notes_on_codes(columns.values())
    rows = int(keep.sum())
    table = Table(
        name,
        rows,
        settle_identifiers([*columns.values()]),
        tuple(found),
        None,
        options,
        decided,
        reader.sheets,
        np.union1d(_unread_rows(collector, keep), np.fromiter(parser.unread_rows, np.intp)),
    )
    if not scoring:
        return table, pl.DataFrame()
    written = pl.concat(frame.select(list(columns)) for frame in collector.written)
    written = written if keep.all() else written.filter(keep)
    return table, written.rename({key: column.name for key, column in columns.items()})


def _with_declared(
    specs: Sequence[ColumnSpec], header: Header, reader: CellReader
) -> list[ColumnSpec]:
    """Add what the header and the cells' formats say."""
    first_named = next((at for at, name in enumerate(header.names) if name), len(specs))
    return [
        spec._replace(
            unit=FRACTION if reader.shows_percentages(at) else header.units.get(at, ""),
            may_be_fractions=reader.shows_percentages(at) is None,
            unnamed=bool(header.header_row) and at < first_named,
        )
        for at, spec in enumerate(specs)
    ]


def _samples(header: Header) -> list[list[str]]:
    """A few cells of each column, from rows spread over the head."""
    width = len(header.names)
    rows = [cells for cells in header.sample if len(cells) == width and cells not in header.repeats]
    rows = rows[:: len(rows) // max(_SAMPLE_CELLS // width, 3) + 1]
    return [list(cells) for cells in zip(*rows, strict=True)] or [[] for _ in header.names]


def _usual_shape(cells: Sequence[str]) -> Shape:
    shapes: list[Shape] = [found for cell in cells if (found := shape(cell)) != "blank"]
    return max(dict.fromkeys(shapes), key=shapes.count, default="blank")


def _plan(
    samples: Sequence[Sequence[str]],
    shapes: Sequence[Shape],
    specs: Sequence[ColumnSpec],
    mark: Mark,
) -> ParsePlan:
    bare = re.compile(_BARE.format(mark))
    plain = {}
    for at, (cells, spec) in enumerate(zip(samples, specs, strict=True)):
        others = [cell for cell in cells if not bare.fullmatch(cell)]
        blanks = [cell for cell in others if shape(cell) == "blank"]
        words = [cell for cell in others if shape(cell) != "blank"]
        numbers = len(cells) - len(others)
        if (
            spec.kind in (None, "number")
            and numbers > 4 * len(words)
            and not re.search(r"\d", "".join(words))
        ):
            spelled = Counter(filter(None, blanks)).most_common(1)
            plain[str(at)] = spelled[0][0] if spelled else ""
    # A column with no missing cell in the sample is given the other columns' spelling of one.
    usual = next(filter(None, plain.values()), "")
    plain = {key: word or usual for key, word in plain.items()}
    numeric = [str(at) for at, found in enumerate(shapes) if found in ("number", "blank")]
    return ParsePlan(len(samples), mark, plain, numeric)


def _needs_no_reread(
    cells: RawColumn, spec: ColumnSpec, settled: bool, parser: NumberParser
) -> bool:
    """Whether a column that was read as bare numbers would be read the same from its text."""
    if cells.numbers is None:
        return True
    if not settled and (abs(np.modf(cells.numbers)[0]) > 0).any():
        return False
    return not len(cells.texts) or parser.has_only_strays(
        cells.numbers, cells.texts, spec.kind == "number"
    )


def _data_rows(
    collector: RowCollector,
    cells: Sequence[RawColumn],
    shapes: Sequence[Shape],
    mark: Mark,
    scoring: bool,
    notes: list[str],
) -> NDArray[np.bool_]:
    """Which rows to keep. Notes say what was skipped, and which rows were uneven."""
    if collector.skipped:
        skipped = [counted(count, what) for what, count in sorted(collector.skipped.items())]
        notes.append(f"Skipped {listed(skipped)}.")
    footers = Footers(collector, cells, shapes, mark)
    footers.drop(scoring, notes)
    keep = footers.keep
    if collector.faults:
        faults = pl.concat(collector.faults)
        faults = faults.filter(keep[faults["row"].to_numpy()])
        for fault, words in _FAULTS.items():
            rows = faults.filter(pl.col(FAULT) == fault.value)
            if rows.height:
                row, _, start = rows.row(0)
                first = f"row {int(keep[:row].sum()) + 1:,} ({quoted(start)})"
                if fault == Fault.UNPLACED and rows.height > max(2, 0.05 * len(keep)):
                    raise GdvizError(
                        f"In {counted(rows.height, 'row')} the cells do not match the "
                        f"{counted(len(cells), 'column')}, first in {first}. Put quotes around "
                        "cells that hold the separator, or set the separator or the header row."
                    )
                more = f" and {rows.height - 1:,} more" if rows.height > 1 else ""
                notes.append(f"{words} {first}{more}.")
    return keep


def _unread_rows(collector: RowCollector, keep: NDArray[np.bool_]) -> NDArray[np.intp]:
    unread = np.zeros(len(keep), bool)
    for faults in collector.faults:
        unread[faults.filter(pl.col(FAULT) >= Fault.UNPLACED.value)["row"].to_numpy()] = True
    return np.flatnonzero(unread[keep])


def _typed(
    cells: list[RawColumn],
    specs: Sequence[ColumnSpec],
    header: Header,
    typer: ColumnTyper,
    scoring: bool,
    progress: Progress,
) -> dict[str, Column]:
    """The columns by their keys, less those that have neither a name nor any content."""
    columns = {}
    for at, spec in enumerate(specs):
        progress("Typing columns", at / len(specs))
        column = cells[at]
        wanted = header.names[at] or spec.kind or column.numbers is not None
        if not (wanted or (column.texts.str.strip_chars() != "").any()):
            continue
        if scoring and spec.kind is None:
            columns[str(at)] = unread_column(spec.name)
        elif column.numbers is not None:
            columns[str(at)] = typer.numbers.plain_column(
                spec, column.numbers, column.rows, column.texts
            )
        else:
            columns[str(at)] = typer.column(spec, column.texts)
    if not columns:
        raise GdvizError("The table is empty. Choose one with rows of data.")
    if empty := len(specs) - len(columns):
        typer.notes.append(f"Skipped {counted(empty, 'empty column')} with no name.")
    return columns
