"""From a parsed formula to an expression of a model's inputs, in operations that exports have."""

import math
from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from gdviz.core.expressions import OPERATIONS, Constant, Expression, Lookup, Operation, apply
from gdviz.core.expressions.table_formulas import Named, nodes_of, quoted_name
from gdviz.core.expressions.table_tokens import DATE_PARTS, Columns
from gdviz.modelling.features import Input
from gdviz.modelling.features.category import CategoryInput
from gdviz.modelling.features.date import DateInput
from gdviz.support.errors import GdvizError

_ONE = Constant(1.0)
_MOST_MULTIPLIED_OUT = 16
_MOST_NODES = 2000


def _absolute(x: Expression) -> Expression:
    return apply("maximum", x, -x)


def _cosine(x: Expression) -> Expression:
    return apply("sin", x + math.pi / 2)


def _power(base: Expression, exponent: Expression) -> Expression:
    """A negative base has only the whole powers that are written as numbers."""
    if not isinstance(exponent, Constant):
        return _power_from_zero_up(base, exponent)
    if exponent.value < 0:
        return _ONE / _power(base, Constant(-exponent.value))
    if not exponent.value:
        return base * 0 + 1
    if not exponent.value.is_integer():
        return _power_from_zero_up(base, exponent)
    if exponent.value <= _MOST_MULTIPLIED_OUT:
        return reduce(Expression.__mul__, [base] * int(exponent.value))
    size = _power_from_zero_up(_absolute(base), exponent)
    return size * (apply("step", base, 1) * 2 - 1) if exponent.value % 2 else size


def _power_from_zero_up(base: Expression, exponent: Expression) -> Expression:
    # Zero has no logarithm, but it has every positive power. Elsewhere this has no value.
    of_zero = apply("sqrt", -_absolute(base))
    if not isinstance(exponent, Constant):
        of_zero = of_zero * apply("log", exponent)
    return apply("coalesce", apply("exp", exponent * apply("log", base)), of_zero)


_REWRITTEN: dict[str, Callable[..., Expression]] = {
    ">": lambda a, b: apply("step", a - b, 0),
    ">=": lambda a, b: apply("step", a - b, 1),
    "<": lambda a, b: apply("step", b - a, 0),
    "<=": lambda a, b: apply("step", b - a, 1),
    "=": lambda a, b: _ONE - apply("step", _absolute(a - b), 0),
    "!=": lambda a, b: apply("step", _absolute(a - b), 0),
    "absolute": _absolute,
    "power": _power,
    "log2": lambda x: apply("log", x) / math.log(2),
    "log10": lambda x: apply("log", x) / math.log(10),
    "cos": _cosine,
    "tan": lambda x: apply("sin", x) / _cosine(x),
    "sinh": lambda x: (apply("exp", x) - apply("exp", -x)) / 2,
    "cosh": lambda x: (apply("exp", x) + apply("exp", -x)) / 2,
    "tanh": lambda x: _ONE - Constant(2.0) / (apply("exp", apply("minimum", x * 2, 700)) + 1),
}


def columns_of(inputs: Sequence[Input]) -> Columns:
    return {spec.name: isinstance(spec, CategoryInput) for spec in inputs}


def position_of(name: str, inputs: Sequence[Input]) -> int:
    return next(at for at, spec in enumerate(inputs) if spec.name == name)


def bound(formula: Expression, inputs: Sequence[Input]) -> Expression:
    """Its blank cells are filled wherever the inputs fill them."""
    match formula:
        case Named(name, level):
            return _cell(position_of(name, inputs), inputs, level)
        case Operation("spline"):
            raise GdvizError("A spline can only be multiplied, as in spline(age)*smoker.")
        case Operation(part, (date,)) if part in DATE_PARTS:
            at = position_of(date.column, inputs) if isinstance(date, Named) else None
            if at is None or not isinstance(spec := inputs[at], DateInput):
                raise GdvizError(
                    f"{part} takes a column of dates. Name one, or set its kind to date."
                )
            return spec.part(at, part)
        case Operation(name, operands):
            parts = [bound(operand, inputs) for operand in operands]
            result = apply(name, *parts) if name in OPERATIONS else _REWRITTEN[name](*parts)
            return _folded(result)
    return formula


def has_a_domain(expression: Expression) -> bool:
    """Whether ordinary numbers can leave it without a value."""
    return any(
        node.name in ("log", "sqrt", "exp")
        or (node.name == "divide" and not isinstance(node.operands[1], Constant))
        for node in nodes_of(expression)
        if isinstance(node, Operation)
    )


def _cell(column: int, inputs: Sequence[Input], level: str | None) -> Expression:
    spec = inputs[column]
    if not isinstance(spec, CategoryInput):
        if level is not None:
            raise GdvizError("To give blanks a term, fill the missing values (--missing fill).")
        return spec.expressions(column)[None]
    if level is None:
        name, last = quoted_name(spec.name), spec.level_name(len(spec.levels) - 1)
        raise GdvizError(
            f"{spec.name} is a category, so it can only be multiplied, as in {name}*(a/b), or "
            f"tested, as in ({name}={last}). If it holds numbers, set its kind to number."
        )
    return Lookup(column, ((spec.code_of(level), 1.0),), 0.0)


def _folded(expression: Expression) -> Expression:
    """With arithmetic on constants worked out."""
    for count, _ in enumerate(nodes_of(expression)):
        if count > _MOST_NODES:
            raise GdvizError("It is too involved to write out. Simplify it.")
    if not all(isinstance(node, Constant | Operation) for node in nodes_of(expression)):
        return expression
    if not math.isfinite(value := float(expression(np.zeros(1)))):
        raise GdvizError("A part of it, such as 1/0, has no value. Correct it.")
    return Constant(value)
