"""A column of dates as days since 1970-01-01. Times are taken as written, whatever their zone."""

import re
from collections.abc import Iterable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gdviz.support import limits
from gdviz.support.tally import Tally, added_up
from gdviz.support.words import counted
from gdviz.tables.disk_series import DiskSeries, as_series
from gdviz.tables.kinds.conversion import Numbers
from gdviz.tables.kinds.date_order import FIRST, settle_order
from gdviz.tables.kinds.days import day_number
from gdviz.tables.kinds.spellings import NO_NUMBER, quoted
from gdviz.tables.options import DateOrder
from gdviz.tables.table import Column

_MILLISECONDS_PER_DAY = 86_400_000
_ISO = re.compile(
    r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?P<zone>Z| UTC|[-+]\d\d:?\d\d)?)?",
    re.ASCII,
)
_ISO_FORMATS = {10: "%Y-%m-%d", 16: "%Y-%m-%d %H:%M", 19: "%Y-%m-%d %H:%M:%S"}
_TIME = r"(?:^|t|,?\s+(?:at )?)(?:[0-9]{1,2}:[0-9]{2}.*|[0-9]{1,2} ?[ap]\.?m\.?)$"
_CLOCK = (
    r"^(?:t|,?\s+(?:at )?)?(?<hour>[0-9]+)(?::(?<minute>[0-5][0-9]))?"
    r"(?::(?<second>[0-5][0-9])(?:[.,](?<fraction>[0-9]{1,3})[0-9]*)?)?\s*(?:(?<half>[ap])\.?m\.?)?"
    r"\s?(?:z|utc|gmt|[a-z]{2,3}t)?\s?(?:[-+][0-9]{2}(?::?[0-9]{2})?)?$"
)
# Rarer layouts, as the usual ones: 20240131t093000, and jan 31 09:30:00 utc 2024.
_REWRITES = {
    r"^([0-9]{8})t([0-9]{2})([0-9]{2})([0-9]{2})": "$1 $2:$3:$4",
    r"^(.*[a-z] +[0-9]{1,2}) ([0-9]{1,2}:.*) ([0-9]{4})$": "$1 $3 $2",
}


def read_dates(column: Column) -> Column:
    """With the days as its numbers, the order that they were read in, and notes."""
    texts, notes = column.texts, list[str]()
    if isinstance(texts, DiskSeries):
        return _read_in_pieces(column, texts)
    if texts is None:
        limits.require_memory(
            80 * len(column.numbers), f"Reading {column.name} as dates", "Set its kind to date."
        )
        texts = pl.Series(column.numbers[:], nan_to_null=True).cast(pl.String)
    texts = texts.alias("")
    order, days = column.date_order or "iso", _like_the_first_iso(texts)
    rest = np.flatnonzero(np.isnan(days) & texts.is_not_null().to_numpy())
    if order == "time":
        days = _Cells(texts).days(order)
    elif len(rest):
        cells = _Cells(texts.gather(rest))
        if order == "iso" and cells.need_an_order:
            readings = {each: days.copy() for each in FIRST}
            for each, reading in readings.items():
                reading[rest] = cells.days(each)
            order = settle_order(column.name, readings, lambda row: texts[int(row)], notes)
        elif column.date_order is None and np.isnan(days).all() and cells.are_times:
            order = "time"
        # Where the order makes no difference, as in 01/01/2024, either will do.
        days[rest] = cells.days("dmy" if order == "iso" else order)
    if strays := _note_on_strays(column.name, texts, rest[np.isnan(days[rest])].tolist(), order):
        notes.append(strays)
    if blanks := declared_days(column.blank_dates, order):
        days[np.isin(days, blanks)] = np.nan
    missing = int(np.isnan(days).sum())
    return column.changed(
        kind="date", missing=missing, numbers=days, date_order=order, notes=tuple(notes)
    )


def _read_in_pieces(column: Column, texts: DiskSeries) -> Column:
    """A sample settles the order."""
    column = read_dates(column.changed(texts=texts.sample()))
    notes = [note for note in column.notes if not isinstance(note, Tally)]

    def days_in(piece: pl.Series) -> Numbers:
        read = read_dates(column.changed(texts=piece))
        notes.extend(read.notes)
        return read.numbers

    days = texts.array(map(days_in, texts.pieces()), np.float64)
    missing, said = int(np.isnan(days).sum()), tuple(added_up(notes))
    return column.changed(texts=as_series(texts), numbers=days, missing=missing, notes=said)


def days_of(texts: Iterable[str], order: DateOrder) -> Numbers:
    """Of each text on its own, with NaN for one that is no date in this order."""
    return _Cells(pl.Series(list(texts), dtype=pl.String).str.strip_chars()).days(order)


def declared_days(missing_values: tuple[str, ...], order: DateOrder) -> list[float]:
    """Dates such as 1900-01-01 that stand for a blank, however a cell spells them."""
    days = days_of(missing_values, order) if missing_values else np.empty(0)
    return [float(day) for day in days[~np.isnan(days)]]


def _like_the_first_iso(texts: pl.Series) -> Numbers:
    """The days of the cells that are laid out like the first, if it is ISO. Others are NaN."""
    first = texts.drop_nulls().first()
    if not isinstance(first, str) or not (match := _ISO.fullmatch(first)):
        return np.full(len(texts), np.nan)
    length = len(first) - len(match["zone"] or "")
    layout = _ISO_FORMATS.get(length, "%Y-%m-%d %H:%M:%S%.f")
    layout = layout.replace(" ", first[10:11])
    # The parser alone would take 24-01-31 for the year 24, and a 61st second for a time.
    shape = re.sub(r"\d", "[0-9]", re.sub(r"[.+]", r"[\g<0>]", first))
    shape = shape.replace(":[0-9]", ":[0-5]")
    cell = pl.first()
    parsed = cell.str.head(length).str.to_datetime(
        layout, time_unit="ms", strict=False, cache=False
    )
    known = pl.when(cell.str.contains(f"^{shape}$") & ~cell.str.starts_with("0000")).then(parsed)
    milliseconds = texts.to_frame().select(known.cast(pl.Int64)).to_series()
    return np.asarray(milliseconds.to_numpy() / _MILLISECONDS_PER_DAY)


class _Cells:
    """Cells of any spelling. Days and times both repeat, so each distinct one is read once."""

    def __init__(self, texts: pl.Series) -> None:
        cells = texts.fill_null("?").str.to_lowercase()
        for pattern, usual in _REWRITES.items():
            if cells.str.contains(pattern).any():
                cells = cells.str.replace(pattern, usual)
        days = cells.str.replace(_TIME, "")
        self._days, self._day_codes = _distinct(days)
        times, codes = _distinct(cells.str.slice(days.str.len_chars()))
        self._milliseconds = np.where((cells == "").to_numpy(), np.nan, _clock(times)[codes])

    @property
    def need_an_order(self) -> bool:
        return bool(self._days.str.contains(r"(?:^| )\d\d?[-/.] ?\d\d?[-/.] ?\d\d").any())

    @property
    def are_times(self) -> bool:
        return bool((self._days == "").to_numpy()[self._day_codes].mean() > 0.5)

    def days(self, order: DateOrder) -> Numbers:
        whole = np.array([day_number(text, order) for text in self._days], float)
        milliseconds = whole[self._day_codes] * _MILLISECONDS_PER_DAY + self._milliseconds
        return np.asarray(milliseconds / _MILLISECONDS_PER_DAY)


def _distinct(cells: pl.Series) -> tuple[pl.Series, NDArray[np.intp]]:
    distinct = cells.unique()
    return distinct, cells.cast(pl.Enum(distinct)).to_physical().to_numpy().astype(np.intp)


def _clock(times: pl.Series) -> Numbers:
    """Milliseconds since midnight: 0 for no text, and NaN for text that is no time."""
    hour, minute, second = (pl.col(x).cast(pl.Int64) for x in ("hour", "minute", "second"))
    half, fraction = pl.col("half"), pl.col("fraction").str.pad_end(3, "0").cast(pl.Int64)
    hour = (
        pl.when(half.is_null() & (hour < 24))
        .then(hour)
        .when(hour <= 12)
        .then(hour % 12 + 12 * (half == "p"))
    )
    seconds = (hour * 60 + minute.fill_null(0)) * 60 + second.fill_null(0)
    fields = times.str.extract_groups(_CLOCK).struct.unnest()
    milliseconds = fields.select(seconds * 1000 + fraction.fill_null(0)).to_series()
    return np.where((times == "").to_numpy(), 0.0, milliseconds.to_numpy())


def _note_on_strays(name: str, texts: pl.Series, rows: list[int], order: DateOrder) -> str | None:
    strays = texts.gather(rows)
    strays = strays.filter(~strays.str.contains(NO_NUMBER))
    if strays.is_empty():
        return None
    what = "time of day" if order == "time" else "date"
    if order in FIRST:
        what += f" with the {FIRST[order]} first"
    end = f"with no {what}, such as {quoted(strays[0])}, read as missing."
    return Tally(len(strays), lambda n: f"{name} has {counted(n, 'cell')} {end}", (name, "dates"))
