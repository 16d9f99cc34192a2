"""Building a Table: plan the parse from the first rows, collect all rows, type the columns."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import accumulate

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from gdviz.support import limits
from gdviz.support.errors import GdvizError
from gdviz.support.progress import Progress, silent
from gdviz.support.scratch import ScratchFile
from gdviz.support.words import counted, listed
from gdviz.tables.disk_series import DiskSeries, flags, size_of
from gdviz.tables.formats.blocks import FAULT, Fault, ParsePlan
from gdviz.tables.formats.readers import CellReader, Frames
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


class Assembly:
    """What the first rows say of a file, and what its batches so far have added to that."""

    def __init__(
        self,
        reader: CellReader,
        name: str,
        options: ReadOptions,
        expected: Expected | None,
        notes: list[str],
    ) -> None:
        self._reader, self._name, self._options, self._notes = reader, name, options, notes
        self._separator, self._scoring = reader.decided().separator, expected is not None
        self._header = header = find_header(
            reader.head, options.header_row, expected or (), self._separator == " ", notes
        )
        reader.start_at(header.first_line, notes)
        names = distinct_names([" ".join(name.splitlines()) for name in header.names], notes)
        self._specs = _with_declared(column_specs(names, options, expected), header, reader)
        samples = _samples(header)
        self._shapes = shapes = [_usual_shape(cells) for cells in samples]
        numeric = [cells for cells, found in zip(samples, shapes, strict=True) if found == "number"]
        self._mark = (
            options.decimal or reader.decided().decimal or agreed_mark(map(written_mark, numeric))
        )
        self._plan = _plan(samples, shapes, self._specs, self._mark or ".")
        self._earlier = _Earlier()

    def whole(self, progress: Progress) -> tuple[Table, pl.DataFrame]:
        """The table and, if it is read for scoring, its cells as they were written."""
        return self._batch(partial(self._reader.frames, as_text=self._scoring), True, progress)

    def batches(self, progress: Progress) -> Iterator[tuple[Table, pl.DataFrame]]:
        """The same for scoring, some rows at a time."""
        held, size = list[pl.DataFrame](), 0
        with closing(self._reader.frames(self._plan, True)) as frames:
            for frame, share in frames:
                progress("Reading", share)
                # The last frame may be short, so it joins others, among which footers are told.
                if size >= limits.BATCH_BYTES and share < 1:
                    if (batch := self._batch(partial(_again, held), False, silent))[0].rows:
                        yield batch
                    held, size = [], 0
                    del batch
                held.append(frame)
                size += size_of(frame)
        yield self._batch(partial(_again, held), True, silent)

    def _batch(
        self, frames_by: Callable[[ParsePlan], Frames], last: bool, progress: Progress
    ) -> tuple[Table, pl.DataFrame]:
        options, specs, scoring, plan = self._options, self._specs, self._scoring, self._plan
        settled = self._mark is not None or self._separator in (",", " ", None)
        while True:
            found, so_far = list(self._notes), deepcopy(self._earlier)
            collector = RowCollector(self._header, plan, scoring)
            with closing(frames_by(plan)) as frames:
                cells = collector.read(frames, progress)
            keep = self._rows_of_data(collector, cells, so_far, last, found)
            if not keep.all():
                cells = [column.only(keep) for column in cells]
            parser = NumberParser(options, found, self._separator, self._mark, self._earlier.rows)
            reread = {
                str(at)
                for at, column in enumerate(cells)
                if (specs[at].kind or not scoring)
                and not _needs_no_reread(column, specs[at], settled, parser)
            }
            if not reread:
                break
            # These looked like bare numbers in the first rows only. Read them again as text.
            plan = replace(
                plan, plain={key: word for key, word in plan.plain.items() if key not in reread}
            )
            del collector, cells
        if self._mark is None:
            parser.mark = so_far.mark = so_far.mark or self._proven_mark(cells)
        typer = ColumnTyper(options, found, parser)
        is_whole = last and not self._earlier.rows
        columns = self._typed(cells, typer, is_whole, collector.file, progress)
        self._earlier = so_far
        decided = self._decided(plan, typer)
        if options.encoding is None and decided.encoding == "windows-1252":
            found.append(
                "The text was read as Windows-1252. If letters look wrong, set the encoding."
            )
        found += notes_on_codes(columns.values())
        table = Table(
            self._name,
            int(keep.sum()),
            settle_identifiers([*columns.values()]),
            tuple(found),
            None,
            options,
            decided,
            self._reader.sheets,
            np.union1d(_unread_rows(collector, keep), np.fromiter(parser.unread_rows, np.intp)),
        )
        return table, _as_written(collector.written if scoring else [], columns, keep)

    def _rows_of_data(
        self,
        collector: RowCollector,
        cells: list[RawColumn],
        so_far: "_Earlier",
        last: bool,
        notes: list[str],
    ) -> NDArray[np.bool_]:
        if last and not collector.rows + so_far.rows:
            raise GdvizError(
                f"{self._name} has names but no rows. If the names are data, set the header "
                "row to 0."
            )
        footers = Footers(collector, cells, self._shapes, self._mark or ".", so_far.sums)
        return _data_rows(collector, footers, so_far, last, self._scoring, notes)

    def _proven_mark(self, cells: list[RawColumn]) -> Mark | None:
        return agreed_mark(
            proven_mark(c.texts.sample() if isinstance(c.texts, DiskSeries) else c.texts)
            for c, shape in zip(cells, self._shapes, strict=True)
            if shape == "number" and c.numbers is None
        )

    def _decided(self, plan: ParsePlan, typer: ColumnTyper) -> ReadOptions:
        parser, options = typer.numbers, self._options
        missing = {*plan.plain.values(), *parser.missing_seen, *typer.missing_seen}
        return msgspec.structs.replace(
            self._reader.decided(),
            header_row=self._header.header_row,
            decimal=parser.mark or agreed_mark(parser.marks_used) or ".",
            missing_values=tuple(sorted({*missing, *options.missing_values} - {""})),
            kinds=options.kinds,
        )

    def _typed(
        self,
        cells: list[RawColumn],
        typer: ColumnTyper,
        is_whole: bool,
        file: ScratchFile | None,
        progress: Progress,
    ) -> dict[str, Column]:
        """The columns by their keys, less those that have neither a name nor any content."""
        columns, specs = {}, self._specs
        for at, (spec, column) in enumerate(zip(specs, cells, strict=True)):
            progress("Typing columns", at / len(specs))
            wanted = self._header.names[at] or spec.kind or str(at) in self._plan.plain
            if not (wanted or (_has_content(column.texts) if is_whole else at in self._filled)):
                continue
            if self._scoring and spec.kind is None:
                typed = unread_column(spec.name)
            elif column.numbers is not None:
                typed = typer.numbers.plain_column(spec, column.numbers, column.rows, column.texts)
            else:
                typed = typer.column(spec, column.texts)
            columns[str(at)] = typed.stored(file)
        if not columns:
            raise GdvizError("The table is empty. Choose one with rows of data.")
        if empty := len(specs) - len(columns):
            typer.notes.append(f"Skipped {counted(empty, 'empty column')} with no name.")
        return columns

    @cached_property
    def _filled(self) -> set[int]:
        """The unnamed columns that have content anywhere, since all batches must have the same."""
        unnamed = {at for at, name in enumerate(self._header.names) if not name}
        empty = set(unnamed)
        with closing(self._reader.frames(self._plan, True)) as frames:
            for frame, _ in frames:
                empty -= {at for at in empty if _has_content(frame[str(at)])}
                if not empty:
                    break
        return unnamed - empty


@dataclass
class _Earlier:
    """What the batches so far leave to the next."""

    rows: int = 0
    mark: Mark | None = None
    sums: dict[int, tuple[float, int]] = field(default_factory=dict)
    skipped: Counter[str] = field(default_factory=Counter)
    faults: Counter[Fault] = field(default_factory=Counter)
    first_faults: dict[Fault, str] = field(default_factory=dict)


def _again(frames: Sequence[pl.DataFrame], _: ParsePlan) -> Frames:
    """Frames of text are the same under any plan."""
    ends = list(accumulate(frame.height + 1 for frame in frames))
    yield from zip(frames, (end / ends[-1] for end in ends), strict=True)


def _has_content(texts: pl.Series) -> bool:
    return flags(texts, lambda cells: cells.str.strip_chars() != "").any()


def _as_written(
    frames: list[pl.DataFrame], columns: dict[str, Column], keep: NDArray[np.bool_]
) -> pl.DataFrame:
    if not frames:
        return pl.DataFrame()
    written = pl.concat(frame.select(list(columns)) for frame in frames)
    written = written if keep.all() else written.filter(keep)
    return written.rename({key: column.name for key, column in columns.items()})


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
    footers: Footers,
    so_far: _Earlier,
    last: bool,
    scoring: bool,
    notes: list[str],
) -> NDArray[np.bool_]:
    """Which rows to keep. The last batch's notes say what was skipped, and what was uneven."""
    so_far.skipped += collector.skipped
    if last and so_far.skipped:
        skipped = [counted(count, what) for what, count in sorted(so_far.skipped.items())]
        notes.append(f"Skipped {listed(skipped)}.")
    if not last:
        so_far.sums = footers.sums()
    elif collector.rows:
        footers.drop(scoring, notes)
    keep = footers.keep
    if collector.faults:
        faults = pl.concat(collector.faults)
        faults = faults.filter(keep[faults["row"].to_numpy()])
        for fault in _FAULTS:
            if (rows := faults.filter(pl.col(FAULT) == fault.value)).height:
                row, _, start = rows.row(0)
                first = f"row {so_far.rows + int(keep[:row].sum()) + 1:,} ({quoted(start)})"
                so_far.first_faults.setdefault(fault, first)
                so_far.faults[fault] += rows.height
    for fault, words in _FAULTS.items():
        if last and (count := so_far.faults[fault]):
            first = so_far.first_faults[fault]
            if fault == Fault.UNPLACED and count > max(2, 0.05 * (so_far.rows + len(keep))):
                raise GdvizError(
                    f"In {counted(count, 'row')} the cells do not match the "
                    f"{counted(collector.width, 'column')}, first in {first}. Put quotes around "
                    "cells that hold the separator, or set the separator or the header row."
                )
            notes.append(f"{words} {first}{f' and {count - 1:,} more' if count > 1 else ''}.")
    so_far.rows += int(keep.sum())
    return keep


def _unread_rows(collector: RowCollector, keep: NDArray[np.bool_]) -> NDArray[np.intp]:
    unread = np.zeros(len(keep), bool)
    for faults in collector.faults:
        unread[faults.filter(pl.col(FAULT) >= Fault.UNPLACED.value)["row"].to_numpy()] = True
    return np.flatnonzero(unread[keep])
