"""A start for Newton's method, on tables where its first steps from zero would be dear."""

from itertools import islice

from gdviz.core.arrays import Vector
from gdviz.core.costs.from_rows import RowsCost
from gdviz.core.exact.newton.by_gradients import GradientSearch
from gdviz.core.exact.newton.chord import Chords
from gdviz.core.exact.newton.steps import Newton
from gdviz.core.exact.squares.ridge import RidgeFit, solve_ridge
from gdviz.support.progress import Progress

# Rows × terms², which is about what a Hessian takes.
_DEAR_HESSIAN = 2e7
# Up to this many, a pass for the Hessian takes about three for the gradient.
_FEW_TERMS = 40
_FEW_THETAS, _MANY_THETAS = 200, 1000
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
        return GradientSearch(cost, ridge, start, progress).descend(passes)
    rows = max(cost.count // _ROWS_PER_SAMPLED_ROW, 30 * cost.size)
    sample, chords = cost.sampled(rows), Chords()
    if (rough := chords.near_optimum(sample, start, progress, _ROUGHLY)) is not None:
        chords.renew(sample, rough, progress)
        near = chords.near_optimum(cost, rough, progress)
        return rough if near is None else near
    points = Newton(sample, ridge, progress).points(start)
    *_, last = islice(points, _STEPS_ON_THE_SAMPLE)
    return last.position[: cost.size]


def by_gradients_alone(cost: RowsCost, progress: Progress) -> list[tuple[Vector, float]] | None:
    """The optimum and its value, if every term is penalised and Hessians would take far longer."""
    several = cost.loss.score_count > 1
    # One score's Hessian is quick from codes.
    dear = cost.size > _MANY_THETAS / (1 + several) and (several or not cost.blocks.is_sparse)
    basis = cost.training.design.basis
    if not (dear and cost.lambdas.all()) or basis.has_centred_powers:
        return None
    curvature = _USUAL_CURVATURE if cost.loss.largest_curvature else cost.row_weight
    ridge = solve_ridge(cost.coordinates.single, cost.lambdas / curvature, progress)
    search = GradientSearch(cost, ridge, cost.usual_start, progress)
    search.descend(passes := cost.size // 5)
    return [(search.theta, search.value)] if search.finish(passes) else None
