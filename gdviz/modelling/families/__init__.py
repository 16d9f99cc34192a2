"""The kinds of model. A line here puts one in the menus, in --help, the exports and the tests."""

from functools import lru_cache

from gdviz.modelling.families.family import Family
from gdviz.modelling.families.huber import Huber
from gdviz.modelling.families.linear import Linear
from gdviz.modelling.families.logistic import Logistic
from gdviz.modelling.families.poisson import Poisson
from gdviz.modelling.families.softmax import Softmax

__all__ = ["FAMILIES", "Family", "family_of"]

FAMILIES: dict[str, Family] = {
    "linear": Linear(),
    "logistic": Logistic(),
    "softmax": Softmax(),
    "poisson": Poisson(),
    "huber": Huber(),
}
"""By the task's name. Unless the task is given, a target goes to the last that suits it."""


@lru_cache
def family_of(task: str, classes: tuple[str, ...] | None, delta: float | None = None) -> Family:
    """For one target."""
    if delta:
        return Huber(delta)
    return type(FAMILIES[task])(classes) if classes else FAMILIES[task]
