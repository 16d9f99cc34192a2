"""The part of a Python module that reads dates."""

from pprint import pformat

from gdviz.export.dates.layouts import DateColumn
from gdviz.tables.kinds.days import FIRST_SHORT_YEAR

IMPORTS = "import re\nfrom datetime import datetime, timedelta\n"
PARTS = {"year": "year", "month": "month", "weekday": "weekday()", "hour": "hour"}

_SOURCE = '''

# By column: (text to put before a cell, its pattern, the layouts of a day, days that are blanks).
DATES = {dates}


def _date(row, name):
    """None for a blank. A time is taken as written, to the millisecond, whatever its zone."""
    prefix, pattern, layouts, blanks = DATES[name]
    text = re.sub(r"^([0-9]{{8}})\\.0$", r"\\1", str(row[name]).strip().upper())
    if not re.search("[0-9]", text):
        return None
    if not (match := re.fullmatch(pattern, prefix + text)):
        raise ValueError("another spelling is no blank, and a guess could be wrong")
    day, hour, minute, second, fraction, ending = match.groups("0")
    layout = layouts[re.sub("[0-9]", "0", day).replace("/", "-")]
    y, m, d = ("".join(x for x, of in zip(day, layout) if of == field) for field in "YMD")
    year, hour = int(y) if len(y) == 4 else {first} + (int(y) - {first}) % 100, int(hour)
    if ending in ("AM", "PM"):
        hour = hour % 12 + 12 * (ending == "PM") if hour <= 12 else 24
    microsecond = int(fraction.ljust(3, "0")[:3]) * 1000
    date = datetime(year, int(m), int(d or 1), hour, int(minute), int(second), microsecond)
    return None if _days(date) in blanks else date


def _days(date):
    return (date - datetime(1970, 1, 1)) / timedelta(days=1)
'''


def source(dates: dict[str, DateColumn]) -> str:
    table = {name: (x.prefix, x.pattern, x.layouts, x.blanks) for name, x in dates.items()}
    return _SOURCE.format(dates=pformat(table, sort_dicts=False), first=FIRST_SHORT_YEAR)
