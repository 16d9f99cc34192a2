"""Least squares on a small dense matrix, with its rank judged against the noise in its columns."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from gdviz.core.arrays import Matrix, Vector, column_norms, or_one, row_squares
from gdviz.core.numerics import triangular

ROUNDING = 1e-14
"""The relative error of a number that has been through a file with 15 digits, with a margin."""


class Factorisation(NamedTuple):
    solution: Vector
    root: Matrix
    """Columns W for which matrix·W is orthonormal. At full rank, WWᵀ is (matrixᵀmatrix)⁻¹."""
    null: Matrix
    """Columns that the matrix sends to zero. A column in no dependency has a row of zeros."""


def factorise(matrix: Matrix, target: Vector, noise: Vector | float = 0.0) -> Factorisation:
    """Minimise ‖matrix·x − target‖. `noise` is each column's uncertainty relative to its norm."""
    rows, width = matrix.shape
    size = or_one(column_norms(matrix))[:, None]
    beside = np.empty((rows, width + 1))
    even, beside[:, -1] = np.divide(matrix, size.T, out=beside[:, :-1]), target
    tolerance = np.broadcast_to(noise + ROUNDING * np.sqrt(width), width)
    if rows >= width:
        triangle = triangular.of_rows(beside)
        even, target = triangle[:width, :width], triangle[:width, width]
        with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
            inverse = triangular.inverse(even)
            if tolerance**2 @ row_squares(inverse) < 1:
                # A product with the inverse is less accurate than a solve, until it is corrected.
                solution = inverse @ target
                solution += inverse @ (target - even @ solution)
                inverse /= size
                return Factorisation(solution / size[:, 0], inverse, np.empty((width, 0)))

    left, values, right = np.linalg.svd(even)
    singular = np.pad(values, (0, width - len(values)))
    kept = singular > np.linalg.norm(right * tolerance, axis=1)
    root = right[kept].T / singular[kept] / size
    null = right[~kept].T
    blur = min(max(1e-7, 100 * singular[~kept].max(initial=0.0)), 1e-3)
    null[np.linalg.norm(null, axis=1) < blur] = 0.0
    return Factorisation(root @ (target @ left[:, kept[: len(values)]]), root, null / size)
