"""Gradient descent, and its relatives that keep a velocity."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.cost import Cost, QuadraticCost
from gdviz.core.curvature import Curvature
from gdviz.core.reference import Reference
from gdviz.core.solvers import rules
from gdviz.core.solvers.solver import Report, Setup, Solver, follow, stepping

_MILD_CONDITION = 100
_SINGLE_STEPS = 32
"""A power of two."""
_FEW_TERMS = 256
_CELLS_AT_ONCE, _STEPS_AT_ONCE = 4096, 128


def _descend(setup: Setup, report: Report) -> None:
    cost, options = setup.cost, setup.options
    last_single_step = max(options.alpha_changes, default=(0,))[0] + _SINGLE_STEPS
    steady = options.schedule == "constant" and options.max_iter > last_single_step + _SINGLE_STEPS
    recent = deque[Vector](maxlen=_SINGLE_STEPS)
    for step, theta in follow(rules.descent, setup):
        report(theta, step)
        recent.append(theta)
        if step == last_single_step and steady and isinstance(cost, QuadraticCost):
            # An unstable α would blow up each iterate's rounding apart from its neighbours'.
            if (alpha := options.alpha_at(step)) >= _descent_limit(setup):
                continue
            if cost.size <= _FEW_TERMS:
                batches = _by_doubling(*cost.normal_equation, np.array(recent), alpha)
            else:
                batches = _along_axes(cost, setup.reference.curvature, theta, alpha)
            for later in batches:
                report(later, step := step + len(later))


def _by_doubling(
    hessian: Matrix, right_side: Vector, thetas: Matrix, alpha: float
) -> Iterator[Matrix]:
    """The same iterates as single steps make after these, 14 times as fast on a long run.

    On a quadratic cost, n steps take any θ to θ − Mₙ·∇J(θ), where M₁ = α and M₂ₙ = 2Mₙ − Mₙ·H·Mₙ.
    So the last n iterates give the next n in one product.
    """
    multiplier, n = alpha * np.eye(len(hessian)), 1
    while True:
        while n < len(thetas):
            multiplier, n = 2 * multiplier - multiplier @ hessian @ multiplier, 2 * n
        yield (later := thetas - (thetas @ hessian - right_side) @ multiplier)
        thetas = np.vstack([thetas, later]) if thetas.size < _CELLS_AT_ONCE else later


def _along_axes(cost: Cost, curvature: Curvature, theta: Vector, alpha: float) -> Iterator[Matrix]:
    """The same for many terms. Along an axis of curvature c, a step is 1 − α·c times the last."""

    def distances(values: Vector) -> Matrix:
        return alpha * np.cumsum((1 - alpha * values) ** np.arange(_STEPS_AT_ONCE)[:, None], axis=0)

    while True:
        yield (later := theta - curvature.scaled(cost.gradient(theta), distances))
        theta = later[-1]


def descent_alpha(cost: Cost, reference: Reference, start: Vector) -> float:
    # A well-conditioned cost is quick at any sensible α, so its path may as well be smooth.
    if cost.is_quadratic and reference.curvature.condition < _MILD_CONDITION:
        return 0.9 / reference.steepest
    return min(1.9 / reference.steepest_from(start), reference.curvature.fastest_alpha)


def _descent_limit(setup: Setup) -> float:
    return setup.reference.curvature.largest_alpha


def _momentum_limit(setup: Setup) -> float:
    return _descent_limit(setup) * (1 + setup.options.momentum)


GRADIENT_DESCENT = Solver(
    "Gradient descent",
    "θ ← θ − α·∇J(θ)",
    _descend,
    r"\theta \leftarrow \theta - \alpha\,\nabla J(\theta)",
    rules.descent,
    auto_alpha=lambda setup: descent_alpha(setup.cost, setup.reference, setup.start),
    largest_alpha=_descent_limit,
    is_plain=True,
)
MOMENTUM = Solver(
    "Momentum",
    "v ← β·v − α·∇J(θ);  θ ← θ + v",
    stepping(rules.momentum),
    r"v \leftarrow \beta v - \alpha\,\nabla J(\theta);\quad \theta \leftarrow \theta + v",
    rules.momentum,
    auto_alpha=lambda setup: 1 / setup.steepest(coasting=True),
    largest_alpha=_momentum_limit,
    options=("momentum",),
    has_velocity=True,
)
NESTEROV = Solver(
    "Nesterov",
    "v ← β·v − α·∇J(θ + β·v);  θ ← θ + v",
    stepping(rules.nesterov),
    r"v \leftarrow \beta v - \alpha\,\nabla J(\theta + \beta v);\quad "
    r"\theta \leftarrow \theta + v",
    rules.nesterov,
    auto_alpha=lambda setup: 0.9 / setup.steepest(coasting=True),
    largest_alpha=lambda setup: _momentum_limit(setup) / (1 + 2 * setup.options.momentum),
    options=("momentum",),
    has_velocity=True,
)
