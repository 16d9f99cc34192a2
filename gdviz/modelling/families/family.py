"""What a kind of model is: a loss, how its target is read, and how its fits are judged."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np

from gdviz.core.arrays import Vector
from gdviz.core.evaluation.metrics import numeric_errors
from gdviz.core.exact.regression import RegressionReference
from gdviz.core.losses.loss import Loss
from gdviz.tables.table import Column


class Encoded(NamedTuple):
    values: Vector
    """NaN where missing."""
    classes: tuple[str, str] | None = None
    """The labels of 0 and 1."""


class Family(ABC):
    """As it stands, for a target of numbers, and with no standard errors."""

    label: str
    loss: Loss
    has_classes = False
    metrics: ClassVar[dict[str, str]] = {"rmse": "RMSE", "mae": "MAE", "r2": "R²"}
    """Their labels by key. Verdicts go by the first, for which less is better."""
    overfitted_ratio = 1.35
    """Of the error on new rows to the training error."""
    copied_share = 0.98
    """A feature that alone explains more of the target's variance all but copies it."""
    guess = "mean"
    """What the baseline predicts, as sentences call it."""
    separation = "make the loss fall for ever"
    """What terms do when they leave the cost without an optimum."""
    flatness = "Rows on which the loss is nearly flat"
    """What narrows the cost's valley, besides correlated terms."""

    def suits(self, column: Column) -> bool:
        """Whether it is to be chosen for this target unasked."""
        return False

    @abstractmethod
    def encode(self, column: Column) -> Encoded:
        """Raises if it cannot model this target."""

    @abstractmethod
    def score_of(self, prediction: float) -> float:
        """The inverse of the loss's link."""

    def measure(self, scores: Vector, targets: Vector, intercept: bool) -> dict[str, float]:
        """The metrics that are finite."""
        with np.errstate(all="ignore"):
            metrics = self._metrics(scores, targets, intercept)
        return {name: float(value) for name, value in metrics.items() if np.isfinite(value)}

    def measure_baseline(self, mean: float, targets: Vector, intercept: bool) -> dict[str, float]:
        """Of always predicting the training mean."""
        return self.measure(np.broadcast_to(self.score_of(mean), len(targets)), targets, intercept)

    def standard_errors(self, reference: RegressionReference) -> Vector | None:
        """Of (intercept, raw terms) at the optimum, if it has a formula for them."""
        return None

    def degrees_of_freedom(self, reference: RegressionReference) -> int | None:
        """Of Student's t, for intervals and p-values. None means the normal distribution."""
        return None

    def _metrics(self, scores: Vector, targets: Vector, intercept: bool) -> dict[str, float]:
        return numeric_errors(self.loss.link(scores), targets, intercept)
