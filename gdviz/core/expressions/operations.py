"""The operations of an expression."""

from typing import Any

import numpy as np


class _Coalesce:
    """The first operand, or the second where the first has no value."""

    nin = 2

    def __call__(self, *operands: Any) -> Any:
        first, second = operands
        return np.where(np.isfinite(first), first, second)


OPERATIONS: dict[str, np.ufunc | _Coalesce] = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "divide": np.divide,
    "negative": np.negative,
    "minimum": np.minimum,
    "maximum": np.maximum,
    "exp": np.exp,
    "log": np.log,
    "sqrt": np.sqrt,
    "sin": np.sin,
    # The step from 0 to 1. Its second operand is its value at 0, so x > c is step(x − c, 0).
    "step": np.heaviside,
    "coalesce": _Coalesce(),
}
"""Those that a model may use. Every export has a spelling for each.

A NaN among the rows stays NaN, so a row without a value stays without one, except in coalesce.
"""

ALL_OPERATIONS: dict[str, np.ufunc | _Coalesce] = OPERATIONS | {
    name: getattr(np, name)
    for name in (
        *("power", "absolute", "sign", "log2", "log10"),
        *("cos", "tan", "arcsin", "arccos", "arctan", "sinh", "cosh", "tanh"),
    )
}
"""With those that only a typed formula has, which is evaluated and never exported."""

UNBOUNDED = ("divide", "exp", "log")
"""These can be infinite for ordinary numbers, which leaves a row without a value too."""
