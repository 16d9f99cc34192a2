"""Gradient descent, and its relatives that remember earlier gradients."""

import itertools
from collections import deque
from collections.abc import Iterator
from typing import cast

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.objectives.base import Objective
from gdviz.core.objectives.linear import Linear
from gdviz.core.solvers.solver import Report, Solver, SolverOptions

_MILD_CONDITION = 100
_SINGLE_STEPS = 32
"""A power of two."""
_MOST_TERMS_TO_LEAP = 256
_CELLS_PER_LEAP = 4096


def alphas(options: SolverOptions) -> Iterator[tuple[int, float]]:
    """Each step's number, from 1, and its α."""
    alpha, changes = options.alpha, dict(options.alpha_changes)
    for done in itertools.count():
        alpha = changes.get(done, alpha)
        yield done + 1, alpha


def _descend(objective: Objective, theta: Vector, options: SolverOptions, report: Report) -> None:
    can_leap = isinstance(objective, Linear) and objective.size <= _MOST_TERMS_TO_LEAP
    last_change = max(options.alpha_changes, default=(0,))[0]
    recent = deque[Vector](maxlen=_SINGLE_STEPS)
    for step, alpha in alphas(options):
        theta = theta - alpha * objective.gradient(theta)
        report(theta, step)
        recent.append(theta)
        if can_leap and step == last_change + _SINGLE_STEPS:
            _leap(cast(Linear, objective), np.array(recent), alpha, step, report)


def _leap(objective: Linear, thetas: Matrix, alpha: float, step: int, report: Report) -> None:
    """The same iterates as single steps make, hundreds at a time.

    On a quadratic cost, n steps take any θ to θ − Mₙ·∇J(θ), where M₁ = α and M₂ₙ = 2Mₙ − Mₙ·H·Mₙ.
    So the last n iterates give the next n in one product.
    """
    hessian, pull = objective.normal_equation
    reach, covered = alpha * np.eye(objective.size), 1
    while True:
        while covered < len(thetas):
            reach, covered = 2 * reach - reach @ hessian @ reach, 2 * covered
        later = thetas - (thetas @ hessian - pull) @ reach
        step += covered
        report(later, step)
        thetas = np.vstack([thetas, later]) if later.size < _CELLS_PER_LEAP else later


def _momentum(objective: Objective, theta: Vector, options: SolverOptions, report: Report) -> None:
    velocity = np.zeros_like(theta)
    for step, alpha in alphas(options):
        velocity = options.momentum * velocity - alpha * objective.gradient(theta)
        theta = theta + velocity
        report(theta, step)


def _nesterov(objective: Objective, theta: Vector, options: SolverOptions, report: Report) -> None:
    velocity = np.zeros_like(theta)
    for step, alpha in alphas(options):
        coasting = options.momentum * velocity
        velocity = coasting - alpha * objective.gradient(theta + coasting)
        theta = theta + velocity
        report(theta, step)


def _adam(objective: Objective, theta: Vector, options: SolverOptions, report: Report) -> None:
    first, second = options.momentum, 0.999
    mean, square = np.zeros_like(theta), np.zeros_like(theta)
    # The usual ε of 1e-8 would swamp the gradient of a target measured in small units.
    epsilon = 1e-8 * np.abs(objective.gradient(theta)).max() + 1e-300
    for step, alpha in alphas(options):
        gradient = objective.gradient(theta)
        mean = first * mean + (1 - first) * gradient
        square = second * square + (1 - second) * gradient**2
        spread = np.sqrt(square / (1 - second**step)) + epsilon
        theta = theta - alpha / (1 - first**step) * mean / spread
        report(theta, step)


def _descent_alpha(objective: Objective, options: SolverOptions) -> float:
    # A round bowl is quick at any sensible α, so its path may as well be smooth.
    mild = objective.quadratic and objective.curvature.condition < _MILD_CONDITION
    if mild:
        return 0.9 / objective.steepest
    return min(1.9 / objective.steepest, objective.curvature.fastest_alpha)


def _adam_alpha(objective: Objective, options: SolverOptions) -> float:
    # Adam moves each θⱼ by about α a step, so α takes its size from a step of plain descent.
    step = np.abs(objective.gradient(np.zeros(objective.size))).max() / objective.steepest
    return 0.3 * float(step) or 0.1


GRADIENT_DESCENT = Solver(
    "Gradient descent",
    "θ ← θ − α·∇J(θ)",
    _descend,
    auto_alpha=_descent_alpha,
    largest_alpha=lambda objective, _: objective.curvature.largest_alpha,
)
MOMENTUM = Solver(
    "Momentum",
    "v ← β·v − α·∇J(θ);  θ ← θ + v",
    _momentum,
    auto_alpha=lambda objective, _: 1 / objective.steepest,
    largest_alpha=lambda objective, t: objective.curvature.largest_alpha * (1 + t.momentum),
    options=("momentum",),
)
NESTEROV = Solver(
    "Nesterov",
    "v ← β·v − α·∇J(θ + β·v);  θ ← θ + v",
    _nesterov,
    auto_alpha=lambda objective, _: 0.9 / objective.steepest,
    largest_alpha=lambda objective, t: (
        objective.curvature.largest_alpha * (1 + t.momentum) / (1 + 2 * t.momentum)
    ),
    options=("momentum",),
)
ADAM = Solver(
    "Adam",
    "θ ← θ − α·m / (√v + ε), with m and v the running means of ∇J and ∇J²",
    _adam,
    auto_alpha=_adam_alpha,
    options=("momentum",),
)
