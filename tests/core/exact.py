"""Independent answers: the normal equation and Newton's method in 400-digit arithmetic."""

import itertools
import math
from decimal import Decimal, localcontext

import numpy as np

_DIGITS = 400
_decimals = np.frompyfunc(lambda value: Decimal(float(value)), 1, 1)


def exact_ridge(columns, y, degree=1, intercept=True, lam=0.0, scaling="none"):
    """The coefficients of the raw terms, after the intercept if there is one."""
    with localcontext(prec=_DIGITS):
        terms, penalty = _terms_and_penalty(columns, degree, intercept, lam, scaling)
        return _solve(terms @ terms.T + penalty, terms @ _decimals(y)).astype(float)


def exact_logistic(columns, y, start, degree=1, intercept=True, lam=0.0, scaling="none"):
    """As `exact_ridge`. The start only saves steps: the answer has a gradient of zero."""
    with localcontext(prec=80):
        terms, penalty = _terms_and_penalty(columns, degree, intercept, lam, scaling)
        theta = _decimals(start)
        for _ in range(60):
            p = 1 / (1 + np.exp(-(theta @ terms)))
            gradient = terms @ (p - _decimals(y)) + penalty @ theta
            step = _solve((terms * (p * (1 - p))) @ terms.T + penalty, gradient)
            theta = theta - step
            if max(abs(step)) < Decimal("1e-20") * max(abs(theta)):
                return theta.astype(float)
    raise AssertionError("Newton's method found no optimum near the start")


def digits(found, right):
    """The correct digits of the worst entry, as NIST counts them."""
    found, right = np.asarray(found, float), np.asarray(right, float)
    error = np.abs(found - right) / np.where(right == 0, 1, np.abs(right))
    return abs(math.log10(np.clip(error.max(), 1e-15, 1.0)))


def parameters(model):
    return np.array([model.intercept] * model.settings.intercept + [*model.coefficients.values()])


def _terms_and_penalty(columns, degree, intercept, lam, scaling):
    inputs = [_decimals(column) for column in columns]
    terms = [
        math.prod(factors)
        for power in range(1, degree + 1)
        for factors in itertools.combinations_with_replacement(inputs, power)
    ]
    penalty = [Decimal(lam) * _squared_scale(term, scaling) for term in terms]
    ones = [_decimals(np.ones(len(inputs[0])))] * intercept
    return np.array(ones + terms), np.diag([Decimal(0)] * intercept + penalty)


def _squared_scale(term, scaling):
    if scaling == "standard":
        return ((term - term.sum() / len(term)) ** 2).sum() / len(term)
    return 1 if scaling == "none" else (max(term) - min(term)) ** 2


def _solve(matrix, target):
    rows = np.column_stack([matrix, target])
    for index in range(len(rows)):
        pivot = rows[index] / rows[index, index]
        rows = rows - np.outer(rows[:, index], pivot)
        rows[index] = pivot
    return rows[:, -1]
