"""An expression as LaTeX, with the brackets that it needs and no more."""

import math
from collections.abc import Sequence

from gdviz.core.expressions.nodes import Constant, Expression, Operation, Variable

_SUM, _NEGATIVE, _PRODUCT, _POWER, _ATOM = range(5)
_SYMBOLS = {math.pi: r"\pi ", math.e: "e"}
_FUNCTIONS = {
    "log": r"\ln",
    "log2": r"\log_{2}",
    "log10": r"\log_{10}",
    "minimum": r"\min",
    "maximum": r"\max",
}


def latex(expression: Expression, names: Sequence[str]) -> str:
    return _written(expression, names)[0]


def _written(expression: Expression, names: Sequence[str]) -> tuple[str, int]:
    """With how tightly it binds."""
    if isinstance(expression, Variable):
        return names[expression.position], _ATOM
    if isinstance(expression, Constant):
        return _number(expression.value)
    assert isinstance(expression, Operation)
    parts = [_written(operand, names) for operand in expression.operands]
    first, last = parts[0][0], parts[-1][0]

    def bound(position: int, least: int) -> str:
        text, binding = parts[position]
        signed = position == -1 and text.startswith("-")
        return rf"\left({text}\right)" if binding < least or signed else text

    match expression.name:
        case "add":
            return f"{first} + {bound(-1, _SUM)}", _SUM
        case "subtract":
            return f"{first} - {bound(-1, _PRODUCT)}", _SUM
        case "negative":
            return f"-{bound(-1, _PRODUCT)}", _NEGATIVE
        case "multiply":
            right = bound(-1, _PRODUCT)
            sign = r" \cdot " if right[0].isdigit() or right.startswith(r"\frac") else r"\,"
            return bound(0, _NEGATIVE) + sign + right, _PRODUCT
        case "divide":
            return rf"\frac{{{first}}}{{{last}}}", _POWER
        case "power":
            return f"{{{bound(0, _ATOM)}}}^{{{last}}}", _POWER
        case "sqrt":
            return rf"\sqrt{{{first}}}", _POWER
        case "absolute":
            return rf"\left|{first}\right|", _ATOM
    function = _FUNCTIONS.get(expression.name, f"\\{expression.name}")
    return rf"{function}\left({', '.join(text for text, _ in parts)}\right)", _ATOM


def _number(value: float) -> tuple[str, int]:
    if value in _SYMBOLS:
        return _SYMBOLS[value], _ATOM
    digits, _, exponent = f"{value:.12g}".partition("e")
    if exponent:
        return rf"{digits} \times 10^{{{int(exponent)}}}", _PRODUCT
    return digits, _ATOM if value >= 0 else _NEGATIVE
