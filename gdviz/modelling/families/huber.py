"""Huber regression: least squares in which no row can pull harder than one that is δ away."""

from typing import ClassVar

from gdviz.core.arrays import Vector
from gdviz.core.exact.huber.delta import default_delta
from gdviz.core.exact.regression import RegressionReference
from gdviz.core.losses.huber import HuberLoss
from gdviz.core.rows.training_rows import TrainingRows
from gdviz.modelling.families.family import Encoded, Family
from gdviz.support.progress import Progress
from gdviz.support.words import counted, figure
from gdviz.tables.table import Column


class Huber(Family):
    """It has no standard errors: the usual formulas assume what outliers break."""

    label, use = "Huber", "numbers, with little heed to outliers"
    has_proper_name = True
    loss: HuberLoss
    # RMSE would judge it by the very rows that it discounts.
    metrics: ClassVar[dict[str, str]] = {"mae": "MAE", "rmse": "RMSE", "r2": "R²"}
    is_judged_by_median = allows_log_target = True
    flatness = "The few rows within δ of the fit"

    def __init__(self, delta: float = 1.0) -> None:
        super().__init__()
        self.loss = HuberLoss(delta)

    @property
    def title(self) -> str:
        return f"{self.name} δ {figure(self.loss.delta)}"

    def encode(self, column: Column) -> Encoded:
        return Encoded(self.numbers_of(column))

    def delta(self, given: float | None, training: TrainingRows, progress: Progress) -> float:
        return given or default_delta(training, progress)

    def score_of(self, prediction: float) -> float:
        return prediction

    def remarks(self, reference: RegressionReference, weights: Vector, errors: bool) -> list[str]:
        design = reference.training.design
        beyond = int(self.loss.down_weighted(design.scores(weights), design.targets()).sum())
        return [
            f"Down-weighted {beyond:,} of {counted(design.count, 'training row')}, for lying more "
            f"than δ = {figure(self.loss.delta)} from the fit."
        ]
