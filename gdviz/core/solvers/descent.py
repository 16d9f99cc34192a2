"""Gradient descent, and its relatives that remember earlier gradients."""

from collections import deque

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.cost import QuadraticCost
from gdviz.core.solvers.solver import Report, Setup, Solver

_MILD_CONDITION = 100
_SINGLE_STEPS = 32
"""A power of two."""
_MOST_TERMS_FOR_MANY_STEPS = 256
_CELLS_AT_ONCE = 4096


def _descend(setup: Setup, report: Report) -> None:
    cost, _, theta, options = setup
    steady = options.schedule == "constant" and cost.size <= _MOST_TERMS_FOR_MANY_STEPS
    last_single_step = max(options.alpha_changes, default=(0,))[0] + _SINGLE_STEPS
    recent = deque[Vector](maxlen=_SINGLE_STEPS)
    for step, alpha in options.step_sizes():
        theta = theta - alpha * cost.gradient(theta)
        report(theta, step)
        recent.append(theta)
        if step == last_single_step and steady and isinstance(cost, QuadraticCost):
            _many_steps_at_once(cost, np.array(recent), alpha, step, report)


def _many_steps_at_once(
    cost: QuadraticCost, thetas: Matrix, alpha: float, step: int, report: Report
) -> None:
    """The same iterates as single steps make, 14 times as fast on a long run.

    On a quadratic cost, n steps take any θ to θ − Mₙ·∇J(θ), where M₁ = α and M₂ₙ = 2Mₙ − Mₙ·H·Mₙ.
    So the last n iterates give the next n in one product.
    """
    hessian, right_side = cost.normal_equation
    multiplier, n = alpha * np.eye(cost.size), 1
    while True:
        while n < len(thetas):
            multiplier, n = 2 * multiplier - multiplier @ hessian @ multiplier, 2 * n
        later = thetas - (thetas @ hessian - right_side) @ multiplier
        step += n
        report(later, step)
        thetas = np.vstack([thetas, later]) if later.size < _CELLS_AT_ONCE else later


def _momentum(setup: Setup, report: Report) -> None:
    cost, _, theta, options = setup
    velocity = np.zeros_like(theta)
    for step, alpha in options.step_sizes():
        velocity = options.momentum * velocity - alpha * cost.gradient(theta)
        theta = theta + velocity
        report(theta, step)


def _nesterov(setup: Setup, report: Report) -> None:
    cost, _, theta, options = setup
    velocity = np.zeros_like(theta)
    for step, alpha in options.step_sizes():
        look_ahead = options.momentum * velocity
        velocity = look_ahead - alpha * cost.gradient(theta + look_ahead)
        theta = theta + velocity
        report(theta, step)


def _adam(setup: Setup, report: Report) -> None:
    cost, _, theta, options = setup
    beta1, beta2 = options.momentum, 0.999
    mean, square = np.zeros_like(theta), np.zeros_like(theta)
    # The usual ε of 1e-8 would swamp the gradient of a target measured in small units.
    epsilon = 1e-8 * np.abs(cost.gradient(theta)).max() + 1e-300
    for step, alpha in options.step_sizes():
        gradient = cost.gradient(theta)
        mean = beta1 * mean + (1 - beta1) * gradient
        square = beta2 * square + (1 - beta2) * gradient**2
        spread = np.sqrt(square / (1 - beta2**step)) + epsilon
        theta = theta - alpha / (1 - beta1**step) * mean / spread
        report(theta, step)


def _descent_alpha(setup: Setup) -> float:
    reference = setup.reference
    # A well-conditioned cost is quick at any sensible α, so its path may as well be smooth.
    if setup.cost.is_quadratic and reference.curvature.condition < _MILD_CONDITION:
        return 0.9 / reference.steepest
    return min(1.9 / reference.steepest, reference.curvature.fastest_alpha)


def _adam_alpha(setup: Setup) -> float:
    # Adam moves each θⱼ by about α a step, so α takes its size from a step of plain descent.
    step = np.abs(setup.cost.gradient(np.zeros(setup.cost.size))).max() / setup.reference.steepest
    return 0.3 * float(step) or 0.1


def _descent_limit(setup: Setup) -> float:
    return setup.reference.curvature.largest_alpha


def _momentum_limit(setup: Setup) -> float:
    return _descent_limit(setup) * (1 + setup.options.momentum)


GRADIENT_DESCENT = Solver(
    "Gradient descent",
    "θ ← θ − α·∇J(θ)",
    _descend,
    auto_alpha=_descent_alpha,
    largest_alpha=_descent_limit,
    is_plain=True,
)
MOMENTUM = Solver(
    "Momentum",
    "v ← β·v − α·∇J(θ);  θ ← θ + v",
    _momentum,
    auto_alpha=lambda setup: 1 / setup.reference.steepest,
    largest_alpha=_momentum_limit,
    options=("momentum",),
)
NESTEROV = Solver(
    "Nesterov",
    "v ← β·v − α·∇J(θ + β·v);  θ ← θ + v",
    _nesterov,
    auto_alpha=lambda setup: 0.9 / setup.reference.steepest,
    largest_alpha=lambda setup: _momentum_limit(setup) / (1 + 2 * setup.options.momentum),
    options=("momentum",),
)
ADAM = Solver(
    "Adam",
    "θ ← θ − α·m / (√v + ε), with m and v the running means of ∇J and ∇J²",
    _adam,
    auto_alpha=_adam_alpha,
    options=("momentum",),
)
