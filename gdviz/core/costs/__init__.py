"""A loss and a penalty, composed into a cost on some training rows."""

from typing import NamedTuple

from gdviz.core.arrays import Vector
from gdviz.core.costs.from_rows import RowsCost
from gdviz.core.costs.from_summary import SummaryCost
from gdviz.core.costs.lasso import LassoCost, smooth_cost
from gdviz.core.losses.loss import Loss
from gdviz.core.rows.scaling import Coordinates


class Criterion(NamedTuple):
    """What is minimised, whatever the rows and λ."""

    loss: Loss
    l1_ratio: float = 0.0

    def cost(self, coordinates: Coordinates, lambdas: Vector) -> SummaryCost | RowsCost | LassoCost:
        """`lambdas` holds λ·wⱼ for each term."""
        if self.l1_ratio and lambdas.any():
            return LassoCost(coordinates, self.loss, lambdas, self.l1_ratio)
        return smooth_cost(coordinates, self.loss, lambdas)
