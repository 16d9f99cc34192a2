"""From scores to predictions in the target's units, through any logarithm, limits or threshold."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.evaluation.intervals import ErrorQuantiles
from gdviz.core.expressions import Expression, Variable, apply
from gdviz.modelling.families.family import Baseline, Family
from gdviz.modelling.families.link import PREDICTED_CLASS, PREDICTION, Link, Output

# e to a higher power overflows.
_LARGEST_EXPONENT = 700.0


@dataclass(frozen=True)
class Readout:
    family: Family
    log_factor: float | None = None
    """For a fit of the target's logarithm, what multiplies e to the score."""
    limits: tuple[float, ...] | None = None
    """The lowest and the highest prediction."""
    threshold: float | None = None
    """For two classes, the least probability at which the second is predicted."""

    @property
    def formula(self) -> Expression:
        """The prediction, of a single score."""
        value = self.family.loss.link
        if self.limits and (self.log_factor or self.family.has_rate_ratios):
            value = apply("exp", apply("minimum", Variable(), _LARGEST_EXPONENT))
        elif self.log_factor:
            value = apply("exp", value)
        if self.log_factor not in (None, 1.0):
            value = apply("multiply", self.log_factor or 1.0, value)
        if self.limits:
            value = apply("minimum", apply("maximum", value, self.limits[0]), self.limits[1])
        return value

    @property
    def link(self) -> Link:
        if self.threshold is not None:
            chosen = apply("step", self.formula - self.threshold, 1)
            label = Output(PREDICTED_CLASS, chosen, self.family.classes)
            return Link((Output(PREDICTION, self.formula), label))
        is_plain = not (self.log_factor or self.limits)
        return self.family.link if is_plain else Link((Output(PREDICTION, self.formula),))

    @property
    def unlimited(self) -> Self:
        return replace(self, limits=None)

    @property
    def is_straight(self) -> bool:
        """Whether the prediction is the score itself."""
        return self.formula == Variable()

    @property
    def largest_score(self) -> float:
        """Above it the prediction overflows."""
        if self.limits:
            return np.inf
        return _LARGEST_EXPONENT if self.log_factor else self.family.largest_score

    def calibrated(self, scores: Vector, targets: Vector) -> Self:
        """e to a fitted logarithm is a median, so a factor gives the predictions the right mean.

        The scores and targets are those of the training rows.
        """
        if not self.log_factor or self.family.is_judged_by_median:
            return self
        with np.errstate(all="ignore"):
            factor = float(np.exp(targets).sum() / np.exp(scores).sum())
        return replace(self, log_factor=factor if 0 < factor < np.inf else 1.0)

    def actual(self, targets: Vector) -> Vector:
        """In the target's own units, from the targets as they were fitted."""
        return np.exp(targets) if self.log_factor else targets

    def own_scores(self, scores: Matrix) -> Matrix:
        """Those that give the same predictions by the family's own link."""
        if self.log_factor:
            return self.formula(scores)
        if not self.limits:
            return scores
        low, high = map(self.family.score_of, self.limits)
        return np.asarray(np.clip(scores, low, high))

    def measure(self, scores: Matrix, actual: Vector, intercept: bool) -> dict[str, float]:
        return self.measure_own(self.own_scores(scores), actual, intercept)

    def measure_own(self, scores: Matrix, actual: Vector, intercept: bool) -> dict[str, float]:
        """Of `own_scores`."""
        metrics = self.family.measure(scores, actual, intercept)
        if self.threshold is None:
            return metrics
        chosen = self.formula(scores) >= self.threshold
        return metrics | {"accuracy": float(np.mean(chosen == actual))}

    def measure_baseline(
        self, guess: Baseline, actual: Vector, intercept: bool
    ) -> dict[str, float]:
        scores = np.asarray(self.family.score_of(guess))
        every_row = np.broadcast_to(scores, (*scores.shape[:-1], len(actual)))
        return self.family.measure(every_row, actual, intercept)

    def error_quantiles(self, own_scores: Matrix, actual: Vector) -> ErrorQuantiles | None:
        """For intervals, which only a number has."""
        if self.family.has_classes:
            return None
        scale = "log" if self.log_factor else self.family.error_scale
        return ErrorQuantiles.of(self.family.loss.link(own_scores), actual, scale)

    def score_of(self, prediction: Baseline) -> Any:
        score = self.family.score_of(prediction)
        return np.log(score / self.log_factor) if self.log_factor else score
