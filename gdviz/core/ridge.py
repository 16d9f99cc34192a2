"""The regularised normal equation: minimise Σ(h − y)² + Σ penaltyⱼ·θⱼ², from the summary."""

from dataclasses import dataclass

import numpy as np

from gdviz.core.arrays import Indices, Matrix, Vector, column_norms, or_one
from gdviz.core.factorisation import ROUNDING, factorise
from gdviz.core.least_squares import LeastSquaresFit, fit_least_squares
from gdviz.core.scaling import Coordinates
from gdviz.support.progress import Progress, silent

# With this many more terms than rows, a basis of the null space would be the largest cost.
_VERY_WIDE = 300
# One SVD serves every λ, but it loses columns that are much smaller than the others.
_EVEN_COLUMNS = 1e4


@dataclass(frozen=True, eq=False)
class RidgeFit:
    """Where many fits are best, the one with the shortest slopes."""

    theta: Vector
    weights: Vector
    coefficients: Vector
    root: Matrix
    """Directions of the slopes along which the cost is a round bowl."""
    flat: Matrix | None
    """Orthonormal directions along which the cost is level. None means all outside `root`."""
    nullity: int
    dependent: Indices
    """The terms that take part in a flat direction."""
    unpenalised: LeastSquaresFit | None = None

    def shortest(self, slopes: Matrix) -> Matrix:
        """The shortest slopes that make the same predictions."""
        if not self.nullity:
            return slopes
        if self.flat is None:
            steep = self.root / column_norms(self.root)
            return slopes @ steep @ steep.T
        return slopes - slopes @ self.flat @ self.flat.T


def solve_ridge(coordinates: Coordinates, penalty: Vector, progress: Progress = silent) -> RidgeFit:
    sample = coordinates.sample
    matrix = sample.raw_factor / coordinates.scale
    weights = penalty if penalty.any() else np.ones_like(penalty)
    if sample.width > len(matrix) + _VERY_WIDE and _is_even(matrix, weights):
        return _very_wide(coordinates, weights, float(penalty.any()))
    if not penalty.any():
        return _unpenalised(coordinates, sample.derived(fit_least_squares, progress))
    stacked = np.vstack([matrix, np.diag(np.sqrt(penalty))])
    slopes, root, null = factorise(stacked, np.pad(sample.target_factor, (0, sample.width)))
    flat = _orthonormal(null)
    slopes = slopes - flat @ (slopes @ flat)
    return _of_slopes(coordinates, slopes, root, flat, _involved(null))


def ridge_path(
    coordinates: Coordinates, weights: Vector, lambdas: Vector, progress: Progress = silent
) -> Matrix:
    """The optimum θ for each positive λ, as rows."""
    sample = coordinates.sample
    if _is_even(sample.raw_factor / coordinates.scale, weights):
        values, directions, target = _spectrum(coordinates, weights)
        slopes = (values * target / (values**2 + lambdas[:, None])) @ directions
        return coordinates.theta(sample.target_anchor, slopes)
    path = []
    for index, lam in enumerate(lambdas):
        progress("Following λ", index / len(lambdas))
        path.append(solve_ridge(coordinates, lam * weights).theta)
    return np.array(path)


def _unpenalised(coordinates: Coordinates, fit: LeastSquaresFit) -> RidgeFit:
    sample = coordinates.sample
    slopes, coefficients = fit.slopes, fit.coefficients
    null = coordinates.from_centred(fit.null.T).T
    if null.size:
        # Moving along the null space in centred terms leaves the predictions exactly as they are.
        size = column_norms(null)
        excess = np.linalg.lstsq(null / size, coefficients[1:] * coordinates.scale)[0]
        slopes = slopes - fit.null @ (excess / size)
    weights = sample.weights(np.append(sample.target_anchor, slopes))
    if null.size:
        coefficients = sample.design.recentring.to_raw(weights)
    theta = coordinates.theta(sample.target_anchor, coefficients[1:] * coordinates.scale)
    root = coordinates.from_centred(fit.root.T).T
    flat = _orthonormal(null)
    return RidgeFit(
        theta, weights, coefficients, root, flat, null.shape[1], _involved(fit.null), fit
    )


def _very_wide(coordinates: Coordinates, weights: Vector, lam: float) -> RidgeFit:
    values, directions, target = _spectrum(coordinates, weights)
    slopes = (values * target / (values**2 + lam)) @ directions
    root = directions.T / np.sqrt(values**2 + lam)
    if lam:
        return _of_slopes(coordinates, slopes, root, np.empty((len(slopes), 0)), np.arange(0))
    return _of_slopes(coordinates, slopes, root, None, np.arange(len(slopes)))


def _of_slopes(
    coordinates: Coordinates, slopes: Vector, root: Matrix, flat: Matrix | None, dependent: Indices
) -> RidgeFit:
    theta = coordinates.theta(coordinates.sample.target_anchor, slopes)
    nullity = len(slopes) - root.shape[1] if flat is None else flat.shape[1]
    weights, coefficients = coordinates.weights(theta), coordinates.coefficients(theta)
    return RidgeFit(theta, weights, coefficients, root, flat, nullity, dependent)


def _spectrum(coordinates: Coordinates, weights: Vector) -> tuple[Vector, Matrix, Vector]:
    """The singular values, directions in θ and target components of the weighted terms."""
    sample, stretch = coordinates.sample, np.sqrt(weights)
    matrix = sample.raw_factor / (coordinates.scale * stretch)
    if 2 * len(matrix) < sample.width:
        # The rows' products with each other are far cheaper, and as good while well conditioned.
        squares, left = np.linalg.eigh(matrix @ matrix.T)
        kept = squares > 1e-5 * squares[-1]
        rest = np.linalg.norm(left[:, ~kept].T @ matrix)
        if rest <= 100 * ROUNDING * np.sqrt(squares[-1]):
            values, left = np.sqrt(squares[kept]), left[:, kept]
            return values, (left / values).T @ matrix / stretch, sample.target_factor @ left
    right, values, left = np.linalg.svd(matrix.T, full_matrices=False)
    kept = values > ROUNDING * np.sqrt(sample.width) * values[0]
    return values[kept], right.T[kept] / stretch, left[kept] @ sample.target_factor


def _is_even(matrix: Matrix, weights: Vector) -> bool:
    norms = column_norms(matrix) / np.sqrt(or_one(weights))
    return bool(
        weights.all() and norms.max() < _EVEN_COLUMNS * norms[norms > 0].min(initial=np.inf)
    )


def _orthonormal(directions: Matrix) -> Matrix:
    if not directions.size:
        return directions
    # QR would leak rounding into the rows of zeros, whose terms may be of any size.
    basis, rows = np.zeros_like(directions), _involved(directions)
    basis[rows] = np.linalg.qr(directions[rows])[0]
    return basis


def _involved(null: Matrix) -> Indices:
    return np.flatnonzero(null.any(axis=1))
