"""The spans over which α, β and λ are worth varying."""

from typing import Literal, NamedTuple

import numpy as np

from gdviz.core.arrays import column_norms
from gdviz.core.solvers.forecast import shrink_factors
from gdviz.modelling.advice.trials import known_fastest
from gdviz.modelling.advice.verdict import fastest_alpha
from gdviz.modelling.runs.problem import Problem
from gdviz.modelling.runs.run import FitRun, Run

_BETAS = np.append(np.arange(99) / 100, np.arange(990, 1000) / 1000)


class Band(NamedTuple):
    upto: float
    name: str
    tone: Literal["good", "warning", "bad"]


class AlphaRange(NamedTuple):
    low: float
    high: float
    bands: tuple[Band, ...] = ()
    """From the lowest. Each name holds of every α within its band."""
    fastest: float | None = None
    """For plain descent, where it is known. Unless the cost is quadratic, the verdict finds it."""


def alpha_range(run: Run) -> AlphaRange:
    reference, largest = run.reference, run.largest_alpha
    if largest is None or not reference.optimum.exists:
        return AlphaRange(run.options.alpha / 100, run.options.alpha * 100)
    if not (run.cost.is_quadratic or isinstance(run, FitRun)):
        # On a surface, what α does depends on which minimum it meets.
        return AlphaRange(largest / 500, 50 * largest)
    span = AlphaRange(min(largest, 2 / reference.steepest) / 500, 4 * largest)
    if run.options.schedule != "constant":
        return span
    if run.cost.is_quadratic:
        diverges = Band(span.high, "diverges", "bad")
        if not run.is_plain:
            return span._replace(bands=(Band(largest, "stable", "good"), diverges))
        smooth = Band(reference.curvature.smooth_alpha, "smooth", "good")
        bands = smooth, Band(largest, "overshoots", "warning"), diverges
        return span._replace(bands=bands, fastest=fastest_alpha(reference))
    # The curvature at the optimum says only what happens near it.
    restless = Band(span.high, "cannot settle", "bad")
    descends = run.is_plain or run.solver.same_as == "gd"
    if descends and isinstance(run, FitRun) and run.cost.loss.largest_curvature:
        safe = Band(2 / reference.steepest, "always falls", "good")
        bands, tried = (safe, Band(largest, "may jump", "warning"), restless), known_fastest(run)
        return span._replace(bands=bands, fastest=tried.alpha if tried else None)
    return span._replace(bands=(Band(largest, "can settle", "good"), restless))


def best_momentum(run: Run) -> float | None:
    """The β that shrinks the error fastest near the optimum, with this solver and α."""
    rule, reference = run.solver.rule, run.reference
    predictable = run.cost.is_quadratic or isinstance(run, FitRun)
    steady = run.solver.has_velocity and run.options.schedule == "constant"
    if not (rule and steady and predictable and reference.optimum.exists):
        return None
    alphas = np.full(len(_BETAS), run.options.alpha_at(run.options.max_iter))
    factors = shrink_factors(rule, reference.curvature.values[[0, -1]], alphas, _BETAS).max(axis=1)
    return float(_BETAS[factors.argmin()]) if factors.min() < 1 else None


def lambda_range(problem: Problem) -> tuple[float, float]:
    """From a λ that changes next to nothing to one that leaves next to nothing."""
    training = problem.dataset.training
    spreads = (training.deviation / problem.reference.coordinates.scale)[~training.constant]
    squares = np.clip(spreads if len(spreads) else np.ones(1), 1e-40, 1e40) ** 2 * training.count
    low, high = 1e-6 * float(squares.min()), 100 * float(squares.max())
    # No slope of the loss at θ = 0 is steeper than a term's length times the target's.
    lengths = column_norms(training.raw_factor) / problem.reference.coordinates.scale
    steepest = lengths[lengths > 0] * np.linalg.norm(training.target_factor)
    if not ((l1_ratio := problem.settings.l1_ratio) and steepest.any()):
        return low, high
    low = min(1e-4 * float(steepest.min()), 100 * low if l1_ratio < 1 else np.inf)
    return low, 2 * float(steepest.max()) / max(l1_ratio, 1e-3)
