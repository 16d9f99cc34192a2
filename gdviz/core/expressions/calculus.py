"""The exact gradient and Hessian of an expression.

Each distinct operation is one line of a tape, and is worked out once. A derivative adds a few
lines for each line, so it grows in proportion to the formula, however deep the nesting.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gdviz.core.expressions.nodes import Constant, Expression, Operation, Variable
from gdviz.core.expressions.operations import ALL_OPERATIONS

Line = int | float
"""A line of the tape by its number, or as a float, a constant."""

Program = Callable[[Sequence[Any]], list[Any]]
"""From a NumPy number or an array for each variable, to one for each result."""

_MOST_MULTIPLIED_OUT = 16
# On single numbers, an operator is ten times as fast as its ufunc.
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **ALL_OPERATIONS,
    **{"add": operator.add, "subtract": operator.sub, "negative": operator.neg},
    **{"multiply": operator.mul, "divide": operator.truediv},
    "sech": lambda x: 1 / np.cosh(x),
}


class Tape:
    def __init__(self, variables: int) -> None:
        """Its first lines are the variables."""
        self._variables = variables
        self._lines: list[tuple[str, tuple[Line, ...]]] = [("variable", ())] * variables
        self._numbers: dict[str, int] = {}
        self._derivatives: dict[tuple[int, int], Line] = {}

    def __len__(self) -> int:
        return len(self._lines)

    def record(self, expression: Expression) -> Line:
        if isinstance(expression, Constant):
            return float(expression.value)
        if isinstance(expression, Variable):
            return expression.position
        assert isinstance(expression, Operation)
        return self._apply(expression.name, *map(self.record, expression.operands))

    def derivative(self, line: Line, variable: int) -> Line:
        if isinstance(line, float):
            return 0.0
        # In order, so that the operands' derivatives are there without recursion.
        for needed in self._needed([line]):
            if (needed, variable) not in self._derivatives:
                self._derivatives[needed, variable] = self._chain_rule(needed, variable)
        return self._known_derivative(line, variable)

    def program(self, results: Sequence[Line]) -> Program:
        slots: list[Any] = [None] * len(self)

        def slot(line: Line) -> int:
            if isinstance(line, int):
                return line
            slots.append(np.float64(line))
            return len(slots) - 1

        steps = []
        for line in self._needed(results):
            name, operands = self._lines[line]
            first, *second = map(slot, operands)
            steps.append((line, _FUNCTIONS[name], first, second[0] if second else None))
        wanted = [slot(result) for result in results]

        def run(variables: Sequence[Any]) -> list[Any]:
            values = [*variables, *slots[len(variables) :]]
            for line, function, a, b in steps:
                values[line] = function(values[a]) if b is None else function(values[a], values[b])
            return [values[result] for result in wanted]

        return run

    def _needed(self, results: Sequence[Line]) -> list[int]:
        """The operations that the results depend on, in order."""
        needed = {line for line in results if isinstance(line, int)}
        for line in range(max(needed, default=0), self._variables - 1, -1):
            if line in needed:
                needed.update(each for each in self._lines[line][1] if isinstance(each, int))
        return sorted(line for line in needed if line >= self._variables)

    def _apply(self, name: str, *operands: Line) -> Line:
        if all(isinstance(each, float) for each in operands):
            with np.errstate(all="ignore"):
                return float(ALL_OPERATIONS[name](*operands))
        base, exponent = operands[0], operands[-1]
        whole = isinstance(exponent, float) and exponent.is_integer()
        if name == "power" and whole and 1 <= exponent <= _MOST_MULTIPLIED_OUT:
            # NumPy's power is many times slower than a few products.
            if exponent == 1:
                return base
            half = self._apply("power", base, exponent // 2)
            square = self._apply("multiply", half, half)
            return self._apply("multiply", square, base) if exponent % 2 else square
        # As text, line 1 differs from the constant 1.0.
        number = self._numbers.setdefault(repr((name, operands)), len(self))
        if number == len(self):
            self._lines.append((name, operands))
        return number

    def _known_derivative(self, line: Line, variable: int) -> Line:
        if isinstance(line, float):
            return 0.0
        if line < self._variables:
            return float(line == variable)
        return self._derivatives[line, variable]

    def _chain_rule(self, line: int, variable: int) -> Line:
        total: Line = 0.0
        for position, operand in enumerate(self._lines[line][1]):
            if not _is(inner := self._known_derivative(operand, variable), 0):
                term = self._times(self._partial(line, position), inner)
                total = term if _is(total, 0) else self._apply("add", total, term)
        return total

    def _times(self, a: Line, b: Line) -> Line:
        if _is(a, 0) or _is(b, 0):
            return 0.0
        return b if _is(a, 1) else a if _is(b, 1) else self._apply("multiply", a, b)

    def _partial(self, line: int, position: int) -> Line:
        """The derivative of a line by one of its operands. At a kink it is the mean slope."""
        name, operands = self._lines[line]
        own, other, op = operands[position], operands[position - 1], self._apply

        def reciprocal(value: Line) -> Line:
            return op("divide", 1.0, value)

        def square(value: Line) -> Line:
            return op("multiply", value, value)

        rules: dict[str, Callable[[], Line]] = {
            "add": lambda: 1.0,
            "subtract": lambda: -1.0 if position else 1.0,
            "negative": lambda: -1.0,
            "multiply": lambda: other,
            "divide": lambda: (
                op("divide", op("negative", line), own) if position else reciprocal(other)
            ),
            "power": lambda: (
                self._times(line, op("log", other))
                if position
                else self._times(other, op("power", own, op("subtract", other, 1.0)))
            ),
            "minimum": lambda: op("step", op("subtract", other, own), 0.5),
            "maximum": lambda: op("step", op("subtract", own, other), 0.5),
            "step": lambda: 0.0,
            "sign": lambda: 0.0,
            "absolute": lambda: op("sign", own),
            "exp": lambda: line,
            "log": lambda: reciprocal(own),
            "log2": lambda: op("divide", 1 / math.log(2), own),
            "log10": lambda: op("divide", 1 / math.log(10), own),
            "sqrt": lambda: op("divide", 0.5, line),
            "sin": lambda: op("cos", own),
            "cos": lambda: op("negative", op("sin", own)),
            "tan": lambda: op("add", 1.0, square(line)),
            "arcsin": lambda: reciprocal(op("sqrt", op("subtract", 1.0, square(own)))),
            "arccos": lambda: op("divide", -1.0, op("sqrt", op("subtract", 1.0, square(own)))),
            "arctan": lambda: reciprocal(op("add", 1.0, square(own))),
            "sinh": lambda: op("cosh", own),
            "cosh": lambda: op("sinh", own),
            # 1 − tanh² would round to 0 from 19 on, where the slope has not ended.
            "tanh": lambda: square(op("sech", own)),
            "sech": lambda: op("negative", op("multiply", line, op("tanh", own))),
        }
        return rules[name]()


def _is(line: Line, constant: float) -> bool:
    return isinstance(line, float) and line == constant
