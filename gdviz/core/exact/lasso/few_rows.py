"""An elastic net that uses far more columns than there are rows, solved through its residuals.

Given the residuals u, each xⱼ is S(−columnⱼ·u − cⱼ, l1ⱼ)/l2ⱼ. So Newton's method can seek u, with
equations that have a row per row of the table, and it ends once the signs of x stay the same.
"""

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.numerics.parallel import check_cancelled
from gdviz.core.penalty import shrink

_MOST_STEPS = 100
_MOST_HALVINGS = 40


def improved(columns: Matrix, x: Vector, slope: Vector, l1: Vector, l2: Vector) -> Vector:
    """The optimum, from an x and the slope there of all but the L1 part. Every l2ⱼ is above 0.

    It works with changes from x, so that a second call corrects the rounding of the first.
    """

    def at(change: Vector) -> tuple[Vector, Vector]:
        """For a change of u: the new x, and the gradient of the dual cost."""
        pull = slope + columns @ change
        new = shrink(x - pull / l2, l1 / l2)
        moves = np.where(new, -(pull + l1 * np.sign(new)) / l2, -x)
        return new, change - moves @ columns

    change = np.zeros(columns.shape[1])
    new, gradient = at(change)
    for _ in range(_MOST_STEPS):
        check_cancelled()
        signs, used = np.sign(new), np.flatnonzero(new)
        scaled = columns[used] / np.sqrt(l2[used])[:, None]
        step = np.linalg.solve(np.eye(len(change)) + scaled.T @ scaled, -gradient)
        for halving in range(_MOST_HALVINGS):
            new, gradient = at(change + step)
            if not halving and (np.sign(new) == signs).all():
                return new
            # The dual cost is convex, so it is lower wherever it is still falling.
            if gradient @ step <= 0:
                break
            step /= 2
        change += step
    return new
