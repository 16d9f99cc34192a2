"""What the Model view takes of a model's equation."""

from gdviz.modelling.models.text.equations import (
    FLOAT_DIGITS,
    cancelled_digits,
    equation_latex,
    equation_text,
)

__all__ = ["FLOAT_DIGITS", "cancelled_digits", "equation_latex", "equation_text"]
