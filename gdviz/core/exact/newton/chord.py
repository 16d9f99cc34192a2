"""The chord method: Newton's steps with a Hessian that is renewed only when that saves time.

It gets near an optimum quickly where all is well, and gives up where it is not. It judges nothing.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from gdviz.core.arrays import Indices, Matrix, Vector
from gdviz.core.costs.from_rows import RowsCost
from gdviz.core.numerics import triangular
from gdviz.core.numerics.arrow import arrow_solver, uncoupled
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
        """Of the mean loss. In the weights if some are `_apart`, and otherwise in θ."""
        self._apart: Indices | None = None

    def renew(self, cost: RowsCost, theta: Vector, progress: Progress) -> tuple[float, Vector]:
        """Take the Hessian here. It gives the cost's value and gradient too."""
        coordinates = cost.coordinates
        loss = cost.blocks.expansion(cost.loss, coordinates.weights(theta), progress)
        self._hessian, self._apart = loss.hessian, _levels_apart(cost, loss.hessian)
        if self._apart is None:
            self._hessian = coordinates.hessian_by_theta(loss.hessian)
        gradient = coordinates.by_theta(loss.gradient) + cost.penalty.gradient(theta)
        return float(loss.value + cost.penalty.values(theta)), gradient

    @np.errstate(all="ignore")
    def near_optimum(
        self,
        cost: RowsCost,
        theta: Vector,
        progress: Progress,
        near: float = _NEAR,
        known_gradient: Vector | None = None,
    ) -> Vector | None:
        """None if the steps do not settle."""
        renew, solve = self._hessian is None, None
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
                best, lowest, solve = theta, value, None
            else:
                gradient = (
                    cost.gradient(theta) if index or known_gradient is None else known_gradient
                )
            if solve is None and (solve := self._solver(cost)) is None:
                return None
            step = solve(gradient)
            size = np.abs(cost.coordinates.standardised(step)).max() / cost.unit_of(theta - step)
            if not (size < last or renew):
                renew = True
                continue
            # How fast the steps shrink is known only from two with the same Hessian.
            rate, theta, last = 0.0 if renew else size / last, theta - step, size
            if size * (rate / (1 - rate) if rate else 1.0) <= near:
                return theta
            renew = size > _FAR or size * rate ** (price + 2) > near
        return None

    def _solver(self, cost: RowsCost) -> Callable[[Vector], Vector] | None:
        """From a gradient to its step."""
        assert self._hessian is not None
        if self._apart is not None:
            return _by_arrow(cost, self._hessian, self._apart)
        hessian = self._hessian + np.diag(cost.penalty.l2)
        if (count := cost.coordinates.score_count) > 1:
            # The scores could drift together, so that direction is given a curvature.
            own = cost.coordinates.by_score(hessian.diagonal()).mean(axis=0)
            hessian += np.kron(np.ones((count, count)), np.diag(own))
        triangle = triangular.of_products(hessian)
        return None if triangle is None else partial(triangular.solve_products, triangle)


def _levels_apart(cost: RowsCost, hessian: Matrix) -> Indices | None:
    """The weights among which it is diagonal, if a large category makes that most of them."""
    plain = cost.training.intercept and not cost.training.design.basis.products
    if not (plain and cost.blocks.is_sparse and cost.loss.score_count == 1):
        return None
    apart = uncoupled(hessian)
    return apart if len(hessian) / 2 < len(apart) < len(hessian) else None


def _by_arrow(cost: RowsCost, hessian: Matrix, apart: Indices) -> Callable[[Vector], Vector] | None:
    """Without products, a weight is a θ over its scale, and the first takes up the shifts."""
    coordinates, anchor = cost.coordinates, cost.training.anchor
    scale = np.append(1.0, coordinates.scale)
    shift = np.append(0.0, anchor - coordinates.scaled_anchor * coordinates.scale)
    if (solve := arrow_solver(hessian, cost.penalty.l2 * scale**2, apart)) is None:
        return None

    def step(gradient: Vector) -> Vector:
        weights = solve(gradient * scale + gradient[0] * shift)
        return np.append(weights[0] + weights @ shift, (weights * scale)[1:])

    return step
