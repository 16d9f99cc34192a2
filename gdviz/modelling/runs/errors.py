"""A fit's errors: on its training rows, on rows that it has not seen, and beside guessing."""

from copy import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gdviz.core.arrays import Indices, Matrix, Vector
from gdviz.core.costs.from_rows import RowsCost
from gdviz.core.evaluation.intervals import ErrorQuantiles
from gdviz.core.evaluation.lambda_path import optimum_path
from gdviz.core.exact import solve
from gdviz.core.exact.newton.chord import Chords
from gdviz.core.exact.newton.reference import NewtonReference
from gdviz.core.exact.newton.truncated import TruncatedNewton
from gdviz.core.exact.newton.warm_start import has_dear_hessians
from gdviz.core.exact.separation import bounded, effect_factors, least_lambda
from gdviz.core.rows.design import Design
from gdviz.core.rows.scaling import Coordinates
from gdviz.core.rows.training_rows import TrainingRows
from gdviz.modelling.data.dataset import ModelFrame
from gdviz.modelling.families.readout import Readout
from gdviz.modelling.runs.problem import Problem
from gdviz.modelling.runs.searches import FEWEST_ROWS, fold_of, make_folds
from gdviz.support.caching import once_per_object
from gdviz.support.limits import AMPLE_ROWS_PER_TERM
from gdviz.support.progress import Progress, portion

Metrics = dict[str, float]

_ENOUGH_ROWS = 50_000


class Errors(NamedTuple):
    training: Metrics
    baseline: Metrics
    holdout: Metrics
    holdout_baseline: Metrics
    cross_validated: Metrics | None


class OutOfFold(NamedTuple):
    """Each training row, as the optimum of the other folds scores it."""

    own_scores: Matrix
    actual: Vector
    positions: Indices
    """Among the training rows."""


def measure_errors(
    problem: Problem,
    weights: Vector,
    validate: bool,
    progress: Progress,
    threshold: float | None = None,
) -> Errors:
    dataset, settings = problem.dataset, problem.settings.changed(threshold=threshold)
    guess, readout = dataset.baseline, readout_of(dataset, dataset.design, weights)
    readout = replace(readout, threshold=threshold)

    def on(rows: Design | None) -> tuple[Metrics, Metrics]:
        if rows is None:
            return {}, {}
        targets = readout.actual(rows.targets())
        fitted = readout.measure(rows.scores(weights, progress), targets, rows.intercept)
        return fitted, readout.measure_baseline(guess, targets, rows.intercept)

    validated = settings.nested_metrics
    if validate and not validated and (rows := out_of_fold(problem, progress)):
        validated = readout.measure_own(rows.own_scores, rows.actual, settings.intercept)
    return Errors(*on(dataset.design), *on(dataset.held_out), validated)


def error_quantiles(
    problem: Problem, weights: Vector, is_optimum: bool, progress: Progress
) -> ErrorQuantiles | None:
    """Of the errors that these weights can be expected to make on new rows."""
    dataset, found = problem.dataset, problem.settings.improvement
    if dataset.family.has_classes:
        return None
    design, optimum = dataset.design, problem.reference.optimum.weights
    if found and problem.settings.nested_metrics:
        return found.error_quantiles if is_optimum else None
    if has_ample_rows(problem):
        readout, rows = readout_of(dataset, design, weights), design.sample_positions(_ENOUGH_ROWS)
        scores, actual = design.subset(rows).scores(weights), readout.actual(design.targets(rows))
        return readout.error_quantiles(readout.own_scores(scores), actual)
    if (left_out := out_of_fold(problem, progress)) is None:
        return None
    scores = left_out.own_scores
    if not is_optimum:
        # The folds tell how new rows differ from training rows, and that is added to this fit.
        own, best = (
            readout_of(dataset, design, each).own_scores(design.scores(each, progress))
            for each in (weights, optimum)
        )
        best, own = best[left_out.positions], own[left_out.positions]
        scores = scores * own / best if dataset.target.is_log else scores + own - best
    return dataset.readout.error_quantiles(scores, left_out.actual)


def can_cross_validate(problem: Problem) -> bool:
    """Not if the rows are too few for it, or too many to need it."""
    return problem.dataset.training.count >= FEWEST_ROWS and not has_ample_rows(problem)


def has_ample_rows(problem: Problem) -> bool:
    training, scores = problem.dataset.training, problem.cost.loss.score_count
    return training.count >= AMPLE_ROWS_PER_TERM * training.width * scores


def readout_of(frame: ModelFrame, training: Design, weights: Vector) -> Readout:
    if not frame.target.is_log:
        return frame.readout
    return frame.readout.calibrated(training.scores(weights), training.targets())


@once_per_object
def errors_of_optimum(problem: Problem, progress: Progress) -> Errors:
    return measure_errors(problem, problem.reference.optimum.weights, True, progress)


@once_per_object
def out_of_fold(problem: Problem, progress: Progress) -> OutOfFold | None:
    dataset = problem.dataset
    if not can_cross_validate(problem):
        return None
    with dataset.design.blas():
        folds, scores = make_folds(dataset.design, problem.settings, progress), []
        for index, (kept, held) in enumerate(folds):
            watch = portion(progress, "Cross-validating", index, len(folds))
            weights = refit(problem, kept, watch)
            readout = readout_of(dataset, kept.design, weights)
            scores.append(readout.own_scores(held.design.scores(weights, watch)))
    targets = readout.actual(np.concatenate([held.design.targets() for _, held in folds]))
    positions = np.argsort(fold_of(dataset.design, problem.settings), kind="stable")
    return OutOfFold(np.concatenate(scores, axis=-1), targets, positions)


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
    if isinstance(cost, RowsCost) and optimum.exists and _suits_chords(cost):
        near = Chords().near_optimum(cost, optimum.theta, progress)
        if near is not None:
            return cost.coordinates.weights(near)
    reference = solve(cost, progress, optimum.theta if optimum.exists else None)
    unbounded = problem.settings.lam is None and not reference.optimum.exists
    if unbounded and isinstance(reference, NewtonReference):
        reference = bounded(reference, problem.lam or least_lambda(reference), progress).reference
        if reference.cost.lambdas.all() and not cost.lambdas.all():
            # The model has no such penalty. Errors at the fold's caution would flatter it.
            weights = reference.optimum.weights
            return weights * _spread(rows, optimum.weights) / (_spread(rows, weights) or 1.0)
    return reference.optimum.weights


def _suits_chords(cost: RowsCost) -> bool:
    return cost.count > cost.size and has_dear_hessians(cost) and not TruncatedNewton.suits(cost)


def _spread(rows: TrainingRows, weights: Vector) -> float:
    """Of the scores about their mean."""
    slopes = weights.reshape(-1, rows.width + 1)[:, 1:]
    return float(np.linalg.norm(slopes @ rows.summary.factor[:, :-1].T))
