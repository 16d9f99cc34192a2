"""The unpenalised least-squares fit, to the last digits that the data determine."""

from dataclasses import dataclass
from time import perf_counter

import numpy as np

from gdviz.core.arrays import EPSILON, Matrix, Vector, column_norms, or_one, row_squares
from gdviz.core.exact.squares import compensated
from gdviz.core.numerics.factorisation import factorise
from gdviz.core.rows.training_rows import TrainingRows
from gdviz.support.caching import once_per_object
from gdviz.support.progress import Progress

_SMALL_TABLE_CELLS = 200_000
_LARGE_TABLE_CELLS = 15_000_000
_EASY_CONDITION = 10
_MOST_REFINEMENTS = 8


@dataclass(frozen=True, eq=False)
class LeastSquaresFit:
    """With dependent terms, one of the many best fits."""

    weights: Vector
    """Of (1, centred terms)."""
    coefficients: Vector
    """Of (1, raw terms)."""
    squares: float
    """The residual sum of squares, plus any penalty."""
    root: Matrix
    """Columns of weights along which `squares`/2 has the Hessian I. An intercept's is first."""
    raw_root: Matrix
    """The same in (1, raw terms): W for which WWᵀ is (XᵀX)⁻¹."""
    null: Matrix
    """Columns of slopes of the centred terms that predict nothing."""
    shortest: bool = False
    """Whether it is already the minimum-norm fit, under the scaling that it was made for."""
    seconds: float = 0.0
    """How long it took to find."""


@once_per_object
def fit_least_squares(training: TrainingRows, progress: Progress) -> LeastSquaresFit:
    """Solve from the summary, then refine against the rows if rounding may have cost digits."""
    started, recentring = perf_counter(), training.design.basis.recentring
    slopes, root, null = factorise(training.factor, training.target_factor, training.noise)
    weights = training.weights(np.append(training.target_anchor, slopes))
    squares = float(np.sum((training.factor @ slopes - training.target_factor) ** 2))

    full_root = with_level(training, root)
    full_root[0] -= training.anchor @ full_root[1:]
    raw_root = recentring.to_raw(full_root.T).T
    coefficients = recentring.to_raw(weights)

    # Rounding acts like noise in the target, and reaches each coefficient as such noise would.
    reach = np.sqrt(row_squares(raw_root))
    norms = column_norms(training.factor)
    condition = (np.sqrt(row_squares(root)) * norms).max(initial=0.0)
    signal = np.linalg.norm(slopes * norms) + np.linalg.norm(training.target_factor)
    error = EPSILON * condition * signal * reach
    error[0] += EPSILON * abs(training.target_anchor) * training.intercept
    matters = or_one(np.maximum(np.abs(coefficients), 1e-9 * signal * reach))
    wanted = 1e-13
    hard_polynomial = bool(training.design.basis.products) and condition > _EASY_CONDITION
    cells = training.count * training.width
    if cells > (_LARGE_TABLE_CELLS if hard_polynomial else _SMALL_TABLE_CELLS):
        # A pass over many rows is not spent on digits far inside the standard error.
        wanted = 1e-9 if cells > _LARGE_TABLE_CELLS else 1e-11
        matters = np.maximum(matters, 100 * reach * np.sqrt(squares / training.count))

    # A fit held to an origin that is not the centre would drift off it while being refined.
    refinable = not null.size and (training.intercept or not recentring.needed)
    if refinable and (error / matters).max() > wanted:
        low = np.zeros_like(weights)
        for _ in range(_MOST_REFINEMENTS):
            products, squares = compensated.residual_products(
                training.design, (weights, low), progress
            )
            whitened = products @ full_root
            squares = max(squares - float(whitened @ whitened), 0.0)
            weights, low = compensated.add(weights, low + full_root @ whitened)
            left = EPSILON * condition**2 * np.linalg.norm(whitened) * reach
            if (left / matters).max() < EPSILON / 100:
                break
        coefficients = recentring.to_raw_exactly(weights, low)
    seconds = perf_counter() - started
    return LeastSquaresFit(
        weights, coefficients, squares, full_root, raw_root, null, seconds=seconds
    )


def with_level(training: TrainingRows, root: Matrix) -> Matrix:
    """From a root of the slopes to one of (level, slopes). Only an intercept can move the level."""
    anchored = np.zeros((len(root) + 1, root.shape[1] + training.intercept))
    anchored[1:, int(training.intercept) :] = root
    anchored[0, :1] = training.intercept / np.sqrt(training.count)
    return anchored


def powers_look_dependent(training: TrainingRows) -> bool:
    """Whether some input's powers only look dependent, as its values are so unevenly spread."""
    design, powers = training.design, dict[int, list[int]]()
    if not design.basis.products:
        return False
    for index, term in enumerate(design.terms):
        if term.level is None and len(set(term.inputs)) == 1:
            powers.setdefault(term.inputs[0], []).append(index)
    for source, terms in powers.items():
        if len(terms) == 1:
            continue
        factor = training.summary.factor
        if lost := factorise(factor[:, terms], factor[:, -1], training.noise[terms]).null.shape[1]:
            values = np.sort(design.values(source))
            gaps = np.count_nonzero(np.diff(values) > 1e-12 * np.abs(values[1:]))
            if gaps > len(terms) - lost:
                return True
    return False
