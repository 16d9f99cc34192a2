"""Standard errors, confidence intervals and p-values of an unpenalised optimum."""

from collections.abc import Collection
from functools import reduce
from typing import NamedTuple

import numpy as np

from gdviz.core.arrays import Matrix, Vector, row_squares
from gdviz.core.costs.row_blocks import blocks_of
from gdviz.core.exact.newton.reference import NewtonReference
from gdviz.core.exact.regression import RegressionReference
from gdviz.core.numerics.parallel import over_blocks
from gdviz.support.progress import Progress

_BLOCK_CELLS, _LEAST_BLOCK_ROWS = 2**19, 256
_ALONE = 1e-8
"""A row whose leverage is this near to 1 decides some coefficient by itself."""


class Covariance(NamedTuple):
    """As roots R, with a row for each coefficient: RRᵀ·dispersion is the covariance."""

    root: Matrix
    """Of the weights of (1, centred terms)."""
    raw_root: Matrix
    """Of the coefficients of (1, raw terms). A row is NaN where nothing can be said."""
    dispersion: float = 1.0

    @property
    def standard_errors(self) -> Vector:
        return np.sqrt(row_squares(self.raw_root) * self.dispersion)


def least_squares_covariance(reference: RegressionReference) -> Covariance | None:
    """s²(XᵀX)⁻¹."""
    fit, freedom = reference.ridge.unpenalised, residual_freedom(reference)
    return (
        Covariance(fit.root, fit.raw_root, fit.squares / freedom) if fit and freedom > 0 else None
    )


def likelihood_covariance(reference: RegressionReference) -> Covariance:
    """The inverse Hessian, for a loss that is a negative log-likelihood."""
    assert isinstance(reference, NewtonReference)
    coordinates, root = reference.coordinates, reference.covariance_root
    return Covariance(coordinates.weights(root).T, coordinates.coefficients(root).T)


def robust(classical: Covariance, reference: RegressionReference, progress: Progress) -> Covariance:
    """HC3: the sum of squares of what one Newton step moves when each row in turn is left out.

    For one score that is the sandwich with each row's slope divided by 1 − its leverage.
    """
    design, loss, weights = (
        reference.training.design,
        reference.cost.loss,
        reference.optimum.weights,
    )
    count = loss.score_count
    by_score = classical.root.reshape(count, -1, classical.root.shape[1])

    def sums(span: slice) -> Matrix:
        block = design.block(span)
        terms, targets, scores = block[:-1], block[-1], loss.scores(weights, block[:-1])
        # rows × scores × directions, in which the Hessian of all the rows is the identity.
        whitened = (terms.T @ by_score).transpose(1, 0, 2)
        roots = loss.hessian_root(scores, np.ones_like(terms[:1]), targets)
        roots = roots.reshape(count, count, -1).transpose(2, 0, 1)
        hat = roots @ roots.mT @ (whitened @ whitened.mT)
        rest = np.eye(count) - hat
        alone = np.abs(np.linalg.det(rest)) < _ALONE
        rest[alone] = np.eye(count)
        slopes = np.atleast_2d(loss.slopes(scores, targets)).T * ~alone[:, None]
        moves = (np.linalg.solve(rest, slopes[..., None]).mT @ whitened)[:, 0]
        decided = whitened[alone].reshape(-1, whitened.shape[2])
        return np.array([moves.T @ moves, decided.T @ decided])

    spans = design.spans(_BLOCK_CELLS // count**2, _LEAST_BLOCK_ROWS)
    if design.sparse and count == 1 and not design.basis.products:
        meat, decided = _sums_from_codes(classical.root, reference, progress)
    else:
        meat, decided = reduce(np.add, over_blocks(sums, spans, progress))
    values, axes = np.linalg.eigh(meat)
    root, raw = axes * np.sqrt(np.maximum(values, 0)), classical.raw_root
    unknown = ((raw @ decided) * raw).sum(axis=1) > _ALONE * row_squares(raw)
    return Covariance(classical.root @ root, np.where(unknown[:, None], np.nan, raw @ root))


def _sums_from_codes(
    root: Matrix, reference: RegressionReference, progress: Progress
) -> list[Matrix]:
    """Of the squared moves, and of the rows that decide a coefficient alone."""
    design, loss = reference.training.design, reference.cost.loss
    scores, targets = design.scores(reference.optimum.weights, progress), design.targets()
    rest = 1 - loss.curvatures(scores, targets) * design.squared_scores(root, progress)
    alone = np.abs(rest) < _ALONE
    moves = loss.slopes(scores, targets) / np.where(alone, np.inf, rest)
    blocks = blocks_of(reference.training)
    return [design.count * blocks.products(each, root.T, progress) for each in (moves**2, alone)]


def where_valid(
    errors: Vector, reference: RegressionReference, unbounded: Collection[int] = ()
) -> list[float | None]:
    """Standard errors of (intercept, raw terms), with None where their formula does not hold.

    `unbounded` coefficients are those that only a penalty keeps finite.
    """
    valid = np.isfinite(errors)
    valid.reshape(-1, reference.training.width + 1)[:, [*unbounded, *_undetermined(reference)]] = (
        False
    )
    return [error if ok else None for error, ok in zip(errors.tolist(), valid, strict=True)]


def residual_freedom(reference: RegressionReference) -> int:
    """The number of rows, less the rank of the terms."""
    return reference.cost.count - reference.cost.size + reference.nullity


def _undetermined(reference: RegressionReference) -> list[int]:
    """The coefficients that dependent terms leave free to move."""
    flat, training = reference.ridge.flat, reference.training
    if flat is None:
        return list(range(training.width + 1))
    # Along a flat direction, the intercept has to make up for the mean of the terms.
    moves = flat * (training.raw_mean / reference.coordinates.scale)[:, None]
    free_intercept = (np.abs(moves.sum(axis=0)) > 1e-9 * np.abs(moves).sum(axis=0)).any()
    return np.flatnonzero(np.append(free_intercept, flat.any(axis=1))).tolist()


def quantile_95(freedom: int | None) -> float:
    """How many standard errors a 95% interval reaches each way: Student's, or normal for None."""
    from scipy.special import stdtrit

    return float(stdtrit(float(freedom or np.inf), 0.975))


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
