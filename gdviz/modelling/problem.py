"""A dataset under one scaling and one penalty: a single cost function."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from gdviz.core.arrays import Vector
from gdviz.core.objectives.base import Objective
from gdviz.core.objectives.linear import Linear
from gdviz.core.objectives.logistic import Logistic
from gdviz.core.rows.scaling import Coordinates
from gdviz.modelling.dataset import Dataset, Layout
from gdviz.modelling.settings import Settings
from gdviz.support.errors import GdvizError
from gdviz.support.progress import Progress
from gdviz.support.words import listed

Derived = TypeVar("Derived")


class AddedPenalty(NamedTuple):
    """Why a cost has a λ that was not asked for."""

    cause: str
    unbounded: frozenset[int]
    """The positions, among (intercept, raw terms), that only the penalty keeps finite."""


@dataclass(frozen=True, eq=False)
class Problem:
    dataset: Dataset
    settings: Settings
    """Those that it was first made for. Their solver's settings mean nothing here."""
    scaling: str
    lam: float
    weights: Vector
    """What λ is multiplied by for each term."""
    objective: Objective
    choices: tuple[str, ...]
    """Notes on what was chosen for the user."""
    selected: bool
    """Whether the features were chosen by looking at the target."""
    added: AddedPenalty | None = None
    _derived: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    def derived(
        self, make: Callable[["Problem", Progress], Derived], progress: Progress
    ) -> Derived:
        """`make(self)`, worked out once for all the runs on this cost."""
        if make not in self._derived:
            self._derived[make] = make(self, progress)
        result: Derived = self._derived[make]
        return result

    @cached_property
    def notes(self) -> tuple[str, ...]:
        dataset, ridge = self.dataset, self.objective.ridge
        if not ridge.nullity or self.objective.numerically_singular:
            return (*dataset.notes, *self.choices)
        names = listed([dataset.term_names[i] for i in ridge.dependent], most=40)
        wide = (
            "There are more terms than rows. "
            if self.objective.size > dataset.training.count
            else ""
        )
        reported = "the minimum-norm ones are" if ridge.minimal else "one set is"
        dependence = (
            f"{wide}These terms are linearly dependent: {names}. Many coefficients fit equally "
            f"well, and {reported} reported."
        )
        return (*dataset.notes, *self.choices, dependence)

    @property
    def added_factors(self) -> dict[str, float]:
        """If λ was added, the terms that it is on, and what multiplies it for each."""
        factors = zip(self.dataset.term_names, self.weights.tolist(), strict=True)
        return {name: factor for name, factor in factors if factor} if self.added else {}

    def same_cost(self, other: "Problem") -> bool:
        """Whether J is the same function of θ, so that paths may share contours."""
        mine, theirs = self.dataset, other.dataset
        same_rows = mine is theirs or (
            mine.table is theirs.table
            and mine.term_names == theirs.term_names
            and mine.design.intercept == theirs.design.intercept
            and mine.logistic == theirs.logistic
            and np.array_equal(mine.training.summary.factor, theirs.training.summary.factor)
        )
        return (
            same_rows
            and self.scaling == other.scaling
            and np.array_equal(self.objective.penalty, other.objective.penalty)
        )


def build_problem(
    dataset: Dataset, settings: Settings, lam: float, notes: list[str], progress: Progress
) -> Problem:
    weights = penalty_factors(dataset, settings)
    cost = Logistic if dataset.logistic else Linear
    with dataset.design.blas():
        objective = cost(Coordinates(dataset.training, settings.scaling), lam * weights, progress)
    if settings.penalties and not lam:
        notes.append("Penalty weights multiply λ, so they have no effect until you give one.")
    selected = settings.after_selection or settings.select is not None
    return Problem(
        dataset, settings, settings.scaling, lam, weights, objective, tuple(notes), selected
    )


def penalty_factors(layout: Layout, settings: Settings, strict: bool = True) -> Vector:
    """Unless `strict`, the weights of terms that are not in the model are passed over."""
    names = layout.term_names
    weights = np.ones(len(names))
    for term, weight in settings.penalties:
        loosely = [i for i, name in enumerate(names) if name.casefold() == term.strip().casefold()]
        matches = [names.index(term)] if term in names else loosely
        if len(matches) == 1:
            weights[matches[0]] = weight
        elif strict:
            raise GdvizError(f"There is no term “{term}” to weight. The terms are {listed(names)}.")
    return weights
