"""What the Model view shows, reduced to a size that does not depend on the number of rows."""

from dataclasses import dataclass

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.evaluation.inference import significance
from gdviz.core.evaluation.metrics import confusion, roc
from gdviz.core.rows.design import systematic_sample
from gdviz.modelling.models.fitted import model_of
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


@dataclass(frozen=True, eq=False)
class Roc:
    rates: tuple[Vector, Vector]
    """Of false and of true positives."""
    area: float


@dataclass(frozen=True, eq=False)
class Diagnosis:
    model: Model
    half_widths: Vector | None
    """Half-widths of the 95% intervals of the model's parameters, NaN where one has none."""
    p_values: Vector | None
    residuals: tuple[Residuals, ...] = ()
    """For a numeric target: of the training rows, then of any held-out ones."""
    roc: Roc | None = None
    """Of any held-out rows, or else of the training rows, as is `confusion`."""
    confusion: Matrix | None = None
    by_deviance: bool = False
    """Whether they are deviance residuals, whose spread does not grow with the prediction."""


def diagnose(run: FitRun, progress: Progress) -> Diagnosis:
    model, dataset = model_of(run, progress), run.problem.dataset
    half_widths = p_values = None
    coefficients, errors = np.array([row[1:3] for row in model.parameters], float).T
    if np.isfinite(errors).any():
        half_widths, p_values = significance(coefficients, errors, model.degrees_of_freedom)
    offered, by_deviance = model.family.diagnostics, "deviance" in model.family.metrics
    designs = [design for design in (dataset.design, dataset.held_out) if design]
    judged = [
        (design.scores(model.weights, progress), design.targets())
        for design in (designs if "residuals" in offered else designs[-1:])
    ]
    return Diagnosis(
        model,
        half_widths,
        p_values,
        tuple(_residuals(model, h, y, by_deviance) for h, y in judged if "residuals" in offered),
        _roc(*judged[-1]) if "roc" in offered else None,
        confusion(*judged[-1]) if "confusion" in offered else None,
        by_deviance,
    )


def _roc(scores: Vector, actual: Vector) -> Roc:
    false, true, area = roc(scores, actual)
    kept = np.append(systematic_sample(len(false), _MOST_POINTS), -1)
    curve = np.append(0.0, false[kept]), np.append(0.0, true[kept])
    return Roc(curve, area)


def _residuals(model: Model, scores: Vector, actual: Vector, by_deviance: bool) -> Residuals:
    from scipy.special import ndtri

    loss, delta = model.family.loss, model.delta
    beyond = int((np.abs(actual - scores) > delta).sum()) if delta else 0
    predicted, actual = model.link(scores), model.readout.actual(actual)
    residuals, scores, count = actual - predicted, model.readout.own_scores(scores), len(actual)
    if by_deviance:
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
