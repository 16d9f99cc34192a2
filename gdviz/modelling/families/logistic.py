"""Logistic regression, for a target of two classes."""

from typing import ClassVar

import numpy as np

from gdviz.core.arrays import Vector
from gdviz.core.evaluation.inference import likelihood_errors
from gdviz.core.exact.regression import RegressionReference
from gdviz.core.losses.log_loss import LogLoss
from gdviz.modelling.families.family import Encoded, Family
from gdviz.support.errors import GdvizError
from gdviz.support.words import listed
from gdviz.tables.frames import as_category
from gdviz.tables.table import Column

_FIRST_ROWS = 64
_FEWEST_ROWS_OF_LABELS = 10


class Logistic(Family):
    label = "Logistic"
    loss = LogLoss()
    has_classes = True
    metrics: ClassVar[dict[str, str]] = {"log_loss": "log-loss", "accuracy": "accuracy"}
    overfitted_ratio = 1.5
    # One wrong label among a hundred already costs 4% of the variance.
    copied_share = 0.9
    guess, separation, flatness = "class shares", "separate the classes", "Nearly separated classes"

    def suits(self, column: Column) -> bool:
        if column.kind != "number":
            return True
        pair, rows = _two_values(column.numbers), len(column.numbers) - column.missing
        # A handful of measurements may take two values by chance.
        return pair is not None and (pair == (0, 1) or rows >= _FEWEST_ROWS_OF_LABELS)

    def encode(self, column: Column) -> Encoded:
        if column.kind == "number" and (pair := _two_values(column.numbers)):
            low, high = pair
            return Encoded((column.numbers - low) / (high - low), (f"{low:.15g}", f"{high:.15g}"))
        column = as_category(column)
        name, levels = column.name, column.levels
        if len(levels) == 1:
            raise GdvizError(f"The target {name} is constant, always {levels[0]}. Choose another.")
        if len(levels) > 2:
            raise GdvizError(
                f"The target {name} has {len(levels):,} classes ({listed(levels, most=4)}), and "
                "logistic regression needs exactly two. Choose a target with two classes, or a "
                "numeric one for linear regression."
            )
        return Encoded(np.where(column.codes < 0, np.nan, column.codes), (levels[0], levels[1]))

    def score_of(self, prediction: float) -> float:
        with np.errstate(all="ignore"):
            return float(np.log(prediction) - np.log1p(-prediction))

    def standard_errors(self, reference: RegressionReference) -> Vector:
        return likelihood_errors(reference)

    def _metrics(self, scores: Vector, targets: Vector, intercept: bool) -> dict[str, float]:
        return {
            "log_loss": self.loss.values(scores, targets).mean(),
            "accuracy": np.mean((scores > 0) == (targets > 0)),
        }


def _two_values(numbers: Vector) -> tuple[float, float] | None:
    first = numbers[:_FIRST_ROWS]
    if len(set(first[~np.isnan(first)].tolist())) > 2:
        return None
    low, high = float(np.nanmin(numbers)), float(np.nanmax(numbers))
    return (low, high) if low < high and not ((numbers > low) & (numbers < high)).any() else None
