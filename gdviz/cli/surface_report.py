"""The report on a descent of a surface, for people and for programs."""

from typing import Any

from gdviz.core.solvers import SOLVERS
from gdviz.modelling.surface_api import Descent
from gdviz.support.printing import wrapped
from gdviz.support.words import figure


def descent_facts(descent: Descent) -> dict[str, Any]:
    """The object that `gdviz descend --json` prints."""
    return {name: value for name, value in vars(descent).items() if name != "path"}


def descent_text(descent: Descent) -> str:
    alpha = "" if descent.alpha is None else f", α = {figure(descent.alpha)}"
    facts = {
        "formula": descent.formula,
        "solver": SOLVERS[descent.solver].label + alpha,
        "start": _coordinates(descent.start),
        "end": f"{_coordinates(descent.point)}, f = {figure(descent.value, 7)}",
        "outcome": descent.verdict,
    }
    return "\n".join(line for key, text in facts.items() for line in wrapped(f"{key:<10}", text))


def _coordinates(point: list[float]) -> str:
    return ", ".join(f"{name} = {figure(part, 7)}" for name, part in zip("xy", point, strict=False))
