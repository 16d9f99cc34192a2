"""Which products of variables are worth a trial: score tests of many at once, on few terms each."""

from collections.abc import Sequence

import numpy as np

from gdviz.core.arrays import Matrix


def main_directions(terms: Matrix, most: int) -> Matrix:
    """The principal components of a variable's terms, scaled by the size of the first."""
    centred = terms - terms.mean(axis=1, keepdims=True)
    values, axes = np.linalg.eigh(centred @ centred.T)
    return np.asarray(axes[:, : -most - 1 : -1].T @ centred / np.sqrt(values[-1] or 1.0))


def product_scores(left: Sequence[Matrix], right: Sequence[Matrix], slopes: Matrix) -> Matrix:
    """For each left and each right variable, how much their products bear on the loss's slopes.

    It is in standard deviations of what chance gives, however unevenly the rows vary.
    """
    first, second = np.vstack(left), np.vstack(right)
    excess, spread = np.zeros((2, len(first), len(second)))
    for each in slopes / (np.abs(slopes).max() or 1.0):
        weighted = first * each
        variance = weighted**2 @ (second**2).T
        excess += (weighted @ second.T) ** 2 - variance
        spread += variance**2

    def by_variable(values: Matrix) -> Matrix:
        for axis, variables in enumerate((left, right)):
            starts = np.cumsum([0, *map(len, variables[:-1])])
            values = np.add.reduceat(values, starts, axis=axis)
        return values

    return np.asarray(by_variable(excess) / np.sqrt(2 * by_variable(spread) + 1e-300))


def crossed(first: Matrix, second: Matrix) -> Matrix:
    """Every term of one times every term of the other."""
    return np.asarray((first[:, None] * second).reshape(-1, first.shape[1]))
