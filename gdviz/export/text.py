"""A model as text to paste elsewhere."""

import re
from collections import Counter
from collections.abc import Callable

from gdviz.modelling.inputs import MISSING_LEVEL, CategoryInput
from gdviz.modelling.model import Model, ModelTerm
from gdviz.support.printing import printable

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
    score = _score(model, printable, lambda value: f"{value:.{digits}g}", "*", "^{}")
    if model.classes is None:
        return f"{printable(model.target)} = {score}"
    return f"P({printable(model.target)}={printable(model.classes[1])}) = 1 / (1 + exp(-({score})))"


def equation_latex(model: Model) -> str:
    """For math mode, with amsmath."""
    score = _score(model, _latex_text, _latex_number, r" \cdot ", "^{{{}}}")
    if model.classes is None:
        return f"{_latex_text(model.target)} = {score}"
    event = f"{_latex_text(model.target)}={_latex_text(model.classes[1])}"
    return rf"P({event}) = \frac{{1}}{{1 + e^{{-z}}}}, \quad z = {score}"


def coefficient_table(model: Model) -> str:
    """Tab-separated, with every digit."""
    lines = ["term\tcoefficient\tstandard error\tscaled coefficient"]
    for name, *numbers in model.parameters:
        lines.append("\t".join([_cell(name), *("" if x is None else repr(x) for x in numbers)]))
    return "\n".join(lines) + "\n"


def _score(
    model: Model, text: Callable[[str], str], number: Callable[[float], str], times: str, power: str
) -> str:
    centred = any(len(term.inputs) > 1 for term in model.terms)

    def factor(index: int, term: ModelTerm) -> str:
        spec = model.inputs[index]
        if isinstance(spec, CategoryInput):
            return f"[{text(spec.name)}={text(spec.levels[term.level or 0] or MISSING_LEVEL)}]"
        if not (centred and spec.centre):
            return text(spec.name)
        centre = repr(abs(spec.centre)).removesuffix(".0")
        return f"({text(spec.name)} {'-' if spec.centre > 0 else '+'} {centre})"

    constant = model.bias if centred else model.intercept
    parts = [(constant, "")] * bool(constant)
    for term in model.terms:
        powers = Counter(term.inputs).items()
        factors = "".join(times + factor(i, term) + power.format(p) * (p > 1) for i, p in powers)
        parts.append((term.weight if centred else term.coefficient, factors))
    signed = "".join(f" {'-' if x < 0 else '+'} {number(abs(x))}{rest}" for x, rest in parts)
    return "-" * (parts[0][0] < 0) + signed[3:]


def _latex_text(text: str) -> str:
    return rf"\text{{{printable(text).translate(str.maketrans(_LATEX))}}}"


def _latex_number(value: float) -> str:
    digits, _, exponent = f"{value:.{_DIGITS}g}".partition("e")
    return rf"{digits} \times 10^{{{int(exponent)}}}" if exponent else digits


def _cell(name: str) -> str:
    """An apostrophe keeps a spreadsheet from taking a name for a formula, number or date."""
    name = printable(name)
    return name if re.match(r"(?i)(?!(true|false)$)[^\W\d]", name) else f"'{name}"
