"""Residuals in twice the precision of float64, from float64 operations alone.

A number is a pair (high, low) whose exact sum it is. `longdouble` would be simpler, but it is
plain float64 on Windows and on Apple silicon.
"""

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.numerics.parallel import over_blocks
from gdviz.core.rows.design import Design
from gdviz.support.progress import Progress

Pair = tuple[Matrix, Matrix]


def add(a: Matrix, b: Matrix | float) -> Pair:
    """The rounded sum and its rounding error (Knuth)."""
    total = a + b
    taken = total - a
    return total, (a - (total - taken)) + (b - taken)


def multiply(a: Pair, b: Pair) -> Pair:
    """The rounded product and its rounding error (Dekker)."""
    product = a[0] * b[0]
    (a_top, a_rest), (b_top, b_rest) = _halves(a[0]), _halves(b[0])
    error = ((a_top * b_top - product) + a_top * b_rest + a_rest * b_top) + a_rest * b_rest
    return product, error + (a[0] * b[1] + a[1] * b[0])


def total(values: Pair, axis: int) -> Pair:
    """Sum along an axis, by rounding to a grid so coarse that the rounded values add exactly."""
    high, low = values
    _, exponent = np.frexp(np.abs(high).max(axis=axis, keepdims=True) * high.shape[axis])
    grid = np.ldexp(2.0, exponent)
    coarse = (high + grid) - grid
    return add(coarse.sum(axis=axis), ((high - coarse) + low).sum(axis=axis))


def residual_products(design: Design, weights: Pair, progress: Progress) -> tuple[Vector, float]:
    """Σ residual·(1, centred terms) and Σ residual², for terms that are never rounded."""
    signed = np.append(-weights[0], 1.0)[:, None], np.append(-weights[1], 0.0)[:, None]

    def work(span: slice) -> Matrix:
        high, low = exact_block(design, span)
        residual = total(multiply((high, low), signed), axis=0)
        high[-1], low[-1] = residual
        return np.array(total(multiply((high, low), residual), axis=1))

    spans = design.spans(cells=2**15, least_rows=1024)
    parts = np.array(list(over_blocks(work, spans, progress, "Refining the optimum")))
    sums = total((parts[:, 0], parts[:, 1]), axis=0)[0]
    return sums[:-1], float(sums[-1])


def _halves(a: Matrix) -> Pair:
    spread = a * (2.0**27 + 1)
    top = spread - (spread - a)
    return top, a - top


def exact_block(design: Design, span: slice) -> Pair:
    """`design.block(span)`, and what rounding took from it."""
    high = design.block(span)
    low = np.zeros_like(high)
    for row, (inputs, level) in enumerate(design.terms, start=1):
        if row in design.basis.products:
            rest, last = design.basis.products[row]
            high[row], low[row] = add(*multiply((high[rest], low[rest]), (high[last], low[last])))
        elif level is None and (centre := design.basis.centres[inputs[0]]):
            high[row], low[row] = add(design.values(inputs[0], span), -centre)
    return high, low
