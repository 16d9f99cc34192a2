"""Mini-batch stochastic gradient descent."""

from typing import cast

from gdviz.core.arrays import Vector
from gdviz.core.cost import BatchedCost
from gdviz.core.solvers.solver import Report, Setup, Solver


def batch_update(alpha: float, size: int, gradient_sum: Vector) -> Vector:
    """An epoch's short last batch takes a short step, so that every row weighs the same."""
    return -alpha / size * gradient_sum


def _descend(setup: Setup, report: Report) -> None:
    cost, theta, options = cast(BatchedCost, setup.cost), setup.start, setup.options
    size, seen = min(options.batch_size, cost.count), 0
    batches = cost.batches(size, options.seed)
    for (_, alpha), (rows, gradient_sum) in zip(options.step_sizes(), batches, strict=False):
        theta = theta + batch_update(alpha, size, gradient_sum(theta))
        seen += rows
        report(theta, seen / cost.count)


def _alpha(setup: Setup) -> float:
    """A batch can be much steeper than all the rows together, by its most extreme row."""
    cost = cast(BatchedCost, setup.cost)
    extra = cost.row_curvature / min(setup.options.batch_size, cost.count)
    return 0.5 / (setup.steepest() + extra)


STOCHASTIC = Solver(
    "Mini-batch SGD",
    "θ ← θ − α·∇J of one batch",
    _descend,
    r"\theta \leftarrow \theta - \alpha\,\nabla J_{\mathrm{batch}}(\theta)",
    needs=BatchedCost,
    auto_alpha=_alpha,
    options=("batch_size", "seed"),
    schedule="inverse",
    is_noisy=True,
)
