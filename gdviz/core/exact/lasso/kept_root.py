"""The inverse Hessian of the columns in use, kept up to date as a few enter and leave."""

import numpy as np

from gdviz.core.arrays import Indices, Matrix, Vector, row_squares
from gdviz.core.numerics import triangular

_WORST_CONDITION = 1e8
# Each column that enters takes a new direction, and one that leaves gives none back.
_ROOM = 1.25


class KeptRoot:
    def __init__(self, products: Matrix) -> None:
        """Of columns of unit length."""
        count = len(products)
        self._products, self._l2 = products, np.zeros(count)
        self._directions, self._taken = np.empty((int(_ROOM * count), count)), 0
        self._free = np.zeros(count, bool)

    def of(self, free: Indices, l2: Vector) -> Matrix | None:
        """W for which WWᵀ is the inverse among the free columns, with rows of zeros for the others.

        None if they are close to dependent.
        """
        wanted = np.zeros_like(self._free)
        wanted[free] = True
        full = self._taken + np.count_nonzero(wanted & ~self._free) > len(self._directions)
        if full or not np.array_equal(l2, self._l2):
            self._l2, self._taken, self._free[:] = l2, 0, False
        self._leave(np.flatnonzero(self._free & ~wanted))
        if not self._enter(np.flatnonzero(wanted & ~self._free)):
            return None
        return self._directions[: self._taken].T

    def _leave(self, columns: Indices) -> None:
        if len(columns):
            directions = self._directions[: self._taken]
            moving = np.linalg.qr(directions[:, columns])[0]
            directions -= moving @ (moving.T @ directions)
            directions[:, columns], self._free[columns] = 0.0, False

    def _enter(self, columns: Indices) -> bool:
        if not len(columns):
            return True
        directions, products = self._directions[: self._taken], self._products[columns]
        shared = products @ directions.T
        left = products[:, columns] + np.diag(self._l2[columns]) - shared @ shared.T
        if (triangle := triangular.of_products(left)) is None:
            return False
        own = triangular.inverse(triangle).T
        new = -(own @ shared) @ directions
        new[:, columns] = own
        if not row_squares(new).sum() < _WORST_CONDITION:
            return False
        self._directions[self._taken : self._taken + len(new)] = new
        self._taken, self._free[columns] = self._taken + len(new), True
        return True
