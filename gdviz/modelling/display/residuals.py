"""A model's residuals, reduced to a size that does not depend on the number of rows."""

from dataclasses import dataclass

import numpy as np

from gdviz.core.arrays import Vector
from gdviz.core.rows.design import systematic_sample
from gdviz.modelling.models.fitted import final_theta
from gdviz.modelling.models.model import Model
from gdviz.modelling.runs.run import FitRun
from gdviz.support.progress import Progress

_MOST_POINTS = 2000
_EXTREMES = 40
_QUANTILES = 300


@dataclass(frozen=True, eq=False)
class Residuals:
    """Of the training rows, or of the held-out ones."""

    count: int
    predicted: Vector
    """Of a sample that includes the worst-fitted rows."""
    actual: Vector
    residuals: Vector
    quantiles: tuple[Vector, Vector]
    """Of the normal distribution, and of all the residuals."""
    beyond: int
    """How many of them are further from zero than the model's δ, if it has one."""


def residuals_of(model: Model, run: FitRun, progress: Progress) -> tuple[Residuals, ...]:
    """Of the training rows, then of any held-out ones."""
    dataset = run.problem.dataset
    weights = run.reference.weights(final_theta(run))
    return tuple(
        _residuals(model, design.scores(weights, progress), design.targets())
        for design in (dataset.design, dataset.held_out)
        if design
    )


def is_by_deviance(model: Model) -> bool:
    """Deviance residuals have a spread that does not grow with the prediction."""
    return "deviance" in model.family.metrics


def _residuals(model: Model, scores: Vector, actual: Vector) -> Residuals:
    from scipy.special import ndtri

    loss, delta = model.family.loss, model.delta
    beyond = int((np.abs(actual - scores) > delta).sum()) if delta else 0
    predicted, actual = model.link(scores), model.readout.actual(actual)
    residuals, scores, count = actual - predicted, model.readout.own_scores(scores), len(actual)
    if is_by_deviance(model):
        residuals = np.sign(residuals) * np.sqrt(loss.error_factor * loss.values(scores, actual))
    shown = systematic_sample(count, _MOST_POINTS)
    if count > _MOST_POINTS:
        shown = np.union1d(shown, np.argpartition(np.abs(residuals), -_EXTREMES)[-_EXTREMES:])
    # Ranks crowd toward both tails, where a Q-Q plot has most to say.
    tail = np.geomspace(1, count, _QUANTILES).astype(int) - 1
    ranks = np.unique(
        np.concatenate([tail, count - 1 - tail, systematic_sample(count, _QUANTILES)])
    )
    quantiles = ndtri((ranks + 0.5) / count), np.sort(residuals)[ranks]
    return Residuals(count, predicted[shown], actual[shown], residuals[shown], quantiles, beyond)
