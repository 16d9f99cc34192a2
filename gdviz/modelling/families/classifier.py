"""What the families for a target of classes share."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.evaluation.inference import Covariance, likelihood_covariance
from gdviz.core.evaluation.metrics import auc, likeliest, mean_of
from gdviz.core.exact.regression import RegressionReference
from gdviz.modelling.families.family import Family
from gdviz.support.errors import GdvizError
from gdviz.tables.frames import as_category
from gdviz.tables.table import Column


class Classifier(Family):
    metrics: ClassVar[dict[str, str]] = {
        "log_loss": "log-loss",
        "accuracy": "accuracy",
        "auc": "AUC",
    }
    overfitted_ratio = 1.5
    guess, separation, flatness = "class shares", "separate the classes", "Nearly separated classes"

    @staticmethod
    def categories(column: Column) -> Column:
        """The target as a category of at least two levels."""
        column = as_category(column)
        if len(column.levels) == 1:
            raise GdvizError(
                f"The target {column.name} is constant, always {column.levels[0]}. Choose another."
            )
        return column

    @abstractmethod
    def probabilities(self, scores: Matrix) -> Matrix:
        """A row for each class."""

    @staticmethod
    def log_odds(scores: Matrix) -> Vector:
        """Of the second of two classes."""
        return np.asarray(scores[1] - scores[0]) if scores.ndim > 1 else scores

    def covariance(self, reference: RegressionReference) -> Covariance:
        return likelihood_covariance(reference)

    def _metrics(self, scores: Matrix, targets: Vector, intercept: bool) -> dict[str, float]:
        return {
            "log_loss": mean_of(self.loss.values, scores, targets),
            "accuracy": mean_of(lambda own, actual: likeliest(own) == actual, scores, targets),
            "auc": auc(self.log_odds(scores), targets) if len(self.classes) <= 2 else np.nan,
        }
