"""A typed formula as something to minimise."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gdviz.core.arrays import Vector
from gdviz.core.cost import Cost
from gdviz.core.expressions import Expression, Operation, Variable
from gdviz.core.expressions.latex import latex
from gdviz.core.expressions.parsing import HEADING, parse_function
from gdviz.core.expressions.tokens import FormulaError
from gdviz.core.surfaces.cost import SurfaceCost
from gdviz.core.surfaces.reference import SurfaceReference
from gdviz.core.surfaces.scan import Scan, first_scan
from gdviz.modelling.runs.objective import Objective
from gdviz.modelling.runs.run import Run
from gdviz.modelling.settings import Settings
from gdviz.modelling.surfaces.gallery import GALLERY, MOST_CONDITION, Shape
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
    formula = Formula(expression, _VARIABLES if in_y else _VARIABLES[:1])
    try:
        _cost(formula)
    except GdvizError as error:
        raise FormulaError(str(error), 0, len(text)) from error
    return formula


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
    return _surface(settings.checked().formula or "", settings.start)


def with_formula(settings: Settings, text: str) -> Settings:
    """The start stays, if the new surface has a value there."""
    cost, start = _cost(read_formula(text)), np.array(settings.start or ())
    stays = len(start) == cost.size and has_value(cost, start)
    return settings.changed(formula=text, start=settings.start if stays else None, alpha_changes=())


def has_value(cost: Cost, point: Vector) -> bool:
    return bool(abs(cost.values(point[None])[0]) < 1e200)


def bowl_shape(text: str) -> Shape | None:
    """If the formula is one that the bowl's sliders write."""
    numbers = [float(number) for number in re.findall(r"(?<![\d^])\d+\.?\d*", text)]
    if len(numbers) not in (1, 5) or not 1 <= numbers[len(numbers) // 2] <= MOST_CONDITION:
        return None
    degrees = round(math.degrees(math.atan2(numbers[1], numbers[0]))) if len(numbers) == 5 else 0
    shapes = (Shape(numbers[len(numbers) // 2], turn) for turn in (degrees, -degrees))
    return next((s for s in shapes if read_formula(s.formula) == read_formula(text)), None)


@lru_cache(maxsize=8)
def _surface(text: str, given: tuple[float, ...] | None) -> Surface:
    formula = read_formula(text)
    scan, start = _scanned(formula)
    if given is not None:
        if len(given) != len(start):
            wanted = "one number" if len(start) == 1 else "two numbers"
            raise GdvizError(f"The start of {formula.name} is {wanted}, not {len(given)}.")
        usual, start = start, np.array(given, float)
        if not has_value(scan.cost, start):
            raise GdvizError(
                f"f has no value at the start, {place(start)}: it is in a hole of the domain, or f "
                f"is too large there. Start where it has one, such as {place(usual)}."
            )
    return Surface(text, formula, SurfaceReference(scan, start))


@lru_cache(maxsize=32)
def _cost(formula: Formula) -> SurfaceCost:
    return SurfaceCost(formula.expression, len(formula.variables))


@lru_cache(maxsize=8)
def _scanned(formula: Formula) -> tuple[Scan, Vector]:
    """With the start to use if none is given."""
    cost = _cost(formula)
    for exhibit in GALLERY.values():
        if read_formula(exhibit.formula) == formula:
            return Scan(cost, np.array(exhibit.view, float)), np.array(exhibit.start, float)
    scan = first_scan(cost)
    return scan, scan.start


def place(point: Vector, digits: int = 4) -> str:
    """`(1, -2.5)`, or `x = 3`. What is within a few tolerances of zero reads as zero."""
    numbers = ", ".join(figure(round(part, 5), digits) for part in point.tolist())
    return f"({numbers})" if len(point) > 1 else f"x = {numbers}"
