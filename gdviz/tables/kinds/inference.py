"""Judging what a whole column of text holds, and typing it."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gdviz.support.words import counted, listed
from gdviz.tables.kinds import columns
from gdviz.tables.kinds.conversion import Mask, note_refused, on_one_scale
from gdviz.tables.kinds.numbers import (
    OTHER_MARK,
    NumberCells,
    likelier_mark,
    numerals,
    written_units,
)
from gdviz.tables.kinds.spellings import (
    DATE,
    MISSING,
    NO_NUMBER,
    PANDAS_BLANKS,
    is_measure,
    level_spellings,
    missing_words,
    quoted,
    respellings,
)
from gdviz.tables.kinds.units import convertible
from gdviz.tables.names import ColumnSpec
from gdviz.tables.options import Mark, ReadOptions
from gdviz.tables.table import Column

_MAX_LEVELS_AS_CATEGORY = 1_000
_SAMPLE = 1_000


@dataclass
class ColumnTyper:
    """Types one table's columns, and keeps what it has to tell."""

    options: ReadOptions
    notes: list[str]
    separator: str | None = None
    mark: Mark | None = None
    """The decimal mark that the table as a whole proves."""
    marks_used: set[Mark] = field(default_factory=set)
    missing_seen: set[str] = field(default_factory=set)
    unread_rows: set[int] = field(default_factory=set)
    """Those with a cell that cannot be put on its model's scale."""
    _units: dict[str, tuple[int, list[str]]] = field(default_factory=dict)

    def column(self, spec: ColumnSpec, texts: pl.Series) -> Column:
        cells = texts.str.strip_chars()
        if cells.str.starts_with('="').any():
            # How exporters stop a spreadsheet from changing a cell.
            cells = cells.str.replace('^="(.*)"$', "$1")
        numeric = spec.kind == "number" or (spec.kind is None and may_be_numbers(cells))
        if numeric and (column := self._parse_numbers(spec, cells)):
            return column
        distinct = cells.drop_nulls().unique()
        if spec.kind != "category" and (column := self._date_or_text(spec, cells, distinct)):
            return column
        return self._category(spec, cells, distinct)

    def has_only_strays(
        self, numbers: NDArray[np.float64], others: pl.Series, forced: bool
    ) -> bool:
        """Whether the `others` among a column's bare numbers are just missing or stray words."""
        strays = self._blank_missing(others).drop_nulls()
        if strays.str.contains(r"\d|(?i)^(?:true|false)$").any():
            return False
        return forced or is_numeric(pl.Series(numbers).drop_nans(), strays)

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
        declared = self.options.missing_values
        if written or spec.unit or spec.may_be_fractions:
            # A code such as -200 means missing as it is written, and not once it is converted.
            numbers = columns.without_values(numbers, declared)
            numbers, refused = on_one_scale(spec, numbers, written, unit, self.notes)
            self.unread_rows.update(np.flatnonzero(refused).tolist())
            declared = ()
        column = columns.number_column(spec.name, numbers, self.notes, declared, spec.unnamed)
        return replace(column, unit=unit)

    def _blank_missing(self, cells: pl.Series) -> pl.Series:
        """Null wherever a cell among numbers says that there is none."""
        absent = cells.str.contains(NO_NUMBER)
        if self.options.missing_values:
            absent |= cells.is_in(self.options.missing_values)
        return cells.set(absent.fill_null(False), None) if absent.any() else cells

    def _note_missing(self, spellings: pl.Series) -> None:
        self.missing_seen.update(spellings.drop_nulls().unique().sort().head(20).to_list())

    def _note_unit(self, name: str, found: NumberCells, count: int, rescaled: bool) -> None:
        """One note for each unit, however many columns have it."""
        if found.unit not in found.rows:
            return
        if found.unit not in self._units:
            self._units[found.unit] = (len(self.notes), [])
            self.notes.append("")
        at, names = self._units[found.unit]
        names.append(name)
        example = ", so 5% is 5" if found.unit == "%" and not rescaled else ""
        self.notes[at] = f"The {quoted(found.unit)} in {listed(names)} was taken off{example}."
        bare = count - sum(int(rows.sum()) for rows in found.rows.values())
        if example and bare > 0:
            self.notes.append(f"{name} has no % in {counted(bare, 'cell')}, read as written.")

    def _note_strays(self, name: str, rows: NDArray[np.integer], strays: pl.Series) -> None:
        if len(strays):
            pairs = zip(rows[:5].tolist(), strays[:5], strict=True)
            shown = [f"{quoted(cell)} in row {row + 1:,}" for row, cell in pairs]
            more = [f"{len(strays) - 5:,} more"] if len(strays) > 5 else []
            self.notes.append(
                f"{name} has no number in {counted(len(strays), 'cell')}, read as missing: "
                f"{listed(shown + more)}."
            )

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

    def _parse_numbers(self, spec: ColumnSpec, written: pl.Series) -> Column | None:
        name, forced = spec.name, spec.kind == "number"
        cells = self._blank_missing(written)
        if forced:
            cells = cells.str.replace("(?i)^true$", "1").str.replace("(?i)^false$", "0")
        found = numerals(cells, _model_unit(spec))
        if spec.unit and not _model_unit(spec) and convertible(found.unit or spec.unit, spec.unit):
            found = numerals(cells, spec.unit)
        proven = self.options.decimal or found.mark() or self.mark
        # With no proof either way, both marks leave the same cells unread.
        mark = proven or "."
        values = found.values(mark)
        remarks: list[str] = []
        if values.null_count() > cells.null_count() and not self.options.decimal:
            other = found.values(OTHER_MARK[mark])
            if (values.is_null() & other.is_not_null()).any():
                values = values.fill_null(other)
                remarks.append(
                    f"{name} has both decimal points and decimal commas. Both were read."
                )
        stray = values.is_null() & cells.is_not_null()
        if not forced and not is_numeric(values.drop_nulls(), cells.filter(stray)):
            return None
        if not proven and (cell := found.doubtful()):
            proven = likelier_mark(name, cell, self.separator, remarks)
            values = found.values(proven)
        if proven:
            self.marks_used.add(proven)
        self.notes += remarks
        numbers = values.to_numpy()
        units = {unit: rows & ~np.isnan(numbers) for unit, rows in found.rows.items()}
        found = replace(found, rows={unit: rows for unit, rows in units.items() if rows.any()})
        column = self._number_column(spec, numbers, found.rows, found.unit)
        rescaled = not np.array_equal(column.numbers, numbers, equal_nan=True)
        self._note_unit(name, found, values.count(), rescaled)
        if spec.quantity:
            stray = self._refuse_other_units(spec, cells, stray)
        self._note_missing(written.filter(cells.is_null()))
        self._note_strays(name, stray.arg_true().to_numpy(), cells.filter(stray))
        return column

    def _date_or_text(
        self, spec: ColumnSpec, cells: pl.Series, distinct: pl.Series
    ) -> Column | None:
        name, kind = spec.name, spec.kind
        sample = distinct if len(distinct) <= _SAMPLE else _random_sample(cells.drop_nulls())
        missing = list(missing_words(sample.to_list(), self.options.missing_values))
        texts = cells.set(cells.is_in(missing).fill_null(False), None)
        present = len(texts) - texts.null_count()
        count = len(distinct) - int(distinct.is_in(missing).sum())
        sample = sample.filter(~sample.is_in(missing))
        if kind == "date" or (kind is None and present and _share(sample, DATE) >= 0.8):
            return Column(name, "date", texts.null_count(), columns.DATES, texts=texts)
        if kind is None and not (
            columns.hardly_repeats(count, present) or count > _MAX_LEVELS_AS_CATEGORY
        ):
            return None
        if kind == "text" or _share(sample, r"\S+\s+\S+\s+\S+\s+\S") > 0.5:
            reason = "it is free text"
        elif count > 0.9 * present:
            reason = columns.IDENTIFIER
        else:
            reason = f"it has {count:,} different values"
        return Column(name, "text", texts.null_count(), reason, texts=texts)

    def _category(self, spec: ColumnSpec, cells: pl.Series, distinct: pl.Series) -> Column:
        written = distinct.to_list()
        levels = level_spellings(written, self.options.missing_values, spec.levels)
        self.missing_seen.update(
            cell for cell, level in zip(written, levels, strict=True) if not level
        )
        pairs = zip(written, levels, strict=True)
        blanks = {cell for cell, level in pairs if not level} & (PANDAS_BLANKS - MISSING)
        if blanks := blanks.difference(self.options.missing_values):
            self.notes.append(
                f"In {spec.name}, {listed([*map(quoted, sorted(blanks))])} was read as missing, as "
                "pandas reads it, since the model has no such level."
            )
        column = columns.category_column(spec.name, codes_of(cells, distinct), levels)
        return column if spec.kind else self._respelled(column)

    def _respelled(self, column: Column) -> Column:
        if not respellings(dict.fromkeys(column.levels, 0)):
            return column
        counts = np.bincount(column.codes + 1)[1:].tolist()
        changes = respellings(dict(zip(column.levels, counts, strict=True)))
        shown = listed([f"{quoted(old)} as {quoted(new)}" for old, new in changes.items()], most=3)
        self.notes.append(
            f"In {column.name}, other spellings of a level were read as the usual one: {shown}. "
            "To keep them apart, set its kind to category."
        )
        levels = [changes.get(level, level) for level in column.levels]
        return columns.category_column(column.name, column.codes, levels)


def _model_unit(spec: ColumnSpec) -> str:
    return (spec.quantity and spec.quantity.unit) or ""


def _random_sample(cells: pl.Series) -> pl.Series:
    """A sample from all over a column. Random steps cannot fall in with a repeating pattern."""
    return cells if len(cells) <= _SAMPLE else cells.sample(_SAMPLE, with_replacement=True, seed=0)


def codes_of(cells: pl.Series, distinct: pl.Series) -> NDArray[np.int32]:
    return cells.cast(pl.Enum(distinct)).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()


def may_be_numbers(cells: pl.Series) -> bool:
    """A look at cells from all over the column, which spares plain words the full trial."""
    filled = _random_sample(cells.drop_nulls())
    filled = filled.filter(~filled.str.contains(NO_NUMBER))
    if filled.is_empty():
        return bool(cells.str.contains(r"\d").any() or cells.is_in(list(MISSING)).all())
    if not filled.str.contains(r"\d").any():
        return False
    if len(cells) > _SAMPLE:
        found = numerals(filled)
        if max(found.values(mark).count() for mark in OTHER_MARK) < len(filled) / 4:
            return False
    padded = cells.str.contains(r"^0\d{3,}$").any()
    # Equal widths with leading zeros are codes, such as postal codes.
    return not (
        padded and cells.filter(cells.str.contains(r"^\d+$")).str.len_bytes().n_unique() == 1
    )


def is_numeric(numbers: pl.Series, strays: pl.Series) -> bool:
    """Whether the cells that are no numbers are slips, and not values in their own right."""
    if strays.is_empty():
        return True
    present = len(numbers) + len(strays)
    if numbers.head(_SAMPLE).n_unique() > 10:
        few_words = len(strays) <= len(numbers) and strays.n_unique() <= 3
        return few_words or len(strays) <= 0.1 * present
    # A short scale that ends in `3+` is a category.
    graded = strays.filter(strays.str.contains(r"^[<>≤≥]=?\s?\d+$|^\d+\s?(?:\+|(?:or )?more)$"))
    return len(graded) < 2 and len(strays) <= max(0.1 * present, min(2, present / 4))


def _share(cells: pl.Series, pattern: str) -> float:
    return int(cells.str.contains(pattern).sum()) / max(len(cells), 1)
