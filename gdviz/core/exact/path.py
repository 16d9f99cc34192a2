"""The optimum of a smooth cost on rows for one λ after another, each from the last."""

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.costs.from_rows import RowsCost
from gdviz.core.exact import solve
from gdviz.core.exact.newton.chord import Chords
from gdviz.support.progress import Progress, portion

# Rows × terms². Below this, exact optima take no longer.
_SMALL_HESSIAN = 2e5


def rows_path(unit: RowsCost, lambdas: Vector, progress: Progress) -> tuple[Matrix, Matrix]:
    """As rows of θ and of weights. `unit` has λ = 1.

    On a large table each is only near enough to compare one λ with another, while that is quicker.
    """
    quick, chords = unit.count * unit.size**2 > _SMALL_HESSIAN, Chords()
    found: list[tuple[Vector, Vector]] = []
    for index, lam in enumerate(lambdas):
        watch = portion(progress, "Following λ", index, len(lambdas))
        cost, near = unit.with_lambdas(lam * unit.lambdas), None
        guess = found[-1][0] if found else None
        start = cost.usual_start if guess is None else guess
        if quick and lam:
            # At the last optimum, the loss's gradient balanced the last penalty's.
            pull = (lam - lambdas[index - 1]) * unit.penalty.gradient(start) if index else None
            near = chords.near_optimum(cost, start, watch, known_gradient=pull)
        if near is None:
            quick, optimum = False, solve(cost, watch, guess).optimum
            found.append((optimum.theta, optimum.weights))
        else:
            found.append((near, cost.coordinates.weights(near)))
    thetas, weights = map(np.array, zip(*found, strict=True))
    return thetas, weights
