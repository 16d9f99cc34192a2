"""How people write missing values, truth values, numbers and dates. Needs no polars."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from typing import Literal

from gdviz.tables.kinds.columns import spell, to_float
from gdviz.tables.kinds.units import UNITS

SPREADSHEET_ERRORS = (
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#NV"),
    *("#SPILL!", "#CALC!"),
)
MISSING = frozenset(
    {"", "NA", "N/A", "n/a", "N/a", "n.a.", "N.A.", "NaN", "nan", "NAN", "NaT", "<NA>", "?", "***"}
    | {"null", "NULL", "Null", "\\N", *SPREADSHEET_ERRORS}
)
"""Missing in any column."""

PANDAS_BLANKS = frozenset(
    {"None", "NA", "#NA", "#N/A N/A", "-NaN", "-nan", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"}
)
"""What pandas reads as missing by default, but may be a level here."""

NO_NUMBER = (
    r"(?i)^(?:n[./]?[ad]\.?|nan|<na>|null|none|nil|missing|\\n|[+-]?(?:inf|infinity|∞)|[-–—.?*:…]*"
    r"|###+|#[a-z/0]+[!?]|#n/?[av]|: [a-z]{1,3}|\[[cuxz]\]|-?1\.#(?:ind|inf|qnan))$"
)
"""Missing among numbers. In a category, `None` and `-` are levels."""

CURRENCY = r"(?:[A-Z]{1,2}\$|[$€£¥₹₩₽₺₪฿¢]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|Rs\.?|kr\.?)"
GAPS = " \u00a0\u202f\u2009'’"
"""Thousands separators that are never a decimal mark."""

FLAG_SIGNS = r"[*#†‡]{1,3}|\[(?:[a-z]|\d\d?)\]|\([bepru]\)"
FLAG_LETTERS = "[bcdefinprsuz]"
"""These mark a number as estimated or provisional, or point to a footnote."""

DURATION_IN_WORDS = (
    r"(?i)^-?pt?[0-9].*[dhms]$|^-?[0-9]+ ?[dhm][a-z]*,? ?\+?[0-9]+(?::|[.,0-9]* ?[hms])"
)
"""Such as `1h 23m` and `PT45S`. `45m` alone may be metres."""

NUMBER_WITH_UNIT = re.compile(
    rf"\(?[-+−–]?(?P<before>{CURRENCY})?\s?\(?[-+−–]?"
    rf"(?P<digits>[.,]?\d(?:[\d.,]|[{GAPS}]\d{{3}})*)"
    r"(?:[eE][-+]?\d+)?\)?\s?(?P<after>[^\d\s()+.,:/-][^\d()]{0,11}?[23]?)??\)?"
)
"""A number, with whatever sign or unit is written before or after it."""

_MONTH = r"(?:jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]{0,6}\.?"
_TIME = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s?[ap]\.?m\.?)?(?:\s?(?:z|utc|gmt|[a-z]{2,3}t))?"
_ZONE = r"(?:\s?[+-]\d\d(?::?\d\d)?)?"
_DAY = (
    r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}|\d{1,2}[-/.] ?\d{1,2}[-/.] ?(?:\d{4}|\d\d)"
    rf"|(?:\d{{1,2}}(?:st|nd|rd|th|\.)?[-/ ]?)?{_MONTH}[-/ ,]*\d{{2,4}}"
    rf"|{_MONTH}[-/ ]\d{{1,2}}(?:st|nd|rd|th)?[-/ ,]+\d{{2,4}}"
    rf"|\d{{4}}[-/ ]{_MONTH}(?:[-/ ]\d{{1,2}})?"
    rf"|\d{{1,2}}[-/ ]{_MONTH}|[12]\d{{3}}(?:[-/][01]?\d|[- ]?q[1-4]|-w\d\d|m[01]\d)"
    r"|[01]?\d[-/][12]\d{3}|q[1-4][- ][12]\d{3}|\d{8}t\d{6}z?|\d{4}年\d{1,2}月\d{1,2}日"
)
DATE = (
    rf"(?i)^(?:(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?:{_DAY})"
    rf"(?:(?:t|,?\s+(?:at )?){_TIME}{_ZONE}(?: \d{{4}})?)?|{_TIME}{_ZONE})$"
)

MEASURE = re.compile(
    rf"{CURRENCY}\S*|\S*[%°²³µ]\S*|\w{{1,4}}(?:/\w{{1,4}}(?:\^?\d)?)+|[CFKNJVAWL]"
    r"|(?i:[kcmn]?m(?:\^?[23])?|[kmu]?g|[mn]?s|[kmh]?pa|[km]?hz|[km]wh?|m[lva]|k[nj]|h|t|l|in|ft|lbs?"
    r"|oz|sq ?(?:ft|m)|mph|mpg|rpm|pp[mb]|psi|m?bar|db|deg ?[cf]?|rad|kcal|sec|min|hrs?|yrs?"
    r"|(?:second|minute|hour|day|week|month|year|degree|met(?:er|re)|dollar|euro|unit)s?|percent"
    r"|count|pcs)"
)
"""A unit of measure, or a currency."""

UNIT = re.compile(
    rf"[(\[].*[)\]]|{MEASURE.pattern}"
    r"|(?i:y+[-/.]mm[-/.]dd|dd[-/.]mm[-/.]y+|hh:mm(?::ss)?"
    r"|int(?:eger)?\d*|float\d*|double|real|numeric|string|str|text|bool(?:ean)?)"
)
"""What a row of units or types under the header holds."""

Shape = Literal["blank", "number", "date", "word"]

_TRUTH = {"true": "True", "false": "False"}
_BARE = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:(?:[eE][-+]?|[dD][-+])\d+)?")
# Whole numbers such as <18 and 10k are as often names.
_MARKED = re.compile(
    rf"[-+]?\d[\d.,]*(?:\s?(?:{FLAG_SIGNS})| {FLAG_LETTERS}{{1,2}})|[<>≤≥]\s?\d*[.,]\d+"
    rf"|-?{CURRENCY}?(?:\d+[.,]\d+|\d{{3}})(?:[kKMB]|bn)"
)
_GROUPED = re.compile(rf"(?:\d*|\d{{1,3}}(?:,\d\d)*(?:[.,{GAPS}]\d{{3}})+)(?:[.,]\d*)?")
_DIGIT = re.compile(r"\d")
_NO_NUMBER = re.compile(NO_NUMBER)
_CODE = re.compile(r"[A-Z]{2,5}")


def shape(cell: str) -> Shape:
    """What one stripped cell looks like. A number may carry a currency, percent sign or unit."""
    if len(cell) > 400:
        return "word"
    if _BARE.fullmatch(cell):
        return "number"
    if _NO_NUMBER.match(cell):
        return "blank"
    if not _DIGIT.search(cell):
        return "word"
    if re.match(DATE, cell):
        return "date"
    if _MARKED.fullmatch(cell):
        return "number"
    match = NUMBER_WITH_UNIT.fullmatch(cell)
    if not match or not _GROUPED.fullmatch(match["digits"]):
        return "word"
    return "number" if not match["after"] or UNIT.fullmatch(match["after"]) else "word"


def is_number(cell: str) -> bool:
    return shape(cell) == "number"


def is_measure(unit: str) -> bool:
    return unit in UNITS or bool(MEASURE.fullmatch(unit[:100]))


def quoted(cell: str) -> str:
    """A cell as a message shows it: short, and on one line."""
    shown = "".join(letter if letter.isprintable() else " " for letter in cell[:40])
    return f"“{shown}{'…' * (len(cell) > 40)}”"


def missing_words(cells: Collection[str], declared: Iterable[str]) -> set[str]:
    """The spellings that mean missing among these distinct cells of text."""
    others = [cell for cell in cells if cell not in MISSING]
    codes = [cell for cell in others if _CODE.fullmatch(cell)]
    pairs = sum(len(code) == 2 for code in codes)
    # Among countries NA is Namibia, and among regions North America.
    na_is_code = pairs and len(codes) >= 0.9 * len(others) and "YES" not in codes
    return {*(MISSING - {"NA"} if na_is_code else MISSING), *declared}


def level_spellings(
    cells: list[str], declared: Iterable[str], known: tuple[str, ...] | None
) -> list[str | None]:
    """The level that each distinct cell stands for, or None if it is missing."""
    missing = missing_words([*cells, *(known or ())], declared)
    if known is None:
        truths = all(cell.lower() in _TRUTH for cell in cells if cell not in missing)
        return [None if c in missing else _TRUTH[c.lower()] if truths else c for c in cells]
    exact = set(known) - {""}
    by_key: dict[str, list[str]] = {}
    for level in exact:
        by_key.setdefault(_match_key(level), []).append(level)

    def level_of(cell: str) -> str | None:
        if cell in exact:
            return cell
        if cell in missing:
            return None
        alike = by_key.get(_match_key(cell), [])
        if len(alike) == 1:
            return alike[0]
        # A model that was trained through pandas has its None under the missing level.
        return None if "" in known and cell in PANDAS_BLANKS else cell

    return [level_of(cell) for cell in cells]


def respellings(counts: Mapping[str, int]) -> dict[str, str]:
    """Levels such as `NORTH` or `North.`, each with its commonest spelling."""
    usual: dict[str, str] = {}
    changes = {}
    for level in sorted(counts, key=lambda level: -counts[level]):
        # Case tells short codes apart, as in mW and MW, or Aa and AA.
        word = len(level) > 3 or level.casefold() in ("yes", "no")
        simple = level in (level.lower(), level.upper(), level.title(), level.capitalize())
        key = _normalised(level) if word and simple else unicodedata.normalize("NFC", level)
        if usual.setdefault(key, level) != level:
            changes[level] = usual[key]
    return changes


def _normalised(level: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", level).casefold().removesuffix(".").split())


def _match_key(level: str) -> str:
    """Equal for `1`, `01`, `1.0` and `TRUE`, which files and frames write for the same thing."""
    number = {"true": 1.0, "false": 0.0}.get(level.lower(), to_float(level))
    return (spell(number) if abs(number) < 2**53 else None) or _normalised(level)
