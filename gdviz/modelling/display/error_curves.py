"""What the Overfitting view plots: errors against a setting, in the units that verdicts use."""

from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from gdviz.core.arrays import Indices, Matrix, Vector
from gdviz.core.costs import Criterion
from gdviz.core.evaluation.lambda_path import optimum_path
from gdviz.core.evaluation.validation import Curve, Fold, standard_error
from gdviz.core.exact import solve
from gdviz.core.rows.scaling import Coordinates
from gdviz.core.rows.summary import summarise
from gdviz.core.rows.training_rows import TrainingRows
from gdviz.modelling.data.dataset import Dataset
from gdviz.modelling.display.sample import MOST_ROWS, sample_of
from gdviz.modelling.runs.errors import refit
from gdviz.modelling.runs.problem import criterion_of, penalty_factors
from gdviz.modelling.runs.searches import make_folds
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study
from gdviz.support.progress import Progress, portion, silent

_SIZES = 12
_FEWEST_TRAINING_ROWS = 3
# A choice that is made on all the rows agrees with Auto's, so it is worth a longer wait.
_SLACK = 10
# So many pieces of curves are of no use without a penalty, and fitting them doubles the wait.
_MOST_PIECES_UNPENALISED = 300


@dataclass(frozen=True, eq=False)
class ErrorCurves:
    settings: Settings
    dataset: Dataset
    curve: Curve
    """The best is chosen from this."""
    rows: int
    """In all the folds together."""
    unpenalised: Curve | None = None
    """At λ = 0, unless there is no optimum there, or it is not `tried_unpenalised`."""
    slopes: Matrix | None = None
    """For each λ, and last for λ = 0. NaN where there is no optimum."""
    names: tuple[str, ...] = ()
    """Of the slopes, or of the features in the order in which they entered."""

    @property
    def error_name(self) -> str:
        loss = self.dataset.family.loss
        name, target = "RMSE" if loss.is_quadratic else loss.error_name, self.dataset.target
        return f"{name} of {target.label}" if target.is_log else name

    def band(self, errors: Matrix, held: bool) -> Matrix:
        """The error of all the folds' rows together, then a standard error below and above it."""
        sizes = np.ceil((self.rows - np.arange(len(errors))) / len(errors))
        mean = np.average(errors, axis=0, weights=sizes if held else self.rows - sizes)
        spread = standard_error(errors)
        band = np.array([mean, np.maximum(mean - spread, mean / 10), mean + spread])
        return np.sqrt(band) if self.dataset.family.loss.is_quadratic else band


def tried_unpenalised(dataset: Dataset) -> bool:
    return sum(term.count for term in dataset.predictors.chosen) <= _MOST_PIECES_UNPENALISED


def against_lambda(study: Study, settings: Settings, progress: Progress) -> ErrorCurves:
    whole = study.dataset(settings, progress)
    study = sample_of(whole, progress, _SLACK) or study
    dataset, curve = study.dataset(settings, progress), study.lambda_search(settings, progress)
    thetas = study.lambda_path(settings, progress, len(curve.candidates))[1]
    criterion, factors = criterion_of(dataset, settings), penalty_factors(dataset, settings)

    def fit(rows: TrainingRows, progress: Progress) -> tuple[Vector, Vector]:
        return _unpenalised(Coordinates(copy(rows), settings.scaling), criterion, factors, progress)

    with dataset.design.blas():
        theta, unpenalised = np.full(thetas.shape[1], np.nan), None
        if tried_unpenalised(dataset):
            theta = fit(dataset.training, progress)[0]
        if np.isfinite(theta).all():
            folds = make_folds(dataset.design, settings, progress)
            weights = [fit(kept, progress)[1] for kept, _ in folds]
            if np.isfinite(weights).all():
                errors = [_errors(criterion, *each) for each in zip(folds, weights, strict=True)]
                unpenalised = Curve(np.zeros(1), *np.transpose(errors)[:, :, None])
    by_score = np.vstack([thetas, theta]).reshape(len(thetas) + 1, criterion.loss.score_count, -1)
    slopes = by_score[:, :, int(settings.intercept) :].reshape(len(by_score), -1)
    count, names = dataset.training.count, dataset.family.for_each_score(dataset.term_names)
    # On more rows, it takes a larger λ to give the same model.
    curve = replace(curve, candidates=curve.candidates * (whole.training.count / count))
    return ErrorCurves(settings, whole, curve, count, unpenalised, slopes, names)


def against_degree(study: Study, settings: Settings, progress: Progress) -> ErrorCurves:
    whole = study.dataset(settings, progress)
    study = sample_of(whole, progress, _SLACK) or study
    curve = study.degree_search(settings, progress)
    return ErrorCurves(settings, whole, curve, study.dataset(settings).training.count)


def against_features(study: Study, settings: Settings, progress: Progress) -> ErrorCurves:
    dataset, found = study.dataset(settings, progress), study.feature_search(settings, progress)
    return ErrorCurves(settings, dataset, found.curve, found.rows, names=found.order)


def against_rows(study: Study, settings: Settings, progress: Progress) -> ErrorCurves:
    """The learning curve. It ends on whole folds, and so at the cross-validated error."""
    # A λ that is left open is raised where a few rows leave the cost without an optimum.
    problem = study.problem(settings, progress)
    problem = replace(problem, settings=problem.settings.changed(lam=problem.settings.lam or None))
    design, criterion = problem.dataset.design, criterion_of(problem.dataset, settings)
    if not criterion.loss.is_quadratic:
        design = design.subset(design.sample_positions(MOST_ROWS))
    with design.blas():
        folds = make_folds(design, settings, progress)
        most = min(kept.count for kept, _ in folds)
        fewest = min(max(min(problem.cost.size + 2, most // 4), _FEWEST_TRAINING_ROWS), most)
        sizes = np.unique(np.geomspace(fewest, most, _SIZES).round().astype(int))
        errors = np.empty((2, len(folds), len(sizes)))
        for k, (kept, held) in enumerate(folds):
            order = row_order(kept.count, settings.seed)
            for j, size in enumerate(sizes):
                watch = portion(progress, "Adding rows", k * len(sizes) + j, errors[0].size)
                watch("", 0.0)
                part = kept.design.subset(np.sort(order[:size]))
                rows = kept if size == most else TrainingRows(part, summarise(part, watch))
                errors[:, k, j] = _errors(criterion, (rows, held), refit(problem, rows, watch))
    curve = Curve(sizes.astype(float), errors[0], errors[1])
    return ErrorCurves(settings, problem.dataset, curve, design.count)


def row_order(count: int, seed: int) -> Indices:
    """The order in which a learning curve takes in a fold's training rows."""
    return np.random.default_rng([seed, 1]).permutation(count)


def _unpenalised(
    coordinates: Coordinates, criterion: Criterion, factors: Vector, progress: Progress
) -> tuple[Vector, Vector]:
    """θ and the weights. They are NaN if there is no optimum."""
    if criterion.loss.is_quadratic:
        (theta,), (weights,) = optimum_path(coordinates, criterion, factors, np.zeros(1), progress)
        return theta, weights
    optimum = solve(criterion.cost(coordinates, 0 * factors), progress).optimum
    absent = 0.0 if optimum.exists else np.nan
    return optimum.theta + absent, optimum.weights + absent


def _errors(criterion: Criterion, fold: Fold, weights: Vector) -> list[float]:
    # Copies, so that the blocks that they come to hold go at once.
    cost = criterion.cost(Coordinates(fold[0], "none"), np.zeros(fold[0].width))
    losses = (cost.mean_losses(copy(rows), weights[None], silent)[0] for rows in fold)
    return [criterion.loss.error_factor * loss for loss in losses]
