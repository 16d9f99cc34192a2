"""Dates as numbers: days since 1970-01-01, with the time of day to the millisecond."""

from collections.abc import Callable
from datetime import date, datetime, timedelta

import numpy as np

from gdviz.core.arrays import Vector

EPOCH = datetime(1970, 1, 1)
FIRST_DAY, LAST_DAY = ((day - EPOCH.date()).days for day in (date.min, date.max))
MILLISECONDS_PER_DAY = 86_400_000
EPOCH_WEEKDAY = 3
HOUR_MARGIN = 1e-7
"""In hours: more than the rounding of a date's number, and less than a millisecond."""


def _months(days: Vector) -> Vector:
    """Since January 1970."""
    months = np.floor(days).astype("M8[D]").astype("M8[M]")
    return np.where(np.isnan(days), np.nan, months.view(np.int64))


def _remainder(values: Vector, divisor: int) -> Vector:
    """Several times as fast as NumPy's %."""
    return np.asarray(values - divisor * np.floor(values / divisor))


DATE_PARTS: dict[str, Callable[[Vector], Vector]] = {
    "year": lambda days: np.floor(_months(days) / 12) + EPOCH.year,
    "month": lambda days: _remainder(_months(days), 12) + 1,
    "weekday": lambda days: _remainder(np.floor(days) + EPOCH_WEEKDAY, 7),
    "hour": lambda days: np.floor((days - np.floor(days)) * 24 + HOUR_MARGIN),
}
"""Months count from 1, and weekdays from 0 on Monday."""


def moment(days: float) -> datetime:
    return EPOCH + timedelta(milliseconds=round(days * MILLISECONDS_PER_DAY))


def written_date(days: float, only_time: bool = False) -> str:
    """In ISO, to the second, and without a time at midnight."""
    day, time = (
        moment(min(max(days, FIRST_DAY), LAST_DAY + 0.99999)).isoformat(" ", "seconds").split()
    )
    return time if only_time else day if time == "00:00:00" else f"{day} {time}"
