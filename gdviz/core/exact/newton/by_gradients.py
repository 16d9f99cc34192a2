"""Searches that need no Hessian, for costs with so many θs that one would take longest."""

from collections.abc import Callable

import numpy as np

from gdviz.core.arrays import Vector
from gdviz.core.costs.from_rows import RowsCost
from gdviz.core.exact.squares.ridge import RidgeFit
from gdviz.core.reference import TOLERANCE
from gdviz.support.progress import Progress

_MOST_STEPS = 6
# A move this long changes the scores by about as much. Its gradient gives six digits of curvature.
_PROBE = 1e-6
_SOLVED = 1e-4


class GradientSearch:
    """It moves along the directions that make the Hessian of least squares the identity.

    That of another loss is well conditioned along them too, so a few gradients go far.
    """

    def __init__(self, cost: RowsCost, ridge: RidgeFit, start: Vector, progress: Progress) -> None:
        self._cost, self._progress = cost, progress
        self._directions, self._length = ridge.directions(), np.sqrt(cost.count)
        self._contrasts = cost.coordinates.contrasted(np.eye(1))
        self._start = start, cost.coordinates.weights(start)
        self._point = np.zeros(len(self._contrasts) * len(self._directions))
        # Tolerances are absolute, and the cost of counts grows with their size.
        self._unit = 1.0 if cost.loss.largest_curvature else cost.row_weight
        self.value = np.nan
        """The cost where it has got to."""

    @property
    def theta(self) -> Vector:
        return self._start[0] + self._change(self._point)[0]

    def descend(self, passes: int) -> Vector:
        """By SciPy's L-BFGS."""
        from scipy import optimize

        # Its type stubs reject a cost that returns its gradient too.
        minimize: Callable[..., optimize.OptimizeResult] = optimize.minimize
        options = {"maxfun": passes, "maxcor": min(passes, 62), "gtol": TOLERANCE / 100, "ftol": 0}
        found = minimize(self._evaluate, self._point, jac=True, method="L-BFGS-B", options=options)
        self._point, self.value = found.x, found.fun * self._unit
        return self.theta

    def finish(self, passes: int) -> bool:
        """From near the optimum, Newton's steps, each solved by SciPy's conjugate gradients.

        It says whether they reached the optimum, to about ten digits.
        """
        from scipy.sparse.linalg import LinearOperator, cg

        def curve(direction: Vector) -> Vector:
            reach = _PROBE / (np.linalg.norm(direction) or 1.0)
            return np.asarray((self._evaluate(self._point + reach * direction)[1] - slope) / reach)

        hessian = LinearOperator((len(self._point),) * 2, curve, dtype=np.float64)
        standardised = self._cost.coordinates.standardised
        for _ in range(_MOST_STEPS):
            value, slope = self._evaluate(self._point)
            step, unsolved = cg(hessian, slope, rtol=_SOLVED, maxiter=passes)
            size = np.abs(standardised(self._change(step)[0])).max() / self._cost.unit_of(
                self.theta
            )
            if unsolved or not size < 0.1:
                break
            self._point, self.value = (
                self._point - step,
                float(value - slope @ step / 2) * self._unit,
            )
            if size <= TOLERANCE / 10:
                return True
        return False

    def _change(self, point: Vector) -> tuple[Vector, Vector]:
        """Of θ, and of the weights."""
        amounts = self._contrasts.T @ point.reshape(len(self._contrasts), -1) * self._length
        both, size = amounts @ self._directions, self._cost.coordinates.single.size
        return both[:, :size].ravel(), both[:, size:].ravel()

    def _evaluate(self, point: Vector) -> tuple[float, Vector]:
        cost = self._cost
        theta, weights = map(np.add, self._start, self._change(point))
        value, slope = cost.blocks.value_and_gradient(cost.loss, weights, self._progress)
        parts = map(cost.coordinates.by_score, (cost.penalty.gradient(theta), slope))
        slope = self._contrasts @ np.hstack([*parts]) @ self._directions.T * self._length
        return float(value + cost.penalty.values(theta)) / self._unit, slope.ravel() / self._unit
