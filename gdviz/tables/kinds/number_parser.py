"""Parsing a column of text as numbers, with notes on its units and stray words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gdviz.support.errors import GdvizError
from gdviz.support.tally import Tally, added_up
from gdviz.support.words import counted, listed
from gdviz.tables.disk_series import DiskSeries
from gdviz.tables.kinds import columns
from gdviz.tables.kinds.conversion import Mask, note_refused, on_one_scale
from gdviz.tables.kinds.durations import read_durations
from gdviz.tables.kinds.marks import Remarks, are_codes, without_marks
from gdviz.tables.kinds.numbers import (
    OTHER_MARK,
    NumberCells,
    agreed_mark,
    are_choices,
    likelier_mark,
    numerals,
    written_units,
)
from gdviz.tables.kinds.spellings import NO_NUMBER, is_measure, quoted
from gdviz.tables.kinds.units import DURATION_UNITS, convert, convertible
from gdviz.tables.names import ColumnSpec
from gdviz.tables.options import Mark, ReadOptions
from gdviz.tables.table import Column

_SAMPLE = 1_000


@dataclass
class NumberParser:
    """Parses one table's number columns, and records what it decided."""

    options: ReadOptions
    notes: list[str]
    separator: str | None = None
    mark: Mark | None = None
    """The decimal mark that the table as a whole proves."""
    first_row: int = 0
    """How many rows come before these."""
    marks_used: set[Mark] = field(default_factory=set)
    missing_seen: set[str] = field(default_factory=set)
    unread_rows: set[int] = field(default_factory=set)
    """Those with a cell that cannot be put on its model's scale."""
    _is_piece: bool = False
    _shared: dict[tuple[str, str], tuple[int, list[str], list[str]]] = field(default_factory=dict)

    def has_only_strays(
        self, numbers: NDArray[np.float64], others: pl.Series, forced: bool
    ) -> bool:
        """Whether the `others` among a column's bare numbers are just missing or stray words."""
        strays = self._blank_missing(others).drop_nulls()
        if strays.str.contains(r"\d|(?i)^(?:true|false)$").any():
            return False
        return forced or strays.is_empty() or is_numeric(pl.Series(numbers[:]).drop_nans(), strays)

    def plain_column(
        self,
        spec: ColumnSpec,
        numbers: NDArray[np.float64],
        rows: NDArray[np.int64],
        others: pl.Series,
    ) -> Column:
        """A column of bare numbers, with the `others` in its `rows` read as missing."""
        if len(others):
            stray = self._blank_missing(others).is_not_null()
            self._note_missing(others.filter(~stray))
            self._note_strays(spec.name, rows[stray.to_numpy()], others.filter(stray))
        return self._number_column(spec, numbers, {}, _model_unit(spec) or spec.unit)

    def _number_column(
        self, spec: ColumnSpec, numbers: NDArray[np.float64], written: dict[str, Mask], unit: str
    ) -> Column:
        # A code such as -200 means missing as it is written, and not once it is converted.
        numbers = columns.without_values(numbers, columns.known_blanks(spec.codes, self.options))
        if written or spec.unit or spec.may_be_fractions:
            numbers, refused = on_one_scale(spec, numbers, written, unit, self.notes)
            self.unread_rows.update(np.flatnonzero(refused).tolist())
        if self._is_piece:
            return Column(spec.name, "number", 0, numbers=numbers, unit=unit)
        return columns.column_of_numbers(spec, numbers, self.options, self.notes).changed(unit=unit)

    def _blank_missing(self, cells: pl.Series) -> pl.Series:
        """Null wherever a cell among numbers says that there is none."""
        absent = cells.str.contains(NO_NUMBER)
        if self.options.missing_values:
            absent |= cells.is_in(self.options.missing_values)
        return cells.set(absent.fill_null(False), None) if absent.any() else cells

    def _note_missing(self, spellings: pl.Series) -> None:
        self.missing_seen.update(spellings.drop_nulls().unique().sort().head(20).to_list())

    def _share_note(self, start: str, name: str, end: str, marks: Sequence[str] = ()) -> None:
        """One note for all the columns of which it is true, with their names in the middle."""
        at, names, seen = self._shared.setdefault((start, end), (len(self.notes), [], []))
        names.append(name)
        seen += [mark for mark in marks if mark not in seen]
        self.notes[at : at + 1] = [f"{start} {listed(names)}{end}{listed(seen, most=6)}."]

    def _note_unit(self, name: str, found: NumberCells, count: int, rescaled: bool) -> None:
        if found.unit not in found.rows:
            return
        example = ", so 5% is 5" if found.unit == "%" and not rescaled else ""
        self._share_note(f"The {quoted(found.unit)} in", name, f" was taken off{example}")
        bare = count - sum(int(rows.sum()) for rows in found.rows.values())
        if example and bare > 0:
            self.notes.append(
                Tally(bare, lambda n: f"{name} has no % in {counted(n, 'cell')}, read as written.")
            )

    def _note_strays(self, name: str, rows: NDArray[np.integer], strays: pl.Series) -> None:
        pairs = zip(rows[:5].tolist(), strays[:5], strict=True)
        shown = [f"{quoted(cell)} in row {self.first_row + row + 1:,}" for row, cell in pairs]

        def say(count: int, *shown: str) -> str:
            more = [f"{count - len(shown):,} more"] if count > len(shown) else []
            cells = counted(count, "cell")
            return f"{name} has no number in {cells}, read as missing: {listed([*shown, *more])}."

        if shown:
            self.notes.append(Tally(len(strays), say, (name, "strays"), shown))

    def _refuse_other_units(
        self, spec: ColumnSpec, cells: pl.Series, stray: pl.Series
    ) -> pl.Series:
        """Keep a model from filling in such cells as blanks. Returns the remaining strays."""
        units, target = written_units(cells.filter(stray)), _model_unit(spec)
        distinct = units.drop_nulls().unique(maintain_order=True)
        others = [unit for unit in distinct if unit and (target or is_measure(unit))]
        if not others:
            return stray
        rows = stray.arg_true().filter(units.is_in(others))
        self.unread_rows.update(rows.to_list())
        note_refused(spec.name, len(rows), others, target, self.notes)
        return stray.clone().scatter(rows, False)

    def _are_choices(self, name: str, cells: pl.Series) -> bool:
        some = cells.head(_SAMPLE).drop_nulls().to_list()
        # A DataFrame has neither a mark nor a separator, and its numbers print with points.
        among_points = self.mark == "." or not (self.mark or self.separator)
        if self.options.decimal == "," or not are_choices(some, among_points):
            return False
        example = quoted(next(cell for cell in some if "," in cell))
        self.notes.append(
            f"In {name}, {example} was read as a list of choices. If it is a number, set its kind "
            "to number."
        )
        return True

    def parse_pieces(self, spec: ColumnSpec, sample: pl.Series, cells: DiskSeries) -> Column | None:
        """Like `parse`. The sample settles whether they are numbers, their unit and their mark."""
        trial = replace(self, notes=[], marks_used=set(), _shared={}, _is_piece=True)
        if (tried := trial.parse(spec, sample)) is None:
            self.notes += trial.notes
            return None
        mark, unit, notes = agreed_mark(trial.marks_used) or self.mark, tried.unit, list[str]()

        def parsed() -> Iterator[NDArray[np.float64]]:
            part = replace(self, notes=notes, mark=mark, _shared={}, _is_piece=True)
            for piece in cells.pieces():
                column = part.parse(spec._replace(kind="number"), piece)
                assert column is not None
                part = replace(part, first_row=part.first_row + len(piece), _shared={})
                if column.unit in ("", unit) or not unit:
                    yield column.numbers
                elif convertible(column.unit, unit):
                    yield convert(column.numbers, column.unit, unit)
                else:
                    raise GdvizError(
                        f"{spec.name} has cells in {quoted(unit)} and in {quoted(column.unit)}. "
                        "Convert them, or set its kind to text."
                    )

        numbers = cells.array(parsed(), np.float64)
        self.notes += added_up(notes)
        column = columns.column_of_numbers(spec, numbers, self.options, self.notes)
        return column.changed(unit=unit)

    def parse(self, spec: ColumnSpec, written: pl.Series) -> Column | None:
        """None if the column is not one of numbers, unless its kind is set."""
        name, forced = spec.name, spec.kind == "number"
        cells = self._blank_missing(written)
        blank, remarks, marks = cells.is_null(), list[str](), Remarks()
        if forced:
            cells = cells.str.replace("(?i)^true$", "1").str.replace("(?i)^false$", "0")
        elif self._are_choices(name, cells):
            return None
        lengths, unit = read_durations(spec, cells) or (None, _model_unit(spec))
        if lengths is None:
            cells = without_marks(spec, cells, marks)
        else:
            if not spec.quantity:
                remarks.append(_note_on_durations(name, cells, lengths, unit))
            cells = cells.set(lengths.is_not_null(), None)
        found = numerals(cells, unit)
        if not forced and are_codes(cells, found.unit):
            return None
        if spec.unit and not _model_unit(spec) and convertible(found.unit or spec.unit, spec.unit):
            found = numerals(cells, spec.unit)
        proven = self.options.decimal or found.mark() or self.mark
        # With no proof either way, both marks leave the same cells unread.
        mark = proven or "."
        values = found.values(mark)
        if values.null_count() > cells.null_count() and not self.options.decimal:
            other = found.values(OTHER_MARK[mark])
            if (values.is_null() & other.is_not_null()).any():
                values = values.fill_null(other)
                remarks.append(
                    f"{name} has both decimal points and decimal commas. Both were read."
                )
        stray = values.is_null() & cells.is_not_null()
        values = values if lengths is None else values.fill_null(lengths)
        some = values.count() or blank.all()
        if not (forced or (some and is_numeric(values.drop_nulls(), cells.filter(stray)))):
            return None
        if not proven and (cell := found.doubtful()):
            proven = likelier_mark(name, cell, self.separator, remarks)
            values = found.values(proven).fill_null(values)
        if proven:
            self.marks_used.add(proven)
        self.notes += remarks
        for remark, shown in marks.items():
            self._share_note("In", name, f", {remark} ", shown)
        numbers = values.to_numpy()
        units = {unit: rows & ~np.isnan(numbers) for unit, rows in found.rows.items()}
        found = replace(found, rows={unit: rows for unit, rows in units.items() if rows.any()})
        column = self._number_column(spec, numbers, found.rows, found.unit)
        rescaled = not np.array_equal(column.numbers, numbers, equal_nan=True)
        self._note_unit(name, found, values.count(), rescaled)
        if spec.quantity:
            stray = self._refuse_other_units(spec, cells, stray)
        self._note_missing(written.filter(blank))
        self._note_strays(name, stray.arg_true().to_numpy(), cells.filter(stray))
        return column


def _model_unit(spec: ColumnSpec) -> str:
    return (spec.quantity and spec.quantity.unit) or ""


def _note_on_durations(name: str, cells: pl.Series, lengths: pl.Series, unit: str) -> str:
    at = lengths.is_not_null().arg_true()[0]
    note = (
        f"{name} holds durations, read in {DURATION_UNITS[unit]}, so "
        f"{quoted(cells[at])} is {lengths[at]:,.12g}. If they are times of day, set its kind "
        "to date."
    )
    return Tally(0, lambda _: note, (name, "durations"))


def is_numeric(numbers: pl.Series, strays: pl.Series) -> bool:
    """Whether the cells that are no numbers are typing errors, and not levels of a category."""
    if strays.is_empty():
        return True
    present = len(numbers) + len(strays)
    if numbers.head(_SAMPLE).n_unique() > 10:
        few_words = len(strays) <= len(numbers) and strays.n_unique() <= 3
        return few_words or len(strays) <= 0.1 * present
    # A short scale that ends in `3+` is a category.
    graded = strays.filter(strays.str.contains(r"^[<>≤≥]=?\s?\d+$|^\d+\s?(?:\+|(?:or )?more)$"))
    return len(graded) < 2 and len(strays) <= max(0.1 * present, min(2, present / 4))
