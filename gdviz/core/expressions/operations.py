"""The operations of an expression. Every export has a spelling for each."""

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
"""A NaN among the rows stays NaN, so a row without a value stays without one."""

UNBOUNDED = ("divide", "exp", "log")
"""These can be infinite for ordinary numbers, which leaves a row without a value too."""
