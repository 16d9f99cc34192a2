"""Judging what a whole column of text holds, and typing it."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gdviz.support.words import counted, listed
from gdviz.tables import columns
from gdviz.tables.names import Demand
from gdviz.tables.numbers import OTHER_MARK, Numerals, likelier_mark, numerals
from gdviz.tables.options import Mark, ReadOptions
from gdviz.tables.spellings import (
    DATE,
    MISSING,
    NO_NUMBER,
    level_spellings,
    missing_words,
    quoted,
    respellings,
    shape,
)
from gdviz.tables.table import Column

_MOST_KEPT_LEVELS = 1_000
_SAMPLE = 1_000


@dataclass
class Typist:
    """Types one table's columns, and keeps what it has to tell."""

    options: ReadOptions
    notes: list[str]
    separator: str | None = None
    mark: Mark | None = None
    """The decimal mark that the table as a whole proves."""
    marks_used: set[Mark] = field(default_factory=set)
    missing_seen: set[str] = field(default_factory=set)
    _units: dict[str, tuple[int, list[str]]] = field(default_factory=dict)

    def column(self, name: str, texts: pl.Series, demand: Demand, unnamed: bool = False) -> Column:
        if demand not in ("number", "date", "text") and (distinct := _few_words(texts)) is not None:
            return self._category(name, texts, distinct, demand)
        cells = texts.str.strip_chars()
        if cells.str.starts_with('="').any():
            # How exporters stop a spreadsheet from changing a cell.
            cells = cells.str.replace('^="(.*)"$', "$1")
        if demand == "number" or (demand is None and may_be_numbers(cells)):
            numbers = self._numbers(name, cells, forced=demand == "number")
            if numbers is not None:
                return self._number_column(name, numbers, unnamed)
        distinct = cells.drop_nulls().unique()
        if demand in (None, "date", "text"):
            column = self._unless_category(name, cells, distinct, demand)
            if column:
                return column
        return self._category(name, cells, distinct, demand)

    def are_slips(self, numbers: NDArray[np.float64], others: pl.Series, forced: bool) -> bool:
        """Whether the `others` among a column's bare numbers are just missing or stray words."""
        strays = self._blank_missing(others).drop_nulls()
        if strays.str.contains(r"\d|(?i)^(?:true|false)$").any():
            return False
        return forced or are_numbers(pl.Series(numbers).drop_nans(), strays)

    def plain_column(
        self,
        name: str,
        numbers: NDArray[np.float64],
        rows: NDArray[np.int64],
        others: pl.Series,
        unnamed: bool,
    ) -> Column:
        """A column of bare numbers, with the `others` in its `rows` read as missing."""
        if len(others):
            stray = self._blank_missing(others).is_not_null()
            self._note_missing(others.filter(~stray))
            self._note_strays(name, rows[stray.to_numpy()], others.filter(stray))
        return self._number_column(name, numbers, unnamed)

    def _number_column(self, name: str, numbers: NDArray[np.float64], unnamed: bool) -> Column:
        return columns.number_column(
            name, numbers, self.notes, self.options.missing_values, unnamed
        )

    def _blank_missing(self, cells: pl.Series) -> pl.Series:
        """Null wherever a cell among numbers says that there is none."""
        absent = cells.str.contains(NO_NUMBER)
        if self.options.missing_values:
            absent |= cells.is_in(self.options.missing_values)
        return cells.set(absent.fill_null(False), None) if absent.any() else cells

    def _note_missing(self, spellings: pl.Series) -> None:
        self.missing_seen.update(spellings.drop_nulls().unique().sort().head(20).to_list())

    def _note_unit(self, name: str, found: Numerals) -> None:
        """One note for each unit, however many columns have it."""
        if not found.unit:
            return
        if found.unit not in self._units:
            self._units[found.unit] = (len(self.notes), [])
            self.notes.append("")
        at, names = self._units[found.unit]
        names.append(name)
        example = ", so 5% is 5" if found.unit == "%" else ""
        self.notes[at] = f"The {quoted(found.unit)} in {listed(names)} was taken off{example}."
        if example and found.bare:
            self.notes.append(f"{name} has no % in {counted(found.bare, 'cell')}, read as written.")

    def _note_strays(self, name: str, rows: NDArray[np.integer], strays: pl.Series) -> None:
        if len(strays):
            pairs = zip(rows[:5].tolist(), strays[:5], strict=True)
            shown = [f"{quoted(cell)} in row {row + 1:,}" for row, cell in pairs]
            more = [f"{len(strays) - 5:,} more"] if len(strays) > 5 else []
            self.notes.append(
                f"{name} has no number in {counted(len(strays), 'cell')}, read as missing: "
                f"{listed(shown + more)}."
            )

    def _numbers(self, name: str, written: pl.Series, forced: bool) -> NDArray[np.float64] | None:
        cells = self._blank_missing(written)
        if forced:
            cells = cells.str.replace("(?i)^true$", "1").str.replace("(?i)^false$", "0")
        found = numerals(cells)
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
        strays = cells.filter(stray)
        if not forced and not are_numbers(values.drop_nulls(), strays):
            return None
        if not proven and (cell := found.doubtful()):
            proven = likelier_mark(name, cell, self.separator, remarks)
            values = found.values(proven)
        if proven:
            self.marks_used.add(proven)
        self.notes += remarks
        self._note_unit(name, found)
        self._note_missing(written.filter(cells.is_null()))
        self._note_strays(name, stray.arg_true().to_numpy(), strays)
        return values.to_numpy()

    def _unless_category(
        self, name: str, cells: pl.Series, distinct: pl.Series, demand: Demand
    ) -> Column | None:
        sample = distinct if len(distinct) <= _SAMPLE else _spread(cells.drop_nulls())
        missing = list(missing_words(sample.to_list(), self.options.missing_values))
        texts = cells.set(cells.is_in(missing).fill_null(False), None)
        present = len(texts) - texts.null_count()
        count = len(distinct) - int(distinct.is_in(missing).sum())
        sample = sample.filter(~sample.is_in(missing))
        if demand == "date" or (demand is None and present and _share(sample, DATE) >= 0.8):
            return Column(name, "date", texts.null_count(), columns.DATES, texts=texts)
        if demand is None and not (
            columns.hardly_repeats(count, present) or count > _MOST_KEPT_LEVELS
        ):
            return None
        if demand == "text" or _share(sample, r"\S+\s+\S+\s+\S+\s+\S") > 0.5:
            reason = "it is free text"
        elif count > 0.9 * present:
            reason = columns.IDENTIFIER
        else:
            reason = f"it has {count:,} different values"
        return Column(name, "text", texts.null_count(), reason, texts=texts)

    def _category(self, name: str, cells: pl.Series, distinct: pl.Series, demand: Demand) -> Column:
        known = demand if isinstance(demand, tuple) else None
        written = [cell.strip() for cell in distinct.to_list()]
        levels = level_spellings(written, self.options.missing_values, known)
        self.missing_seen.update(
            cell for cell, level in zip(written, levels, strict=True) if not level
        )
        column = columns.category_column(name, codes_of(cells, distinct), levels)
        return column if demand else self._respelled(column)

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


def _few_words(texts: pl.Series) -> pl.Series | None:
    """The distinct cells of a plain category, which needs none of the other trials."""
    if texts.head(_SAMPLE).n_unique() > columns.MOST_LEVELS:
        return None
    distinct = texts.drop_nulls().unique()
    if len(distinct) > columns.MOST_LEVELS or 4 * len(distinct) > texts.count():
        return None
    words = [cell for cell in map(str.strip, distinct.to_list()) if shape(cell) != "blank"]
    lettered = all(word[0].isalpha() and shape(word) == "word" for word in words)
    return distinct if words and lettered else None


def _spread(cells: pl.Series) -> pl.Series:
    """A sample from all over a column. Random steps cannot fall in with a repeating pattern."""
    return cells if len(cells) <= _SAMPLE else cells.sample(_SAMPLE, with_replacement=True, seed=0)


def codes_of(cells: pl.Series, distinct: pl.Series) -> NDArray[np.int32]:
    return cells.cast(pl.Enum(distinct)).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()


def may_be_numbers(cells: pl.Series) -> bool:
    """A look at cells from all over the column, which spares plain words the full trial."""
    filled = _spread(cells.drop_nulls())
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


def are_numbers(numbers: pl.Series, strays: pl.Series) -> bool:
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
