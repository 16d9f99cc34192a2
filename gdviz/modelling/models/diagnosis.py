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
class Diagnosis:
    model: Model
    half_widths: Vector | None
    """Half-widths of the 95% intervals of the model's parameters, NaN where one has none."""
    p_values: Vector | None
    predicted: Vector
    """Of a sample of the training rows that includes the worst-fitted ones."""
    actual: Vector
    curve: tuple[Vector, Vector]
    """The residuals' Q-Q plot or, for two classes, the ROC curve of any held-out rows."""
    area: float | None = None
    confusion: Matrix | None = None


def diagnose(run: FitRun, progress: Progress) -> Diagnosis:
    from scipy.special import ndtri

    model, design = model_of(run, progress), run.problem.dataset.design
    if model.classes:
        design = run.problem.dataset.held_out or design
    scores = design.scores(np.array([model.bias, *(t.weight for t in model.terms)]), progress)
    actual, predicted = design.targets(), model.link(scores)
    residuals, count = actual - predicted, len(actual)
    shown = systematic_sample(count, _MOST_POINTS)
    if count > _MOST_POINTS:
        shown = np.union1d(shown, np.argpartition(np.abs(residuals), -_EXTREMES)[-_EXTREMES:])

    half_widths = p_values = None
    coefficients, errors = np.array([row[1:3] for row in model.parameters], float).T
    if np.isfinite(errors).any():
        freedom = model.family.degrees_of_freedom(run.reference)
        half_widths, p_values = significance(coefficients, errors, freedom)
    progress("Judging the fit", 0.8)
    common = (model, half_widths, p_values, predicted[shown], actual[shown])
    if model.classes:
        false, true, area = roc(scores, actual)
        kept = np.append(systematic_sample(len(false), _MOST_POINTS), -1)
        curve = np.append(0.0, false[kept]), np.append(0.0, true[kept])
        return Diagnosis(*common, curve, area, confusion(scores, actual))
    # Ranks crowd toward both tails, where a Q-Q plot has most to say.
    tail = np.geomspace(1, count, _QUANTILES).astype(int) - 1
    ranks = np.unique(
        np.concatenate([tail, count - 1 - tail, systematic_sample(count, _QUANTILES)])
    )
    return Diagnosis(*common, (ndtri((ranks + 0.5) / count), np.sort(residuals)[ranks]))
