"""The optimum of a smooth cost on rows for one λ after another, each from the last."""

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.costs.from_rows import RowsCost
from gdviz.core.exact import solve
from gdviz.core.exact.chord import Chords
from gdviz.core.exact.warm_start import has_dear_hessians, near_optimum
from gdviz.support.progress import Progress, portion

_MANY_PARAMETERS = 200


def rows_path(unit: RowsCost, lambdas: Vector, progress: Progress) -> tuple[Matrix, Matrix]:
    """As rows of θ and of weights. `unit` has λ = 1.

    On a large table each is only near enough to compare one λ with another, while that is quicker.
    """
    several, chords = unit.loss.score_count > 1, Chords()
    # With many classes, one dense Hessian costs as much as a hundred gradients.
    by_gradients = several and unit.size > _MANY_PARAMETERS and not unit.blocks.is_sparse
    quick = unit.lambdas.all() if by_gradients else has_dear_hessians(unit)
    found: list[tuple[Vector, Vector]] = []
    for index, lam in enumerate(lambdas):
        watch = portion(progress, "Following λ", index, len(lambdas))
        cost, guess, near = (
            unit.with_lambdas(lam * unit.lambdas),
            found[-1][0] if found else None,
            None,
        )
        if quick and lam:
            search = near_optimum if by_gradients else chords.near_optimum
            near = search(cost, cost.usual_start if guess is None else guess, watch)
        if near is None:
            quick, optimum = False, solve(cost, watch, guess).optimum
            found.append((optimum.theta, optimum.weights))
        else:
            found.append((near, cost.coordinates.weights(near)))
    thetas, weights = map(np.array, zip(*found, strict=True))
    return thetas, weights
