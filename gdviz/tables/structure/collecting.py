"""Collecting batches of rows into whole columns, with numbers held once and as floats."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gdviz.support import limits
from gdviz.support.progress import Progress
from gdviz.support.scratch import ScratchFile, shortened
from gdviz.tables.disk_series import (
    DiskSeries,
    Piece,
    as_series,
    size_of,
    stored_piece,
    stored_series,
)
from gdviz.tables.formats.blocks import FAULT, Fault, ParsePlan
from gdviz.tables.formats.sources import long_cell_error
from gdviz.tables.kinds.columns import spell
from gdviz.tables.structure.header import Header

TAIL_ROWS = 40

_ROW = "row"
_CAPACITY_MARGIN = 1.1
_WORKING_BYTES = 128 * 2**20


@dataclass(frozen=True)
class RawColumn:
    """An untyped column. A plain one, of bare numbers, holds floats, and text for the rest."""

    texts: pl.Series
    numbers: NDArray[np.float64] | None = None
    rows: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))
    """Where a plain column's texts belong."""

    def text(self, row: int) -> str:
        if self.numbers is None:
            return (self.texts[row] or "").strip()
        found = self.texts.filter(self.rows == row)
        return found[0] if len(found) else spell(float(self.numbers[row])) or ""

    def only(self, keep: NDArray[np.bool_]) -> "RawColumn":
        if isinstance(self.texts, DiskSeries):
            return RawColumn(stored_series(_filtered(self.texts, keep), self.texts.file))
        if self.numbers is None:
            return RawColumn(self.texts.filter(keep))
        # In place, since all plain columns share one array that a copy would not release.
        kept = self.numbers[keep]
        self.numbers[: len(kept)] = kept
        stays = keep[self.rows]
        rows = self.rows[stays]
        rows = rows - np.searchsorted(np.flatnonzero(~keep), rows)
        return RawColumn(self.texts.filter(stays), shortened(self.numbers, len(kept)), rows)


class RowCollector:
    """Every row under the header, less the empty ones, comments and repeats of the header."""

    def __init__(self, header: Header, plan: ParsePlan, scoring: bool) -> None:
        self.rows, self.width = 0, plan.width
        self.skipped: Counter[str] = Counter()
        self.gaps: list[int] = []
        """The rows that come straight after skipped ones."""
        self.faults: list[pl.DataFrame] = []
        """The uneven rows: their position, fault and first cells."""
        self.written: list[pl.DataFrame] = []
        """The cells as they came: all of them for scoring, and otherwise the last few rows."""
        self.file: ScratchFile | None = None
        """Where the cells go, once it is clear that they would not fit in memory."""
        self._header, self._plan, self._scoring = header, plan, scoring
        self._numbers, self._capacity = list(np.empty((len(plan.plain), 0))), 0
        self._pieces: dict[str, list[Piece]] = {k: [] for k in plan.keys if k not in plan.plain}
        self._texts: dict[str, list[pl.Series]] = {key: [] for key in plan.keys}
        self._text_rows: dict[str, list[NDArray[np.int64]]] = {key: [] for key in plan.plain}

    def read(
        self, frames: Iterable[tuple[pl.DataFrame, float]], progress: Progress
    ) -> list[RawColumn]:
        for frame, share in frames:
            progress("Reading", share)
            frame = self._data_rows(frame)
            self._reserve(frame, share)
            self._add(frame)
        filled = (shortened(numbers, self.rows) for numbers in self._numbers)
        numbers = dict(zip(self._plan.plain, filled, strict=True))
        no_text = RawColumn(pl.Series(dtype=pl.String))
        cells = []
        for key, pieces in self._texts.items():
            texts = pl.concat(pieces) if pieces else no_text.texts
            if self.file and key in self._pieces:
                texts = as_series(DiskSeries(self._pieces[key], pl.String(), self.file))
            rows = self._text_rows.get(key)
            cells.append(
                RawColumn(texts, numbers.get(key), np.concatenate(rows) if rows else no_text.rows)
            )
        return cells

    def _data_rows(self, frame: pl.DataFrame) -> pl.DataFrame:
        keys = self._plan.keys
        types = dict(zip(frame.columns, frame.dtypes, strict=True))
        floats = [key for key in keys if types[key] == pl.Float64]
        # If some column has a number in every row, no row is empty, a comment or a header.
        if any(not frame[key].has_nulls() for key in floats):
            return frame
        suspects = frame.with_row_index(_ROW)
        for key in list(self._plan.plain)[-3:]:
            number = (
                pl.col(key).is_not_null() if key in floats else pl.col(key).str.contains(r"^-?\d")
            )
            named = pl.col(key).cast(pl.String).is_in(self._header_cells(int(key)))
            suspects = suspects.filter(~(number & ~named).fill_null(False))
        if suspects.is_empty():
            return frame
        reasons = suspects.select(_ROW, why=self._reason_to_skip(FAULT in types)).drop_nulls()
        self.skipped.update(dict(reasons["why"].value_counts().iter_rows()))
        keep = np.ones(frame.height, bool)
        skipped = reasons[_ROW].to_numpy().astype(np.int64)
        keep[skipped] = False
        self.gaps += np.unique(self.rows + skipped - np.arange(len(skipped)))[:100].tolist()
        return frame.filter(keep)

    def _header_cells(self, position: int) -> list[str]:
        return [cells[position] for cells in self._header.repeats if position < len(cells)]

    def _reason_to_skip(self, uneven: bool) -> pl.Expr:
        cells = [
            pl.col(key).cast(pl.String).str.strip_chars().fill_null("") for key in self._plan.keys
        ]
        joined = pl.concat_str(cells)
        empty = joined == ""
        if self._scoring:
            # Output must line up with input, and in one column an empty line is an empty cell.
            empty = (
                pl.col(FAULT) == Fault.EMPTY_LINE.value
                if uneven and len(cells) > 1
                else pl.lit(False)
            )
        tests = [("empty row", empty)]
        tests += [("repeated header row", joined == "".join(row)) for row in self._header.repeats]
        if "0" in self._plan.plain:
            tests.append(("comment line", cells[0].str.contains("^#(?: |$)")))
        if len(cells) > 1:
            comment = cells[0].str.contains("^(?:#(?:[^A-Z0-9]|[A-Z][a-z]|$)|//)")
            ruler = joined.str.contains(r"^[-=_:+]*$")
            ruler &= pl.all_horizontal(cell.str.contains("[-=_]{3}|^$") for cell in cells)
            tests += [
                ("comment line", comment & (joined == cells[0])),
                ("ruled line", ruler & (joined != "")),
            ]
        return pl.coalesce(pl.when(test).then(pl.lit(reason)) for reason, test in tests)

    def _reserve(self, frame: pl.DataFrame, share: float) -> None:
        needed = self.rows + frame.height
        if needed <= self._capacity:
            return
        self._capacity = needed if share == 1 else int(needed / share * _CAPACITY_MARGIN)
        plain = len(self._plan.plain)
        text_bytes = (
            size_of(frame if self._scoring else frame.drop(self._plan.plain)) / frame.height
        )
        numbers, texts = 8 * plain * self._capacity, text_bytes * (self._capacity - self.rows)
        size = numbers + texts + (share < 1) * _WORKING_BYTES
        if self._scoring:
            limits.require_memory(numbers + texts, "Scoring these rows", "Use fewer at a time.")
        elif not (self.file or limits.fits_in_memory(size)):
            self.file = ScratchFile(numbers + texts)
        if self.file:
            limits.require_room_for_rows(needed / share)
            grown = [self.file.empty(self._capacity) for _ in range(plain)]
        else:
            grown = list(np.empty((plain, self._capacity)))
        for new, old in zip(grown, self._numbers, strict=True) if self.rows else ():
            new[: self.rows] = old[: self.rows]
        self._numbers = grown

    def _add(self, frame: pl.DataFrame) -> None:
        plan = self._plan
        if frame.is_empty():
            return
        if self._scoring:
            self.written.append(frame)
        else:
            self.written = [*self.written[-1:], frame.tail(TAIL_ROWS)]
        if FAULT in frame.columns:
            frame = self._without_faults(frame)
        texts = frame.select(pl.col(pl.String))
        _require_short_cells(texts)
        for cells in texts:
            if cells.name not in plan.plain:
                self._texts[cells.name].append(cells)
        for key, pieces in self._pieces.items():
            while self.file and self._texts[key]:
                pieces.append(stored_piece(self._texts[key].pop(0), self.file))
        if plan.plain:
            floats = frame.select(*plan.plain) if texts.width else frame
            if next(iter(plan.plain)) in texts.columns:
                floats = self._parsed(floats)
            for numbers, cells in zip(self._numbers, floats, strict=True):
                numbers[self.rows : self.rows + len(cells)] = cells.to_numpy()
        self.rows += frame.height

    def _without_faults(self, frame: pl.DataFrame) -> pl.DataFrame:
        keys = self._plan.keys
        start = pl.concat_str(keys[:8], separator=" | ", ignore_nulls=True).str.head(50)
        faulty = frame.with_row_index(_ROW, self.rows).filter(
            pl.col(FAULT) > Fault.EMPTY_LINE.value
        )
        self.faults.append(faulty.select(_ROW, FAULT, start=start))
        if not (faulty[FAULT] >= Fault.UNPLACED.value).any():
            return frame.drop(FAULT)
        placed = pl.col(FAULT) < Fault.UNPLACED.value
        return frame.select(pl.when(placed).then(pl.col(key)) for key in keys)

    def _parsed(self, texts: pl.DataFrame) -> pl.DataFrame:
        """Bare numbers as floats. The other cells are set aside, to be judged as a whole."""
        cells = pl.all().str.strip_chars()
        if self._plan.mark == ",":
            cells = cells.str.replace_many([",", "."], [".", "?"])
        floats = texts.select(cells.cast(pl.Float64, strict=False))
        for written, numbers in zip(texts, floats, strict=True):
            if numbers.null_count() > written.null_count():
                odd = numbers.is_null() & written.is_not_null()
                # Adding "" copies the strings, so that the whole block is not kept in memory.
                self._texts[written.name].append(written.filter(odd).str.strip_chars() + "")
                self._text_rows[written.name].append(
                    odd.arg_true().to_numpy().astype(np.int64) + self.rows
                )
        return floats


def _filtered(texts: DiskSeries, keep: NDArray[np.bool_]) -> Iterator[pl.Series]:
    for piece in texts.pieces():
        yield piece.filter(keep[: len(piece)])
        keep = keep[len(piece) :]


def _require_short_cells(texts: pl.DataFrame) -> None:
    most = limits.MAX_CELL_CHARACTERS
    for cells in texts:
        if cells.estimated_size() > most and (cells.str.len_chars() > most).any():
            raise long_cell_error()
