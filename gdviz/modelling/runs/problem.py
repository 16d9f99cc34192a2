"""A dataset under one scaling and one penalty: a single cost function."""

from collections import Counter
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from gdviz.core.arrays import Vector
from gdviz.core.costs import Criterion
from gdviz.core.costs.regression import RegressionCost
from gdviz.core.evaluation.validation import assign_folds
from gdviz.core.exact import solve
from gdviz.core.exact.huber.reference import HuberReference
from gdviz.core.exact.regression import RegressionReference
from gdviz.core.rows.scaling import SCALINGS, Coordinates
from gdviz.modelling.data.dataset import Dataset, ModelFrame
from gdviz.modelling.runs.objective import Objective
from gdviz.modelling.setting import Stage
from gdviz.modelling.settings import Settings
from gdviz.support.errors import GdvizError
from gdviz.support.progress import Progress
from gdviz.support.words import counted, figure, listed

_MOST_LEVELS_NAMED = 10


class AddedPenalty(NamedTuple):
    """Why a cost has a λ that was not asked for."""

    cause: str
    unbounded: frozenset[int]
    """The positions, among (intercept, raw terms), that only the penalty keeps finite."""


@dataclass(frozen=True, eq=False)
class Problem(Objective):
    dataset: Dataset
    settings: Settings
    """Those that it was first made for. Their solver's settings mean nothing here."""
    lam: float
    factors: Vector
    """What λ is multiplied by for each term."""
    reference: RegressionReference
    choices: tuple[str, ...]
    """Notes on what was chosen for the user."""
    added: AddedPenalty | None = None

    @property
    def cost(self) -> RegressionCost:
        return self.reference.cost

    @property
    def criterion(self) -> Criterion:
        """A penalty that was added is ridge, whatever the settings."""
        return Criterion(self.dataset.family.loss, self.cost.penalty.l1_ratio)

    @property
    def scaling(self) -> str:
        return self.settings.scaling

    @property
    def selected(self) -> bool:
        """Whether the features were chosen by looking at the target."""
        return self.settings.after_selection or self.settings.select is not None

    @cached_property
    def notes(self) -> tuple[str, ...]:
        dataset, reference = self.dataset, self.reference
        notes = (*dataset.notes, *self.choices)
        if isinstance(reference, HuberReference) and len(reference.tied):
            tied = listed([dataset.term_names[j] for j in reference.tied], most=40)
            notes += (
                f"Only down-weighted rows decide the coefficients of {tied}, and they pull equally "
                "each way. A range of values fits equally well, and one is reported.",
            )
        if not len(reference.dependent) or reference.numerically_singular:
            return notes
        names = listed(_by_source(dataset, reference.dependent.tolist()), most=40)
        smooth, many = self.cost.is_smooth, self.cost.size > dataset.training.count
        wide = "There are more terms than rows. " if smooth and many else ""
        reported = (
            "the minimum-norm ones are" if smooth and reference.ridge.minimal else "one set is"
        )
        dependence = (
            f"{wide}These terms are linearly dependent: {names}. Many coefficients fit equally "
            f"well, and {reported} reported."
        )
        return (*notes, dependence)

    @property
    def added_factors(self) -> dict[str, float]:
        """If λ was added, the terms that it is on, and what multiplies it for each."""
        factors = zip(self.dataset.term_names, self.factors.tolist(), strict=True)
        return {name: factor for name, factor in factors if factor} if self.added else {}

    @property
    def uneven_factors(self) -> dict[str, float]:
        """Term → what multiplies λ for it, where that is not 1."""
        terms = np.flatnonzero(abs(self.factors - 1) > 1e-9)
        return {self.dataset.term_names[j]: float(self.factors[j]) for j in terms}

    def added_weights(self, settings: Settings) -> dict[str, Any]:
        """The change to the settings with which another λ only resizes the added penalty."""
        is_theirs = settings.key(Stage.PROBLEM) == self.settings.key(Stage.PROBLEM)
        if not (self.added and is_theirs) or settings.l1_ratio:
            return {}
        return {"penalties": tuple(self.uneven_factors.items())}

    @property
    def parameter_names(self) -> tuple[str, ...]:
        return self.dataset.parameter_names

    @property
    def parameter_labels(self) -> list[str]:
        return self.dataset.parameter_labels

    @property
    def traits(self) -> tuple[str, ...]:
        scaling, terms = SCALINGS[self.scaling].label.lower(), counted(len(self.factors), "term")
        return self.dataset.family.title, scaling, self.penalty_text, terms

    @property
    def penalty_text(self) -> str:
        """`λ 3`, or `lasso λ 3`."""
        return f"{penalty_name(self.criterion.l1_ratio)} λ {figure(self.lam)}".removeprefix(
            "ridge "
        )

    @property
    def usual_start(self) -> Vector:
        return self.cost.usual_start

    def blas(self) -> AbstractContextManager[object]:
        return self.dataset.design.blas()

    def same_cost(self, other: Objective) -> bool:
        if not isinstance(other, Problem):
            return False
        mine, theirs = self.dataset, other.dataset
        same_rows = mine is theirs or (
            mine.table is theirs.table
            and mine.term_names == theirs.term_names
            and mine.design.intercept == theirs.design.intercept
            and (mine.target.task, mine.target.delta) == (theirs.target.task, theirs.target.delta)
            and np.array_equal(mine.training.summary.factor, theirs.training.summary.factor)
        )
        return (
            same_rows
            and self.scaling == other.scaling
            and self.criterion.l1_ratio == other.criterion.l1_ratio
            and np.array_equal(self.cost.lambdas, other.cost.lambdas)
        )


def build_problem(
    dataset: Dataset, settings: Settings, lam: float, notes: list[str], progress: Progress
) -> Problem:
    factors, count = penalty_factors(dataset, settings), dataset.training.count
    folds = partial(assign_folds, count, min(settings.folds, count), settings.seed)
    notes = [*dataset.family.check_rows(dataset.training, folds), *notes]
    coordinates = Coordinates(dataset.training, settings.scaling)
    with dataset.design.blas():
        reference = solve(
            criterion_of(dataset, settings).cost(coordinates, lam * factors), progress
        )
    if settings.penalties and not lam:
        notes = [*notes, "Penalty weights multiply λ, so they have no effect until you give one."]
    if settings.l1_ratio and settings.lam is None:
        notes = [*notes, "The L1 ratio has no effect until you give a λ, or auto."]
    return Problem(dataset, settings, lam, factors, reference, tuple(notes))


def penalty_name(l1_ratio: float) -> str:
    names = {0.0: "ridge", 1.0: "lasso"}
    return names.get(l1_ratio, f"elastic net (L1 ratio {figure(l1_ratio)})")


def criterion_of(frame: ModelFrame, settings: Settings) -> Criterion:
    return Criterion(frame.family.loss, settings.l1_ratio)


def penalty_factors(frame: ModelFrame, settings: Settings, strict: bool = True) -> Vector:
    """Unless `strict`, the weights of terms that are not in the model are passed over."""
    factors = np.ones(len(frame.design.terms))
    if not settings.penalties:
        return factors
    groups = frame.term_groups
    for term, weight in settings.penalties:
        if term not in groups and (column := frame.table.find(term)):
            term = column.name
        loosely = [name for name in groups if _squeezed(name) == _squeezed(term)]
        matches = [term] if term in groups else loosely
        if len(matches) == 1:
            factors[groups[matches[0]]] = weight
        elif strict and term not in (*frame.predictors.only_in_formulas, *frame.useless):
            formulas = (chosen.name for chosen in frame.predictors.chosen)
            names = list(dict.fromkeys([*formulas, *frame.term_names]))
            raise GdvizError(f"There is no term “{term}” to weight. The terms are {listed(names)}.")
    return factors


def _by_source(frame: ModelFrame, terms: list[int]) -> list[str]:
    """Their names. Many of one column's or formula's are counted, so that the others show."""
    names, sources = frame.predictors.names, [frame.design.terms[term] for term in terms]
    counts = Counter(inputs[0] for inputs, level in sources if level is not None)
    written = (
        f"{counts[inputs[0]]:,} terms of {names[inputs[0]]}"
        if level is not None and counts[inputs[0]] > _MOST_LEVELS_NAMED
        else frame.term_names[term]
        for term, (inputs, level) in zip(terms, sources, strict=True)
    )
    return list(dict.fromkeys(written))


def _squeezed(name: str) -> str:
    return "".join(name.casefold().split())
