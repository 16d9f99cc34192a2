"""Reads a formula of a table's columns. It has comparisons, levels and names with any letters.

formula    = both, {"or", both}
both       = negation, {"and", negation}
negation   = "not", negation | comparison
comparison = sum, {("<" | "<=" | ">" | ">=" | "=" | "!="), sum}
atom       = as in `parsing` | column | date | category, ("=" | "!="), level

A condition is 1 or 0, so `and` is the minimum of two, and `or` their maximum.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial, reduce
from itertools import pairwise
from typing import NamedTuple

from gdviz.core.arrays import Vector
from gdviz.core.expressions.nodes import Cells, Constant, Expression, Operation, apply
from gdviz.core.expressions.parsing import CONSTANTS, FUNCTIONS, Parser, within_limits
from gdviz.core.expressions.table_tokens import (
    COMPARISONS,
    LOGIC,
    TABLE_FUNCTIONS,
    Columns,
    table_tokens,
)
from gdviz.core.expressions.tokens import FormulaError, Token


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


def is_condition(formula: Expression) -> bool:
    """Whether it can only be 1 or 0."""
    match formula:
        case Named(_, level):
            return level is not None
        case Operation("minimum" | "maximum" | "multiply", operands):
            return all(map(is_condition, operands))
        case Operation("subtract", (Constant(1.0), negated)):
            return is_condition(negated)
    return isinstance(formula, Operation) and formula.name in COMPARISONS


def parse_formula(text: str, columns: Columns) -> Parsed:
    """Besides the usual operations, it may hold COMPARISONS, DATE_PARTS and `spline`."""
    found = within_limits(text, table_tokens(text, columns))
    if len(found) == 1:
        example = quoted_name(next(iter(columns), "x"))
        raise found[0].mistake(f"Type a formula, such as log({example}).")
    return Parsed(text.strip(), _TableParser(found, CONSTANTS).whole())


def parse_factors(text: str, columns: Columns) -> list[Parsed]:
    """What a formula is the product of. A sum or a comparison is a single factor."""
    whole, found = parse_formula(text, columns), list(_with_depths(text, columns))
    if any(token.kind == "sign" and token.text in LOGIC and not depth for depth, token in found):
        return [whole]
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
    name = next(token for token in table_tokens(call, columns) if token.kind == "name")
    rest = call[name.end :].strip()
    if not rest.startswith("("):
        raise name.mistake(f"Put its argument in brackets, as in {name.text}(x).")
    signs = ((depth, x) for depth, x in _with_depths(rest, columns) if x.kind == "sign")
    ends = (sign for depth, sign in signs if (depth, sign.text) in ((1, ","), (0, ")")))
    return rest[1 : next(ends).start].strip()


def quoted_name(name: str) -> str:
    """A column as a formula writes it: in backticks unless it is plainly a name."""
    plain = re.fullmatch(r"[^\W\d][\w.]*(?: [\w.]+)*", name)
    taken = name in (*TABLE_FUNCTIONS, *LOGIC)
    return name if plain and not taken else "`" + name.replace("`", "``") + "`"


def quoted_level(level: str) -> str:
    """A level as a formula writes it after = or !=."""
    plain = re.fullmatch(r"\w[\w./-]*", level)
    return level if plain else '"' + level.replace('"', '""') + '"'


def with_new_names(text: str, columns: Columns, names: Mapping[str, str]) -> str:
    """The same formula, of columns that were renamed."""
    for token in reversed(list(table_tokens(text, columns))):
        if token.kind == "column" and (new := names.get(token.text, token.text)) != token.text:
            text = text[: token.start] + quoted_name(new) + text[token.end :]
    return text


def _with_depths(text: str, columns: Columns) -> Iterator[tuple[int, Token]]:
    """Each token, with the number of brackets and bars that are open after it."""
    depth, in_bars = 0, False
    for token in table_tokens(text, columns):
        if token.kind == "sign":
            depth += (token.text == "(") - (token.text == ")")
            in_bars ^= token.text == "|"
        yield depth + in_bars, token


def _condition(formula: Expression, word: Token) -> Expression:
    if not is_condition(formula):
        raise word.mistake(f"“{word.text}” takes whole conditions, as in x>1 and not x>5.")
    return formula


class _TableParser(Parser):
    def _formula(self) -> Expression:
        return self._joined("or", "maximum", lambda: self._joined("and", "minimum", self._negation))

    def _joined(self, word: str, operation: str, part: Callable[[], Expression]) -> Expression:
        whole = part()
        while (joint := self._next) and self._accept(word):
            whole = apply(operation, _condition(whole, joint), _condition(part(), joint))
        return whole

    def _negation(self) -> Expression:
        word = self._next
        if not self._accept("not"):
            return self._comparison()
        with self._nested(self._in_bars):
            return Constant(1.0) - _condition(self._negation(), word)

    def _comparison(self) -> Expression:
        """1 < x < 5 is 1 < x and x < 5."""
        left, tests = self._sum(), []
        while sign := self._accept(*COMPARISONS):
            tests.append(apply(sign, left, left := self._sum()))
        return reduce(partial(apply, "minimum"), tests) if tests else left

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
