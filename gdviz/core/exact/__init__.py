"""Finding a regression's optimum, to the last digits that the data determine."""

from gdviz.core.arrays import Vector
from gdviz.core.costs.from_rows import RowsCost
from gdviz.core.costs.from_summary import SummaryCost
from gdviz.core.costs.lasso import LassoCost
from gdviz.core.exact.by_factorisation import FactorisedReference
from gdviz.core.exact.huber.reference import HuberReference
from gdviz.core.exact.lasso.reference import LassoReference
from gdviz.core.exact.newton.reference import NewtonReference
from gdviz.core.exact.regression import RegressionReference
from gdviz.core.losses.huber import HuberLoss
from gdviz.support.progress import Progress


def solve(
    cost: SummaryCost | RowsCost | LassoCost, progress: Progress, guess: Vector | None = None
) -> RegressionReference:
    """`guess` is a θ that may be near the optimum."""
    if isinstance(cost, SummaryCost):
        return FactorisedReference(cost, progress)
    if isinstance(cost, LassoCost):
        return LassoReference(cost, progress, guess)
    if isinstance(cost.loss, HuberLoss):
        return HuberReference(cost, progress, guess)
    return NewtonReference(cost, progress, guess)
