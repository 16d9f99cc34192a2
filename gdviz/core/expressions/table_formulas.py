"""Reads a formula of a table's columns. It has comparisons, levels and names with any letters.

formula = sum, [("<" | "<=" | ">" | ">=" | "=" | "!="), sum]
atom    = as in `parsing` | column | date | category, ("=" | "!="), level
"""

import difflib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from gdviz.core.arrays import Vector
from gdviz.core.expressions.dates import EPOCH, MILLISECONDS_PER_DAY
from gdviz.core.expressions.nodes import Cells, Constant, Expression, Operation, apply
from gdviz.core.expressions.parsing import CONSTANTS, FUNCTIONS, Parser, within_limits
from gdviz.core.expressions.tokens import TOKEN, FormulaError, Token, token_of
from gdviz.support.words import listed

DATE_PARTS = ("year", "month", "weekday", "hour")
TABLE_FUNCTIONS = ("spline", *DATE_PARTS, *(f for f, x in FUNCTIONS.items() if x[:3] != "arc"))
COMPARISONS = ("<", "<=", ">", ">=", "=", "!=")

_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"
CALENDAR = {
    "month": dict(enumerate(_MONTHS.split(), 1)),
    "weekday": dict(enumerate(["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"])),
    "hour": {hour: str(hour) for hour in range(24)},
}
"""The parts of a date that are categories, with the name of each value."""

_SIGNS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">=", ":": "*"}
_SIGN = re.compile(r"[<>!=]=|<>|[<>=≠≤≥:]")
_BACKTICKS = re.compile(r"`((?:[^`]|``)+)`")
# Any other order would be taken for arithmetic, so it is matched too, to be refused.
_DATE = re.compile(
    r"""(["']?)(\d{4}([-/])\d\d?\3\d\d?(?:[ T]\d\d?:\d\d(?::\d\d)?)?"""
    r"|\d\d?([-/.])\d\d?\4\d{4})\1(?![\d.])"
)
_LEVEL = re.compile(r"""\s*(==?|!=|<>|≠)\s*(?:"([^"]*)"|'([^']*)'|(\(missing\)|[^*:(),]+))""")
_HINTS = {
    "`": "Put a backtick on both sides of a column's name.",
    "~": "Give the target apart, and each term by itself.",
    **dict.fromkeys(["&", "and"], "Multiply the conditions, as in (a>1)*(b>2)."),
    "or": "Take the larger of the conditions, as in max(a>1, b>2).",
    **dict.fromkeys("\"'", "Quotes are for a category's level. Put a column's name in backticks."),
    "c(": "To treat a column as a category, set its kind.",
    **dict.fromkeys(["i(", "np."], "Write the formula without it."),
    **dict.fromkeys(["bs(", "ns(", "cr(", "poly("], "For a curve, write spline(x)."),
}
"""For what people bring from other formula languages."""

Columns = Mapping[str, bool]
"""Whether each is a category."""


@dataclass(frozen=True, slots=True)
class Named(Expression):
    """A column, or the test that it has a level. It has a value once it is bound to a table."""

    column: str
    level: str | None = None

    def evaluate(self, cells: Cells) -> Vector:
        raise TypeError("a name has no value")


class Parsed(NamedTuple):
    text: str
    expression: Expression

    @property
    def columns(self) -> list[str]:
        return [x.column for x in nodes_of(self.expression) if isinstance(x, Named)]


def nodes_of(expression: Expression) -> Iterator[Expression]:
    yield expression
    if isinstance(expression, Operation):
        for operand in expression.operands:
            yield from nodes_of(operand)


def parse_formula(text: str, columns: Columns) -> Parsed:
    """Besides the usual operations, it may hold COMPARISONS, DATE_PARTS and `spline`."""
    found = within_limits(text, _tokens(text, columns))
    if len(found) == 1:
        example = quoted_name(next(iter(columns), "x"))
        raise found[0].mistake(f"Type a formula, such as log({example}).")
    return Parsed(text.strip(), _TableParser(found, CONSTANTS).whole())


def parse_factors(text: str, columns: Columns) -> list[Parsed]:
    """What a formula is the product of. A sum or a comparison is a single factor."""
    whole, found = parse_formula(text, columns), list(_with_depths(text, columns))
    cuts = []
    for (_, before), (depth, token) in pairwise(found):
        if token.kind != "sign" or depth:
            continue
        joins = before.kind != "sign" or before.text in (")", "|")
        if token.text in COMPARISONS or (token.text in ("+", "-") and joins):
            return [whole]
        cuts += [token] if token.text == "*" else []
    if cuts:
        spans = zip([0, *(x.end for x in cuts)], [*(x.start for x in cuts), None], strict=True)
        return [x for start, end in spans for x in parse_factors(text[start:end], columns)]
    (_, first), *inside, (_, last), _ = found if len(found) > 2 else [found[0], *found]
    if first[:2] == ("sign", "(") and all(depth for depth, _ in inside):
        factors = parse_factors(text[first.end : last.start], columns)
        return factors if factors[1:] else [whole]
    return [whole]


def first_argument(call: str, columns: Columns) -> str:
    """The `log(x)` of `spline(log(x), 4)`."""
    name = next(token for token in _tokens(call, columns) if token.kind == "name")
    rest = call[name.end :].strip()
    if not rest.startswith("("):
        raise name.mistake(f"Put its argument in brackets, as in {name.text}(x).")
    signs = ((depth, x) for depth, x in _with_depths(rest, columns) if x.kind == "sign")
    ends = (sign for depth, sign in signs if (depth, sign.text) in ((1, ","), (0, ")")))
    return rest[1 : next(ends).start].strip()


def quoted_name(name: str) -> str:
    """A column as a formula writes it: in backticks unless it is plainly a name."""
    plain = re.fullmatch(r"[^\W\d][\w.]*(?: [\w.]+)*", name) and name not in TABLE_FUNCTIONS
    return name if plain else "`" + name.replace("`", "``") + "`"


def with_new_names(text: str, columns: Columns, names: Mapping[str, str]) -> str:
    """The same formula, of columns that were renamed."""
    for token in reversed(list(_tokens(text, columns))):
        if token.kind == "column" and (new := names.get(token.text, token.text)) != token.text:
            text = text[: token.start] + quoted_name(new) + text[token.end :]
    return text


def _with_depths(text: str, columns: Columns) -> Iterator[tuple[int, Token]]:
    """Each token, with the number of brackets and bars that are open after it."""
    depth, in_bars = 0, False
    for token in _tokens(text, columns):
        if token.kind == "sign":
            depth += (token.text == "(") - (token.text == ")")
            in_bars ^= token.text == "|"
        yield depth + in_bars, token


def _tokens(text: str, columns: Columns) -> Iterator[Token]:
    at, compared, calendar = 0, False, dict[str, int]()
    while (usual := TOKEN.search(text, at)) is not None:
        token = _column(text, usual, columns) or _date(text, usual.start())
        if not token and compared and usual[0].lower() in calendar:
            token = Token("number", str(calendar[usual[0].lower()]), *usual.span())
        yield (token := token or _other(text, usual, columns))
        at, compared = token.end, token.kind == "sign" and token.text in COMPARISONS
        if token.kind == "name" and token.text in CALENDAR:
            calendar = {name.lower(): value for value, name in CALENDAR[token.text].items()}
        if token.kind == "column" and columns[token.text] and (test := _LEVEL.match(text, at)):
            level = next(level for level in test.groups()[1:] if level is not None)
            yield Token("is" if test[1][0] == "=" else "is not", level.strip(), *test.span())
            at = test.end()
    yield Token("end", "", len(text), len(text))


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
    if (word := usual[0].lower()) in (*TABLE_FUNCTIONS, *CONSTANTS):
        return Token("name", word, *usual.span())
    raise _unknown(usual[0], *usual.span(), columns)


def _unknown(word: str, start: int, end: int, columns: Columns) -> FormulaError:
    known = {name.lower(): name for name in (*TABLE_FUNCTIONS, *columns)}
    close = difflib.get_close_matches(word.lower(), known, 1, 0.7)
    remedy = f"The columns are {listed(list(columns), most=20)}."
    if close:
        remedy = f"Did you mean {known[close[0]]}?"
    return FormulaError(f"“{word}” is no column or function. {remedy}", start, end)


class _TableParser(Parser):
    def _formula(self) -> Expression:
        left = self._sum()
        if not (sign := self._accept(*COMPARISONS)):
            return left
        right, after = self._sum(), self._next
        if self._accept(*COMPARISONS):
            raise after.mistake("Compare two values at a time, as in (1<x)*(x<5).")
        return apply(sign, left, right)

    def _factor_follows(self) -> bool:
        """Two names with a space between them are more likely one that is misspelt."""
        before = self._tokens[self._position - 1]
        if before.kind == "column":
            return False
        return super()._factor_follows() or (self._next.kind, before.kind) == ("column", "number")

    def _atom(self) -> Expression:
        if self._next.kind != "column":
            return super()._atom()
        column, test = self._take().text, self._next
        if test.kind not in ("is", "is not"):
            return Named(column)
        has_level = Named(column, self._take().text)
        return has_level if test.kind == "is" else Constant(1.0) - has_level

    def _call(self, name: Token) -> Expression:
        if name.text in FUNCTIONS:
            return super()._call(name)
        arguments = self._arguments()
        if len(arguments) > (2 if name.text == "spline" else 1):
            raise name.mistake(f"{name.text} has too many arguments. Write {name.text}(x).")
        return apply(name.text, *arguments)

    def _unexpected(self) -> FormulaError:
        token = self._next
        if token.kind in ("column", "name") or token.text in ("(", "|"):
            return token.mistake(f"A sign must come before “{token.text}”, such as *.")
        if token.text == ",":
            return token.mistake("Give each term by itself, and write decimals with a point.")
        return super()._unexpected()
