"""A start for Newton's method, on tables where its first steps from zero would be dear."""

from collections.abc import Callable
from itertools import islice

import numpy as np

from gdviz.core.arrays import Vector
from gdviz.core.costs.from_rows import RowsCost
from gdviz.core.exact.chord import Chords
from gdviz.core.exact.newton import Newton, first_directions
from gdviz.core.exact.squares.ridge import RidgeFit, solve_ridge
from gdviz.core.reference import TOLERANCE
from gdviz.support.progress import Progress

# Rows × terms², which is about what a Hessian takes.
_DEAR_HESSIAN = 2e7
# Up to this many, a pass for the Hessian takes about three for the gradient.
_FEW_TERMS = 40
_FEW_THETAS = 200
_ROUGHLY = 3e-3
_ROWS_PER_SAMPLED_ROW = 20
_MANY_ROWS_EACH = 500
_STEPS_ON_THE_SAMPLE = 6
# Of a class's loss in its own score, where least squares has 1.
_USUAL_CURVATURE = 0.03


def has_dear_hessians(cost: RowsCost) -> bool:
    return cost.count * cost.size**2 > _DEAR_HESSIAN


def warm_start(cost: RowsCost, ridge: RidgeFit, start: Vector, progress: Progress) -> Vector:
    """A θ that is likely to be near the optimum. Nothing depends on how near."""
    # Working out formulas is most of any pass, so a few Hessians beat many gradients.
    dear_passes = cost.training.design.basis.chosen and cost.count > _MANY_ROWS_EACH * cost.size
    if cost.blocks.is_sparse:
        near = Chords().near_optimum(cost, start, progress)
        return start if near is None else near
    few = cost.coordinates.single.size <= _FEW_TERMS and cost.size <= _FEW_THETAS
    if not (few or dear_passes):
        # The budget is about the price of the Hessians that the passes replace.
        passes = 12 + min(cost.size // 6, 50)
        return _by_quasi_newton(cost, ridge, start, passes, progress)[0]
    rows = max(cost.count // _ROWS_PER_SAMPLED_ROW, 30 * cost.size)
    sample, chords = cost.sampled(rows), Chords()
    if (rough := chords.near_optimum(sample, start, progress, _ROUGHLY)) is not None:
        chords.renew(sample, rough, progress)
        near = chords.near_optimum(cost, rough, progress)
        return rough if near is None else near
    points = Newton(sample, ridge, progress).points(start)
    *_, last = islice(points, _STEPS_ON_THE_SAMPLE)
    return last.position[: cost.size]


def near_optimum(cost: RowsCost, start: Vector, progress: Progress) -> Vector | None:
    """Near enough to compare one λ with another, if that is quicker without a Hessian."""
    ridge = solve_ridge(cost.coordinates.single, cost.lambdas / _USUAL_CURVATURE, progress)
    theta, slope = _by_quasi_newton(cost, ridge, start, cost.size // 2, progress)
    return theta if slope < TOLERANCE / 10 else None


def _by_quasi_newton(
    cost: RowsCost, ridge: RidgeFit, start: Vector, passes: int, progress: Progress
) -> tuple[Vector, float]:
    """SciPy's L-BFGS, along the directions that make the Hessian of least squares the identity.

    That of another loss is well conditioned along them too, so a few gradients go far. It
    gives the θ that it reached, and the steepest slope that is left there.
    """
    from scipy import optimize

    # Its type stubs reject a cost that returns its gradient too.
    minimize: Callable[..., optimize.OptimizeResult] = optimize.minimize
    directions = first_directions(cost, ridge)
    in_theta, in_weights = directions[:, : cost.size], directions[:, cost.size :]
    first_weights = cost.coordinates.weights(start)
    # Its tolerance is absolute, and the cost of counts grows with their size.
    unit = 1.0 if cost.loss.largest_curvature else cost.row_weight

    def evaluate(point: Vector) -> tuple[float, Vector]:
        theta, weights = start + point @ in_theta, first_weights + point @ in_weights
        value, slope = cost.blocks.value_and_gradient(cost.loss, weights, progress)
        slope = in_weights @ slope + in_theta @ cost.penalty.gradient(theta)
        return float(value + cost.penalty.values(theta)) / unit, slope / unit

    options = {"maxfun": passes, "maxcor": min(passes, 62), "gtol": TOLERANCE / 100, "ftol": 0.0}
    found = minimize(
        evaluate, np.zeros(len(directions)), jac=True, method="L-BFGS-B", options=options
    )
    return start + found.x @ in_theta, float(np.abs(found.jac).max())
