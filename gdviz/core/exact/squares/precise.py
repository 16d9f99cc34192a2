"""The normal equation in long decimals, for the few problems that float64 cannot even pose.

Those are polynomials far from zero with no intercept, dependent powers or a penalty on unscaled
powers, and nearly dependent terms with a tiny λ. The rows are read once, by float64 products.
"""

from collections.abc import Callable
from decimal import Decimal, localcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdviz.core.arrays import Matrix, Vector, column_norms, or_one
from gdviz.core.exact.squares import compensated
from gdviz.core.exact.squares.least_squares import LeastSquaresFit, powers_look_dependent
from gdviz.core.numerics.factorisation import ROUNDING
from gdviz.core.numerics.parallel import over_blocks, spans_of
from gdviz.core.rows.scaling import Coordinates
from gdviz.core.rows.training_rows import TrainingRows
from gdviz.support.caching import once_per_object
from gdviz.support.progress import Progress

Decimals = NDArray[Any]

MOST_TERMS = 100
_SLICES, _BITS_PER_SLICE = 5, 20
_ROWS_THAT_SUM_EXACTLY = 2 ** (53 - 2 * _BITS_PER_SLICE)
# What is left of a term that depends exactly on others, when terms are held to 100 bits.
_NOTHING = 1e-26
decimals: Callable[[Any], Decimals] = np.frompyfunc(Decimal, 1, 1)


def solve_precisely(
    coordinates: Coordinates, penalty: Vector, progress: Progress
) -> LeastSquaresFit | None:
    """None if there are too many terms to afford it."""
    training = coordinates.training
    if training.width > MOST_TERMS:
        return None
    with localcontext(prec=digits_needed(training)):
        fit = _solve(coordinates, penalty, ROUNDING + training.noise, progress)
        if fit.null.size and not penalty.any() and powers_look_dependent(training):
            # The optimum is there, but it is of use only if float64 can predict with it.
            full = _solve(coordinates, penalty, np.full(training.width, _NOTHING), progress)
            residuals = training.design.scores(full.weights, progress) - training.design.targets()
            unseen = 1e-12 * training.count * training.target_deviation**2
            if residuals @ residuals <= 1.001 * full.squares + unseen:
                return full
    return fit


def _solve(
    coordinates: Coordinates, penalty: Vector, noise: Vector, progress: Progress
) -> LeastSquaresFit:
    """Gaussian elimination, which passes over a term if no more than noise is left of it."""
    training, size = coordinates.training, coordinates.training.width + 2
    products, to_centred = raw_products(training, progress)
    metric = decimals(np.pad(coordinates.scale, 1)) ** 2
    products = products + np.diag(decimals(np.pad(penalty, 1)) * metric)
    # Each row also records what it has become, in raw terms and then in centred terms.
    rows = np.hstack([products, decimals(np.eye(size)), to_centred])
    spread = column_norms(training.summary.factor[:, :-1])
    norms = np.hypot(spread, np.sqrt(training.count) * training.summary.mean[:-1])
    kept, dependent, exactly = [], [], True
    for index in range(int(not training.intercept), size - 1):
        progress("Solving in extra precision", index / size)
        pivot = rows[index, index:]
        left = max(pivot[0], Decimal(0)).sqrt()
        parts = np.abs(pivot[1 - size : -1].astype(float)) * norms
        if float(left) <= parts @ noise:
            dependent.append(index)
            exactly = exactly and float(left) <= _NOTHING * parts.sum()
            continue
        later, used = rows[index + 1 :, index:], np.flatnonzero(pivot)
        later[:, used] -= np.outer(later[:, 0] / pivot[0], pivot[used])
        pivot /= left
        kept.append(index)

    null, fits = rows[dependent, size:], np.vstack([-rows[-1, size:], rows[kept, size:]])
    null_slopes = _distinct(null, dependent, norms)
    shortened = _shortened(fits, null, metric, progress) if exactly else fits
    # The minimum norm of unscaled powers can take centred weights that cancel beyond float64.
    before, after = (np.abs(f[0, size + 1 : -1].astype(float)) @ norms for f in (fits, shortened))
    shortest = exactly and after <= 10 * before + 1e8 * np.linalg.norm(training.target_factor)
    fits = shortened if shortest else fits
    raw, centred = fits[:, : size - 1].astype(float), fits[:, size:-1].astype(float)
    squares = max(float(rows[-1, size - 1]), 0.0)
    return LeastSquaresFit(
        centred[0], raw[0], squares, centred[1:].T, raw[1:].T, null_slopes, shortest
    )


def _distinct(null: Decimals, dependent: list[int], norms: Vector) -> Matrix:
    """Leave each dependent term in one null direction only, and return their centred slopes."""
    weights = null[:, null.shape[1] // 2 : -1]
    for index, term in enumerate(dependent):
        null[index + 1 :] -= np.outer(weights[index + 1 :, term], null[index])
    slopes = weights[:, 1:].astype(float).T
    # Rounding leaves traces of terms that play no part.
    shares = np.abs(slopes) * norms[:, None]
    traces = shares <= 1e-13 * shares.max(axis=0)
    traces[np.array(dependent, int) - 1] = False
    return np.where(traces, 0.0, slopes)


def _shortened(fits: Decimals, null: Decimals, metric: Decimals, progress: Progress) -> Decimals:
    """The fits without their null directions, by Gram-Schmidt on the scaled slopes."""
    rows = np.vstack([null, fits])
    for index in range(len(null)):
        progress("Solving in extra precision", index / len(null))
        raw = rows[index:, : len(metric)]
        overlaps = raw @ (raw[0] * metric)
        rows[index + 1 :] -= np.outer(overlaps[1:] / overlaps[0], rows[index])
    return rows[len(null) :]


def digits_needed(training: TrainingRows) -> int:
    """Enough to hold the centred products whole inside the raw ones."""
    spread = column_norms(training.summary.factor[:, :-1]) / np.sqrt(training.count)
    cancelled = np.log10(or_one(training.size)) - np.log10(or_one(spread))
    return 80 + 2 * int(cancelled.max(initial=0.0))


@once_per_object
def raw_products(training: TrainingRows, progress: Progress) -> tuple[Decimals, Decimals]:
    """The cross-products of (1, raw terms, target), and those as sums of centred terms."""
    design, size = training.design, training.width + 2

    def work(span: slice) -> tuple[Matrix, Vector]:
        slices, units = _sliced(*compensated.exact_block(design, span))
        return (slices @ slices.T).reshape(_SLICES, size, _SLICES, size), units

    spans = spans_of(design.count, _ROWS_THAT_SUM_EXACTLY)
    products = decimals(np.zeros((size, size)))
    for part, units in over_blocks(work, spans, progress, "Summarising in extra precision"):
        whole = part.astype(np.int64).astype(object)
        total = sum(
            whole[i, :, j] << _BITS_PER_SLICE * (2 * _SLICES - 2 - i - j)
            for i, j in np.ndindex(_SLICES, _SLICES)
        )
        products += total * np.outer(decimals(units), decimals(units))
    to_centred = decimals(np.eye(size))
    for source, part_index, weight in design.basis.recentring.binomials(
        list(decimals(design.basis.centres))
    ):
        to_centred[source, part_index] = Decimal(weight)
    return to_centred @ products @ to_centred.T, to_centred


def _sliced(high: Matrix, low: Matrix) -> tuple[Matrix, Vector]:
    """Each row as digits of so few bits that products of them sum without rounding (Ozaki)."""
    units = np.ldexp(1.0, np.frexp(np.abs(high).max(axis=1, keepdims=True))[1])
    slices = []
    for _ in range(_SLICES):
        units = units / 2**_BITS_PER_SLICE
        slices.append(np.rint(high / units))
        high, low = compensated.add(high - slices[-1] * units, low)
    return np.vstack(slices), units[:, 0]
