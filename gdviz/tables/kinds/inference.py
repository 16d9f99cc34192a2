"""Judging what a whole column of text holds, and typing it."""

import re
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gdviz.support import limits
from gdviz.support.words import listed
from gdviz.tables.disk_series import DiskSeries, as_series, stored_series
from gdviz.tables.kinds import columns
from gdviz.tables.kinds.dates import read_dates
from gdviz.tables.kinds.durations import read_durations
from gdviz.tables.kinds.marks import without_marks
from gdviz.tables.kinds.number_parser import NumberParser
from gdviz.tables.kinds.numbers import OTHER_MARK, numerals
from gdviz.tables.kinds.spellings import (
    DATE,
    DURATION_IN_WORDS,
    MISSING,
    NO_NUMBER,
    PANDAS_BLANKS,
    level_spellings,
    missing_words,
    quoted,
    respellings,
    shape,
)
from gdviz.tables.names import ColumnSpec
from gdviz.tables.options import ReadOptions
from gdviz.tables.table import Column

_MAX_LEVELS_AS_CATEGORY = 1_000
_MOST_LEVELS_IN_PIECES = 100_000
_SAMPLE = 1_000
_COPIES_TO_TYPE = 4


@dataclass
class ColumnTyper:
    """Decides the kind of each of one table's columns, and builds it."""

    options: ReadOptions
    notes: list[str]
    numbers: NumberParser
    missing_seen: set[str] = field(default_factory=set)
    """The spellings of missing in its categories."""

    def column(self, spec: ColumnSpec, texts: pl.Series) -> Column:
        if isinstance(texts, DiskSeries):
            if not limits.fits_in_memory(_COPIES_TO_TYPE * texts.size):
                return self._in_pieces(spec, texts.mapped(_cleaned))
            texts = texts.whole()
        if spec.kind in (None, "category") and (distinct := _few_words(texts)) is not None:
            return self._category(spec, texts, distinct)
        cells = _cleaned(texts)
        if _is_worth_parsing(spec, cells) and (column := self.numbers.parse(spec, cells)):
            return column
        distinct = cells.drop_nulls().unique()
        if spec.kind != "category":
            sample, missing = self._sample_and_blanks(cells, distinct)
            count = len(distinct) - int(distinct.is_in(missing).sum())
            if column := self._date_or_text(spec, _blanked(cells, missing), sample, count):
                return column
        return self._category(spec, cells, distinct)

    def categorical(self, spec: ColumnSpec, cells: pl.Series) -> Column:
        """For cells that polars holds as codes. Each level is read once, and the rows follow."""
        codes = _held_codes(cells)
        a_row_of = np.full(codes.max(initial=0) + 2, -1)
        a_row_of[codes] = np.arange(len(codes))
        distinct = cells.gather(a_row_of[a_row_of >= 0])
        levels, own = self.column(spec, distinct.cast(pl.String)), _held_codes(distinct)
        recode = np.empty(own.max(initial=0) + 2, np.int32)
        recode[own] = levels.codes
        return columns.category_column(spec.name, recode.take(codes), levels.levels)

    def _in_pieces(self, spec: ColumnSpec, cells: DiskSeries) -> Column:
        """The same steps, with a sample for whatever would need all the cells at once."""
        some = cells.sample()
        if _is_worth_parsing(spec, some) and (
            column := self.numbers.parse_pieces(spec, some, cells)
        ):
            return column
        distinct = cells.distinct(_MAX_LEVELS_AS_CATEGORY)
        is_plain = spec.kind is None and distinct is not None and _few_words(some) is not None
        if spec.kind != "category" and not is_plain:
            sample, missing = self._sample_and_blanks(some, distinct)
            texts = stored_series((_blanked(x, missing) for x in cells.pieces()), cells.file)
            count = texts.n_unique() - bool(texts.null_count())
            if column := self._date_or_text(spec, texts, sample, count):
                return column
        texts = as_series(cells)
        return self._category(spec, texts, distinct_cells(texts) if distinct is None else distinct)

    def _sample_and_blanks(
        self, cells: pl.Series, distinct: pl.Series | None
    ) -> tuple[pl.Series, list[str]]:
        """Some cells that are not blank, and the words that stand for a blank."""
        sample = distinct
        if sample is None or len(sample) > _SAMPLE:
            sample = _random_sample(cells.drop_nulls())
        missing = list(missing_words(sample.to_list(), self.options.missing_values))
        return sample.filter(~sample.is_in(missing)), missing

    def _date_or_text(
        self, spec: ColumnSpec, texts: pl.Series, sample: pl.Series, count: int
    ) -> Column | None:
        """`count` is that of the distinct cells."""
        name, kind, present = spec.name, spec.kind, len(texts) - texts.null_count()
        if kind == "date" or (kind is None and present and _share(sample, DATE) >= 0.8):
            return self._dates(spec, texts)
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

    def _dates(self, spec: ColumnSpec, texts: pl.Series) -> Column:
        column = Column(spec.name, "date", texts.null_count(), columns.DATES, texts=texts)
        column = column.changed(date_order=spec.date_order, blank_dates=self.options.missing_values)
        if spec.is_date_input:
            column = read_dates(column)
            self.notes += column.notes
        return column

    def _category(self, spec: ColumnSpec, cells: pl.Series, distinct: pl.Series) -> Column:
        written = [cell.strip() for cell in distinct.to_list()]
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


def _cleaned(texts: pl.Series) -> pl.Series:
    cells = texts.str.strip_chars()
    # Exporters write ="007" to stop a spreadsheet from changing the cell.
    return cells.str.replace('^="(.*)"$', "$1") if cells.str.starts_with('="').any() else cells


def _blanked(cells: pl.Series, missing: list[str]) -> pl.Series:
    return cells.set(cells.is_in(missing).fill_null(False), None)


def _is_worth_parsing(spec: ColumnSpec, cells: pl.Series) -> bool:
    return spec.kind == "number" or (spec.kind is None and may_be_numbers(spec, cells))


def _few_words(texts: pl.Series) -> pl.Series | None:
    """The distinct cells of a plain category. Sparing it the other trials halves its time."""
    if texts.head(_SAMPLE).n_unique() > 0.7 * _SAMPLE:
        return None
    distinct = texts.drop_nulls().unique()
    if len(distinct) > _MAX_LEVELS_AS_CATEGORY or 4 * len(distinct) > texts.count():
        return None
    words = [cell for cell in map(str.strip, distinct.to_list()) if shape(cell) != "blank"]
    lettered = all(word[0].isalpha() and shape(word) == "word" for word in words)
    return distinct if words and lettered and not re.match(DURATION_IN_WORDS, words[0]) else None


def _random_sample(cells: pl.Series) -> pl.Series:
    """Seeded. Unlike every nth cell, it cannot line up with a repeating pattern."""
    return cells if len(cells) <= _SAMPLE else cells.sample(_SAMPLE, with_replacement=True, seed=0)


def distinct_cells(cells: pl.Series) -> pl.Series:
    few = cells.distinct(_MOST_LEVELS_IN_PIECES) if isinstance(cells, DiskSeries) else None
    return cells.drop_nulls().unique() if few is None else few


def codes_of(cells: pl.Series, distinct: pl.Series) -> NDArray[np.int32]:
    if isinstance(cells, DiskSeries):
        return np.concatenate([codes_of(piece, distinct) for piece in cells.pieces()])
    return _held_codes(cells.cast(pl.Enum(distinct)))


def _held_codes(categorical: pl.Series) -> NDArray[np.int32]:
    return categorical.to_physical().cast(pl.Int32).fill_null(-1).to_numpy()


def may_be_numbers(spec: ColumnSpec, cells: pl.Series) -> bool:
    """A quick test on a sample, so that columns of words are not parsed as numbers."""
    filled = _random_sample(cells.drop_nulls())
    filled = filled.filter(~filled.str.contains(NO_NUMBER))
    if filled.is_empty():
        return bool(cells.str.contains(r"\d").any() or cells.is_in(list(MISSING)).all())
    if not filled.str.contains(r"\d").any():
        return False
    if len(cells) > _SAMPLE and not read_durations(spec, filled):
        found = numerals(without_marks(spec, filled, {}))
        if max(found.values(mark).count() for mark in OTHER_MARK) < found.cells.count() / 4:
            return False
    padded = cells.str.contains(r"^0\d{3,}$").any()
    # Equal widths with leading zeros are codes, such as postal codes.
    return not (
        padded and cells.filter(cells.str.contains(r"^\d+$")).str.len_bytes().n_unique() == 1
    )


def _share(cells: pl.Series, pattern: str) -> float:
    return int(cells.str.contains(pattern).sum()) / max(len(cells), 1)
