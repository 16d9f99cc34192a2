"""The terms of a spline: clip(number, low, high) − zero."""

from typing import NamedTuple

from gdviz.core.expressions.nodes import Constant, Expression, Operation, apply


class Ramp(NamedTuple):
    number: Expression
    low: float
    high: float
    zero: float

    @property
    def expression(self) -> Expression:
        return apply("minimum", apply("maximum", self.number, self.low), self.high) - self.zero


def as_ramp(expression: Expression) -> Ramp | None:
    match expression:
        case Operation(
            "subtract", (Operation("minimum", (raised, Constant(high))), Constant(zero))
        ):
            match raised:
                case Operation("maximum", (number, Constant(low))) if low <= high:
                    return Ramp(number, low, high, zero)
    return None
