"""Minimise ½‖A·x − b‖² + c·x + Σ (l1ⱼ·|xⱼ| + l2ⱼ·xⱼ²/2), in a finite number of steps.

With the signs of x fixed, the cost is quadratic. Each round frees some zeros whose slope is steeper
than their kink, and heads for that quadratic's minimum. An xⱼ that reaches zero on the way stays
there. It ends when the optimality conditions hold to rounding.
"""

import math
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gdviz.core.arrays import EPSILON, Indices, Matrix, Vector, column_norms, or_one
from gdviz.core.exact.lasso.few_rows import improved
from gdviz.core.exact.lasso.kept_root import KeptRoot
from gdviz.core.numerics import triangular
from gdviz.core.numerics.parallel import check_cancelled

_ROUNDING_OF_A_SLOPE = 16 * EPSILON
_VERIFIED = 1e-11
_WORST_CONDITION_FOR_CROSS_PRODUCTS = 1e10
# Along dependent columns this leaves a step so long that some xⱼ reaches zero, which parts them.
_ROOT_OF_LEAST_CURVATURE = 1e-10
_FEWEST_ENTERING, _FEWEST_SWAPPED = 10, 5
_FEW_ROUNDS, _SPARE_ROUNDS = 3, 100
_WORTH_KEEPING, _MANY_FREE = 100, 300
# Columns in use to a row, from which it pays to solve for the residuals.
_MANY = 1.5
_MOST_SHORTCUTS, _LEAST_RIDGE = 8, 1e-7


class Solution(NamedTuple):
    x: Vector
    slope: Vector
    """Of all but the L1 part."""
    verified: bool
    """Whether it meets the optimality conditions."""


class ActiveSet:
    def __init__(self, matrix: Matrix, target: Vector, linear: Vector | float = 0.0) -> None:
        self._size = or_one(column_norms(matrix))
        self._columns = np.ascontiguousarray((matrix / self._size).T)
        self._target, self._linear = target, linear / self._size
        self._keeps_products = matrix.shape[1] <= _MANY * len(matrix) + 1
        self._large_rounds = 0

    def solve(self, l1: Vector, l2: Vector, start: Vector) -> Solution:
        columns, size = self._columns, self._size
        x, l1, l2 = start * size, l1 / size, l2 / size**2
        shortcuts = _MOST_SHORTCUTS
        for _ in range(_SPARE_ROUNDS + len(x)):
            check_cancelled()
            used = np.flatnonzero(x)
            fitted = x[used] @ columns[used] if 3 * len(used) < len(x) else x @ columns
            slope = columns @ (fitted - self._target) + self._linear + l2 * x
            signs = np.where(x, np.sign(x), -np.sign(slope))
            pull = slope + l1 * signs
            rounding = np.linalg.norm(self._target) + np.abs(x).sum() + l1 + np.abs(slope)
            excess = np.where(x, np.abs(pull), -signs * pull) - _ROUNDING_OF_A_SLOPE * rounding
            if excess.max() <= 0:
                break
            rows = columns.shape[1]
            if shortcuts and len(used) > _MANY * rows > _MANY * np.count_nonzero(l2 == 0):
                # An xⱼ without a ridge is lent one about its present value.
                x = improved(columns, x, slope, l1, np.maximum(l2, _LEAST_RIDGE))
                shortcuts -= 1
                continue
            most = max(len(used) // 4, _FEWEST_ENTERING)
            if not l2.any():
                # More columns than rows would be dependent, which takes longer to sort out.
                most = min(most, max((rows - 2 - len(used)) // 2, _FEWEST_SWAPPED))
            entering = _entering(excess, used, most)
            # Rounding alone must not bring in a copy of a column that is in use.
            gaps = np.abs(excess[entering, None] - excess[used]).min(axis=1, initial=np.inf)
            entering = entering[gaps > _ROUNDING_OF_A_SLOPE * rounding[entering]]
            if not len(entering) and excess[used].max(initial=0.0) <= 0:
                break
            free = np.append(used, entering)
            if (root := self._kept_root(free, l2)) is not None:
                x = _descend(x, signs, pull, root)
            else:
                x[free] = self._step(free, x[free], signs[free], pull[free], l2[free])
        return Solution(x / size, slope * size, bool((excess <= _VERIFIED * rounding).all()))

    def _kept_root(self, free: Indices, l2: Vector) -> Matrix | None:
        """It pays only with many columns, and once a few rounds suggest that more will follow."""
        if not self._keeps_products or len(free) <= _WORTH_KEEPING:
            return None
        self._large_rounds += 1
        return self._kept.of(free, l2) if self._large_rounds > _FEW_ROUNDS else None

    def _step(self, free: Indices, x: Vector, signs: Vector, slope: Vector, l2: Vector) -> Vector:
        columns = self._columns
        if self._keeps_products:
            hessian = self._products.take(free, axis=0).take(free, axis=1)
        else:
            hessian = (own := columns[free]) @ own.T
        hessian.flat[:: len(free) + 1] += l2
        if len(free) > _MANY_FREE and (triangle := triangular.of_products(hessian)) is not None:
            # The inverse takes twice as long again, and is needed only if the step bends.
            whole = x - triangular.solve_products(triangle, slope)
            if (signs * whole >= 0).all():
                return whole
            return _descend(x, signs, slope, triangular.inverse(triangle))
        return _descend(x, signs, slope, _inverse_root(hessian, columns[free], l2))

    @cached_property
    def _products(self) -> Matrix:
        return self._columns @ self._columns.T

    @cached_property
    def _kept(self) -> KeptRoot:
        return KeptRoot(self._products)


def _entering(excess: Vector, used: Indices, most: int) -> Indices:
    """The steepest few zeros. One that ties with an earlier xⱼ, as a copy of it does, waits."""
    steep = excess > 0
    steep[used] = False
    if not steep.any():
        return used[:0]
    rivals = np.append(used, np.flatnonzero(steep))
    shares = (excess[rivals] / excess.max()).astype(np.float32)
    firsts = np.unique(-shares, return_index=True)[1]
    return rivals[firsts[firsts >= len(used)][:most]]


def _inverse_root(hessian: Matrix, columns: Matrix, l2: Vector) -> Matrix:
    """W for which WWᵀ is the inverse of the Hessian."""
    with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
        root = triangular.inverse(triangular.cholesky(hessian))
        if np.linalg.norm(root) ** 2 < _WORST_CONDITION_FOR_CROSS_PRODUCTS:
            return root
    floor = np.diag(np.sqrt(l2) + _ROOT_OF_LEAST_CURVATURE)
    return triangular.inverse(triangular.by_reflections(np.vstack([columns.T, floor])))


def _descend(x: Vector, signs: Vector, slope: Vector, root: Matrix) -> Vector:
    """Newton's step, which bends wherever an xⱼ would change its sign."""
    whitened, moving = slope @ root, np.ones(len(x))
    taken = np.empty((len(x), len(whitened)))
    for count in range(len(x)):
        step = -(root @ whitened) * moving
        crossing = (signs * (x + step) < 0).nonzero()[0]
        if not len(crossing):
            return x + step
        shares = -x[crossing] / step[crossing]
        share, first = shares.min(), crossing[shares.argmin()]
        x = x + share * step
        x[first] = 0.0
        x[signs * x < 0] = 0.0
        # Holding xⱼ still takes one direction out of the root, which spares a new factorisation.
        direction = _across(root[first], taken[:count])
        taken[count], moving[first] = direction / math.sqrt(direction.dot(direction)), 0.0
        whitened = (1 - share) * _across(whitened, taken[: count + 1])
    return x


def _across(vector: Vector, orthonormal: Matrix) -> Vector:
    """Without its parts along these rows. The second time takes out the rounding of the first."""
    for _ in range(2):
        vector = vector - orthonormal.dot(vector).dot(orthonormal)
    return vector
