"""What a rule with a velocity does on a quadratic cost, for many α and β at once.

Along each eigen-direction, a step multiplies the pair (error, velocity) by a 2 × 2 matrix.
"""

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.cost import Cost
from gdviz.core.reference import TOLERANCE, Reference
from gdviz.core.solvers.rules import UPDATE, Rule, State
from gdviz.support.progress import Progress

_CELLS_PER_DOUBLING = 8_000_000
_FEWEST_LOOKS, _MOST_LOOKS = 8, 1024


class _Bowl(Cost):
    """A quadratic in its own eigen-directions, with its optimum at zero."""

    def __init__(self, curvatures: Vector) -> None:
        self.size, self._curvatures = len(curvatures), curvatures

    def values(self, thetas: Matrix) -> Vector:
        return thetas**2 @ self._curvatures / 2

    def gradient(self, theta: Vector) -> Vector:
        return self._curvatures * theta


def _transitions(rule: Rule, curvatures: Vector, alphas: Vector, betas: Vector) -> Matrix:
    """2 × 2 × pairs × directions, found by taking the rule's step from (1, 0) and from (0, 1)."""
    unit = np.eye(2)[:, :, None, None] + np.zeros((len(alphas), len(curvatures)))
    error, velocity = unit
    state = State(_Bowl(curvatures), error, {UPDATE: velocity}, 2, alphas[:, None], betas[:, None])
    update = rule(state)[UPDATE]
    return np.array([error + update, update])


def shrink_factors(rule: Rule, curvatures: Vector, alphas: Vector, betas: Vector) -> Matrix:
    """What a step multiplies the error by in the long run: pairs × directions."""
    (a, b), (c, d) = _transitions(rule, curvatures, alphas, betas)
    half, determinant = np.abs(a + d) / 2, a * d - b * c
    spread = half**2 - determinant
    real, spiralling = half + np.sqrt(np.abs(spread)), np.sqrt(np.abs(determinant))
    return np.asarray(np.where(spread > 0, real, spiralling))


def steps_to_converge(
    rule: Rule,
    reference: Reference,
    start: Vector,
    alphas: Vector,
    betas: Vector,
    most: int,
    progress: Progress,
) -> Vector:
    """For each pair of α and β. Infinite past `most` steps, and NaN where it diverges.

    The first steps are taken singly, and later ones in strides that keep doubling. A stride may
    miss the moment at which a spiral first passes through the optimum, and so count too many.
    """
    curvature = reference.curvature
    bowl, first = _Bowl(curvature.values), curvature.axes @ (start - reference.optimum.theta)
    stable = shrink_factors(rule, curvature.values[[0, -1]], alphas, betas).max(axis=1) <= 1
    needed, going = np.where(stable, np.inf, np.nan), np.flatnonzero(stable)
    matrix = _transitions(rule, curvature.values, alphas[going], betas[going])
    pair = np.array([first, 0 * first])[:, None].repeat(len(going), axis=1)
    looks = np.clip(_CELLS_PER_DOUBLING // (pair[0].size + 1), _FEWEST_LOOKS, _MOST_LOOKS)
    # Only an error that costs next to nothing is worth the full test.
    low = TOLERANCE * max(
        reference.gaps(0 * start[None] + reference.origin)[0], reference.optimum.value
    )
    done, stride = 0, 1
    while len(going) and done <= most:
        progress("Counting steps", np.log1p(done) / np.log1p(most))
        arrived = bowl.values(pair[0]) <= low
        if arrived.any():
            arrived[arrived] = reference.is_negligible(pair[0, arrived] @ curvature.axes)
        if arrived.any():
            needed[going[arrived]] = done
            going, pair, matrix = going[~arrived], pair[:, ~arrived], matrix[:, :, ~arrived]
        if done >= 2 * looks * stride:
            matrix, stride = np.einsum("ij...,jk...->ik...", matrix, matrix), 2 * stride
        pair, done = np.einsum("ij...,j...->i...", matrix, pair), done + stride
    return needed
