"""A string input as a date, by the string operators of opset 20."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from onnx import TensorProto

from gdviz.core.expressions import DatePart, IsBlank, Number
from gdviz.core.expressions.dates import EPOCH_WEEKDAY, MILLISECONDS_PER_DAY
from gdviz.export.dates.layouts import DAYS_BEFORE_1970, DAYS_IN_MONTHS, DateColumn
from gdviz.tables.kinds.days import FIRST_SHORT_YEAR

OPSET, IR_VERSION = 20, 9


class DateNodes:
    """`add` applies an operator to names of values or to constants, and names the result."""

    def __init__(self, add: Callable[..., str], cell: str, date: DateColumn) -> None:
        self._add = add
        # A spare first row gives the pieces of a split their shape, even where there is no other.
        cell = add("Concat", np.array([[""]], object), cell, axis=0)
        self._blank = self._matches(cell, "[^0-9]*")
        if date.prefix:
            cell = add("StringConcat", _text(date.prefix), cell)
        readable = self._matches(cell, date.pattern)
        # A cast of anything but digits would abort every row.
        cell = add("Where", readable, cell, _text("1970-01-01"))
        spaced = add("StringConcat", self._replaced(cell, "T", " "), _text(" 00:00"))
        day_text, time_text = self._split(spaced, 2)
        year, month, day = self._fields(day_text, date.order)
        whole, exists = self._whole_days(year, month, day)
        hour, milliseconds = self._clock(cell, time_text)
        self._valid = self._all(readable, exists, add("Less", hour, 24))
        milliseconds = self._carried(whole, MILLISECONDS_PER_DAY, milliseconds)
        self._days = add("Div", self._double(milliseconds), float(MILLISECONDS_PER_DAY))
        for blank in date.blanks:
            declared = add("And", self._valid, add("Equal", self._days, blank))
            self._blank = add("Or", self._blank, declared)
        weekday = add("Mod", add("Add", whole, EPOCH_WEEKDAY), 7)
        self._parts = {"year": year, "month": month, "weekday": weekday, "hour": hour}

    def leaf(self, node: Number | IsBlank | DatePart) -> str:
        known: str | float
        if isinstance(node, IsBlank):
            blank, known = 1.0, 0.0
        else:
            blank = np.nan if node.fill is None else node.fill
            known = self._double(self._parts[node.name]) if type(node) is DatePart else self._days
        known = self._add("Where", self._valid, known, np.nan)
        values = self._add("Where", self._blank, blank, known)
        return self._add("Slice", values, [1], [np.iinfo(np.int64).max], [0])

    def _fields(self, text: str, order: str) -> list[str]:
        """The year, month and day."""
        add, dashed = self._add, self._replaced(self._replaced(text, "/", "-"), ".", "-")
        padded = add("StringConcat", dashed, _text("-1-1"))
        written = [self._integer(piece) for piece in self._split(padded, 3, "-")]
        packed = [add("Div", written[0], 10_000), add("Div", written[0], 100), written[0]]
        packed[1:] = [add("Mod", field, 100) for field in packed[1:]]
        fields = self._chosen(self._matches(text, "[0-9]{8}"), packed, written)
        if sorted(order) != sorted("ymd"):
            return fields
        year, month, day = (written[order.index(letter)] for letter in "ymd")
        since = add("Mod", add("Sub", year, FIRST_SHORT_YEAR), 100)
        is_long = self._matches(text, ".*[0-9]{4}")
        year = add("Where", is_long, year, add("Add", since, FIRST_SHORT_YEAR))
        return self._chosen(self._matches(text, "[0-9]{4}.*"), fields, [year, month, day])

    def _whole_days(self, year: str, month: str, day: str) -> tuple[str, str]:
        """Since 1970, and whether the calendar has that day."""
        add = self._add

        def leap_days(years: str) -> str:
            fourth, hundredth, again = (add("Div", years, span) for span in (4, 100, 400))
            return add("Add", add("Sub", fourth, hundredth), again)

        years = add("Where", add("Less", month, 3), add("Sub", year, 1), year)
        months = add("Mod", add("Add", month, 9), 12)
        in_year = add("Add", add("Div", self._carried(months, 153, 2), 5), day)
        whole = add("Add", self._carried(years, 365, leap_days(years)), in_year)
        # Months 0 and 13 to 99 have no days.
        last = add("Gather", [0, *DAYS_IN_MONTHS, *[0] * 87], month)
        leap = add("Sub", leap_days(year), leap_days(add("Sub", year, 1)))
        last = add("Where", add("Equal", month, 2), add("Add", last, leap), last)
        tests = (add("Less", 0, year), add("Less", 0, day), add("LessOrEqual", day, last))
        return add("Sub", whole, DAYS_BEFORE_1970), self._all(*tests)

    def _clock(self, cell: str, text: str) -> tuple[str, str]:
        """The hour, which is 24 or more if there is no such, and milliseconds since midnight."""
        add = self._add
        for ending in "+-ZUAP":
            (text,) = self._split(text, 1, ending)
        text, fraction = self._split(add("StringConcat", text, _text(".0")), 2, ".")
        pieces = self._split(add("StringConcat", text, _text(":0")), 3, ":")
        hour, minute, second = map(self._integer, pieces)
        half = add("Add", add("Mod", hour, 12), add("Where", self._matches(cell, ".*PM *"), 12, 0))
        half = add("Where", add("Less", hour, 13), half, 24)
        hour = add("Where", self._matches(cell, ".*M *"), half, hour)
        seconds = self._carried(self._carried(hour, 60, minute), 60, second)
        return hour, self._carried(seconds, 1000, self._thousandths(fraction))

    def _thousandths(self, digits: str) -> str:
        """ONNX cannot cut text. With a 1 before the digits, the first four make 1000 to 1999."""
        add = self._add
        marked = add("StringConcat", add("StringConcat", _text("1"), digits), _text("00"))
        starts = add("Div", self._integer(marked), [10**power for power in range(9)])
        four = add("ReduceMax", add("Where", add("Less", starts, 2000), starts, 0), [1])
        return add("Sub", four, 1000)

    def _split(self, text: str, count: int, mark: str = "") -> list[str]:
        """The first pieces, which every row must have. Without a mark, at runs of spaces."""
        marks: dict[str, Any] = {"delimiter": mark} if mark else {}
        pieces = self._add("StringSplit", text, spare_outputs=1, **marks)
        return [self._add("Gather", pieces, at, axis=2) for at in range(count)]

    def _replaced(self, text: str, old: str, new: str) -> str:
        """The first two of `old`, which is all that a date has."""
        add = self._add
        first, *others = self._split(add("StringConcat", text, _text(old * 3)), 3, old)
        for piece in others:
            joint = add("Where", self._matches(piece, ".+"), _text(new), _text(""))
            first = add("StringConcat", add("StringConcat", first, joint), piece)
        return first

    def _matches(self, text: str, pattern: str) -> str:
        return self._add("RegexFullMatch", text, pattern=pattern)

    def _chosen(self, condition: str, these: list[str], others: list[str]) -> list[str]:
        return [self._add("Where", condition, *pair) for pair in zip(these, others, strict=True)]

    def _all(self, *conditions: str) -> str:
        return reduce(lambda a, b: self._add("And", a, b), conditions)

    def _carried(self, large: str, factor: int, small: str | int) -> str:
        return self._add("Add", self._add("Mul", large, factor), small)

    def _integer(self, digits: str) -> str:
        return self._add("Cast", digits, to=TensorProto.INT64)

    def _double(self, integer: str) -> str:
        return self._add("Cast", integer, to=TensorProto.DOUBLE)


def _text(text: str) -> Any:
    return np.array(text, object)
