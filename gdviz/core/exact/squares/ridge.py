"""The regularised normal equation: minimise Σ(h − y)² + Σ penaltyⱼ·θⱼ², from the summary."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from gdviz.core.arrays import EPSILON, Indices, Matrix, Vector, column_norms, row_squares
from gdviz.core.exact.squares.least_squares import LeastSquaresFit, fit_least_squares, with_level
from gdviz.core.exact.squares.precise import MOST_TERMS, solve_precisely
from gdviz.core.exact.squares.precise_path import precise_fits
from gdviz.core.exact.squares.spectrum import (
    VERY_WIDE,
    WIDE,
    Spectrum,
    StretchedTerms,
    is_even,
    path_spectrum,
)
from gdviz.core.numerics import triangular
from gdviz.core.numerics.factorisation import factorise
from gdviz.core.rows.scaling import Coordinates
from gdviz.support.progress import Progress, portion, silent

# Coefficients lose digits with the square of the condition number, predictions only with itself.
_CONDITION_FOR_COEFFICIENTS = 1e4
_CONDITION_FOR_PREDICTIONS = 1e11
_MANY_ROWS = 100_000
_FEW_LAMBDAS = 3


@dataclass(frozen=True, eq=False)
class RidgeFit:
    """Where many fits are best, the one with the shortest slopes."""

    theta: Vector
    weights: Vector
    coefficients: Vector
    squares: float
    """The least value of Σ(h − y)² + Σ penaltyⱼ·θⱼ²."""
    directions: Callable[[], Matrix]
    """Makes rows along which half that sum has the Hessian I. Each is a θ, then the same as
    weights. An intercept's comes first."""
    flat: Matrix | None
    """Orthonormal directions along which the cost is level. None means all outside `steep`."""
    nullity: int
    dependent: Indices
    """The terms that take part in a flat direction."""
    unpenalised: LeastSquaresFit | None = None
    minimal: bool = True
    """False if a longer fit was kept, because float64 could not predict with the shortest."""
    steep: Spectrum | None = None

    def shortest(self, slopes: Matrix) -> Matrix:
        """The shortest slopes that make the same predictions."""
        if not self.nullity:
            return slopes
        if self.steep:
            return self.steep.projected(slopes)
        assert self.flat is not None
        return slopes - slopes @ self.flat @ self.flat.T


def solve_ridge(
    coordinates: Coordinates,
    penalty: Vector,
    progress: Progress = silent,
) -> RidgeFit:
    fit, doubtful = _in_floats(coordinates, penalty, progress, _CONDITION_FOR_COEFFICIENTS)
    return (doubtful and _in_decimals(coordinates, penalty, progress)) or fit


def _in_decimals(coordinates: Coordinates, penalty: Vector, progress: Progress) -> RidgeFit | None:
    precise = solve_precisely(coordinates, penalty, progress)
    return _of_fit(coordinates, precise) if precise else None


def _in_floats(
    coordinates: Coordinates, penalty: Vector, progress: Progress, worst_condition: float
) -> tuple[RidgeFit, bool]:
    """And whether a penalised fit may have lost too many digits."""
    training = coordinates.training
    factors = penalty if penalty.any() else np.ones_like(penalty)
    if training.width > len(training.raw_factor) + VERY_WIDE and is_even(coordinates, factors):
        return _very_wide(coordinates, factors, float(penalty.any())), False
    if not penalty.any():
        fit = fit_least_squares(training, progress)
        if _is_beyond_floats(coordinates, fit):
            fit = solve_precisely(coordinates, penalty, progress) or fit
        return _of_fit(coordinates, fit, unpenalised=fit), False
    matrix = training.raw_factor / coordinates.scale
    if training.width > WIDE and (by_products := _by_products(coordinates, penalty, matrix)):
        return by_products, False

    # With the penalty on top, QR keeps the digits of a slope that it shrinks almost to nothing.
    stacked = np.vstack([np.diag(np.sqrt(penalty)), matrix])
    slopes, root, null = factorise(stacked, np.append(0 * penalty, training.target_factor))
    condition = np.sqrt(row_squares(root * column_norms(stacked)[:, None]).max())
    # On many rows the extra pass waits until convergence itself is in doubt.
    doubtful = null.size or condition > worst_condition * (10 if training.count > _MANY_ROWS else 1)
    flat = _orthonormal(null)
    slopes, root = slopes - flat @ (slopes @ flat), root - flat @ (flat.T @ root)
    return _of_slopes(coordinates, penalty, slopes, lambda: root, flat), bool(doubtful)


def ridge_fits(
    coordinates: Coordinates, factors: Vector, lambdas: Vector, progress: Progress
) -> tuple[Matrix, Matrix]:
    """The optimum for each λ, as rows of θ and as rows of the weights of (1, centred terms)."""
    training = coordinates.training
    if len(lambdas) > 1 and (found := path_spectrum(coordinates, factors)):
        thetas = coordinates.theta(training.target_anchor, found.slopes(lambdas))
        return thetas, coordinates.weights(thetas)
    thetas, weights = (np.empty((len(lambdas), n)) for n in (coordinates.size, training.width + 1))
    all_at_once = training.width <= MOST_TERMS and factors.all() and lambdas.all()
    for index, lam in enumerate(lambdas):
        watch = portion(progress, "Following λ", index, len(lambdas))
        watch("", 0.0)
        fit, doubtful = _in_floats(coordinates, lam * factors, watch, _CONDITION_FOR_PREDICTIONS)
        if doubtful and all_at_once and len(rest := lambdas[index:]) > _FEW_LAMBDAS:
            thetas[index:], weights[index:] = precise_fits(coordinates, factors, rest, watch)
            break
        if doubtful:
            fit = _in_decimals(coordinates, lam * factors, watch) or fit
        thetas[index], weights[index] = fit.theta, fit.weights
    return thetas, weights


def row_space(coordinates: Coordinates, factors: Vector) -> Matrix | None:
    """For far more terms than rows, a few rows of slopes that span every penalised optimum.

    The weighted penalty of a mix of them is the plain penalty of its shares.
    """
    wide = coordinates.training.width > coordinates.training.count + WIDE
    found = path_spectrum(coordinates, factors) if wide else None
    return found.directions if found else None


def _is_beyond_floats(coordinates: Coordinates, fit: LeastSquaresFit) -> bool:
    training = coordinates.training
    # Centring keeps powers apart only while there is an intercept to take up their constants.
    if training.design.basis.recentring.needed and not training.intercept:
        return True
    if not (fit.null.size and training.design.basis.products):
        return False
    # The minimum norm is that of the raw powers, however close to dependent they are.
    condition = np.abs(fit.raw_root[1:] * training.raw_norms[:, None]).max()
    return condition > _CONDITION_FOR_COEFFICIENTS or not is_even(
        coordinates, np.ones(training.width)
    )


def _of_fit(
    coordinates: Coordinates, fit: LeastSquaresFit, unpenalised: LeastSquaresFit | None = None
) -> RidgeFit:
    """The solution and the directions of its root are treated alike."""
    training = coordinates.training
    null = coordinates.from_centred(fit.null.T).T

    def excess(coefficients: Matrix) -> Matrix:
        """As weights: what each row has along the flat directions."""
        size = column_norms(null)
        along = np.linalg.lstsq(null / size, (coefficients[:, 1:] * coordinates.scale).T)[0]
        return training.weights(np.pad((along.T / size) @ fit.null.T, ((0, 0), (1, 0))))

    minimal, shorten = fit.shortest or not null.size, False
    if not minimal:
        (move,) = excess(fit.coefficients[None])
        # The null space is known only to rounding, and the predictions matter more than the norm.
        rounding = EPSILON * np.abs(move[1:]) @ column_norms(training.summary.factor[:, :-1])
        harm = np.linalg.norm(training.fitted(move)) + rounding
        minimal = shorten = bool(harm <= 1e-6 * np.linalg.norm(training.target_factor))

    def spelt(weights: Matrix, coefficients: Matrix, level: float | None = None) -> list[Matrix]:
        """As θ, weights and coefficients."""
        if shorten:
            weights = weights - excess(coefficients)
            coefficients = training.design.basis.recentring.to_raw(weights)
        levels = weights[:, 0] + weights[:, 1:] @ training.anchor if level is None else level
        thetas = coordinates.theta(levels, coefficients[:, 1:] * coordinates.scale)
        if training.intercept and not coordinates.shift.any():
            thetas[:, 0] = coefficients[:, 0]
        return [thetas, weights, coefficients]

    solution = spelt(fit.weights[None], fit.coefficients[None], training.target_anchor)
    theta, weights, coefficients = (rows[0].copy() for rows in solution)
    if not training.intercept:
        coefficients[0] = 0.0
    return RidgeFit(
        theta=theta,
        weights=weights,
        coefficients=coefficients,
        squares=fit.squares,
        directions=cache(lambda: np.hstack(spelt(fit.root.T, fit.raw_root.T)[:2])),
        flat=_orthonormal(null),
        nullity=null.shape[1],
        dependent=_involved(fit.null),
        unpenalised=unpenalised,
        minimal=minimal,
    )


def _by_products(coordinates: Coordinates, penalty: Vector, matrix: Matrix) -> RidgeFit | None:
    """With many terms, while that keeps the digits. The root waits until it is wanted."""
    products, target = triangular.products_of(matrix), coordinates.training.target_factor
    products[np.diag_indices_from(products)] += penalty
    if (triangle := triangular.of_products(products)) is None:
        return None
    slopes = triangular.solve_products(triangle, target @ matrix)
    slopes += triangular.solve_products(
        triangle, (target - matrix @ slopes) @ matrix - penalty * slopes
    )
    root = partial(triangular.inverse, triangle)
    return _of_slopes(coordinates, penalty, slopes, root, np.empty((len(slopes), 0)))


def _very_wide(coordinates: Coordinates, factors: Vector, lam: float) -> RidgeFit:
    """λ is 1 or 0."""
    terms = StretchedTerms(coordinates, factors)
    found = cache(terms.spectrum)
    if not lam or (slopes := terms.slopes_of_few_rows()) is None:
        slopes = found().slopes(np.array([lam]))[0]

    def root() -> Matrix:
        return np.asarray(found().directions.T / np.sqrt(found().values ** 2 + lam))

    fit = _of_slopes(coordinates, lam * factors, slopes, root, np.empty((len(slopes), 0)))
    if lam:
        return fit
    nullity, every = len(slopes) - len(found().values), np.arange(len(slopes))
    return replace(fit, flat=None, steep=found(), nullity=nullity, dependent=every)


def _of_slopes(
    coordinates: Coordinates,
    penalty: Vector,
    slopes: Vector,
    root: Callable[[], Matrix],
    flat: Matrix,
) -> RidgeFit:
    training = coordinates.training
    theta = coordinates.theta(training.target_anchor, slopes)
    weights, coefficients = coordinates.weights(theta), coordinates.coefficients(theta)
    residuals = training.fitted(weights) - training.target_factor
    squares = float(residuals @ residuals + penalty @ slopes**2)

    @cache
    def directions() -> Matrix:
        anchored = with_level(training, root()).T
        thetas = coordinates.theta(anchored[:, 0], anchored[:, 1:])
        return np.hstack([thetas, coordinates.weights(thetas)])

    return RidgeFit(
        theta, weights, coefficients, squares, directions, flat, flat.shape[1], _involved(flat)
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
