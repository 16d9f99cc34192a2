"""The spans over which α, λ and the step limit are worth varying."""

import math
from typing import NamedTuple

import numpy as np

from gdviz.modelling.problem import Problem
from gdviz.modelling.run import Run
from gdviz.modelling.verdict import fastest_alpha

# A few seconds of descent.
_MOST_STEPS, _MOST_CELLS = 500_000, 1e10


class AlphaRange(NamedTuple):
    low: float
    high: float
    largest: float | None = None
    """The largest stable α, where the curvature gives one."""
    smooth: float | None = None
    """The largest α that does not overshoot. This and `fastest` are for plain descent."""
    fastest: float | None = None


def alpha_range(run: Run) -> AlphaRange:
    objective, largest = run.objective, run.largest_alpha
    if largest is None or not objective.optimum.exists:
        return AlphaRange(run.options.alpha / 100, run.options.alpha * 100)
    span = AlphaRange(min(largest, 2 / objective.steepest) / 500, 4 * largest, largest)
    if run.solver_name != "gd":
        return span
    return span._replace(smooth=objective.curvature.smooth_alpha, fastest=fastest_alpha(objective))


def lambda_range(problem: Problem) -> tuple[float, float]:
    """From a λ that changes next to nothing to one that leaves next to nothing."""
    training = problem.dataset.training
    spreads = (training.deviation / problem.objective.coordinates.scale)[~training.constant]
    squares = np.clip(spreads if len(spreads) else np.ones(1), 1e-40, 1e40) ** 2 * training.count
    return 1e-6 * float(squares.min()), 100 * float(squares.max())


def ample_limit(run: Run) -> int:
    """The step limit of plain descent, raised to what it needs if that is quickly done."""
    objective, limit = run.objective, run.settings.max_iter
    needed = (
        1.05 * objective.steps_needed(run.options.alpha, run.start) if objective.quadratic else 0
    )
    if limit < needed <= min(_MOST_STEPS, _MOST_CELLS / objective.size**2):
        return math.ceil(needed / limit) * limit
    return limit
