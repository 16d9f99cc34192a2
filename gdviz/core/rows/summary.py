"""The one pass that reduces any number of rows to all that least squares needs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gdviz.core.arrays import Indices, Matrix, Vector, or_one
from gdviz.core.numerics import triangular
from gdviz.core.numerics.parallel import added, over_blocks
from gdviz.core.rows.design import Design
from gdviz.support.caching import once_per_object
from gdviz.support.errors import GdvizError
from gdviz.support.progress import Progress, portion, silent

_STAGE = "Summarising the rows"
_FEW_CELLS = 5000
_MOST_PRODUCTS_OF_A_BLOCK = 2**19
_MANY_TERMS = 100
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
    shift = _shift(design)
    triangle, low, high = (_of_codes if design.sparse else _of_blocks)(design, shift, progress)
    return _of_triangle(design, shift, triangle, low, high)


def summarise_parts(
    design: Design, parts: Sequence[Design], part_of: Indices, progress: Progress
) -> list[Summary]:
    """Of parts that are mixed all through the rows. It is quicker to sort each block than to
    gather each part from the whole table."""
    found: list[Summary | None] = [None] * len(parts)
    small = len(parts) * (len(design.terms) + 2) ** 2 < _MOST_PRODUCTS_OF_A_BLOCK
    if small and design.basis.is_plain and len(design.spans()) > len(parts):
        shift, codes = _shift(design), part_of.astype(np.uint8)

        def work(span: slice) -> Iterator[tuple[Matrix, Matrix]]:
            block = design.block(span)
            for index in range(len(parts)):
                own = block.compress(codes[span] == index, axis=1)
                ranges = np.array([own[1:].min(1, initial=np.inf), own[1:].max(1, initial=-np.inf)])
                own -= shift
                yield own.dot(own.T), ranges

        sums, ends = list[Matrix](), []
        for each in over_blocks(lambda span: [*work(span)], design.spans(), progress, _STAGE):
            sums = added(sums, [products for products, _ in each])
            ends.append([ranges for _, ranges in each])
        lows, highs = np.min(ends, axis=0)[:, 0], np.max(ends, axis=0)[:, 1]
        for index, products in enumerate(sums):
            if (triangle := triangular.of_products(products)) is not None:
                found[index] = _of_triangle(
                    parts[index], shift, triangle, lows[index], highs[index]
                )
    return [
        found[index] or summarise(part, portion(progress, _STAGE, index, len(parts)))
        for index, part in enumerate(parts)
    ]


def _shift(design: Design) -> Matrix:
    """About the mean of each dense row of a block, so that its products keep their digits."""
    with np.errstate(all="ignore"):
        shift: Matrix = design.uncoded.block(design.sample_positions(256)).mean(1, keepdims=True)
    shift[0] = 0.0
    return shift


def _of_triangle(
    design: Design, shift: Matrix, triangle: Matrix, low: Vector, high: Vector
) -> Summary:
    mean = triangle[0, 1:] / triangle[0, 0]
    mean[_dense_rows(design)[1:] - 1] += shift[1:, 0]
    return Summary(design.count, mean, triangle[1:, 1:], low, high)


def _of_blocks(design: Design, shift: Matrix, progress: Progress) -> tuple[Matrix, Vector, Vector]:
    """The triangle of (1, centred terms, target) less the shift, and the raw ranges."""
    width = len(shift)

    def each_block(reduce: Callable[[Matrix], Matrix]) -> Callable[[slice], tuple[Matrix, Matrix]]:
        def work(span: slice) -> tuple[Matrix, Matrix]:
            block = design.block(span)
            ranges = _raw_ranges(design, span, block)
            block -= shift
            return reduce(block), ranges

        return work

    products, extremes = np.zeros((width, width)), []
    multiply = each_block(lambda block: block.dot(block.T))
    for part, ranges in over_blocks(multiply, design.spans(), progress, _STAGE):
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
    return triangle, low, high


def _of_codes(design: Design, shift: Matrix, progress: Progress) -> tuple[Matrix, Vector, Vector]:
    """The same from sparse blocks, in which the target is a further term."""
    layout, uncoded = design.sparse, design.uncoded
    assert layout

    def one_pass(further: Matrix) -> tuple[Matrix, Matrix]:
        """The products, with these sums of (1, terms, target) as further terms, and the ranges."""

        def work(span: slice) -> tuple[list[Matrix], Matrix, list[Matrix]]:
            block = uncoded.block(span)
            ranges = _raw_ranges(uncoded, span, block)
            block -= shift
            terms = layout.block(block, design.cells(span))
            if len(further):
                terms = terms.extended(further[:, :-1] @ terms + further[:, -1:] * block[-1])
            return terms.products(), ranges, terms.reach()

        total, ranges, reaches = list[Matrix](), [], []
        for products, own, reach in over_blocks(work, design.compact_spans(), progress, _STAGE):
            total = added(total, products)
            ranges.append(own)
            reaches.append(reach)
        extremes = np.pad(layout.extremes(reaches), ((0, 0), (0, 1)))
        extremes[:, _dense_rows(design)[1:]] = _checked(np.concatenate(ranges))
        return layout.whole_products(total), extremes[:, 1:]

    with np.errstate(all="ignore"):
        products, extremes = one_pass(np.empty((0, layout.size + 1)))
    low, high = _checked(extremes)
    return triangular.refined(products, lambda weak: one_pass(weak)[0]), low, high


def _dense_rows(design: Design) -> Indices:
    """Among (1, terms, target)."""
    width, sparse = len(design.terms) + 2, design.sparse
    return np.append(sparse.dense_rows, width - 1) if sparse else np.arange(width)


def merge(parts: Sequence[Summary]) -> Summary:
    """The summary of the rows of all the parts."""
    counts = np.array([part.count for part in parts])
    means = np.array([part.mean for part in parts])
    mean = counts @ means / counts.sum()
    between = np.sqrt(counts)[:, None] * (means - mean)
    factor, width = None, len(mean)
    if _MANY_TERMS < width < sum(len(part.factor) for part in parts):
        products = sum((_products(part) for part in parts), between.T @ between)
        factor = triangular.of_products_with_zeros(products)
    if factor is None:
        factor = _compact(np.vstack([between, *(part.factor for part in parts)]))
    low, high = _checked(np.array([row for part in parts for row in (part.low, part.high)]))
    return Summary(int(counts.sum()), mean, factor, low, high)


@once_per_object
def _products(summary: Summary) -> Matrix:
    """Kept, as a fold is merged into each of the others' training rows."""
    return triangular.products_of(summary.factor)


def _of_few_rows(design: Design) -> Summary:
    with np.errstate(all="ignore"):
        block = design.block(slice(None))
        low, high = _checked(_raw_ranges(design, slice(None), block))
    mean = block[1:].mean(axis=1)
    rows = block[1:].T
    rows -= mean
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
