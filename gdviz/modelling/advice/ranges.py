"""The spans over which α and λ are worth varying."""

from typing import NamedTuple

import numpy as np

from gdviz.modelling.advice.verdict import fastest_alpha
from gdviz.modelling.runs.problem import Problem
from gdviz.modelling.runs.run import Run


class AlphaRange(NamedTuple):
    low: float
    high: float
    largest: float | None = None
    """The largest stable α, where the curvature gives one."""
    smooth: float | None = None
    """The largest α that does not overshoot. This and `fastest` are for plain descent."""
    fastest: float | None = None


def alpha_range(run: Run) -> AlphaRange:
    reference, largest = run.reference, run.largest_alpha
    if largest is None or not reference.optimum.exists:
        return AlphaRange(run.options.alpha / 100, run.options.alpha * 100)
    span = AlphaRange(min(largest, 2 / reference.steepest) / 500, 4 * largest, largest)
    if not run.is_plain:
        return span
    return span._replace(smooth=reference.curvature.smooth_alpha, fastest=fastest_alpha(reference))


def lambda_range(problem: Problem) -> tuple[float, float]:
    """From a λ that changes next to nothing to one that leaves next to nothing."""
    training = problem.dataset.training
    spreads = (training.deviation / problem.reference.coordinates.scale)[~training.constant]
    squares = np.clip(spreads if len(spreads) else np.ones(1), 1e-40, 1e40) ** 2 * training.count
    return 1e-6 * float(squares.min()), 100 * float(squares.max())
