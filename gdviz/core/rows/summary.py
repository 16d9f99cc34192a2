"""The one pass that reduces any number of rows to all that least squares needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gdviz.core.arrays import Matrix, Vector, or_one
from gdviz.core.numerics import triangular
from gdviz.core.numerics.parallel import over_blocks
from gdviz.core.rows.design import Design
from gdviz.support.errors import GdvizError
from gdviz.support.progress import Progress, silent

_FEW_CELLS = 5000
_LARGEST_TERM = 1e100


@dataclass(frozen=True, eq=False)
class Summary:
    """Every vector, and every row of `factor`, has an entry per term and then the target's."""

    count: int
    mean: Vector
    """Of the centred terms."""
    factor: Matrix
    """Any F for which FᵀF is the cross-products of the centred terms about their mean."""
    low: Vector
    """Of the raw terms, as is `high`."""
    high: Vector


def summarise(design: Design, progress: Progress = silent) -> Summary:
    width = len(design.terms) + 2
    if design.count <= max(width, _FEW_CELLS // width):
        return _of_few_rows(design)
    with np.errstate(all="ignore"):
        shift = design.block(design.sample_positions(256)).mean(axis=1, keepdims=True)
    shift[0] = 0.0

    def each_block(reduce: Callable[[Matrix], Matrix]) -> Callable[[slice], tuple[Matrix, Matrix]]:
        def work(span: slice) -> tuple[Matrix, Matrix]:
            block = design.block(span)
            ranges = _raw_ranges(design, span, block)
            block -= shift
            return reduce(block), ranges

        return work

    products, extremes = np.zeros((width, width)), []
    stage = "Summarising the rows"
    multiply = each_block(lambda block: block.dot(block.T))
    for part, ranges in over_blocks(multiply, design.spans(), progress, stage):
        with np.errstate(all="ignore"):
            products += part
        extremes.append(ranges)
    low, high = _checked(np.concatenate(extremes))

    triangle = triangular.of_products(products)
    if triangle is None:
        triangle = np.zeros((width, width))
        factorise = each_block(lambda block: triangular.by_reflections(block.T))
        for part, _ in over_blocks(factorise, design.spans(), progress, "Factorising the rows"):
            triangle = triangular.by_reflections(np.vstack([triangle, part]))
    mean = shift[1:, 0] + triangle[0, 1:] / triangle[0, 0]
    return Summary(design.count, mean, triangle[1:, 1:], low, high)


def merge(parts: Sequence[Summary]) -> Summary:
    """The summary of the rows of all the parts."""
    counts = np.array([part.count for part in parts])
    means = np.array([part.mean for part in parts])
    mean = counts @ means / counts.sum()
    between = np.sqrt(counts)[:, None] * (means - mean)
    factor = _compact(np.vstack([between, *(part.factor for part in parts)]))
    low, high = _checked(np.array([row for part in parts for row in (part.low, part.high)]))
    return Summary(int(counts.sum()), mean, factor, low, high)


def _of_few_rows(design: Design) -> Summary:
    with np.errstate(all="ignore"):
        block = design.block(slice(None))
        low, high = _checked(_raw_ranges(design, slice(None), block))
    mean = block[1:].mean(axis=1)
    rows = block[1:].T - mean
    rounding = rows.mean(axis=0)
    rows -= rounding
    return Summary(design.count, mean + rounding, _compact(rows), low, high)


def _raw_ranges(design: Design, span: slice, block: Matrix) -> Matrix:
    raw = design.block(span, centred=False) if design.basis.recentring.needed else block
    return np.array([raw[1:].min(axis=1), raw[1:].max(axis=1)])


def _checked(extremes: Matrix) -> tuple[Vector, Vector]:
    size = np.abs(extremes).max(axis=0)
    if not (size < _LARGEST_TERM).all() or (or_one(size) < 1 / _LARGEST_TERM).any():
        raise GdvizError(
            "Some terms are larger than 1e100 or all smaller than 1e-100, which is too extreme "
            "to compute with. Lower the degree, or give the columns in other units."
        )
    return extremes.min(axis=0), extremes.max(axis=0)


def _compact(rows: Matrix) -> Matrix:
    return triangular.of_rows(rows) if len(rows) > rows.shape[1] else rows
