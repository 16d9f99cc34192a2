"""Upper triangles R for which RᵀR is the cross-products of some rows."""

import numpy as np

from gdviz.core.arrays import Matrix, or_one
from gdviz.core.numerics.parallel import check_cancelled

# Cross-products are several times faster than QR but square the condition number.
_WORST_CONDITION_FOR_CROSS_PRODUCTS = 1e8
_FEW_COLUMNS = 100


def by_reflections(rows: Matrix) -> Matrix:
    check_cancelled()
    return np.asarray(np.linalg.qr(rows, mode="r"), np.float64)


def cholesky(products: Matrix) -> Matrix:
    check_cancelled()
    return np.asarray(np.linalg.cholesky(products, upper=True), np.float64)


def of_products(products: Matrix) -> Matrix | None:
    """None where too many digits would be lost."""
    size = or_one(np.sqrt(np.diag(products)))
    try:
        upper = cholesky(products / size / size[:, None])
    except np.linalg.LinAlgError:
        return None
    with np.errstate(all="ignore"):
        condition = np.linalg.norm(inverse(upper)) ** 2
    return upper * size if condition < _WORST_CONDITION_FOR_CROSS_PRODUCTS else None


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
        if len(rows) <= rows.shape[1] and not np.tril(rows, -1).any():
            return rows
        if (triangle := of_products(rows.T @ rows)) is not None:
            return triangle
    return by_reflections(rows)


def inverse(triangle: Matrix) -> Matrix:
    """By halves, which takes a quarter of the work of inverting a full matrix."""
    if len(triangle) <= _FEW_COLUMNS:
        return np.asarray(np.linalg.inv(triangle), np.float64)
    half, result = len(triangle) // 2, np.zeros_like(triangle)
    top = result[:half, :half] = inverse(triangle[:half, :half])
    bottom = result[half:, half:] = inverse(triangle[half:, half:])
    check_cancelled()
    corner = -top @ triangle[:half, half:]
    check_cancelled()
    result[:half, half:] = corner @ bottom
    return result
