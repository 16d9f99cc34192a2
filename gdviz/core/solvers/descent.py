"""Gradient descent, and its relatives that keep a velocity."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.cost import Cost, QuadraticCost
from gdviz.core.numerics.parallel import check_cancelled
from gdviz.core.reference import Reference
from gdviz.core.solvers import rules
from gdviz.core.solvers.solver import Report, Setup, Solver, follow, stepping

_MILD_CONDITION = 100
_SINGLE_STEPS = 32
"""A power of two."""
_FEW_TERMS, _MOST_TERMS_FOR_MANY_STEPS = 256, 2500
_CELLS_AT_ONCE, _WIDE_BATCH = 4096, 64


def _descend(setup: Setup, report: Report) -> None:
    cost, options = setup.cost, setup.options
    wide = isinstance(cost, QuadraticCost) and cost.is_wide and cost.size > _FEW_TERMS
    steady = options.schedule == "constant" and (wide or cost.size <= _MOST_TERMS_FOR_MANY_STEPS)
    # Getting ready for many steps at once takes as long as a single step for each term.
    single_steps = _SINGLE_STEPS if wide or cost.size <= _FEW_TERMS else cost.size
    last_single_step = max(options.alpha_changes, default=(0,))[0] + single_steps
    recent = deque[Vector](maxlen=_SINGLE_STEPS)
    for step, theta in follow(rules.descent, setup):
        report(theta, step)
        recent.append(theta)
        if step == last_single_step and steady and isinstance(cost, QuadraticCost):
            alpha, taken = options.alpha_at(step), step
            # An unstable α would blow up each iterate's rounding apart from its neighbours'.
            if options.max_iter > step + single_steps and alpha < _descent_limit(setup):
                for later in _later_iterates(cost, np.array(recent), alpha, wide):
                    report(later, taken := taken + len(later))


def _later_iterates(
    cost: QuadraticCost, recent: Matrix, alpha: float, wide: bool
) -> Iterator[Matrix]:
    """In batches without end, or none if single steps are quicker."""
    if not wide:
        yield from _many_steps(*cost.normal_equation, recent, alpha, _CELLS_AT_ONCE / cost.size)
    elif reduced := cost.in_span(recent[-1]):
        span, effect, right_side = reduced
        for shares in _many_steps(effect, right_side, np.zeros((1, len(span))), alpha, _WIDE_BATCH):
            yield shares @ span + recent[-1]


def _many_steps(
    hessian: Matrix, right_side: Vector, thetas: Matrix, alpha: float, batch: float
) -> Iterator[Matrix]:
    """The same iterates as single steps make after these, 14 times as fast on a long run.

    On a quadratic cost, n steps take any θ to θ − Mₙ·∇J(θ), where M₁ = α and M₂ₙ = 2Mₙ − Mₙ·H·Mₙ.
    So the last n iterates give the next n in one product.
    """
    multiplier, n = alpha * np.eye(len(hessian)), 1
    while True:
        while n < len(thetas):
            check_cancelled()
            multiplier, n = 2 * multiplier - multiplier @ hessian @ multiplier, 2 * n
        yield (later := thetas - (thetas @ hessian - right_side) @ multiplier)
        thetas = np.vstack([thetas, later]) if n < batch else later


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
