"""Names for the arrays that the core passes around."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]
Matrix = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Span = slice | Indices

EPSILON = float(np.finfo(np.float64).eps)


class TermMatrix(Protocol):
    """A row for each of (1, terms) and a column per row of a table, whether dense or not."""

    def __len__(self) -> int: ...

    def __rmatmul__(self, weights: Matrix, /) -> Any: ...

    def dot(self, amounts: Matrix, /) -> Any: ...


def column_norms(matrix: Matrix) -> Vector:
    norms: Vector = np.sqrt(np.einsum("ij,ij->j", matrix, matrix))
    return norms


def row_squares(matrix: Matrix) -> Vector:
    squares: Vector = np.einsum("ij,ij->i", matrix, matrix)
    return squares


def or_one(values: Vector) -> Vector:
    """The values as divisors: zeros become ones."""
    return np.where(values == 0, 1.0, values)
