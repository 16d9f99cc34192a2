"""An expression of one variable, such as a link, as people write it: in plain text or LaTeX."""

from gdviz.core.expressions import Constant, Expression, Operation

PLAIN = {
    "add": "{} + {}",
    "subtract": "{} - [{}]",
    "multiply": "[{}]*[{}]",
    "divide": "[{}] / [{}]",
    "negative": "-[{}]",
    "minimum": "min({}, {})",
    "maximum": "max({}, {})",
    "exp": "exp({})",
    "log": "log({})",
    "sqrt": "sqrt({})",
    "sin": "sin({})",
    "step": "step({}, {})",
    "coalesce": "coalesce({}, {})",
}
"""An operand in square brackets gets round ones if it is a sum or a product."""
LATEX = PLAIN | {
    "multiply": r"[{}] \cdot [{}]",
    "divide": r"\frac{{{}}}{{{}}}",
    "minimum": r"\min({}, {})",
    "maximum": r"\max({}, {})",
    "exp": "e^{{{}}}",
    "log": r"\log({})",
    "sqrt": r"\sqrt{{{}}}",
    "sin": r"\sin({})",
    "step": r"\operatorname{{step}}({}, {})",
    "coalesce": r"\operatorname{{coalesce}}({}, {})",
}

_INFIX = ("add", "subtract", "multiply", "divide")
_NEAR_OVERFLOW = 700


def written(expression: Expression, variable: str, notation: dict[str, str]) -> str:
    match expression:
        case Constant(value):
            return f"{value:.15g}"
        case Operation("exp", (Operation("minimum", (power, Constant(most))),)) if (
            most >= _NEAR_OVERFLOW
        ):
            # A guard against overflow is no part of the mathematics.
            return written(Operation("exp", (power,)), variable, notation)
        case Operation(name, operands):
            template = notation[name]
            parts = [written(operand, variable, notation) for operand in operands]
            for at, before in enumerate(template.split("{}")[:-1]):
                if before.endswith("[") and _is_compound(operands[at], parts[at]):
                    parts[at] = f"({parts[at]})"
            return template.replace("[", "").replace("]", "").format(*parts)
    return variable


def _is_compound(operand: Expression, text: str) -> bool:
    if isinstance(operand, Constant):
        return operand.value < 0
    return operand.name in _INFIX if isinstance(operand, Operation) else not text.isalnum()
