"""The singular values of the scaled terms, which give ridge for every λ at once."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from gdviz.core.arrays import Matrix, Vector, or_one
from gdviz.core.numerics import triangular
from gdviz.core.numerics.factorisation import ROUNDING
from gdviz.core.numerics.parallel import check_cancelled
from gdviz.core.rows.scaling import Coordinates

# With so many more terms than rows, a basis of the null space would be the largest cost.
WIDE, VERY_WIDE = 100, 300
# One SVD serves every λ, but it loses columns that are much smaller than the others.
_EVEN_COLUMNS = 1e4
_EVEN_ENOUGH_FOR_A_WIDE_PATH = 1e8
# Of the largest square of a singular value. Products give those above it to 11 digits, or to 7.
_WELL_KNOWN, _KNOWN_ENOUGH_FOR_A_PATH = 1e-5, 1e-9


class Spectrum(NamedTuple):
    values: Vector
    target: Vector
    """Its component along each."""
    rows: Matrix
    mixes: Matrix | None
    """Of the rows, which give a direction for each value. None if the rows are those already."""
    stretch: Vector

    @property
    def directions(self) -> Matrix:
        """In the slopes of θ."""
        return (self.rows if self.mixes is None else self.mixes @ self.rows) / self.stretch

    def projected(self, slopes: Matrix) -> Matrix:
        """Onto its directions, if they are not stretched."""
        along = slopes @ self.rows.T
        return (along if self.mixes is None else along @ self.mixes.T @ self.mixes) @ self.rows

    def slopes(self, lambdas: Vector) -> Matrix:
        """The optimum's, with a row for each λ."""
        shares = self.values * self.target / (self.values**2 + lambdas[:, None])
        return (shares if self.mixes is None else shares @ self.mixes) @ self.rows / self.stretch


def path_spectrum(coordinates: Coordinates, factors: Vector) -> Spectrum | None:
    """None unless it can serve every λ."""
    training = coordinates.training
    if training.width <= WIDE + (training.count if training.design.basis.products else 0):
        return spectrum(coordinates, factors) if is_even(coordinates, factors) else None
    # Here a solve for each λ would take minutes, and a path needs only a few digits.
    factors = np.maximum(factors, 1e-12)
    even = is_even(coordinates, factors, _EVEN_ENOUGH_FOR_A_WIDE_PATH)
    return spectrum(coordinates, factors, _KNOWN_ENOUGH_FOR_A_PATH) if even else None


def spectrum(coordinates: Coordinates, factors: Vector, least: float = _WELL_KNOWN) -> Spectrum:
    return StretchedTerms(coordinates, factors).spectrum(least)


class StretchedTerms:
    """The scaled terms, each over the root of its factor, so that one λ serves them all."""

    def __init__(self, coordinates: Coordinates, factors: Vector) -> None:
        training, self._stretch = coordinates.training, np.sqrt(factors)
        self._matrix: Matrix = training.raw_factor / (coordinates.scale * self._stretch)
        self._target = training.target_factor

    @cached_property
    def _products(self) -> Matrix:
        """Of the rows with each other."""
        check_cancelled()
        return self._matrix @ self._matrix.T

    def spectrum(self, least: float = _WELL_KNOWN) -> Spectrum:
        matrix, target, stretch = self._matrix, self._target, self._stretch
        rows, width = matrix.shape
        if 2 * rows < width or width > VERY_WIDE:
            # The rows' products are far cheaper, and as good while well conditioned.
            squares, left = np.linalg.eigh(self._products)
            lost = np.count_nonzero(squares <= least * squares[-1])
            rest = np.linalg.norm(left[:, :lost].T @ matrix)
            if rest <= 100 * ROUNDING * np.sqrt(squares[-1]):
                values, left = np.sqrt(squares[lost:]), left[:, lost:]
                return Spectrum(values, target @ left, matrix, (left / values).T, stretch)
        right, values, left = np.linalg.svd(matrix.T, full_matrices=False)
        kept = values > ROUNDING * np.sqrt(width) * values[0]
        return Spectrum(values[kept], left[kept] @ target, right.T[kept], None, stretch)

    def slopes_of_few_rows(self) -> Vector | None:
        """The optimum's for λ = 1, as a mix of the rows. None where that would lose digits."""
        matrix, products = self._matrix, self._products + np.eye(len(self._matrix))
        if (triangle := triangular.of_products(products)) is None:
            return None
        shares = triangular.solve_products(triangle, self._target)
        slopes = shares @ matrix
        slopes += (
            triangular.solve_products(triangle, self._target - matrix @ slopes - shares) @ matrix
        )
        # Rows that repeat with other targets get large shares, which cancel.
        cancels = (shares @ shares) * products.max() * _WELL_KNOWN > slopes @ slopes
        return None if cancels else slopes / self._stretch


def is_even(coordinates: Coordinates, factors: Vector, most: float = _EVEN_COLUMNS) -> bool:
    """Whether the scaled terms are of like size, once their factors are allowed for."""
    norms = coordinates.training.raw_norms / coordinates.scale / np.sqrt(or_one(factors))
    return bool(factors.all() and norms.max() < most * norms[norms > 0].min(initial=np.inf))
