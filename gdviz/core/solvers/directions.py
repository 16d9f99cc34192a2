"""The direction d and the length s of a line search's step, which SciPy does not tell.

They are recovered from the iterates. Where that fails, nothing is given.
"""

from collections.abc import Callable

import numpy as np

from gdviz.core.arrays import Matrix, Vector, column_norms, or_one
from gdviz.core.solvers.rules import Move

DIRECTION, LENGTH = "d", "s"

Gradients = Callable[[int], Vector]
"""∇J at an iteration."""
Recovery = Callable[[Matrix, Gradients], Move]
"""From every θ so far, the quantities of the step to the last."""

_PARALLEL = 1e-4


def along(direction: Vector, update: Vector) -> Move:
    """d and s, if the update is a step along this direction."""
    length = update @ direction / (direction @ direction)
    miss = np.linalg.norm(update - length * direction)
    parallel = length > 0 and miss <= _PARALLEL * np.linalg.norm(update)
    return {DIRECTION: update / length, LENGTH: np.array([length])} if parallel else {}


def conjugate(thetas: Matrix, gradients: Gradients) -> Move:
    def shares(at: int) -> Vector:
        """Of −∇J and of the step before, in the step from an iteration."""
        update = thetas[at + 1] - thetas[at]
        parts = np.column_stack([-gradients(at), thetas[at] - thetas[max(at - 1, 0)]])
        norms = or_one(column_norms(parts))
        found, _, rank, _ = np.linalg.lstsq(parts / norms, update, rcond=1e-9)
        return np.asarray(found / norms if rank > min(at, 1) else found * np.nan)

    at = len(thetas) - 2
    length, carried = shares(at)
    before = shares(at - 1)[0] if at else 0.0
    # A β of rounding noise is a restart.
    beta = round(carried * before / length, 9)
    kept = carried / length * (thetas[at] - thetas[at - 1]) if beta else 0 * thetas[at]
    found = along(kept - gradients(at), thetas[at + 1] - thetas[at])
    return {"β": np.array([beta]), "β·d": kept, **found} if found else {}


def quasi_newton(memory: int | None, thetas: Matrix, gradients: Gradients) -> Move:
    """With a limited memory, the first estimate of H⁻¹ is scaled to the last step."""
    from scipy.optimize import LbfgsInvHessProduct

    at = len(thetas) - 2
    update, first = thetas[-1] - thetas[-2], max(at - (memory or at), 0)
    if at:
        steps = np.diff(thetas[first:-1], axis=0)
        changes = np.diff([gradients(k) for k in range(first, at + 1)], axis=0)
        scale = steps[-1] @ changes[-1] / (changes[-1] @ changes[-1]) if memory else 1.0
        inverse = LbfgsInvHessProduct(steps, scale * changes)
        if found := along(-scale * inverse.matvec(gradients(at)), update):
            return found
    return along(-gradients(at), update)
