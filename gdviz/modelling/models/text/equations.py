"""A model as text to paste elsewhere."""

import math
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from gdviz.core.expressions import Expression
from gdviz.modelling.features.number import NumberInput
from gdviz.modelling.models.equation import Equation, ModelTerm
from gdviz.modelling.models.model import Model
from gdviz.modelling.models.text.notation import LATEX, PLAIN, written
from gdviz.support.printing import printable

FLOAT_DIGITS = 17
SHARE_LATEX = r"\frac{e^{z_k}}{\sum_l e^{z_l}}"

_DIGITS = 10
_LATEX = {
    **{sign: rf"\{sign}" for sign in "#$%&_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
}


def equation_text(model: Model, digits: int = _DIGITS) -> str:
    """`price = 89597.9 + 139.2*area + 5120*[town=North]`, in the file's own units.

    An input that lies far from zero is written `(year - 2000)` where its powers would cancel.
    """
    digits = min(digits + cancelled_digits(model, _is_centred(model)), FLOAT_DIGITS)
    scores = _scores(model, printable, lambda value: f"{value:.{digits}g}", "*", "^{}")
    if model.class_scores:
        shares = f"P({printable(model.target)}=k) = exp(z[k]) / sum(exp(z))"
        return "\n".join([shares, *(f"z[{name}] = {score}" for name, score in scores)])
    return f"{_predicted(model, printable)} = {written(_link(model, digits), scores[0][1], PLAIN)}"


def equation_latex(
    model: Model, digits: int = _DIGITS, text: Callable[[str], str] | None = None
) -> str:
    """For math mode, with amsmath. `text` writes a name, for a typesetter with other escapes."""
    digits = min(digits + cancelled_digits(model, _is_centred(model)), FLOAT_DIGITS)
    text = text or _latex_text
    scores = _scores(model, text, partial(_latex_number, digits), r" \cdot ", "^{{{}}}")
    if model.class_scores:
        lines = "".join(rf" \\ z_{{{name}}} &= {score}" for name, score in scores)
        return (
            rf"\begin{{aligned}} P({text(model.target)}=k) &= {SHARE_LATEX}{lines} \end{{aligned}}"
        )
    ((_, score),) = scores
    predicted, link = _predicted(model, text), written(_link(model, digits), "z", LATEX)
    return f"{predicted} = {score}" if link == "z" else rf"{predicted} = {link}, \quad z = {score}"


def _link(model: Model, digits: int) -> Expression:
    factor = model.log_factor and float(f"{model.log_factor:.{digits}g}")
    return replace(model.readout, log_factor=factor).formula


def _predicted(model: Model, text: Callable[[str], str]) -> str:
    target = text(model.target)
    return f"P({target}={text(model.classes[1])})" if model.classes else target


def coefficient_table(model: Model) -> str:
    """Tab-separated, with every digit."""
    lines = ["term\tcoefficient\tstandard error\tscaled coefficient"]
    for name, *numbers in model.parameters:
        lines.append("\t".join([_cell(name), *("" if x is None else repr(x) for x in numbers)]))
    return "\n".join(lines) + "\n"


def cancelled_digits(model: Model, centred: bool = False) -> int:
    """The leading digits of the equation's largest part that say nothing about a row.

    Its numbers have to be printed with so many more, or it gives other predictions.
    """
    sizes = [
        max(abs(end - (spec.centre if centred else 0.0)) for end in (spec.low, spec.high))
        if isinstance(spec, NumberInput)
        else 1.0
        for spec in model.inputs
    ]
    parts = [each.bias if centred else each.intercept for each in model.equations]
    for term in (term for each in model.equations for term in each.terms):
        size = math.prod(sizes[i] for i in term.inputs) if term.level is None else 1.0
        if term.inputs[0] >= len(sizes):
            size = abs(term.shift) + term.scale
        parts.append(size * (term.weight if centred else term.coefficient))
    spread = abs(model.baseline_metrics.get("rmse", 0.0)) or 1.0
    ratio = max(map(abs, parts)) / (1.0 if model.log_factor else spread)
    return int(math.log10(ratio)) if 10 < ratio < math.inf else 0


def _is_centred(model: Model) -> bool:
    return any(len(term.inputs) > 1 for term in model.terms)


def _scores(
    model: Model, text: Callable[[str], str], number: Callable[[float], str], times: str, power: str
) -> list[tuple[str, str]]:
    """The name and the sum of each."""
    centred = _is_centred(model)
    of_formulas = [chosen.written(text, times) for chosen in model.chosen]

    def factor(index: int, term: ModelTerm) -> str:
        if index >= len(model.inputs):
            return of_formulas[index - len(model.inputs)][term.level or 0]
        spec = model.inputs[index]
        if term.level is not None:
            return f"[{spec.term_name(term.level, text)}]"
        if not (centred and spec.centre):
            return text(spec.name)
        centre = repr(abs(spec.centre)).removesuffix(".0")
        return f"({text(spec.name)} {'-' if spec.centre > 0 else '+'} {centre})"

    def score(equation: Equation) -> str:
        constant = equation.bias if centred else equation.intercept
        parts = [(constant, "")]
        for term in equation.terms:
            powers = Counter(term.inputs).items()
            factors = [
                times + factor(i, term) + (power.format(p) if p > 1 else "") for i, p in powers
            ]
            parts.append((term.weight if centred else term.coefficient, "".join(factors)))
        # The terms that the lasso has left out are no part of the equation.
        parts = [part for part in parts if part[0]] or [(0.0, "")]
        signed = "".join(f" {'-' if x < 0 else '+'} {number(abs(x))}{rest}" for x, rest in parts)
        return ("-" if parts[0][0] < 0 else "") + signed[3:]

    return [(text(equation.name), score(equation)) for equation in model.equations]


def _latex_text(text: str) -> str:
    return rf"\text{{{printable(text).translate(str.maketrans(_LATEX))}}}"


def _latex_number(digits: int, value: float) -> str:
    mantissa, _, exponent = f"{value:.{digits}g}".partition("e")
    return rf"{mantissa} \times 10^{{{int(exponent)}}}" if exponent else mantissa


def _cell(name: str) -> str:
    """An apostrophe keeps a spreadsheet from taking a name for a formula, number or date."""
    name = printable(name)
    return name if re.match(r"(?i)(?!(true|false)$)[^\W\d]", name) else f"'{name}"


def start_of_equation(equation: str, most: int) -> str:
    """Cut between two terms, if it has more characters than that."""
    if len(equation) <= most:
        return equation
    cut = max(equation.rfind(sign, 0, most) for sign in (" + ", " - "))
    return f"{equation[: cut if cut > 0 else most]} + …"
