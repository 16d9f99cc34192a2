"""Ridge in long decimals for many λ at once, by Lanczos's method.

It reduces the cross-products to a tridiagonal matrix, which serves every λ. With fewer rows than
terms it ends after about a step for each row.
"""

from decimal import Decimal, localcontext

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.exact.squares.precise import Decimals, decimals, digits_needed, raw_products
from gdviz.core.rows.scaling import Coordinates
from gdviz.support.progress import Progress

# Of the target, in the prediction for any row of the training rows' size.
_NEGLIGIBLE = Decimal("1e-20")


def precise_fits(
    coordinates: Coordinates, factors: Vector, lambdas: Vector, progress: Progress
) -> tuple[Matrix, Matrix]:
    """Rows of θ and of the weights of (1, centred terms). Every factor and λ is above 0."""
    training = coordinates.training
    stiffest = training.count * np.sum((training.size / coordinates.scale) ** 2 / factors)
    spanned = int(max(np.log10(stiffest) - np.log10(lambdas.min()), 0))
    with localcontext(prec=digits_needed(training)):
        products, to_centred = raw_products(training, progress)
    with localcontext(prec=digits_needed(training) + spanned):
        means = products[0, 1:] / products[0, 0] * int(training.intercept)
        about_mean = products[1:, 1:] - np.outer(means, products[0, 1:])
        units = 1 / decimals(coordinates.scale * np.sqrt(factors))
        gram, right = about_mean[:-1, :-1] * np.outer(units, units), about_mean[:-1, -1] * units
        shares, basis = _solutions(gram, right, about_mean[-1, -1], decimals(lambdas), progress)
        raw = np.column_stack([-(basis * units) @ means[:-1], basis * units])
        raw = np.vstack([np.eye(1, len(raw.T), dtype=int) * means[-1], raw])
        thetas = raw * decimals(np.append(1.0, coordinates.scale))
        thetas[:, 0] += raw[:, 1:] @ decimals(coordinates.shift)
        spelled = np.hstack([thetas, raw @ to_centred[:-1, :-1]])
        fits = spelled[0] + shares @ spelled[1:]
    thetas, weights = np.hsplit(fits.astype(float), 2)
    return thetas[:, 1 - coordinates.first_slope :], weights


def _solutions(
    gram: Decimals, right: Decimals, squares: Decimal, lambdas: Decimals, progress: Progress
) -> tuple[Decimals, Decimals]:
    """For each λ the shares of some rows, and those rows, that make (gram + λ)⁻¹·right."""
    basis, ratios, reduced = np.empty((0, len(right)), object), list[Decimals](), []
    allowed = _NEGLIGIBLE**2 * squares * lambdas**2 / (np.trace(gram) or 1)
    length, residual = _length(right), right
    # The tridiagonal matrix is eliminated as it grows. `left` is the size of each λ's residual.
    left = np.full(len(lambdas), length)
    while len(basis) < len(right) and (left**2 > allowed).any():
        progress("Solving in extra precision", len(basis) / len(right))
        basis = np.vstack([basis, residual / length])
        residual = gram @ basis[-1]
        pivots = basis[-1] @ residual + lambdas - (ratios[-1] * length if ratios else 0)
        for _ in range(2):
            residual = residual - (basis @ residual) @ basis
        length = _length(residual)
        ratios.append(length / pivots)
        reduced.append(left / pivots)
        left = -left * ratios[-1]
    for index in reversed(range(len(basis) - 1)):
        reduced[index] = reduced[index] - ratios[index] * reduced[index + 1]
    return np.array(reduced, object).reshape(-1, len(lambdas)).T, basis


def _length(vector: Decimals) -> Decimal:
    return Decimal(np.sum(vector**2)).sqrt()
