"""Standard errors, confidence intervals and p-values of an unpenalised optimum."""

from collections.abc import Collection

import numpy as np

from gdviz.core.arrays import Vector, column_norms, row_squares
from gdviz.core.objectives.base import Objective
from gdviz.core.objectives.logistic import Logistic


def standard_errors(objective: Objective, unbounded: Collection[int] = ()) -> Vector:
    """Of (intercept, raw terms), with NaN where the classical formulas do not hold.

    They allow a penalty only on `unbounded` coefficients, which have no standard error anyway.
    """
    errors = np.full(objective.training.width + 1, np.nan)
    penalised = (np.flatnonzero(objective.penalty) + 1).tolist()
    if set(penalised) - set(unbounded) or not objective.optimum.exists:
        return errors
    fit, freedom = objective.ridge.unpenalised, residual_freedom(objective)
    if isinstance(objective, Logistic):
        errors = column_norms(objective.coordinates.coefficients(objective.covariance_root))
    elif fit and freedom > 0:
        errors = np.sqrt(row_squares(fit.raw_root) * fit.squares / freedom)
    errors[[*unbounded, *_undetermined(objective)]] = np.nan
    return errors


def residual_freedom(objective: Objective) -> int:
    """The number of rows, less the rank of the terms."""
    return objective.training.count - objective.size + objective.ridge.nullity


def _undetermined(objective: Objective) -> list[int]:
    """The coefficients that dependent terms leave free to move."""
    flat, training = objective.ridge.flat, objective.training
    if flat is None:
        return list(range(training.width + 1))
    # Along a flat direction, the intercept has to make up for the mean of the terms.
    moves = flat * (training.raw_mean / objective.coordinates.scale)[:, None]
    free_intercept = (np.abs(moves.sum(axis=0)) > 1e-9 * np.abs(moves).sum(axis=0)).any()
    return np.flatnonzero(np.append(free_intercept, flat.any(axis=1))).tolist()


def significance(
    coefficients: Vector, errors: Vector, freedom: int | None
) -> tuple[Vector, Vector]:
    """The half-widths of 95% intervals, and two-sided p-values: Student's, or normal for None."""
    from scipy.special import stdtr, stdtrit

    degrees = np.inf if freedom is None else float(freedom)
    with np.errstate(all="ignore"):
        tails = np.asarray(stdtr(degrees, -np.abs(coefficients / errors)), np.float64)
    return float(stdtrit(degrees, 0.975)) * errors, 2 * tails
