"""Least squares."""

from gdviz.core.evaluation.inference import Covariance, least_squares_covariance, residual_freedom
from gdviz.core.exact.regression import RegressionReference
from gdviz.core.losses.squared import SquaredLoss
from gdviz.modelling.families.family import Encoded, Family
from gdviz.tables.table import Column


class Linear(Family):
    label, use = "Linear", "numbers, by least squares"
    loss = SquaredLoss()
    allows_log_target = True

    def suits(self, column: Column) -> bool:
        return column.kind == "number"

    def encode(self, column: Column) -> Encoded:
        return Encoded(self.numbers_of(column))

    def score_of(self, prediction: float) -> float:
        return prediction

    def covariance(self, reference: RegressionReference) -> Covariance | None:
        return least_squares_covariance(reference)

    def degrees_of_freedom(self, reference: RegressionReference) -> int:
        return residual_freedom(reference)
