"""Reads a typed formula as an Expression, by recursive descent. Nothing in it is ever run.

sum     = product, {("+" | "-"), product}
product = signed, {("*" | "/"), signed | power}
signed  = ("+" | "-"), signed | power
power   = atom, ["^", signed | superscript]
atom    = number | name | function, arguments | "(", sum, ")" | "|", sum, "|"
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import reduce

from gdviz.core.expressions.nodes import Constant, Expression, Variable, apply
from gdviz.core.expressions.operations import ALL_OPERATIONS
from gdviz.core.expressions.tokens import FormulaError, Token, tokens
from gdviz.support.limits import MAX_FORMULA_CHARACTERS, MAX_FORMULA_TOKENS, MAX_NESTING
from gdviz.support.words import listed

FUNCTIONS = {
    **{name: name for name in ("exp", "log", "log2", "log10", "sqrt")},
    **{name: name for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{arc + name: f"arc{name}" for name in ("sin", "cos", "tan") for arc in ("a", "arc")},
    **{"ln": "log", "√": "sqrt", "abs": "absolute", "min": "minimum", "max": "maximum"},
}
"""The operation that each name stands for."""

CONSTANTS = {"pi": Constant(math.pi), "π": Constant(math.pi), "e": Constant(math.e)}
HEADING = re.compile(r"\s*[^\W\d]\w*\s*(\([\w\s,]*\)\s*)?=(?!=)")
"""Such as “f(x, y) =” or “z =”."""


def parse_function(text: str, variables: Sequence[str] = ("x",)) -> Expression:
    """Call the result with an array for each variable. A mistake raises `FormulaError`."""
    heading = HEADING.match(text[:MAX_FORMULA_CHARACTERS])
    names = {name: Variable(position) for position, name in enumerate(variables)}
    return parse(text, names, heading.end() if heading else 0)


def parse(text: str, names: Mapping[str, Expression], start: int = 0) -> Expression:
    hint = f"Use {listed(list(names))}, numbers, and functions such as sin, exp and log."
    values = {**CONSTANTS, **names}
    found = within_limits(text, tokens(text, start, [*values, *FUNCTIONS], hint))
    if len(found) == 1:
        raise found[0].mistake(f"Type a formula, such as {next(iter(names))}^2.")
    return Parser(found, values).whole()


def within_limits(text: str, its_tokens: Iterator[Token]) -> list[Token]:
    if len(text) > MAX_FORMULA_CHARACTERS:
        message = f"A formula has a limit of {MAX_FORMULA_CHARACTERS:,} characters. Shorten it."
        raise FormulaError(message, MAX_FORMULA_CHARACTERS, len(text))
    found = list(its_tokens)
    if len(found) > MAX_FORMULA_TOKENS + 1:
        message = f"A formula has a limit of {MAX_FORMULA_TOKENS} numbers, names and signs."
        raise FormulaError(f"{message} Shorten it.", found[MAX_FORMULA_TOKENS].start, len(text))
    return found


class Parser:
    def __init__(self, found: list[Token], values: Mapping[str, Expression]) -> None:
        self._tokens, self._values, self._position = found, values, 0
        self._depth, self._in_bars = 0, False

    def whole(self) -> Expression:
        expression = self._formula()
        if self._next.kind != "end":
            raise self._unexpected()
        return expression

    @property
    def _next(self) -> Token:
        return self._tokens[self._position]

    def _take(self) -> Token:
        self._position += 1
        return self._tokens[self._position - 1]

    def _accept(self, *signs: str) -> str | None:
        return self._take().text if self._next.kind == "sign" and self._next.text in signs else None

    @contextmanager
    def _nested(self, in_bars: bool) -> Iterator[None]:
        if self._depth == MAX_NESTING:
            raise self._tokens[self._position - 1].mistake(
                f"A formula has a limit of {MAX_NESTING} levels of nesting. Simplify it."
            )
        before, self._in_bars = self._in_bars, in_bars
        self._depth += 1
        yield
        self._depth -= 1
        self._in_bars = before

    def _formula(self) -> Expression:
        return self._sum()

    def _sum(self) -> Expression:
        total = self._product()
        while sign := self._accept("+", "-"):
            total = total + self._product() if sign == "+" else total - self._product()
        return total

    def _product(self) -> Expression:
        product = self._signed()
        while True:
            if sign := self._accept("*", "/"):
                product = product * self._signed() if sign == "*" else product / self._signed()
            elif self._factor_follows():
                product = product * self._power()
            else:
                return product

    def _factor_follows(self) -> bool:
        """As in 2x. Between bars, the next bar closes them."""
        kind, text = self._next[:2]
        return kind == "name" or text == "(" or (text == "|" and not self._in_bars)

    def _signed(self) -> Expression:
        if not (sign := self._accept("+", "-")):
            return self._power()
        with self._nested(self._in_bars):
            return -self._signed() if sign == "-" else self._signed()

    def _power(self) -> Expression:
        base = self._atom()
        if self._next.kind == "exponent":
            return apply("power", base, self._number())
        if not self._accept("^"):
            return base
        with self._nested(self._in_bars):
            return apply("power", base, self._signed())

    def _number(self) -> Constant:
        token = self._take()
        if math.isinf(value := float(token.text)):
            raise token.mistake("This number is too large to compute with.")
        return Constant(value)

    def _atom(self) -> Expression:
        token = self._next
        if token.kind == "number":
            return self._number()
        if token.kind == "name":
            self._take()
            return self._values[token.text] if token.text in self._values else self._call(token)
        if sign := self._accept("(", "|"):
            with self._nested(in_bars=sign == "|"):
                inside = self._formula()
            self._close(token)
            return inside if sign == "(" else apply("absolute", inside)
        if token.kind == "end":
            last = self._tokens[self._position - 1]
            raise last.mistake(f"A number or a name must follow “{last.text}”.")
        raise token.mistake(f"A number or a name must come before “{token.text}”.")

    def _close(self, opening: Token) -> None:
        closing = ")" if opening.text == "(" else "|"
        if self._accept(closing):
            return
        if self._next.kind == "end" or self._next.text == ")":
            raise opening.mistake(f"This “{opening.text}” is never closed. Add a “{closing}”.")
        raise self._unexpected()

    def _call(self, name: Token) -> Expression:
        exponent = self._function_exponent(name)
        operation, arguments = FUNCTIONS[name.text], self._arguments()
        if ALL_OPERATIONS[operation].nin == 1:
            if len(arguments) > 1:
                raise name.mistake(f"{name.text} takes one argument, as in {name.text}(x).")
            value = apply(operation, *arguments)
        elif len(arguments) == 1:
            raise name.mistake(f"{name.text} takes two arguments or more, as in {name.text}(x, 0).")
        else:
            value = reduce(lambda left, right: apply(operation, left, right), arguments)
        return value if exponent is None else apply("power", value, exponent)

    def _function_exponent(self, name: Token) -> Constant | None:
        """As in sin²x. sin⁻¹ could be the inverse or the reciprocal, so it is refused."""
        if self._next.kind != "exponent" and not self._accept("^"):
            return None
        if self._next.kind == "name" or not self._next.text.isdigit():
            raise name.mistake(f"Put the power after the argument, as in {name.text}(x)^2.")
        return self._number()

    def _arguments(self) -> list[Expression]:
        opening = self._next
        if self._accept("("):
            with self._nested(in_bars=False):
                arguments = [self._formula()]
                while self._accept(","):
                    arguments.append(self._formula())
            self._close(opening)
            return arguments
        # Without brackets, sin 2x cos y is sin(2x)·cos(y).
        with self._nested(self._in_bars):
            argument = self._signed()
            while self._next.kind == "name" and self._next.text in self._values:
                argument = argument * self._power()
        return [argument]

    def _unexpected(self) -> FormulaError:
        token = self._next
        if token.kind == "number":
            return token.mistake(f"A sign must come before {token.text}, such as *, ^ or +.")
        if token.text == ")":
            return token.mistake("This “)” closes nothing. Remove it, or add a “(”.")
        if token.text == ",":
            return token.mistake("A comma belongs in min or max. Write decimals with a point.")
        return token.mistake("A power of a power needs brackets, as in (x²)³.")
