"""The operations of an expression."""

import numpy as np

OPERATIONS: dict[str, np.ufunc] = {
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
    # The step from 0 to 1. Its second operand is its value at 0, so x > c is step(x − c, 0).
    "step": np.heaviside,
}
"""Those that a model may use. Every export has a spelling for each.

A NaN among the rows stays NaN, so a row without a value stays without one.
"""

ALL_OPERATIONS: dict[str, np.ufunc] = OPERATIONS | {
    name: getattr(np, name)
    for name in (
        *("power", "absolute", "sign", "log2", "log10"),
        *("sin", "cos", "tan", "arcsin", "arccos", "arctan", "sinh", "cosh", "tanh"),
    )
}
"""With those that only a typed formula has, which is evaluated and never exported."""

UNBOUNDED = ("divide", "exp", "log")
"""These can be infinite for ordinary numbers, which leaves a row without a value too."""
