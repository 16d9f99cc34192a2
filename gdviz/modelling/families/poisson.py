"""Poisson regression, for a target of counts or other amounts that cannot be negative."""

import math
import sys
from typing import ClassVar

import numpy as np

from gdviz.core.arrays import Vector, or_one
from gdviz.core.evaluation.inference import Covariance, likelihood_covariance, residual_freedom
from gdviz.core.evaluation.metrics import mean_of
from gdviz.core.exact.regression import RegressionReference
from gdviz.core.losses.poisson import PoissonLoss
from gdviz.core.rows.training_rows import TrainingRows
from gdviz.modelling.families.family import Encoded, Family
from gdviz.support.errors import GdvizError
from gdviz.support.words import counted, figure
from gdviz.tables.table import Column

_FIRST_ROWS = 1000
_FEWEST_ROWS_SUGGESTED = 20
# Counts begin near zero. Years, prices and weights in grams are whole numbers that do not.
_NEAR_ZERO = 0.02
_OVERDISPERSED = 1.5


class Poisson(Family):
    label, use = "Poisson", "counts and other amounts that cannot be negative"
    has_proper_name = True
    loss = PoissonLoss()
    metrics: ClassVar[dict[str, str]] = {"deviance": "mean deviance", **Family.metrics}
    # A deviance is like a squared error.
    overfitted_ratio = Family.overfitted_ratio**2
    separation, flatness = "single out counts of zero", "Rates of very different sizes"
    least_target, has_rate_ratios, error_scale = 0.0, True, "root"
    ratio_name = "Rate ratio"
    largest_score = math.log(sys.float_info.max)

    def allows(self, column: Column) -> bool:
        return column.kind == "number" and not (column.numbers < 0).any()

    def suggestion(self, column: Column) -> str | None:
        # The first rows spare most columns a pass.
        if column.kind != "number" or column.unit or not _are_counts(column.numbers[:_FIRST_ROWS]):
            return None
        counts = column.numbers[~np.isnan(column.numbers)]
        if len(counts) < _FEWEST_ROWS_SUGGESTED or not _are_counts(counts) or counts.max() < 3:
            return None
        if counts.min() > _NEAR_ZERO * counts.mean():
            return None
        return (
            f"{column.name} holds whole numbers from {counts.min():,.0f} up. If they are counts, "
            "Poisson regression suits it, and never predicts less than 0."
        )

    def encode(self, column: Column) -> Encoded:
        numbers = self.numbers_of(column)
        if len(negative := np.flatnonzero(numbers < 0)):
            first, others = negative[0], len(negative) - 1
            more = f", and is negative in {counted(others, 'more row')}" if others else ""
            raise GdvizError(
                f"The target {column.name} is {numbers[first]:.15g} in row {first + 1:,}{more}. "
                "Poisson regression needs amounts from 0 up. Correct such cells, declare the "
                "value as missing, or use linear regression."
            )
        return Encoded(numbers)

    def score_of(self, prediction: float) -> float:
        return math.log(prediction) if prediction > 0 else -math.inf

    def cost_of_a_perfect_fit(self, training: TrainingRows) -> float:
        counts = training.design.targets()
        return mean_of(lambda _, y: y * (1 - np.log(or_one(y))), counts, counts)

    def covariance(self, reference: RegressionReference) -> Covariance:
        return likelihood_covariance(reference)

    def remarks(self, reference: RegressionReference, weights: Vector, errors: bool) -> list[str]:
        freedom = residual_freedom(reference)
        if not errors or freedom <= 0:
            return []
        optimum, cost = reference.optimum, reference.cost
        # Pearson's statistic would be ruled by a few rows that are predicted near zero.
        deviance = 2 * cost.count * float(optimum.value - cost.penalty.values(optimum.theta))
        dispersion = deviance / freedom
        # On few rows it strays from 1 by chance.
        if dispersion < max(_OVERDISPERSED, 1 + 3 * math.sqrt(2 / freedom)):
            return []
        return [
            "The target varies more than Poisson counts do: the deviance is "
            f"{figure(dispersion, 3)} per degree of freedom, not 1. So the p-values are too small, "
            "and the standard errors should be multiplied by about "
            f"{figure(math.sqrt(dispersion), 2)}. Robust errors allow for that."
        ]

    def _metrics(self, scores: Vector, targets: Vector, intercept: bool) -> dict[str, float]:
        deviance = self.loss.error_factor * mean_of(self.loss.values, scores, targets)
        return {"deviance": deviance, **super()._metrics(scores, targets, intercept)}


def _are_counts(numbers: Vector) -> bool:
    return not ((numbers < 0) | (numbers % 1 > 0)).any()
