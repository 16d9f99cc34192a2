"""A date cell in SQL, through its text: the three databases share no date function."""

from gdviz.core.expressions import DatePart, IsBlank, Number
from gdviz.core.expressions.dates import MILLISECONDS_PER_DAY
from gdviz.export.dates.layouts import DAYS_BEFORE_1970, ENDINGS, DateColumn
from gdviz.tables.kinds.days import FIRST_SHORT_YEAR

_LINE = "\n        "
_DAYS_BEFORE_FROM_A_MONDAY = 719_162
_PARTS = {
    "year": "@year",
    "month": "@month",
    "weekday": f"(CAST(@whole AS INTEGER) + {_DAYS_BEFORE_FROM_A_MONDAY}) % 7",
    "hour": "@hour",
}


def steps(column: int, cell: str, date: DateColumn) -> list[list[str]]:
    """The columns that each step adds. A cast meets only digits, as anything else would abort."""
    first, *others = [
        [_own(f"{formula} AS @{name}", column) for name, formula in step.items()]
        for step in _steps(date)
    ]
    return [[first[0].replace("?", cell)], *others]


def leaf(node: Number | IsBlank | DatePart) -> str:
    if isinstance(node, IsBlank):
        blank, known = "1", "0"
    else:
        blank = "NULL" if node.fill is None else f"CAST('{node.fill!r}' AS DOUBLE PRECISION)"
        known = _PARTS[node.name] if isinstance(node, DatePart) else "@days"
    value = f"CASE WHEN @blank THEN {blank} WHEN @days IS NOT NULL THEN {known} END"
    return _own(f"CAST({value} AS DOUBLE PRECISION)", node.column)


def _own(formula: str, column: int) -> str:
    return formula.replace("@", f"d{column}_")


def _steps(date: DateColumn) -> list[dict[str, str]]:
    """With ? for the cell, and @ before the names of earlier results."""
    days = "".join(
        f"{_LINE}WHEN '{shape}' THEN {_digits(layout)}" for shape, layout in date.layouts.items()
    )
    endings = ", ".join(f"'{gap}{each}'" for gap in ("", " ") for each in ENDINGS)
    fields = {"year": (1, 4), "month": (5, 2), "day": (7, 2)}
    clock = {"hours": (1, 2), "minute": (4, 2), "second": (7, 2), "milli": (10, 3)}
    year, century = "@march_year", FIRST_SHORT_YEAR // 100
    declared = "".join(f" OR @days = CAST('{day!r}' AS DOUBLE PRECISION)" for day in date.blanks)
    return [
        {"cell": "COALESCE(UPPER(TRIM(CAST(? AS TEXT))), '')"},
        {
            # A column of floats writes 20240131.0.
            "text": f"'{date.prefix}' || @cell"
            if date.prefix
            else "CASE WHEN @cell LIKE '________.0' AND LTRIM(@cell, '0123456789') = '.0'"
            " THEN SUBSTR(@cell, 1, 8) ELSE @cell END"
        },
        {"shape": _shape("REPLACE(@text, '/', '-')"), "rest": "LTRIM(@text, '0123456789-/.')"},
        {
            "digits": f"CASE {_before('@shape', '@rest')}{days}{_LINE}END",
            "clock": "CASE WHEN @rest = '' THEN '00:00'"
            f"{_LINE}WHEN SUBSTR(@rest, 1, 1) NOT IN (' ', 'T') THEN NULL"
            f"{_LINE}WHEN @rest LIKE '__:%' THEN '0' || SUBSTR(@rest, 2) ELSE SUBSTR(@rest, 2) END",
        },
        {
            "date": "CASE WHEN LENGTH(@digits) = 8 THEN ''"
            f" WHEN @digits >= '{FIRST_SHORT_YEAR % 100}' THEN '{century}'"
            f" ELSE '{century + 1}' END || @digits",
            "ending": "LTRIM(@clock, '0123456789:.')",
        },
        {"time": _before("@clock", "@ending"), "form": _shape(_before("@clock", "@ending"))},
        {
            "padded": "CASE WHEN (@form IN ('00:00', '00:00:00')"
            " OR (RTRIM(@form, '0') = '00:00:00.' AND LENGTH(@form) > 9))"
            f"{_LINE}AND {_shape('@ending')}{_LINE}IN ({endings})"
            f"{_LINE}THEN @time || SUBSTR('00:00:00.000', LENGTH(@time) + 1) END"
        },
        {name: _integer("@date", *place) for name, place in fields.items()}
        | {name: _integer("@padded", *place) for name, place in clock.items()},
        {
            "hour": "CASE WHEN TRIM(@ending) NOT IN ('AM', 'PM') THEN @hours WHEN @hours <= 12"
            " THEN @hours % 12 + CASE WHEN TRIM(@ending) = 'PM' THEN 12 ELSE 0 END END",
            "march_year": "@year - CASE WHEN @month < 3 THEN 1 ELSE 0 END",
            "last": "CASE WHEN @month IN (4, 6, 9, 11) THEN 30 WHEN @month <> 2 THEN 31"
            " WHEN @year % 4 = 0 AND (@year % 100 > 0 OR @year % 400 = 0) THEN 29 ELSE 28 END",
        },
        {
            "whole": f"365 * {year} + {_over(year, 4)} - {_over(year, 100)} + {_over(year, 400)}"
            f"{_LINE}+ {_over('(153 * ((@month + 9) % 12) + 2)', 5)} + @day - {DAYS_BEFORE_1970}"
        },
        {
            "days": "CASE WHEN @year > 0 AND @month BETWEEN 1 AND 12 AND @day BETWEEN 1 AND @last"
            f"{_LINE}AND @hour < 24 AND @minute < 60 AND @second < 60"
            f"{_LINE}THEN (CAST(@whole AS DOUBLE PRECISION) * {MILLISECONDS_PER_DAY}"
            f" + ((@hour * 60 + @minute) * 60 + @second) * 1000 + @milli)"
            f" / {MILLISECONDS_PER_DAY} END"
        },
        {"blank": f"(SUBSTR(@shape, {len(date.prefix) + 1}) NOT LIKE '%0%'{declared})"},
    ]


def _digits(layout: str) -> str:
    """Of the year, then two each of the month and the day."""

    def field(letter: str) -> str:
        if not (length := layout.count(letter)):
            return "'01'"
        return "'0' || " * (length == 1) + f"SUBSTR(@text, {layout.index(letter) + 1}, {length})"

    return " || ".join(map(field, "YMD"))


def _shape(text: str) -> str:
    for digit in "123456789":
        text = f"REPLACE({text}, '{digit}', '0')"
    return text


def _before(text: str, end: str) -> str:
    return f"SUBSTR({text}, 1, LENGTH({text}) - LENGTH({end}))"


def _integer(text: str, start: int, length: int) -> str:
    return f"CAST(SUBSTR({text}, {start}, {length}) AS INTEGER)"


def _over(number: str, divisor: int) -> str:
    """Rounded down, which DuckDB's / does not do."""
    return f"({number} - {number} % {divisor}) / {divisor}"
