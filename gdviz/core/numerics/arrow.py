"""Equations whose matrix is diagonal but for a few rows and columns, as indicators make it."""

from collections.abc import Callable

import numpy as np

from gdviz.core.arrays import Indices, Matrix, Vector
from gdviz.core.numerics import triangular

_LEAST_SHARE_LEFT = 1e-8


def uncoupled(matrix: Matrix) -> Indices:
    """Unknowns of which no two share an equation: each has fewer couplings than its partners."""
    coupled, count = matrix != 0, len(matrix)
    rank = np.empty(count, np.int32)
    rank[np.argsort(np.count_nonzero(coupled, axis=1), kind="stable")] = np.arange(count)
    return np.flatnonzero(~(coupled & (rank < rank[:, None])).any(axis=1))


def arrow_solver(
    matrix: Matrix, added: Vector, apart: Indices
) -> Callable[[Vector], Vector] | None:
    """For a positive definite matrix plus a diagonal, or None where digits would be lost.

    The unknowns that are `apart` are uncoupled, so each is eliminated by a division.
    """
    diagonal, rest = matrix.diagonal() + added, np.delete(np.arange(len(added)), apart)
    rows: Matrix = matrix[rest]
    rows[np.arange(len(rest)), rest] = diagonal[rest]
    pivots, shared = diagonal[apart], rows[:, apart]
    if not (pivots > 0).all():
        return None
    multipliers = shared / pivots
    triangle = triangular.of_products(rows[:, rest] - multipliers @ shared.T)
    if triangle is None or (triangle.diagonal() ** 2 < _LEAST_SHARE_LEFT * diagonal[rest]).any():
        return None

    def solve(right: Vector) -> Vector:
        found = np.empty_like(right)
        found[rest] = triangular.solve_products(triangle, right[rest] - multipliers @ right[apart])
        found[apart] = right[apart] / pivots - found[rest] @ multipliers
        return found

    return solve
