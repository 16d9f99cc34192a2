"""Round dates along an axis of days."""

import math
from datetime import date, timedelta

from gdviz.core.expressions.dates import EPOCH, FIRST_DAY, LAST_DAY, moment

_MINUTES_PER_DAY, _DAYS_PER_MONTH = 1440, 30.44
_MINUTES = (
    1,
    2,
    5,
    15,
    30,
    60,
    180,
    360,
    720,
    *(days * _MINUTES_PER_DAY for days in (1, 2, 7, 14)),
)
_MONTHS = (1, 2, 3, 6, *(12 * years for years in (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 5000)))


def date_ticks(low: float, high: float, least: float, times: bool = False) -> dict[float, str]:
    """Days that are `least` or more apart, with their labels. `times` leaves the dates out."""
    low, high = max(low, FIRST_DAY), min(high, LAST_DAY)
    if not low < high:
        return {}
    minutes = next((each for each in _MINUTES if each >= least * _MINUTES_PER_DAY), None)
    if minutes is None:
        return {} if times else _by_month(low, high, least)
    step, ticks = minutes / _MINUTES_PER_DAY, dict[float, str]()
    for count in range(math.ceil(low / step), math.floor(high / step) + 1):
        when = EPOCH + timedelta(minutes=count * minutes)
        # The first tick says which day the times are of.
        day, time = when.isoformat(" ", "minutes").split()
        dated = not times and (time == "00:00" or not ticks)
        ticks[count * step] = (day if time == "00:00" else f"{day[5:]} {time}") if dated else time
    return ticks


def _by_month(low: float, high: float, least: float) -> dict[float, str]:
    step = next((each for each in _MONTHS if each * _DAYS_PER_MONTH >= least), _MONTHS[-1])
    first, last = (12 * when.year + when.month - 1 for when in map(moment, (low, high)))
    starts = (date(m // 12, m % 12 + 1, 1) for m in range(first + -first % step, last + 1, step))
    ticks = {
        float((x - EPOCH.date()).days): x.isoformat()[: 4 if step >= 12 else 7] for x in starts
    }
    return {day: text for day, text in ticks.items() if day >= low}
