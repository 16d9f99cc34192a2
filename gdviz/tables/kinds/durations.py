"""Lengths of time, such as 1:23:45 and 2 days 03:00:00, told apart from times of day."""

import re

import numpy as np
import polars as pl

from gdviz.tables.kinds.conversion import Mask, Numbers
from gdviz.tables.kinds.marks import are_labels
from gdviz.tables.kinds.spellings import DURATION_IN_WORDS
from gdviz.tables.kinds.units import convert, convertible, unit_of_seconds
from gdviz.tables.names import ColumnSpec

_AMOUNT = r"[0-9]+(?:[.,][0-9]+)?"
_CLOCK = r"(?:(?<hours>[0-9]+):)?(?<minutes>[0-9]+):(?<seconds>[0-5][0-9](?:[.,][0-9]+)?)"
_WORDS = {
    "d": "d(?:ays?)?",
    "h": "h(?:ours?|rs?)?",
    "m": "m(?:in(?:ute)?s?)?",
    "s": "s(?:ec(?:ond)?s?)?",
}
_DURATION = (
    r"(?i)^(?<sign>[-+])?(?:pt?)?"
    + "".join(rf"(?:(?<{key}>{_AMOUNT}) ?{word}[t,]? ?)?" for key, word in _WORDS.items())
    + rf"(?:\+?{_CLOCK})?$"
)
# A workbook holds a duration as a moment after its day zero.
_OF_A_WORKBOOK = r"^(1899-12-31|1900-0\d-\d\d)(?: |$)"
_SOME = rf"^[-+]?[0-9:]+:[0-9.,]+$|{DURATION_IN_WORDS}|{_OF_A_WORKBOOK}"
_DURATION_NAME = re.compile(
    r"(?i)durat|dauer|elapsed|length|pace|split|delay|hours|^sleep$"
    r"|(?:\b|_)(?:laps?|taken|spent|wait|slept)(?:\b|_)"
    r"|(?:run|lap|race|chip|gun|net|total|wait|travel|cycle|moving|official|response)[\W_]?time"
)
_CLOCK_NAME = re.compile(
    r"(?i)start|begin|end\b|end[_t]|depart|arriv|clock|stamp|sun|day|utc|local|_at$"
)
_HOURS_NAME = re.compile(r"(?i)hour|(?:\b|_)(?:h|hrs?)(?:\b|_)|h:mm|sle[ep]+t?|flight|travel|work")
_HOUR = 3600


def read_durations(spec: ColumnSpec, cells: pl.Series) -> tuple[pl.Series, str] | None:
    """The lengths, null where a cell is none, and their unit. None unless the column holds some."""
    unit = (spec.quantity and spec.quantity.unit) or ""
    if not (convertible(unit, "s") if spec.quantity else cells.str.contains(_SOME).any()):
        return None
    cells = _without_day_zero(cells, bool(spec.kind))
    seconds, short = _seconds(cells)
    found = ~np.isnan(seconds)
    if not (found.any() and (spec.kind or _are_durations(spec.name, cells, seconds, short))):
        return None
    if not unit and short.any() and not cells.str.contains("(?i)h").any():
        unit = "min" if short[found].all() and _HOURS_NAME.search(spec.name) else "s"
    unit = unit or unit_of_seconds(seconds[~short])
    # 3:05 is minutes and seconds, or hours and minutes in a column that has no seconds.
    seconds[short] *= 1 if unit == "s" else 60
    return pl.Series(convert(seconds, "s", unit), nan_to_null=True), unit


def _without_day_zero(cells: pl.Series, forced: bool) -> pl.Series:
    """A workbook's 1900-01-02 03:00:00 as 2d 03:00:00."""
    days = cells.str.extract(_OF_A_WORKBOOK).str.to_date("%Y-%m-%d", strict=False)
    # Parsers of a time of day put it on 1900-01-01.
    spans_days = days.drop_nulls().n_unique() > 1 and cells.str.contains(":").any()
    if not (days.count() and (forced or spans_days or cells.str.starts_with("1899").any())):
        return cells
    # Spreadsheets count a 29 February 1900.
    whole = days.dt.ordinal_day() % 365 + days.dt.month().is_between(3, 11).cast(pl.Int16)
    rewritten = whole.cast(pl.String) + "d" + cells.str.slice(10)
    return rewritten.str.strip_prefix("0d ").fill_null(cells)


def _seconds(cells: pl.Series) -> tuple[Numbers, Mask]:
    """NaN for a cell that is no duration, and the short ones such as 3:05, read as m:ss."""
    # Only the table's decimal mark can settle 1,500 s.
    doubtful = cells.str.contains(r"^\d+[.,]\d{3} ?[a-z]+$").fill_null(False)
    parts = cells.set(doubtful, None).str.extract_groups(_DURATION).struct.unnest()
    as_numbers = pl.exclude("sign").str.replace(",", ".").cast(pl.Float64, strict=False)
    amounts = parts.select(as_numbers).to_numpy().T
    d, h, m, s, hours, minutes, seconds = np.nan_to_num(amounts)
    in_words, on_clock = ((d * 24 + h) * 60 + m) * 60 + s, (hours * 60 + minutes) * 60 + seconds
    # Python writes minus one hour as -1 day, 23:00:00.
    sign = np.where((parts["sign"] == "-").fill_null(False).to_numpy(), -1, 1)
    total = sign * in_words + np.where(in_words > 0, on_clock, sign * on_clock)
    short = parts["hours"].is_null() & parts["minutes"].is_not_null()
    return np.where(np.isnan(amounts).all(axis=0), np.nan, total), short.to_numpy()


def _are_durations(name: str, cells: pl.Series, seconds: Numbers, short: Mask) -> bool:
    found = ~np.isnan(seconds)
    if cells.str.contains(r"^[0-9]{4}-").sum() > found.sum() / 10:
        return False
    if _DURATION_NAME.search(name) or cells.str.contains(DURATION_IN_WORDS).any():
        return True
    # As times of day, with 3:05 at five past three.
    clock = np.where(short, seconds * 60, seconds)[found]
    if clock.min() < 0 or clock.max() > 24 * _HOUR or (seconds[short] % 1).any():
        # A few pairs such as 80:20 are ratios.
        return not (short[found].all() and are_labels(cells))
    # People are up by day, and keep appointments and logs at round or regular times.
    at_night = np.median(clock) < 6 * _HOUR and clock.max() < 12 * _HOUR
    irregular = (clock % 300).any() and len(np.unique(np.diff(np.unique(clock)))) > 1
    return bool(at_night and irregular and not _CLOCK_NAME.search(name))
