"""A loss and a penalty, composed into a cost on some training rows."""

from typing import NamedTuple

from gdviz.core.arrays import Vector
from gdviz.core.costs.from_rows import RowsCost
from gdviz.core.costs.from_summary import SummaryCost
from gdviz.core.losses.loss import Loss
from gdviz.core.penalties import Penalty, Ridge
from gdviz.core.rows.scaling import Coordinates


class Criterion(NamedTuple):
    """What is minimised, whatever the rows and λ."""

    loss: Loss
    penalty: type[Penalty] = Ridge

    @property
    def is_quadratic(self) -> bool:
        return self.loss.is_quadratic and self.penalty.is_quadratic

    def cost(self, coordinates: Coordinates, lambdas: Vector) -> SummaryCost | RowsCost:
        """`lambdas` holds λ·wⱼ for each term."""
        kind = SummaryCost if self.is_quadratic else RowsCost
        return kind(coordinates, self.loss, self.penalty, lambdas)
