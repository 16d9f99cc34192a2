"""Mini-batch stochastic gradient descent: the one solver of least squares that reads rows."""

from collections.abc import Callable, Iterator

import numpy as np

from gdviz.core.arrays import Indices, Matrix, Vector
from gdviz.core.numerics.parallel import over_blocks
from gdviz.core.objectives.base import Objective
from gdviz.core.solvers.descent import alphas
from gdviz.core.solvers.solver import Report, Solver, SolverOptions

_CELLS_BUILT_AT_ONCE = 2**17
_MOST_CELLS_COPIED = 2**26


def _row_source(objective: Objective) -> Callable[[Indices], Matrix]:
    """Scaled rows by position. A copy that holds each row in one piece is far quicker to read."""
    design, build = objective.training.design, objective.coordinates.scaled_rows
    table_cells = design.count * (len(design.columns) + 1)
    if design.count * objective.size > min(2 * table_cells, _MOST_CELLS_COPIED):
        return build
    copy = np.empty((design.count, objective.size))
    list(over_blocks(lambda span: np.copyto(copy[span], build(span)), design.spans()))
    return lambda positions: copy.take(positions, axis=0)


def _batches(objective: Objective, options: SolverOptions) -> Iterator[tuple[Matrix, Vector]]:
    """Scaled rows and their targets. Each epoch takes every row once, in a new order."""
    rows_at, design = _row_source(objective), objective.training.design
    size = min(options.batch_size, design.count)
    stride = size * max(_CELLS_BUILT_AT_ONCE // (size * objective.size), 1)
    random = np.random.default_rng(options.seed)
    while True:
        order = random.permutation(design.count)
        for start in range(0, design.count, stride):
            picked = order[start : start + stride]
            if stride == size:
                # The order within one batch does not matter, and memory is read faster in order.
                picked.sort()
            rows, targets = rows_at(picked), design.targets(picked)
            for first in range(0, len(rows), size):
                yield rows[first : first + size], targets[first : first + size]


def _descend(objective: Objective, theta: Vector, options: SolverOptions, report: Report) -> None:
    count, seen = objective.training.count, 0
    size, penalised = min(options.batch_size, count), objective.penalty.any()
    batches = _batches(objective, options)
    for (step, alpha), (rows, targets) in zip(alphas(options), batches, strict=False):
        # An epoch's short last batch takes a short step, so that every row weighs the same.
        rate = alpha / (1 + options.decay * (step - 1)) / size
        pull = objective.residuals(rows.dot(theta), targets).dot(rows)
        if penalised:
            pull += len(rows) * objective.penalty_diagonal * theta
        theta = theta - rate * pull
        seen += len(rows)
        report(theta, seen / count)


def _alpha(objective: Objective, options: SolverOptions) -> float:
    """A batch can be much steeper than all the rows together, by its most extreme row."""
    typical = np.sum(objective.gram_root**2)
    rows = (typical + objective.longest_row / 3) * (1.0 if objective.quadratic else 0.25)
    return 0.5 / (
        objective.steepest + float(rows) / min(options.batch_size, objective.training.count)
    )


STOCHASTIC = Solver(
    "Mini-batch SGD",
    "θ ← θ − α/(1 + decay·t)·∇J of one batch",
    _descend,
    auto_alpha=_alpha,
    options=("batch_size", "decay", "seed"),
)
