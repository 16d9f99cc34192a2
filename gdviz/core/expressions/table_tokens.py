"""Splits a formula of a table's columns into its tokens. Names and levels may have any letters."""

import difflib
import re
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta

from gdviz.core.expressions.dates import EPOCH, MILLISECONDS_PER_DAY
from gdviz.core.expressions.parsing import CONSTANTS, FUNCTIONS
from gdviz.core.expressions.tokens import TOKEN, FormulaError, Token, token_of
from gdviz.support.words import listed

DATE_PARTS = ("year", "month", "weekday", "hour")
TABLE_FUNCTIONS = ("spline", *DATE_PARTS, *(f for f, x in FUNCTIONS.items() if x[:3] != "arc"))
COMPARISONS = ("<", "<=", ">", ">=", "=", "!=")
LOGIC = ("and", "or", "not")
MISSING_LEVEL = "(missing)"

_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"
CALENDAR = {
    "month": dict(enumerate(_MONTHS.split(), 1)),
    "weekday": dict(enumerate(["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"])),
    "hour": {hour: str(hour) for hour in range(24)},
}
"""The parts of a date that are categories, with the name of each value."""

_SIGNS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">=", ":": "*"}
_SIGNS |= {"&": "and", "&&": "and"}
_SIGN = re.compile(r"[<>!=]=|<>|&&?|[<>=≠≤≥:]")
_BACKTICKS = re.compile(r"`((?:[^`]|``)+)`")
# Any other order would be taken for arithmetic, so it is matched too, to be refused.
_DATE = re.compile(
    r"""(["']?)(\d{4}([-/])\d\d?\3\d\d?(?:[ T]\d\d?:\d\d(?::\d\d)?)?"""
    r"|\d\d?([-/.])\d\d?\4\d{4})\1(?![\d.])"
)
_TEST = r"\s*(?P<sign>==?|!=|<>|≠)\s*"
_LEVEL = re.compile(
    _TEST
    + r"""(?:"(?P<double>(?:[^"]|"")*)"|'(?P<single>[^']*)'|(?P<bare>\(missing\)|[^*:(),]+))"""
)
_BLANK = re.compile(_TEST + r"(?P<bare>\(missing\))")
_JOINT = re.compile(r"(?i)(?:\s(?:and|or)\b|&&?|\|\|?)\s*(?P<not>not\b)?")
_HINTS = {
    "`": "Put a backtick on both sides of a column's name.",
    "~": "Give the target apart, and each term by itself.",
    "in": "Test each level by itself, as in town=North or town=South.",
    "is": "Compare with = or !=. A blank is written (missing), as in age != (missing).",
    **dict.fromkeys("\"'", "Quotes are for a category's level. Put a column's name in backticks."),
    "c(": "To treat a column as a category, set its kind.",
    **dict.fromkeys(["i(", "np."], "Write the formula without it."),
    **dict.fromkeys(["bs(", "ns(", "cr(", "poly("], "For a curve, write spline(x)."),
}
"""For what people bring from other formula languages."""

Columns = Mapping[str, bool]
"""Whether each is a category."""


def table_tokens(text: str, columns: Columns) -> Iterator[Token]:
    at, compared, calendar = 0, False, dict[str, int]()
    has_condition = after_value = in_bars = False
    while (usual := TOKEN.search(text, at)) is not None:
        token = _column(text, usual, columns) or _date(text, usual.start())
        if not token and compared and usual[0].lower() in calendar:
            token = Token("number", str(calendar[usual[0].lower()]), *usual.span())
        token = token or _other(text, usual, columns)
        if token[:2] == ("sign", "|") and has_condition and after_value and not in_bars:
            token = Token("sign", "or", token.start, token.end + text.startswith("|", token.end))
        yield token
        in_bars ^= token[:2] == ("sign", "|")
        after_value = token.kind != "sign" or token.text in ((")",) if in_bars else (")", "|"))
        at, compared = token.end, token.kind == "sign" and token.text in COMPARISONS
        if token.kind == "name" and token.text in CALENDAR:
            calendar = {name.lower(): value for value, name in CALENDAR[token.text].items()}
        if token.kind == "column" and (test := _test(text, token, columns)):
            yield test
            at, has_condition = test.end, True
        has_condition |= compared
    yield Token("end", "", len(text), len(text))


def _test(text: str, column: Token, columns: Columns) -> Token | None:
    """The `= North` after a category, or the `= (missing)` after any column."""
    if not (found := (_LEVEL if columns[column.text] else _BLANK).match(text, column.end)):
        return None
    end = found.end()
    if found["bare"]:
        # Trinidad and Tobago is one level, since no condition can begin with Tobago.
        joints = _JOINT.finditer(text, found.start("bare"), end)
        end = next((x.start() for x in joints if _begins_a_condition(text, x, columns)), end)
        level = text[found.start("bare") : end]
    else:
        level = found["single"] or (found["double"] or "").replace('""', '"')
    return Token("is" if found["sign"][0] == "=" else "is not", level.strip(), column.end, end)


def _begins_a_condition(text: str, joint: re.Match[str], columns: Columns) -> bool:
    rest = text[joint.end() :].lower()
    named = (rest[len(name) :] for name in columns if rest.startswith(name.lower()))
    opening = re.match(r"[(`|]|\w+\(|[-\d.]+\s*[<>=!]|$", rest)
    return bool(joint["not"] or opening or any(re.match(r"\s*[-+*/^<>=!≠≤≥]", x) for x in named))


def _column(text: str, usual: re.Match[str], columns: Columns) -> Token | None:
    """The longest name that is written here, unless that is a number or a function."""
    start = usual.start()
    if quoted := _BACKTICKS.match(text, start):
        name, end = quoted[1].replace("``", "`"), quoted.end()
    else:
        rest = text[start:].lower()
        ends = [start + len(name) for name in columns if rest.startswith(name.lower())]
        end = max(
            (e for e in ends if not re.fullmatch(r"\w[^\W⁰¹²³⁴⁵⁶⁷⁸⁹]", text[e - 1 : e + 1])),
            default=0,
        )
        name = text[start:end]
        is_call = name.lower() in TABLE_FUNCTIONS and text[end:].lstrip().startswith("(")
        if not name or is_call or (end <= usual.end() and not usual["word"] and not usual["other"]):
            return None
    alike = [name] if name in columns else [c for c in columns if c.lower() == name.lower()]
    if len(alike) > 1:
        raise FormulaError(f"“{name}” could mean {listed(alike)}. Write it exactly.", start, end)
    if not alike:
        raise _unknown(name, start, end, columns)
    return Token("column", alike[0], start, end)


def _date(text: str, start: int) -> Token | None:
    """As its number of days, which is to the last bit that of a cell with the same date."""
    if not (found := _DATE.match(text, start)):
        return None
    try:
        moment = datetime(*map(int, re.findall(r"\d+", found[2])))  # type: ignore[arg-type]
    except ValueError:
        message = f"“{found[2]}” looks like a date. Write a date as 2024-01-31."
        raise FormulaError(message, *found.span()) from None
    days = (moment - EPOCH) // timedelta(milliseconds=1) / MILLISECONDS_PER_DAY
    return Token("number", repr(days), *found.span())


def _other(text: str, usual: re.Match[str], columns: Columns) -> Token:
    start = usual.start()
    if sign := _SIGN.match(text, start):
        return Token("sign", _SIGNS.get(sign[0], sign[0]), *sign.span())
    if hint := _HINTS.get(usual[0].lower()) or _HINTS.get(text[start : usual.end() + 1].lower()):
        raise FormulaError(f"“{usual[0]}” has no meaning here. {hint}", *usual.span())
    if not usual["word"]:
        return token_of(usual)
    if (word := usual[0].lower()) in LOGIC:
        return Token("sign", word, *usual.span())
    if word in (*TABLE_FUNCTIONS, *CONSTANTS):
        return Token("name", word, *usual.span())
    raise _unknown(usual[0], *usual.span(), columns)


def _unknown(word: str, start: int, end: int, columns: Columns) -> FormulaError:
    known = {name.lower(): name for name in (*TABLE_FUNCTIONS, *columns)}
    close = difflib.get_close_matches(word.lower(), known, 1, 0.7)
    remedy = f"The columns are {listed(list(columns), most=20)}."
    if close:
        remedy = f"Did you mean {known[close[0]]}?"
    return FormulaError(f"“{word}” is no column or function. {remedy}", start, end)
