"""Standard errors, confidence intervals and p-values of an unpenalised optimum."""

import numpy as np

from gdviz.core.arrays import Vector, column_norms, row_squares
from gdviz.core.objectives.base import Objective
from gdviz.core.objectives.logistic import Logistic


def standard_errors(objective: Objective) -> Vector | None:
    """Of (intercept, raw terms), or None where the classical formulas do not hold."""
    fit, sample = objective.ridge.unpenalised, objective.sample
    if not fit or objective.ridge.nullity or not objective.optimum.exists:
        return None
    if isinstance(objective, Logistic):
        return column_norms(objective.coordinates.coefficients(objective.covariance_root))
    freedom = sample.count - objective.size
    if freedom < 1:
        return None
    return np.sqrt(row_squares(fit.raw_root) * fit.squares / freedom)


def significance(
    coefficients: Vector, errors: Vector, freedom: int | None
) -> tuple[Vector, Vector]:
    """The half-widths of 95% intervals, and two-sided p-values: Student's, or normal for None."""
    from scipy.special import stdtr, stdtrit

    degrees = np.inf if freedom is None else float(freedom)
    with np.errstate(all="ignore"):
        tails = np.asarray(stdtr(degrees, -np.abs(coefficients / errors)), np.float64)
    return float(stdtrit(degrees, 0.975)) * errors, 2 * tails
