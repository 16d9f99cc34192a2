"""A fit's errors: on its training rows, on rows that it has not seen, and beside guessing."""

from typing import NamedTuple

import numpy as np

from gdviz.core.arrays import Vector
from gdviz.core.evaluation.metrics import measure
from gdviz.core.exact.ridge import ridge_fits
from gdviz.core.objectives.logistic import Logistic
from gdviz.core.objectives.separation import LEAST_LAMBDA, bounded, effect_factors
from gdviz.core.rows.design import Design
from gdviz.core.rows.scaling import Coordinates
from gdviz.core.rows.training_rows import TrainingRows
from gdviz.modelling.model import AMPLE_ROWS_PER_TERM
from gdviz.modelling.problem import Problem
from gdviz.modelling.tuning import FEWEST_ROWS, make_folds
from gdviz.support.progress import Progress, portion

Metrics = dict[str, float]


class Errors(NamedTuple):
    training: Metrics
    baseline: Metrics
    holdout: Metrics
    holdout_baseline: Metrics
    cross_validated: Metrics | None


def measure_errors(problem: Problem, weights: Vector, validate: bool, progress: Progress) -> Errors:
    dataset = problem.dataset
    mean = dataset.training.summary.mean[-1]
    guess = np.log(mean / (1 - mean)) if dataset.logistic else mean

    def on(rows: Design | None) -> tuple[Metrics, Metrics]:
        if rows is None:
            return {}, {}
        targets = rows.targets()
        scores = rows.scores(weights, progress), np.broadcast_to(guess, len(targets))
        fitted, guessed = (
            measure(each, targets, dataset.logistic, rows.intercept) for each in scores
        )
        return fitted, guessed

    validated = problem.derived(_cross_validate, progress) if validate else None
    return Errors(*on(dataset.design), *on(dataset.held_out), validated)


def errors_of_optimum(problem: Problem, progress: Progress) -> Errors:
    return measure_errors(problem, problem.objective.optimum.weights, True, progress)


def _cross_validate(problem: Problem, progress: Progress) -> Metrics | None:
    """The errors of all the training rows together, each scored by the other folds' optimum."""
    dataset, training = problem.dataset, problem.dataset.training
    if not FEWEST_ROWS <= training.count < AMPLE_ROWS_PER_TERM * training.width:
        return None
    with dataset.design.blas():
        folds, scores = make_folds(dataset.design, problem.settings, progress), []
        for index, (kept, held) in enumerate(folds):
            watch = portion(progress, "Cross-validating", index, len(folds))
            scores.append(held.design.scores(_refit(problem, kept, watch), watch))
    targets = np.concatenate([held.design.targets() for _, held in folds])
    return measure(np.concatenate(scores), targets, dataset.logistic, training.intercept)


def _refit(problem: Problem, rows: TrainingRows, progress: Progress) -> Vector:
    """The weights that the same choices give on other rows."""
    # A fresh Sample, so that the rows that it comes to hold go when the fold does.
    coordinates = Coordinates(TrainingRows(rows.design, rows.summary), problem.scaling)
    if not problem.dataset.logistic:
        return np.asarray(
            ridge_fits(coordinates, problem.weights, np.array([problem.lam]), progress)[1][0]
        )
    penalty, optimum = problem.lam * problem.weights, problem.objective.optimum
    if problem.added:
        penalty = problem.lam * effect_factors(coordinates) * (problem.weights > 0)
    objective = Logistic(coordinates, penalty, progress, optimum.theta if optimum.exists else None)
    if problem.settings.lam is None:
        objective = bounded(objective, problem.lam or LEAST_LAMBDA, progress).objective
    return objective.optimum.weights
