"""An expression as a Cost. θ may be one point, or any stack of them along the last axis."""

import math
from typing import Any

import numpy as np

from gdviz.core.arrays import Mask, Matrix, Vector
from gdviz.core.cost import HessianCost
from gdviz.core.expressions import Expression
from gdviz.core.expressions.calculus import Program, Tape
from gdviz.support.errors import GdvizError
from gdviz.support.limits import MAX_DERIVATIVE_OPERATIONS

_PROBES = np.array([[0.0, 0.0], [1e6, -3e6], [-2e6, 1e6], [3e6, 2e6], [-1e6, -2e6], [0.3, 0.7]])


class SurfaceCost(HessianCost):
    """In a hole of the domain, the value and the gradient are NaN."""

    def __init__(self, expression: Expression, size: int) -> None:
        self.expression, self.size = expression, size
        tape = Tape(size)
        value = tape.record(expression)
        first = [tape.derivative(value, i) for i in range(size)]
        second = [tape.derivative(line, i) for line in first for i in range(size)]
        if len(tape) > MAX_DERIVATIVE_OPERATIONS:
            raise GdvizError(
                f"Its derivatives take {len(tape):,} operations, and the limit is "
                f"{MAX_DERIVATIVE_OPERATIONS:,}. Simplify the formula."
            )
        self._value, self._first = tape.program([value]), tape.program([value, *first])
        self._second = tape.program(second)
        self._is_bowl = all(isinstance(line, float) for line in second) and self._has_one_bottom()

    @property
    def is_quadratic(self) -> bool:
        """With a minimum, as every quadratic cost on a table has."""
        return self._is_bowl

    def values(self, thetas: Matrix) -> Vector:
        values: Vector = _evaluated(self._value, thetas)[0].T
        return values

    def gradient(self, theta: Vector) -> Vector:
        results = _evaluated(self._first, theta)
        # For one point, Python's own test is several times quicker than NumPy's.
        one_point = theta.ndim == 1 and all(map(math.isfinite, results.tolist()))
        if not (one_point or np.isfinite(results).all()):
            # The tip of a cone has a value but no slope. Zero is one of its subgradients.
            slopes = np.where(np.isnan(results[1:]), 0.0, results[1:])
            results[1:] = np.where(np.isfinite(results[0]), slopes, np.nan)
        gradient: Vector = results[1:].T
        return gradient

    def hessian(self, theta: Vector) -> Matrix:
        """It is zero where it has no value."""
        entries = _evaluated(self._second, theta).T
        shape = (*theta.shape, self.size)
        return np.where(np.isfinite(entries), entries, 0.0).reshape(shape)

    def underflows(self, points: Matrix) -> Mask:
        """Whether part of f or of its slope is lost at each, as that of exp(−x) is at 800."""
        try:
            with np.errstate(all="ignore", under="raise", over="raise"):
                self._first(list(points.T))
        except FloatingPointError:
            if len(points) == 1:
                return np.ones(1, bool)
            return np.concatenate([self.underflows(half) for half in np.array_split(points, 2)])
        return np.zeros(len(points), bool)

    def _has_one_bottom(self) -> bool:
        points = _PROBES[:, : self.size]
        hessian, slopes = self.hessian(points[0]), self.gradient(points)
        curvatures = np.linalg.eigvalsh(hessian)
        # |x| + x² has a constant Hessian too, but its gradient jumps.
        with np.errstate(all="ignore"):
            linear = np.allclose(slopes, slopes[0] + points @ hessian, rtol=1e-12, atol=0)
        return linear and bool(curvatures[0] > 1e-12 * curvatures[-1] > 0)


@np.errstate(all="ignore")
def _evaluated(program: Program, points: Matrix) -> Any:
    """Transposed, so that each result is contiguous."""
    results = program([points.T[axis] for axis in range(points.shape[-1])])
    if points.ndim == 1:
        return np.array(results)
    stacked = np.empty((len(results), *points.shape[-2::-1]))
    for row, result in zip(stacked, results, strict=True):
        row[...] = result
    return stacked
