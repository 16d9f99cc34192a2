"""Well-known surfaces, each with a view, a start and an α that show what it is known for."""

import math
from typing import Literal, NamedTuple

from gdviz.modelling.settings import Settings

MOST_CONDITION = 1000.0


class Exhibit(NamedTuple):
    label: str
    about: str
    formula: str
    view: tuple[tuple[float, float], ...]
    start: tuple[float, ...]
    alpha: float | Literal["auto"] = "auto"
    solver: str = "gd"

    @property
    def settings(self) -> Settings:
        return Settings(
            formula=self.formula, start=self.start, solver=self.solver, alpha=self.alpha
        )


class Shape(NamedTuple):
    """Of a bowl. Its curvatures are 2 and 2κ."""

    condition: float
    degrees: int
    """Of its flat axis, anticlockwise from that of x."""

    @property
    def formula(self) -> str:
        if not self.degrees:
            return f"x^2 + {self.condition:g}y^2"
        cos, sin = (round(f(math.radians(self.degrees)), 4) for f in (math.cos, math.sin))
        formula = f"({cos:g}x + {sin:g}y)^2 + {self.condition:g}({cos:g}y - {sin:g}x)^2"
        return formula.replace("+ -", "- ").replace("- -", "+ ")


def _square(half: float) -> tuple[tuple[float, float], ...]:
    return (-half, half), (-half, half)


GALLERY = {
    "bowl": Exhibit(
        "Bowl",
        "A quadratic bowl. κ is how much more it curves across than along.",
        Shape(10, 0).formula,
        _square(5),
        (-4, 2),
    ),
    "parabola": Exhibit(
        "Parabola",
        "One parameter. Each step is α times the slope of the tangent.",
        "x^2",
        ((-5, 5),),
        (4,),
        0.15,
    ),
    "rosenbrock": Exhibit(
        "Rosenbrock",
        "A narrow, curved valley with its minimum at (1, 1).",
        "(1 - x)^2 + 100(y - x^2)^2",
        ((-2, 2), (-1, 3)),
        (-1.2, 1),
        0.001,
        "momentum",
    ),
    "saddle": Exhibit(
        "Saddle",
        "A saddle between two minima. A start with y = 0 ends on it.",
        "x^2 - y^2 + y^4/4",
        _square(2.5),
        (-2, 0.01),
        0.1,
    ),
    "himmelblau": Exhibit(
        "Himmelblau",
        "Four equally low minima. The start decides which is reached.",
        "(x^2 + y - 11)^2 + (x + y^2 - 7)^2",
        _square(5),
        (-0.5, -4.5),
        0.005,
    ),
    "plateau": Exhibit(
        "Plateau",
        "A well in a plain. Far from it there is almost no slope to follow.",
        "1 - exp(-(x^2 + y^2)/2)",
        _square(5),
        (-3, 2),
        0.5,
    ),
    "bumpy": Exhibit(
        "Bumpy bowl",
        "A bowl with many local minima, of which (0, 0) is the lowest.",
        "(x^2 + y^2)/4 + 2 - cos(3x) - cos(3y)",
        _square(5),
        (-4.6, 3),
        0.05,
    ),
}
