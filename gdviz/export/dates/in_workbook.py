"""A date cell in a workbook: one of the spreadsheet's own, or text, whatever the locale."""

from collections.abc import Callable, Iterable

from gdviz.core.expressions.dates import EPOCH_WEEKDAY, HOUR_MARGIN, MILLISECONDS_PER_DAY
from gdviz.export.dates.layouts import ENDINGS, DateColumn
from gdviz.tables.kinds.days import FIRST_SHORT_YEAR

_SERIAL_OF_1970, _SERIAL_OF_2000 = 25_569, 36_526
# Spreadsheets disagree before March 1900, and end with the year 9999.
_FIRST_SERIAL, _END_SERIAL = 61, 2_958_466
# The calendar repeats every 400 years, so any year has a twin that a spreadsheet knows.
_CYCLE = 146_097
_SINCE_2000 = f"INT({{0}})-{_SERIAL_OF_2000 - _SERIAL_OF_1970}"
_TWIN = f"MOD({_SINCE_2000},{_CYCLE})+{_SERIAL_OF_2000}"

PARTS = {
    "year": f"(YEAR({_TWIN})+400*INT(({_SINCE_2000})/{_CYCLE}))",
    "month": f"MONTH({_TWIN})",
    "weekday": f"MOD(INT({{0}})+{EPOCH_WEEKDAY},7)",
    "hour": f"INT(({{0}}-INT({{0}}))*24+{HOUR_MARGIN:G})",
}

Working = Callable[[str, str], str]
"""Gives a name and a formula a column of their own, and returns its cell."""


def days(cell: str, date: DateColumn, working: Working) -> str:
    """The cell that holds its days since 1970, or a dash."""
    prefix = f'"{date.prefix}"&' if date.prefix else ""
    text = working("text", f"{prefix}UPPER(TRIM({cell}))")
    cut = working("end of the day", f'FIND(" ",SUBSTITUTE({text},"T"," ")&" ")')
    whole, clock = _whole(text, cut, date, working), _milliseconds(text, cut, working)
    first, end, zero = (0, 1, 0) if date.prefix else (_FIRST_SERIAL, _END_SERIAL, _SERIAL_OF_1970)
    native = f"IF({cell}>={first},ROUND(({cell}-{zero})*{MILLISECONDS_PER_DAY},0),NA())"
    # A larger number, such as 20240131, is read as text.
    is_native = f"IF(ISNUMBER({cell}),{cell}<{end},FALSE)"
    written = f"{whole}*{MILLISECONDS_PER_DAY}+{clock}"
    return working("days", f"IF({is_native},{native},{written})/{MILLISECONDS_PER_DAY}")


def _whole(text: str, cut: str, date: DateColumn, working: Working) -> str:
    shape = _shape(f'SUBSTITUTE(LEFT({text},{cut}-1),"/","-")')
    places = ",".join(str(at + 1) for at in range(len(date.layouts)))
    place = f"SUMPRODUCT(EXACT({shape},{{{_listed(date.layouts)}}})*{{{places}}})"
    layout = working("layout", f"CHOOSE({place},{_listed(date.layouts.values())})")

    def field(letter: str) -> str:
        length = f'LEN({layout})-LEN(SUBSTITUTE({layout},"{letter}",""))'
        return f'MID({text},FIND("{letter}",{layout}),{length})+0'

    short = f"{FIRST_SHORT_YEAR}+MOD({field('Y')}-{FIRST_SHORT_YEAR},100)"
    year = working("year", f'IF(ISNUMBER(FIND("YYYY",{layout})),{field("Y")},{short})')
    month, day = working("month", field("M")), working("day", f"IFERROR({field('D')},1)")
    twin = f"DATE(2000+MOD({year},400),{month},{day})"
    exists = f"AND({year}>0,MONTH({twin})={month},DAY({twin})={day})"
    return f"IF({exists},{twin}-{_SERIAL_OF_1970}+(INT({year}/400)-5)*{_CYCLE},NA())"


def _milliseconds(text: str, cut: str, working: Working) -> str:
    written = f'IF(MID({text},{cut}+2,1)=":","0","")&MID({text},{cut}+1,99)'
    clock = working("clock", f'IF({cut}>LEN({text}),"00:00",{written})')
    marks = " +-ZUAP"
    time = working("time", f'LEFT({clock},MIN(FIND({{{_listed(marks)}}},{clock}&"{marks}"))-1)')
    ending = f"TRIM(MID({clock},LEN({time})+1,99))"
    form = f'LEFT("00:00:00."&REPT("0",99),LEN({time}))'
    known = f"SUMPRODUCT(--EXACT({_shape(ending)},{{{_listed(ENDINGS)}}}))>0"
    readable = f"AND(EXACT({_shape(time)},{form}),OR(LEN({time})=5,LEN({time})=8,LEN({time})>9))"
    padded = working(
        "padded time",
        f'IF(AND({readable},{known}),{time}&MID("00:00:00.000",LEN({time})+1,12),NA())',
    )
    hours, minute, second = (f"(MID({padded},{start},2)+0)" for start in (1, 4, 7))
    half = f'IF({hours}>12,24,MOD({hours},12)+12*(RIGHT({clock},2)="PM"))'
    hour = working("hour", f'IF(RIGHT({clock},1)="M",{half},{hours})')
    total = f"(({hour}*60+{minute})*60+{second})*1000+MID({padded},10,3)"
    return f"IF(AND({hour}<24,{minute}<60,{second}<60),{total},NA())"


def _shape(text: str) -> str:
    for digit in "123456789":
        text = f'SUBSTITUTE({text},"{digit}","0")'
    return text


def _listed(texts: Iterable[str]) -> str:
    return ",".join(f'"{text}"' for text in texts)
