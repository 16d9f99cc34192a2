"""Upper triangles R for which RᵀR is the cross-products of some rows."""

from collections.abc import Callable

import numpy as np

from gdviz.core.arrays import Matrix, or_one
from gdviz.core.numerics.parallel import check_cancelled, spans_of

# Cross-products are several times faster than QR but square the condition number.
_WORST_CONDITION_FOR_CROSS_PRODUCTS = 1e8
_FEW_COLUMNS = 100
# NumPy solves a triangle as it would any matrix, which is quick only for a small one.
_FEW_TO_SOLVE = 32
_PROBES, _STRIP = 8, 128
# Of the largest eigenvalue.
_WEAK = 1e-7


def by_reflections(rows: Matrix) -> Matrix:
    check_cancelled()
    return np.asarray(np.linalg.qr(rows, mode="r"), np.float64)


def cholesky(products: Matrix) -> Matrix:
    check_cancelled()
    return np.asarray(np.linalg.cholesky(products.T).T, np.float64)


def of_products(products: Matrix) -> Matrix | None:
    """None where too many digits would be lost."""
    try:
        upper = cholesky(products)
    except np.linalg.LinAlgError:
        return None
    size = np.sqrt(np.diag(products))
    with np.errstate(all="ignore"):
        condition = np.linalg.norm(size[:, None] * solve(upper, _probes(len(upper)))) ** 2
    return upper if condition < _WORST_CONDITION_FOR_CROSS_PRODUCTS else None


def of_products_with_zeros(products: Matrix) -> Matrix | None:
    """The same where some columns may be all zeros, as a level's is in rows that lack it."""
    if (used := products.diagonal() != 0).all():
        return of_products(products)
    among, result = np.ix_(used, used), np.zeros_like(products)
    if not used.any() or (triangle := of_products(products[among])) is None:
        return None
    result[among] = triangle
    return result


def refined(products: Matrix, extended: Callable[[Matrix], Matrix]) -> Matrix:
    """As accurate as `by_reflections`, for rows that are too many and too sparse for that.

    Where the products lose digits, `extended` gives them again, with the weak directions that it
    is handed as further columns. Those columns are summed row by row, and so keep their digits.
    """
    if (triangle := of_products_with_zeros(products)) is not None:
        return triangle
    count, used = len(products), np.flatnonzero(products.diagonal())
    size, among, result = np.sqrt(products.diagonal()[used]), np.ix_(used, used), 0 * products
    check_cancelled()
    values, axes = np.linalg.eigh(products[among] / size / size[:, None])
    weak = np.count_nonzero(values < _WEAK * values[-1])
    directions, root = np.zeros((weak, count)), np.diag(np.sqrt(np.abs(values)))
    if weak:
        directions[:, used] = axes.T[:weak] / size
        again = extended(directions)
        shared = (axes[:, weak:] / size[:, None]).T @ again[used, count:]
        root[weak:, :weak] = shared = shared / np.sqrt(values[weak:, None])
        own, own_axes = np.linalg.eigh(again[count:, count:] - shared.T @ shared)
        root[:weak, :weak] = (own_axes * np.sqrt(np.maximum(own, 0.0))).T
    result[among] = by_reflections(root @ axes.T) * size
    return result


def any_root(products: Matrix) -> Matrix:
    """The triangle or, for products that are nearly singular, a full matrix in its place."""
    if (triangle := of_products(products)) is not None:
        return triangle
    size = or_one(np.sqrt(np.diag(products)))
    values, axes = np.linalg.eigh(products / size / size[:, None])
    root: Matrix = (axes * np.sqrt(np.maximum(values, 0.0))).T * size
    return root


def of_rows(rows: Matrix) -> Matrix:
    """By the more accurate method while that is cheap or needed."""
    if rows.shape[1] > _FEW_COLUMNS:
        if len(rows) <= rows.shape[1] and _is_upper(rows):
            return rows
        if (triangle := of_products(products_of(rows))) is not None:
            return triangle
    return by_reflections(rows)


def solve(triangle: Matrix, right: Matrix, transposed: bool = False) -> Matrix:
    """R⁻¹·right, or R⁻ᵀ·right, by halves."""
    if len(triangle) <= _FEW_TO_SOLVE:
        if transposed:
            return solve(triangle.T[::-1, ::-1], right[::-1])[::-1]
        return np.asarray(np.linalg.solve(triangle, right), np.float64)
    halves = slice(len(triangle) // 2), slice(len(triangle) // 2, None)
    first, second = halves if transposed else halves[::-1]
    corner, result = triangle[halves].T if transposed else triangle[halves], np.empty(right.shape)
    result[first] = solve(triangle[first, first], right[first], transposed)
    result[second] = solve(
        triangle[second, second], right[second] - corner @ result[first], transposed
    )
    return result


def solve_products(triangle: Matrix, right: Matrix) -> Matrix:
    """(RᵀR)⁻¹·right."""
    return solve(triangle, solve(triangle, right, transposed=True))


def products_of(rows: Matrix) -> Matrix:
    """rowsᵀ·rows, which takes half the work if they form a triangle."""
    half = rows.shape[1] // 2
    if half <= _FEW_COLUMNS or len(rows) <= half or rows[half:, :half].any():
        return rows.T @ rows
    left, right, result = rows[:half, :half], rows[:, half:], np.empty((rows.shape[1],) * 2)
    result[:half, :half], result[half:, half:] = products_of(left), right.T @ right
    result[:half, half:] = corner = left.T @ right[:half]
    result[half:, :half] = corner.T
    return result


def inverse(triangle: Matrix) -> Matrix:
    """By halves, which takes a quarter of the work of inverting a full matrix."""
    if len(triangle) <= _FEW_COLUMNS:
        return np.asarray(np.linalg.inv(triangle), np.float64)
    result = np.zeros(triangle.shape)
    _invert_into(result, triangle)
    return result


def _invert_into(result: Matrix, triangle: Matrix) -> None:
    if len(triangle) <= _FEW_TO_SOLVE:
        result[:] = np.linalg.inv(triangle)
        return
    half = len(triangle) // 2
    top, corner, bottom = result[:half, :half], result[:half, half:], result[half:, half:]
    _invert_into(top, triangle[:half, :half])
    _invert_into(bottom, triangle[half:, half:])
    # Each product leaves out the zeros of its triangle, a strip at a time.
    for rows in spans_of(half, _STRIP):
        check_cancelled()
        corner[rows] = top[rows, rows.start :] @ triangle[rows.start : half, half:]
    for columns in reversed(spans_of(len(bottom), _STRIP)):
        check_cancelled()
        corner[:, columns] = corner[:, : columns.stop] @ -bottom[: columns.stop, columns]


def _is_upper(rows: Matrix) -> bool:
    strips = spans_of(len(rows), _STRIP)
    return not any(rows[at, : at.start].any() or np.tril(rows[at, at], -1).any() for at in strips)


def _probes(count: int) -> Matrix:
    """Columns that leave the norm of a matrix the same or, if there are many, about the same."""
    if count <= _FEW_COLUMNS:
        return np.eye(count)
    return np.random.default_rng(0).normal(0, _PROBES**-0.5, (count, _PROBES))
