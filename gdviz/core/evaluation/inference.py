"""Standard errors, confidence intervals and p-values of an unpenalised optimum."""

from collections.abc import Collection

import numpy as np

from gdviz.core.arrays import Vector, column_norms, row_squares
from gdviz.core.exact.by_newton import NewtonReference
from gdviz.core.exact.regression import RegressionReference


def least_squares_errors(reference: RegressionReference) -> Vector | None:
    """From s²(XᵀX)⁻¹."""
    fit, freedom = reference.ridge.unpenalised, residual_freedom(reference)
    return (
        np.sqrt(row_squares(fit.raw_root) * fit.squares / freedom) if fit and freedom > 0 else None
    )


def likelihood_errors(reference: RegressionReference) -> Vector:
    """From the inverse Hessian, for a loss that is a negative log-likelihood."""
    assert isinstance(reference, NewtonReference)
    return column_norms(reference.coordinates.coefficients(reference.covariance_root))


def where_valid(
    errors: Vector | None, reference: RegressionReference, unbounded: Collection[int] = ()
) -> list[float | None]:
    """Standard errors of (intercept, raw terms), with None where their formula does not hold.

    It allows a penalty only on `unbounded` coefficients, which have no standard error anyway.
    """
    penalised = (np.flatnonzero(reference.cost.lambdas) + 1).tolist()
    if errors is None or set(penalised) - set(unbounded):
        return [None] * len(reference.optimum.weights)
    valid = np.isfinite(errors)
    valid.reshape(-1, reference.training.width + 1)[:, [*unbounded, *_undetermined(reference)]] = (
        False
    )
    return [error if ok else None for error, ok in zip(errors.tolist(), valid, strict=True)]


def residual_freedom(reference: RegressionReference) -> int:
    """The number of rows, less the rank of the terms."""
    return reference.cost.count - reference.cost.size + reference.ridge.nullity


def _undetermined(reference: RegressionReference) -> list[int]:
    """The coefficients that dependent terms leave free to move."""
    flat, training = reference.ridge.flat, reference.training
    if flat is None:
        return list(range(training.width + 1))
    # Along a flat direction, the intercept has to make up for the mean of the terms.
    moves = flat * (training.raw_mean / reference.coordinates.scale)[:, None]
    free_intercept = (np.abs(moves.sum(axis=0)) > 1e-9 * np.abs(moves).sum(axis=0)).any()
    return np.flatnonzero(np.append(free_intercept, flat.any(axis=1))).tolist()


def significance(
    coefficients: Vector, errors: Vector, freedom: int | None
) -> tuple[Vector, Vector]:
    """The half-widths of 95% intervals, and two-sided p-values: Student's, or normal for None."""
    from scipy.special import stdtrit

    quantile = float(stdtrit(float(freedom or np.inf), 0.975))
    return quantile * errors, two_sided_p(coefficients, errors, freedom)


def two_sided_p(coefficients: Vector, errors: Vector, freedom: int | None) -> Vector:
    """By Craig's formula, since importing SciPy would double the time of a small `gdviz fit`.

    With q = t²(1 + e²ᵘ), p = ∫ (1 + q/ν)^(−ν/2) / (π cosh u) du, or e^(−q/2) for the normal.
    The integrand is so smooth that a plain sum has every digit, far out in the tail too.
    """
    step = 0.125
    u = np.arange(-40, 40, step)
    with np.errstate(all="ignore"):
        q = np.outer((coefficients / errors) ** 2, 1 + np.exp(2 * u))
        exponent = q if freedom is None else freedom * np.log1p(q / freedom)
        return np.asarray(np.minimum(np.exp(-exponent / 2) @ (step / np.pi / np.cosh(u)), 1))
