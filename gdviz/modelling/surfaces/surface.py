"""A typed formula as something to minimise."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gdviz.core.arrays import Vector
from gdviz.core.expressions import Expression, Operation, Variable
from gdviz.core.expressions.latex import latex
from gdviz.core.expressions.parsing import HEADING, parse_function
from gdviz.core.surfaces.cost import SurfaceCost
from gdviz.core.surfaces.reference import SurfaceReference
from gdviz.core.surfaces.survey import Survey, first_survey
from gdviz.modelling.runs.objective import Objective
from gdviz.modelling.runs.run import Run
from gdviz.modelling.settings import Settings
from gdviz.modelling.surfaces.gallery import GALLERY
from gdviz.support.errors import GdvizError
from gdviz.support.words import figure

_VARIABLES = ("x", "y")
_LONGEST_TRAIT = 40


class Formula(NamedTuple):
    expression: Expression
    variables: tuple[str, ...]

    @property
    def name(self) -> str:
        return f"f({', '.join(self.variables)})"

    @property
    def latex(self) -> str:
        return f"{self.name} = {latex(self.expression, self.variables)}"


@lru_cache(maxsize=32)
def read_formula(text: str) -> Formula:
    """It is in x alone, unless it has a y or begins “f(x, y) =”. A mistake is a `FormulaError`."""
    expression, heading = parse_function(text, _VARIABLES), HEADING.match(text)
    in_y = _uses_y(expression) or (heading and "," in heading.group())
    return Formula(expression, _VARIABLES if in_y else _VARIABLES[:1])


def _uses_y(expression: Expression) -> bool:
    if isinstance(expression, Operation):
        return any(map(_uses_y, expression.operands))
    return expression == Variable(1)


@dataclass(frozen=True, eq=False)
class Surface(Objective):
    """As seen from one start, on which a safe α depends."""

    text: str
    formula: Formula
    reference: SurfaceReference

    @property
    def cost(self) -> SurfaceCost:
        return self.reference.cost

    @property
    def usual_start(self) -> Vector:
        return self.reference.start

    @property
    def parameter_names(self) -> tuple[str, ...]:
        return self.formula.variables

    @property
    def parameter_labels(self) -> list[str]:
        return list(self.formula.variables)

    @property
    def traits(self) -> tuple[str, ...]:
        text = self.text if len(self.text) <= _LONGEST_TRAIT else f"{self.text[:_LONGEST_TRAIT]}…"
        return text, f"from {place(self.reference.start)}"

    def same_cost(self, other: Objective) -> bool:
        return isinstance(other, Surface) and self.formula == other.formula


def as_surface(run: Run | None) -> Surface | None:
    return run.problem if run and isinstance(run.problem, Surface) else None


def surface_of(settings: Settings) -> Surface:
    text = settings.checked().formula or ""
    formula = read_formula(text)
    survey, start = _surveyed(formula)
    if settings.start is not None:
        if len(settings.start) != len(start):
            wanted = "one number" if len(start) == 1 else "two numbers"
            raise GdvizError(f"The start of {formula.name} is {wanted}, not {len(settings.start)}.")
        given = np.array(settings.start, float)
        if not np.isfinite(survey.cost.values(given)):
            raise GdvizError(
                f"f has no value at the start, {place(given)}: it is in a hole of the domain, or f "
                f"is too large there. Start where it has one, such as {place(start)}."
            )
        start = given
    return Surface(text, formula, SurfaceReference(survey, start))


@lru_cache(maxsize=8)
def _surveyed(formula: Formula) -> tuple[Survey, Vector]:
    """With the start to use if none is given."""
    cost = SurfaceCost(formula.expression, len(formula.variables))
    for exhibit in GALLERY.values():
        if read_formula(exhibit.formula) == formula:
            return Survey(cost, np.array(exhibit.view, float)), np.array(exhibit.start, float)
    survey = first_survey(cost)
    return survey, survey.start


def place(point: Vector) -> str:
    """`(1, -2.5)`, or `x = 3`. What is within a few tolerances of zero reads as zero."""
    numbers = ", ".join(figure(round(part, 5)) for part in point.tolist())
    return f"({numbers})" if len(point) > 1 else f"x = {numbers}"
