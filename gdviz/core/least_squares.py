"""The unpenalised least-squares fit, to the last digits that the data determine."""

from dataclasses import dataclass

import numpy as np

from gdviz.core import compensated
from gdviz.core.arrays import EPSILON, Matrix, Vector, column_norms, or_one, row_squares
from gdviz.core.factorisation import factorise
from gdviz.core.sample import Sample
from gdviz.support.progress import Progress

_SMALL_TABLE_CELLS = 200_000
_MOST_REFINEMENTS = 8


@dataclass(frozen=True, eq=False)
class LeastSquaresFit:
    """With dependent terms, one of the many best fits. It does not depend on the scaling."""

    slopes: Vector
    """Of the centred terms."""
    coefficients: Vector
    """Of (1, raw terms)."""
    squares: float
    """The residual sum of squares."""
    root: Matrix
    null: Matrix
    raw_root: Matrix
    """W for which WWᵀ is (XᵀX)⁻¹ in (1, raw terms)."""


def fit_least_squares(sample: Sample, progress: Progress) -> LeastSquaresFit:
    """Solve from the summary, then refine against the rows if rounding may have cost digits."""
    recentring = sample.design.recentring
    slopes, root, null = factorise(sample.factor, sample.target_factor, sample.noise)
    weights = sample.weights(np.append(sample.target_anchor, slopes))
    squares = float(np.sum((sample.factor @ slopes - sample.target_factor) ** 2))

    anchored_root = np.pad(root, ((1, 0), (1, 0)))
    anchored_root[0, 0] = sample.intercept / np.sqrt(sample.count)
    full_root = sample.weights(anchored_root.T).T
    raw_root = recentring.to_raw(full_root.T).T
    coefficients = recentring.to_raw(weights)

    # Rounding acts like noise in the target, and reaches each coefficient as such noise would.
    reach = np.sqrt(row_squares(raw_root))
    norms = column_norms(sample.factor)
    condition = np.sqrt(row_squares(root * norms[:, None]).max())
    signal = np.linalg.norm(slopes * norms) + np.linalg.norm(sample.target_factor)
    error = EPSILON * condition * signal * reach
    error[0] += EPSILON * abs(sample.target_anchor) * sample.intercept
    matters = or_one(np.maximum(np.abs(coefficients), 1e-9 * signal * reach))
    wanted = 1e-13
    if sample.count * sample.width > _SMALL_TABLE_CELLS:
        # A pass over many rows is not spent on digits far inside the standard error.
        wanted, matters = 1e-11, np.maximum(matters, 100 * reach * np.sqrt(squares / sample.count))

    if not null.size and (error / matters).max() > wanted:
        low = np.zeros_like(weights)
        for _ in range(_MOST_REFINEMENTS):
            products, squares = compensated.residual_products(
                sample.design, (weights, low), progress
            )
            whitened = products @ full_root
            squares = max(squares - float(whitened @ whitened), 0.0)
            weights, low = compensated.add(weights, low + full_root @ whitened)
            left = EPSILON * condition**2 * np.linalg.norm(whitened) * reach
            if (left / matters).max() < EPSILON / 100:
                break
        slopes, coefficients = weights[1:], recentring.to_raw_exactly(weights, low)
    return LeastSquaresFit(slopes, coefficients, squares, root, null, raw_root)
