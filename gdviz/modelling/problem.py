"""A dataset under one scaling and one penalty: a single cost function."""

from dataclasses import dataclass

import numpy as np

from gdviz.core.arrays import Vector
from gdviz.core.objectives.base import Objective
from gdviz.core.objectives.linear import Linear
from gdviz.core.objectives.logistic import Logistic
from gdviz.core.scaling import Coordinates
from gdviz.modelling.dataset import Dataset, Layout
from gdviz.modelling.settings import Settings
from gdviz.support.errors import GdvizError
from gdviz.support.progress import Progress
from gdviz.support.words import listed


@dataclass(frozen=True, eq=False)
class Problem:
    dataset: Dataset
    scaling: str
    lam: float
    weights: Vector
    """What λ is multiplied by for each term."""
    objective: Objective
    notes: tuple[str, ...]
    selected: bool
    """Whether the features were chosen by looking at the target."""

    def same_cost(self, other: "Problem") -> bool:
        """Whether J is the same function of θ, so that paths may share contours."""
        mine, theirs = self.dataset, other.dataset
        same_rows = mine is theirs or (
            mine.table is theirs.table
            and mine.term_names == theirs.term_names
            and mine.design.intercept == theirs.design.intercept
            and mine.logistic == theirs.logistic
            and np.array_equal(mine.sample.summary.factor, theirs.sample.summary.factor)
        )
        return (
            same_rows
            and self.scaling == other.scaling
            and np.array_equal(self.objective.penalty, other.objective.penalty)
        )


def pose(
    dataset: Dataset, settings: Settings, lam: float, notes: list[str], progress: Progress
) -> Problem:
    weights = penalty_weights(dataset, settings)
    cost = Logistic if dataset.logistic else Linear
    with dataset.design.blas():
        objective = cost(Coordinates(dataset.sample, settings.scaling), lam * weights, progress)
    notes = [*dataset.notes, *notes]
    if settings.penalties and not lam:
        notes.append("Penalty weights multiply λ, so they have no effect at λ = 0.")
    if objective.ridge.nullity and not objective.blurred:
        names = listed([dataset.term_names[i] for i in objective.ridge.dependent], most=40)
        wide = objective.size > dataset.sample.count
        reported = "the minimum-norm ones are" if objective.ridge.minimal else "one set is"
        notes.append(
            f"{'There are more terms than rows. ' * wide}These terms are linearly dependent: "
            f"{names}. Many coefficients fit equally well, and {reported} reported."
        )
    selected = settings.after_selection or settings.select is not None
    return Problem(dataset, settings.scaling, lam, weights, objective, tuple(notes), selected)


def penalty_weights(layout: Layout, settings: Settings, strict: bool = True) -> Vector:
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
