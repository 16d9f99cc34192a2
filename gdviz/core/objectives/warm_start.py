"""Quasi-Newton steps toward a logistic optimum, for tables on which a Hessian is dear.

The summary gives directions along which least squares is a round bowl. Log-loss is nearly round
along them too, so a few gradients get most of the way, and Newton's method has only to confirm it.
"""

import numpy as np

from gdviz.core.arrays import Vector
from gdviz.core.objectives.base import TOLERANCE, Objective
from gdviz.core.objectives.margins import Margins
from gdviz.support.progress import Progress

_FEWEST_ROWS_PER_TERM = 30


def warm_start(objective: Objective, rows: Margins, progress: Progress) -> Vector:
    """A θ that is likely to be near the optimum. Nothing depends on how near."""
    size = objective.size
    directions = objective.ridge.directions() * np.sqrt(rows.count)
    in_theta, in_weights = directions[:, :size], directions[:, size:]
    place, memory = np.zeros(len(directions)), list[tuple[Vector, Vector]]()

    def gradient(rows: Margins, place: Vector) -> Vector:
        slope: Vector = in_weights @ rows.gradient(place @ in_weights, progress)
        if objective.penalty.any():
            slope += in_theta @ (objective.penalty_diagonal * (place @ in_theta))
        return slope

    def largest(place: Vector) -> float:
        return float(np.abs(objective.coordinates.standardised(place @ in_theta)).max())

    # About the price of the Hessians that they replace.
    stages = [(rows, 8 + min(size // 6, 50), TOLERANCE / 4)]
    if rows.count // 30 > _FEWEST_ROWS_PER_TERM * size:
        stages.insert(0, (rows.thinned(rows.count // 30), 8, 0.01))
    for stage, passes, tolerance in stages:
        slope = gradient(stage, place)
        step = _inverse_hessian_times(-slope, memory)
        for _ in range(passes):
            if largest(step) <= tolerance * largest(place):
                place = place + step
                break
            new_slope = gradient(stage, place + step)
            before, after = slope @ step, new_slope @ step
            if not before < after:
                break
            if after > -before / 2:
                # It overshot, so go back to where the slope along it should be zero.
                step = step * before / (before - after)
                continue
            memory.append((step, new_slope - slope))
            place, slope = place + step, new_slope
            step = _inverse_hessian_times(-slope, memory)
    theta: Vector = place @ in_theta
    return theta


def _inverse_hessian_times(vector: Vector, memory: list[tuple[Vector, Vector]]) -> Vector:
    """By the L-BFGS recursion, from pairs of a step and the change in the gradient."""
    if not memory:
        # The curvature of log-loss is at most ¼ of that of least squares.
        return 4 * vector
    shares = []
    for step, change in reversed(memory):
        shares.append(step @ vector / (step @ change))
        vector = vector - shares[-1] * change
    step, change = memory[-1]
    vector = vector * (step @ change) / (change @ change)
    for (step, change), share in zip(memory, reversed(shares), strict=True):
        vector = vector + (share - change @ vector / (step @ change)) * step
    return vector
