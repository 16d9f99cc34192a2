"""A fit's errors: on its training rows, on rows that it has not seen, and beside guessing."""

from copy import copy
from typing import NamedTuple

import numpy as np

from gdviz.core.arrays import Vector
from gdviz.core.evaluation.validation import optimum_path
from gdviz.core.exact import solve
from gdviz.core.exact.by_newton import NewtonReference
from gdviz.core.exact.separation import bounded, effect_factors, least_lambda
from gdviz.core.rows.design import Design
from gdviz.core.rows.scaling import Coordinates
from gdviz.core.rows.training_rows import TrainingRows
from gdviz.modelling.data.dataset import ModelFrame
from gdviz.modelling.families.readout import Readout
from gdviz.modelling.runs.problem import Problem
from gdviz.modelling.runs.searches import FEWEST_ROWS, make_folds
from gdviz.support.caching import once_per_object
from gdviz.support.limits import AMPLE_ROWS_PER_TERM
from gdviz.support.progress import Progress, portion

Metrics = dict[str, float]


class Errors(NamedTuple):
    training: Metrics
    baseline: Metrics
    holdout: Metrics
    holdout_baseline: Metrics
    cross_validated: Metrics | None


def measure_errors(problem: Problem, weights: Vector, validate: bool, progress: Progress) -> Errors:
    dataset, family = problem.dataset, problem.dataset.family
    guess, readout = dataset.baseline, readout_of(dataset, dataset.design, weights)

    def on(rows: Design | None) -> tuple[Metrics, Metrics]:
        if rows is None:
            return {}, {}
        targets = readout.actual(rows.targets())
        fitted = readout.measure(rows.scores(weights, progress), targets, rows.intercept)
        return fitted, family.measure_baseline(guess, targets, rows.intercept)

    validated = problem.settings.nested_metrics
    if validate and not validated:
        validated = _cross_validate(problem, progress)
    return Errors(*on(dataset.design), *on(dataset.held_out), validated)


def readout_of(frame: ModelFrame, training: Design, weights: Vector) -> Readout:
    if not frame.target.is_log:
        return frame.readout
    return frame.readout.calibrated(training.scores(weights), training.targets())


@once_per_object
def errors_of_optimum(problem: Problem, progress: Progress) -> Errors:
    return measure_errors(problem, problem.reference.optimum.weights, True, progress)


@once_per_object
def _cross_validate(problem: Problem, progress: Progress) -> Metrics | None:
    """The errors of all the training rows together, each scored by the other folds' optimum."""
    dataset, training = problem.dataset, problem.dataset.training
    if (
        not FEWEST_ROWS
        <= training.count
        < AMPLE_ROWS_PER_TERM * training.width * problem.cost.loss.score_count
    ):
        return None
    with dataset.design.blas():
        folds, scores = make_folds(dataset.design, problem.settings, progress), []
        for index, (kept, held) in enumerate(folds):
            watch = portion(progress, "Cross-validating", index, len(folds))
            weights = refit(problem, kept, watch)
            readout = readout_of(dataset, kept.design, weights)
            scores.append(readout.own_scores(held.design.scores(weights, watch)))
    targets = readout.actual(np.concatenate([held.design.targets() for _, held in folds]))
    return dataset.family.measure(np.concatenate(scores, axis=-1), targets, training.intercept)


def refit(problem: Problem, rows: TrainingRows, progress: Progress) -> Vector:
    """The weights that the same choices give on other rows."""
    # A copy, so that the blocks that it comes to hold go when the fold does.
    coordinates, factors = Coordinates(copy(rows), problem.scaling), problem.factors
    if problem.added:
        factors = effect_factors(coordinates) * (factors > 0)
    criterion, optimum = problem.criterion, problem.reference.optimum
    cost = criterion.cost(coordinates, problem.lam * factors)
    if cost.loss.is_quadratic:
        _, (weights,) = optimum_path(
            coordinates, criterion, factors, np.array([problem.lam]), progress
        )
        return np.asarray(weights)
    if rows.intercept and cost.loss.score_count == 1 and not rows.summary.factor[:, -1].any():
        # With one value of the target there is nothing to learn, and the intercept may run away.
        guess = problem.dataset.family.score_of(problem.dataset.training.summary.mean[-1])
        return np.append(guess, np.zeros(rows.width))
    reference = solve(cost, progress, optimum.theta if optimum.exists else None)
    unbounded = problem.settings.lam is None and not reference.optimum.exists
    if unbounded and isinstance(reference, NewtonReference):
        reference = bounded(reference, problem.lam or least_lambda(reference), progress).reference
        if reference.cost.lambdas.all() and not cost.lambdas.all():
            # The model has no such penalty. Errors at the fold's caution would flatter it.
            weights = reference.optimum.weights
            return weights * _spread(rows, optimum.weights) / (_spread(rows, weights) or 1.0)
    return reference.optimum.weights


def _spread(rows: TrainingRows, weights: Vector) -> float:
    """Of the scores about their mean."""
    slopes = weights.reshape(-1, rows.width + 1)[:, 1:]
    return float(np.linalg.norm(slopes @ rows.summary.factor[:, :-1].T))
