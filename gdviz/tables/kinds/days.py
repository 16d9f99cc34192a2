"""The day that a cell names, without its time. Needs no polars."""

import re
from datetime import date

from gdviz.tables.options import DateOrder

FIRST_SHORT_YEAR = 1969
"""A year of two digits is the first such from here on, as in POSIX."""

_EPOCH = date(1970, 1, 1).toordinal()
_NAMES = (
    *("january januar jänner", "february februar", "march märz", "april", "may mai", "june juni"),
    *("july juli", "august", "september", "october oktober", "november", "december dezember"),
)
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_NAMES, 1)
    for name in names.split()
    for length in range(3, len(name) + 1)
}
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_NUMERIC = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)", re.ASCII)
_NAME, _DAY = r"(?P<name>[a-zä]{3,9})\.?", r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR, _ANY_YEAR = r"(?P<year>\d{4})", r"(?P<year>\d{4}|\d\d)"
_UNAMBIGUOUS = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        rf"{_YEAR}[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?",
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?:\.0)?",
        rf"{_YEAR}[-/m](?P<month>\d\d?)",
        rf"(?P<month>\d\d?)[-/]{_YEAR}",
        rf"(?:{_DAY}[-/ ]?)?{_NAME}[-/ ,]*{_ANY_YEAR}",
        rf"{_NAME}[-/ ]+{_DAY}[-/ ,]+{_ANY_YEAR}",
        rf"{_YEAR}[-/ ]{_NAME}(?:[-/ ]{_DAY})?",
        rf"{_YEAR}[- ]?q(?P<quarter>[1-4])",
        rf"q(?P<quarter>[1-4])[- ]{_YEAR}",
        rf"{_YEAR}-w(?P<week>\d\d)",
    )
]


def day_number(text: str, order: DateOrder) -> int | None:
    """Days since 1970 of text in lower case. A month, quarter or week is its first day."""
    if order == "time":
        return None if text else 0
    if fields := _fields(_WEEKDAY.sub("", text), order):
        try:
            return _date(fields).toordinal() - _EPOCH
        except ValueError:
            return None
    return None


def _fields(text: str, order: DateOrder) -> dict[str, str] | None:
    if numeric := _NUMERIC.fullmatch(text):
        if order == "iso" or (order == "ymd" and (len(numeric[1]), len(numeric[3])) != (2, 2)):
            return None
        by_letter = dict(zip(order, numeric.groups(), strict=True))
        return {name: by_letter[name[0]] for name in ("year", "month", "day")}
    match = next(filter(None, (pattern.fullmatch(text) for pattern in _UNAMBIGUOUS)), None)
    return match.groupdict("1") if match else None


def _date(fields: dict[str, str]) -> date:
    year = int(fields["year"])
    if len(fields["year"]) == 2:
        year = FIRST_SHORT_YEAR + (year - FIRST_SHORT_YEAR) % 100
    if "week" in fields:
        return date.fromisocalendar(year, int(fields["week"]), 1)
    if "quarter" in fields:
        return date(year, 3 * int(fields["quarter"]) - 2, 1)
    month = _MONTHS.get(fields["name"], 0) if "name" in fields else int(fields["month"])
    return date(year, month, int(fields.get("day", 1)))
