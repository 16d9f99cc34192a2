"""What a kind of model is: a loss, how its target is read, and how its fits are judged."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from gdviz.core.arrays import Indices, Vector
from gdviz.core.evaluation.inference import Covariance
from gdviz.core.evaluation.intervals import Scale
from gdviz.core.evaluation.metrics import numeric_errors
from gdviz.core.exact.regression import RegressionReference
from gdviz.core.losses.loss import Loss
from gdviz.core.rows.training_rows import TrainingRows
from gdviz.modelling.families.link import PREDICTION, Link, Output
from gdviz.support.errors import GdvizError
from gdviz.support.progress import Progress
from gdviz.tables.table import Column

Baseline = float | tuple[float, ...]
"""What guessing always predicts: the target's mean, or the share of each class."""


class Encoded(NamedTuple):
    values: Vector
    """NaN where missing."""
    classes: tuple[str, ...] | None = None
    """The labels of 0, 1, …."""


class Family(ABC):
    """As it stands, for a target of numbers, and with no standard errors."""

    label: str
    has_proper_name = False
    use = ""
    """What it is for, in a few words."""
    loss: Loss
    class_counts = range(1)
    """How many classes its target may have."""
    diagnostics = frozenset({"residuals"})
    """Those that it offers, of `residuals`, `roc` and `confusion`."""
    metrics: ClassVar[dict[str, str]] = {"rmse": "RMSE", "mae": "MAE", "r2": "R²"}
    """Their labels by key. Verdicts go by the first, for which less is better."""
    overfitted_ratio = 1.35
    """Of the error on new rows to the training error."""
    copied_share = 0.98
    """A feature that alone explains more of the target's variance all but copies it."""
    guess = "mean"
    """What the baseline predicts, as sentences call it."""
    is_judged_by_median = False
    """Whether its first metric is least at the median, so that beating the mean proves nothing."""
    separation = "make the loss fall for ever"
    """What terms do when they leave the cost without an optimum."""
    flatness = "Rows on which the loss is nearly flat"
    """What narrows the cost's valley, besides correlated terms."""

    least_target = -np.inf
    largest_score = np.inf
    """Above it the prediction overflows."""
    allows_log_target = False
    has_rate_ratios = False
    """Whether e to the power of a coefficient multiplies the prediction."""
    ratio_name = ""
    """Of e to the power of a coefficient, where that has one."""
    error_scale: Scale = "plain"
    """The one on which its errors are about as large for any prediction."""

    def __init__(self, classes: tuple[str, ...] = ()) -> None:
        self.classes = classes

    @property
    def name(self) -> str:
        """Within a line of text: `linear`, but `Poisson`."""
        return self.label if self.has_proper_name else self.label.lower()

    @property
    def title(self) -> str:
        """The name, with any number that defines the loss."""
        return self.name

    @property
    def has_classes(self) -> bool:
        return 0 not in self.class_counts

    @property
    def has_threshold(self) -> bool:
        """Whether it predicts one probability, which a threshold turns into a class."""
        return "roc" in self.diagnostics

    @property
    def score_names(self) -> tuple[str, ...]:
        """One for each of the loss's scores. An only score needs none."""
        return ("",)

    def for_each_score(self, names: Sequence[str]) -> tuple[str, ...]:
        """`setosa: width`, as the parameters of several scores are told apart."""
        return tuple(f"{s}: {name}" if s else name for s in self.score_names for name in names)

    @property
    def link(self) -> Link:
        return Link((Output(PREDICTION, self.loss.link),))

    def meaning(self, target: str) -> str:
        """What a prediction is."""
        return target

    def allows(self, column: Column) -> bool:
        """Whether to offer it for this target. It is quick, and `encode` has the last word."""
        return column.kind == "number"

    def suits(self, column: Column) -> bool:
        """Whether it is to be chosen for this target unasked."""
        return False

    def suggestion(self, column: Column) -> str | None:
        """Why the window should offer it for a target that another family was chosen for."""
        return None

    @abstractmethod
    def encode(self, column: Column) -> Encoded:
        """Raises if it cannot model this target."""

    def numbers_of(self, column: Column) -> Vector:
        if column.kind != "number":
            raise GdvizError(
                f"The target {column.name} holds labels, not numbers. Use logistic regression "
                "for two classes, or softmax for more."
            )
        return column.numbers

    def delta(
        self, given: float | None, training: TrainingRows, progress: Progress
    ) -> float | None:
        """The δ of its loss, if that has one."""
        return None

    def check_rows(self, training: TrainingRows, folds: Callable[[], Indices]) -> list[str]:
        """Raises if it cannot learn from them, and otherwise gives any notes."""
        return []

    @abstractmethod
    def score_of(self, prediction: Any) -> Any:
        """The inverse of the link, for a `Baseline`."""

    def baseline(self, training: TrainingRows) -> Baseline:
        return float(training.summary.mean[-1])

    def measure(self, scores: Vector, targets: Vector, intercept: bool) -> dict[str, float]:
        """The metrics that are finite."""
        with np.errstate(all="ignore"):
            metrics = self._metrics(scores, targets, intercept)
        return {name: float(value) for name, value in metrics.items() if np.isfinite(value)}

    def cost_of_a_perfect_fit(self, training: TrainingRows) -> float:
        """The constant that its `Loss` leaves out, so as never to be negative."""
        return 0.0

    def remarks(self, reference: RegressionReference, weights: Vector, errors: bool) -> list[str]:
        """On a fit that has converged. `errors` is whether it has standard errors."""
        return []

    def covariance(self, reference: RegressionReference) -> Covariance | None:
        """Of the coefficients at the optimum, if it has a formula for that."""
        return None

    def degrees_of_freedom(self, reference: RegressionReference) -> int | None:
        """Of Student's t, for intervals and p-values. None means the normal distribution."""
        return None

    def _metrics(self, scores: Vector, targets: Vector, intercept: bool) -> dict[str, float]:
        return numeric_errors(self.loss.link(scores), targets, intercept)
