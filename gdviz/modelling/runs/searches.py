"""Choosing λ, the degree and the features by cross-validation."""

from dataclasses import dataclass, replace

import numpy as np

from gdviz.core.arrays import Indices, Matrix
from gdviz.core.evaluation.lambda_grid import lambda_grid
from gdviz.core.evaluation.lambda_path import optimum_path
from gdviz.core.evaluation.selection import select_forward, with_terms
from gdviz.core.evaluation.validation import (
    Curve,
    Fold,
    assign_folds,
    split,
    validate,
)
from gdviz.core.rows.design import Design
from gdviz.core.rows.scaling import Coordinates
from gdviz.core.rows.summary import summarise
from gdviz.core.rows.terms import count_terms
from gdviz.core.rows.training_rows import TrainingRows
from gdviz.modelling.data.dataset import Dataset, model_frame
from gdviz.modelling.runs.problem import criterion_of, penalty_factors
from gdviz.modelling.settings import Settings
from gdviz.support.errors import GdvizError
from gdviz.support.progress import Progress, portion

FEWEST_ROWS = 4
"""For cross-validation."""

_MOST_SELECTED = 200
_MOST_SELECTED_BY_FITTING = 30
_MOST_ROWS_FITTED = 10_000
_DEGREES_TRIED = 12
_TERMS_TRIED = 300


@dataclass(frozen=True, eq=False)
class FeatureSearch:
    order: tuple[str, ...]
    curve: Curve
    rows: int
    """How many rows were looked at."""

    @property
    def chosen(self) -> tuple[str, ...]:
        return self.order[: self.curve.best + 1]


def search_lambda(dataset: Dataset, settings: Settings, progress: Progress) -> Curve:
    criterion, factors = criterion_of(dataset, settings), penalty_factors(dataset, settings)
    grid = lambda_grid(
        Coordinates(dataset.training, settings.scaling), criterion, factors, progress
    )
    folds = make_folds(dataset.design, settings, progress)
    return validate(folds, settings.scaling, criterion, factors, grid, progress)


def lambda_path(
    dataset: Dataset, settings: Settings, progress: Progress, most: int | None
) -> tuple[Matrix, Matrix]:
    """Up to `most` of the grid of λ, largest first, and the optimum θ for each."""
    criterion, factors = criterion_of(dataset, settings), penalty_factors(dataset, settings)
    coordinates = Coordinates(dataset.training, settings.scaling)
    grid = lambda_grid(coordinates, criterion, factors, progress)[:most]
    return grid, optimum_path(coordinates, criterion, factors, grid, progress)[0]


def search_degree(dataset: Dataset, settings: Settings, lam: float, progress: Progress) -> Curve:
    """Every degree up to the current one, and on while the terms stay few."""
    levels = dataset.predictors.levels(settings.intercept)
    if not any(None in each[:1] for each in levels):
        raise GdvizError("Powers need a numeric feature. Add one to try other degrees.")
    few = [d for d in range(1, _DEGREES_TRIED + 1) if count_terms(levels, d) <= _TERMS_TRIED]
    degrees = range(1, max(settings.degree, *few, 1) + 1)
    curves, criterion = [], criterion_of(dataset, settings)
    for degree in degrees:
        watch = portion(progress, "Trying degrees", degree - 1, len(degrees))
        frame = model_frame(dataset.table, settings.changed(degree=degree))
        factors, lambdas = penalty_factors(frame, settings, strict=False), np.array([lam])
        # The dataset may be a sample of the table.
        design = replace(frame.design, rows=dataset.design.rows)
        try:
            with design.blas():
                folds = make_folds(design, settings, watch)
                curve = validate(folds, settings.scaling, criterion, factors, lambdas, watch)
        except GdvizError:
            # Powers of large values overflow, or outgrow the memory, from some degree on.
            if degree == 1:
                raise
            break
        curves.append(curve)
    return Curve(
        np.arange(1.0, len(curves) + 1),
        np.hstack([curve.training for curve in curves]),
        np.hstack([curve.validation for curve in curves]),
    )


def search_features(dataset: Dataset, settings: Settings, progress: Progress) -> FeatureSearch:
    training, most, predictors = dataset.training, _MOST_SELECTED, dataset.predictors
    if predictors.only_in_formulas:
        # The marker of such a column's blanks comes and goes with the formulas that read it.
        sources = [predictors.names[term.inputs[0]] for term in training.design.terms]
        offered = [name not in predictors.only_in_formulas for name in sources]
        training = with_terms(training, np.flatnonzero(offered))
    if not dataset.family.loss.is_quadratic:
        # Every step of every fold takes several fits.
        most = _MOST_SELECTED_BY_FITTING
        design = training.design.subset(training.design.sample_positions(_MOST_ROWS_FITTED))
        training = TrainingRows(design, summarise(design, progress))
    folds = make_folds(training.design, settings, progress)
    most = min(most, predictors.size, max(min(kept.count for kept, _ in folds) - 2, 1))
    found = select_forward(training, folds, most, dataset.family.loss, progress)
    order = tuple(predictors.names[index] for index in found.order)
    return FeatureSearch(order, found.curve, training.count)


def make_folds(design: Design, settings: Settings, progress: Progress) -> list[Fold]:
    if design.count < FEWEST_ROWS:
        raise GdvizError("Cross-validation needs at least 4 rows. Choose the setting by hand.")
    return split(design, fold_of(design, settings), progress)


def fold_of(design: Design, settings: Settings) -> Indices:
    return assign_folds(design.count, min(settings.folds, design.count), settings.seed)
