"""The spellings of a date that every export reads. gdviz reads each of them in the same way.

A cell is a day, and perhaps a space or T, a time and an ending. One without a digit is a blank.
Any other has no value, which no fill replaces.
"""

import re
from itertools import product
from typing import NamedTuple

from gdviz.modelling.features.date import DateInput
from gdviz.modelling.models.model import Model
from gdviz.tables.kinds.dates import declared_days
from gdviz.tables.options import DateOrder

ENDINGS = ("", "Z", "UTC", "AM", "PM", "+00", "-00", "+0000", "-0000", "+00:00", "-00:00")
"""With 0 for any digit, and perhaps after a space."""
DAYS_IN_MONTHS = (31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
DAYS_BEFORE_1970 = 719_469
"""From the day before 1 March of the year 0. Years that start in March end on their leap day."""

_YEAR_FIRST = (
    *("YYYY-MM-DD", "YYYY-M-DD", "YYYY-MM-D", "YYYY-M-D"),
    *("YYYY.MM.DD", "YYYY-MM", "YYYYMMDD"),
)
_FIELDS = {
    "dmy": (("DD", "D"), ("MM", "M"), ("YYYY", "YY")),
    "mdy": (("MM", "M"), ("DD", "D"), ("YYYY", "YY")),
    "ymd": (("YY",), ("MM",), ("DD",)),
}


class DateColumn(NamedTuple):
    order: DateOrder
    blanks: list[float]
    """The days that were declared to stand for a blank."""

    @property
    def layouts(self) -> dict[str, str]:
        """Of the day, by its shape: its text with 0 for each digit and - for each slash."""
        fields = list(product(*_FIELDS[self.order])) if self.order in _FIELDS else []
        layouts = [*_YEAR_FIRST, *(mark.join(each) for mark in "-." for each in fields)]
        return {re.sub("[YMD]", "0", layout): layout for layout in layouts}

    @property
    def prefix(self) -> str:
        """Put before a cell, it makes a date of a time of day."""
        return "1970-01-01 " if self.order == "time" else ""

    @property
    def pattern(self) -> str:
        """Of a whole cell, with the groups day, hour, minute, second, fraction and ending."""
        days = "|".join(_pattern(shape.replace("-", "[/-]")) for shape in self.layouts)
        endings = "|".join(map(_pattern, ENDINGS))
        time = r"([0-9]{1,2}):([0-5][0-9])(?::([0-5][0-9])(?:\.([0-9]{1,9}))?)?"
        return f" *({days})(?:[ T]{time} ?({endings}))? *"


def _pattern(shape: str) -> str:
    return re.sub("0+", lambda run: f"[0-9]{{{len(run[0])}}}", re.sub("[.+]", r"[\g<0>]", shape))


def date_columns(model: Model) -> dict[int, DateColumn]:
    return {
        column: DateColumn(spec.order, declared_days(model.missing_values, spec.order))
        for column, spec in enumerate(model.inputs)
        if isinstance(spec, DateInput)
    }
