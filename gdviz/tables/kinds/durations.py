"""Lengths of time, such as 1:23:45 and 2 days 03:00:00, told apart from times of day."""

import re

import numpy as np
import polars as pl

from gdviz.tables.kinds.conversion import Mask, Numbers
from gdviz.tables.kinds.marks import are_labels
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
    + rf"(?:(?<plus>\+)?{_CLOCK})?$"
)
# 45m alone may be metres.
_IN_WORDS = r"(?i)^-?pt?[0-9].*[dhms]$|^-?[0-9]+ ?[dhm][a-z]*,? ?\+?[0-9]+(?::|[.,0-9]* ?[hms])"
# A workbook holds a duration as a moment after its day zero.
_OF_A_WORKBOOK = r"^(1899-12-31|1900-0\d-\d\d)(?: |$)"
_DURATION_NAME = re.compile(
    r"(?i)durat|dauer|elapsed|length|pace|split|delay|hours|^sleep$|(?:\b|_)(?:laps?|taken|spent|wait|slept)(?:\b|_)"
    r"|(?:run|lap|race|chip|gun|net|total|wait|travel|cycle|moving|official|response)[\W_]?time"
)
_CLOCK_NAME = re.compile(
    r"(?i)start|begin|end\b|end[_t]|depart|arriv|clock|stamp|sun|day|utc|local|_at$"
)
_HOURS_NAME = re.compile(r"(?i)hour|(?:\b|_)(?:h|hrs?)(?:\b|_)|h:mm|sle[ep]+t?|flight|travel|work")
_HOUR = 3600


def _may_be_durations(cells: pl.Series) -> bool:
    some = cells.str.contains(rf"^[-+]?[0-9:]+:[0-9.,]+$|{_IN_WORDS}|{_OF_A_WORKBOOK}")
    return bool(some.any())


def read_durations(spec: ColumnSpec, cells: pl.Series) -> tuple[pl.Series, str] | None:
    """The lengths, null where a cell is none, and their unit. None unless the column holds some."""
    unit = spec.quantity and spec.quantity.unit
    if not (convertible(unit or "", "s") if spec.quantity else _may_be_durations(cells)):
        return None
    days = cells.str.extract(_OF_A_WORKBOOK).str.to_date("%Y-%m-%d", strict=False)
    # Parsers of a time of day put it on 1900-01-01.
    spans_days = days.drop_nulls().n_unique() > 1 and cells.str.contains(":").any()
    if days.count() and (spec.kind or spans_days or cells.str.starts_with("1899").any()):
        # Spreadsheets count a 29 February 1900.
        whole = days.dt.ordinal_day() % 365 + (days.dt.month().is_between(3, 11)).cast(pl.Int16)
        clock = cells.str.slice(10)
        cells = (whole.cast(pl.String) + "d" + clock).str.strip_prefix("0d ").fill_null(cells)
    # Only the table's decimal mark can settle 1,500 s.
    doubtful = cells.str.contains(r"^\d+[.,]\d{3} ?[a-z]+$").fill_null(False)
    parts = cells.set(doubtful, None).str.extract_groups(_DURATION).struct.unnest()
    amounts = parts.drop("sign", "plus").select(
        pl.all().str.replace(",", ".").cast(pl.Float64, strict=False)
    )
    d, h, m, s, hours, minutes, seconds = amounts.fill_null(0.0).to_numpy().T
    found = amounts.select(pl.any_horizontal(pl.all().is_not_null())).to_series().to_numpy()
    lengths = ((d * 24 + h) * 60 + m) * 60 + s
    on_clock = (hours * 60 + minutes) * 60 + seconds
    # Python writes minus one hour as -1 day, 23:00:00.
    sign = np.where((parts["sign"] == "-").fill_null(False).to_numpy(), -1, 1)
    lengths = sign * lengths + np.where(lengths > 0, on_clock, sign * on_clock)
    lengths[~found] = np.nan
    short = (parts["hours"].is_null() & parts["minutes"].is_not_null()).to_numpy()
    if not found.any() or (
        spec.kind is None and not _are_durations(spec.name, cells, lengths, short)
    ):
        return None
    if not unit:
        in_words = cells.str.contains("(?i)h").any()
        of_hours = (short == found).all() and _HOURS_NAME.search(spec.name)
        unit = (
            "min"
            if of_hours
            else unit_of_seconds(lengths[~short])
            if in_words or not short.any()
            else "s"
        )
    # 3:05 is minutes and seconds, or hours and minutes in a column that has no seconds.
    lengths[short] *= 1 if unit == "s" else 60
    return pl.Series(convert(lengths, "s", unit), nan_to_null=True), unit


def _are_durations(name: str, cells: pl.Series, seconds: Numbers, short: Mask) -> bool:
    found = ~np.isnan(seconds)
    if cells.str.contains(r"^[0-9]{4}-").sum() > found.sum() / 10:
        return False
    if _DURATION_NAME.search(name) or cells.str.contains(_IN_WORDS).any():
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
