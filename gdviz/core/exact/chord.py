"""The chord method: Newton's steps with a Hessian that is renewed only when that saves time.

It gets near an optimum quickly where all is well, and gives up where it is not. It judges nothing.
"""

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.costs.from_rows import RowsCost
from gdviz.core.numerics import triangular
from gdviz.core.reference import TOLERANCE
from gdviz.support.progress import Progress

_MOST_STEPS, _MOST_HESSIANS = 40, 8
# Of the largest standardised coefficient. One further step of Newton's would leave no error.
_NEAR, _FAR = TOLERANCE / 2, 0.3
# A dense Hessian takes about one gradient's time for every so many θs.
_THETAS_PER_GRADIENT = 10


class Chords:
    """It keeps its Hessian from one search to the next, as λ changes or rows are added."""

    def __init__(self) -> None:
        self._hessian: Matrix | None = None
        """Of the mean loss, in θ."""

    def renew(self, cost: RowsCost, theta: Vector, progress: Progress) -> tuple[float, Vector]:
        """Take the Hessian here. It gives the cost's value and gradient too."""
        value, gradient, self._hessian = cost.loss_expansion(theta, progress)
        return value + float(cost.penalty.values(theta)), gradient + cost.penalty.gradient(theta)

    @np.errstate(all="ignore")
    def near_optimum(
        self, cost: RowsCost, theta: Vector, progress: Progress, near: float = _NEAR
    ) -> Vector | None:
        """None if the steps do not settle."""
        renew, triangle = self._hessian is None, None
        price = 3 if cost.blocks.is_sparse else 1 + cost.size / _THETAS_PER_GRADIENT
        best, lowest, last, hessians = theta, np.inf, np.inf, 0
        for index in range(_MOST_STEPS):
            progress("Finding the optimum", 1 - 0.8**index)
            if (hessians := hessians + renew) > _MOST_HESSIANS:
                break
            if renew:
                value, gradient = self.renew(cost, theta, progress)
                if not value <= lowest * (1 + 1e-13):
                    theta = best + (theta - best) / 3
                    continue
                best, lowest, triangle = theta, value, None
            else:
                gradient = cost.gradient(theta)
            if triangle is None and (triangle := self._factorised(cost)) is None:
                return None
            step = triangular.solve_products(triangle, gradient)
            size = np.abs(cost.coordinates.standardised(step)).max() / _unit(cost, theta - step)
            if not (size < last or renew):
                renew = True
                continue
            # How fast the steps shrink is known only from two with the same Hessian.
            rate, theta, last = 0.0 if renew else size / last, theta - step, size
            if size * (rate / (1 - rate) if rate else 1.0) <= near:
                return theta
            renew = size > _FAR or size * rate ** (price + 2) > near
        return None

    def _factorised(self, cost: RowsCost) -> Matrix | None:
        assert self._hessian is not None
        hessian = self._hessian + np.diag(cost.penalty.l2)
        if (count := cost.coordinates.score_count) > 1:
            # The scores could drift together, so that direction is given a curvature.
            own = cost.coordinates.by_score(hessian.diagonal()).mean(axis=0)
            hessian += np.kron(np.ones((count, count)), np.diag(own))
        return triangular.of_products(hessian)


def _unit(cost: RowsCost, theta: Vector) -> float:
    """The largest standardised coefficient. A large mean of y must not excuse loose slopes."""
    sizes = cost.coordinates.by_score(np.abs(cost.coordinates.standardised(theta))).max(axis=0)
    return float(max(min(sizes[0], cost.training.target_deviation), sizes[1:].max())) or 1.0
