"""Formulas as data: what terms and links are made of, and what every export writes out."""

from gdviz.core.expressions.nodes import (
    UNKNOWN,
    Cells,
    Constant,
    DatePart,
    Expression,
    IsBlank,
    Lookup,
    Number,
    Operation,
    Variable,
    apply,
)
from gdviz.core.expressions.operations import OPERATIONS

__all__ = [
    "OPERATIONS",
    "UNKNOWN",
    "Cells",
    "Constant",
    "DatePart",
    "Expression",
    "IsBlank",
    "Lookup",
    "Number",
    "Operation",
    "Variable",
    "apply",
]
