"""The solvers that can cross a kink, and stop exactly on one."""

import math
from typing import cast

import numpy as np

from gdviz.core.arrays import Matrix, Vector, or_one
from gdviz.core.cost import CompositeCost, HessianCost
from gdviz.core.penalty import shrink
from gdviz.core.solvers.descent import descent_alpha
from gdviz.core.solvers.rules import UPDATE, Move, State
from gdviz.core.solvers.solver import Setup, Solver, stepping

SMOOTH_GRADIENT, PLAIN_STEP, THRESHOLD = "∇f", "z = θ − α·∇f", "τ"
SHRUNK = "S(z, τ)"

MOST_MOVED_SINGLY = 4
"""With more parameters than this, a step of coordinate descent moves each of them in turn."""

_MOST_DAMPINGS = 40


def proximal(state: State) -> Move:
    cost = cast(CompositeCost, state.cost)
    gradient, threshold = cost.smooth.gradient(state.theta), state.alpha * cost.l1
    plain = state.theta - state.alpha * gradient
    shrunk = shrink(plain, threshold)
    parts = {SMOOTH_GRADIENT: gradient, PLAIN_STEP: plain, THRESHOLD: threshold, SHRUNK: shrunk}
    return {**parts, UPDATE: shrunk - state.theta}


def coordinate(state: State) -> Move:
    """Each θⱼ goes to the lowest point of the cost's quadratic model along its own axis.

    Where that would raise the cost itself, the model is made stiffer until it does not.
    """
    cost, theta = cast(CompositeCost, state.cost), state.theta
    smooth = cast(HessianCost, cost.smooth)
    gradient, hessian = smooth.gradient(theta), smooth.hessian(theta)
    turn = (state.number - 1) % cost.size
    order = range(cost.size) if cost.size > MOST_MOVED_SINGLY else range(turn, turn + 1)
    curvatures = hessian.diagonal()
    move = _sweep(theta, gradient, hessian, curvatures, cost.l1, order)
    if smooth.is_quadratic:
        return move
    allowed = cost.values(theta[None])[0] * (1 + 1e-12)
    squares = cost.axis_curvatures
    for damping in 1e-3 * 4.0 ** np.arange(_MOST_DAMPINGS):
        flat = not curvatures[squares > 0].all()
        if not flat and cost.values((theta + move[UPDATE])[None])[0] <= allowed:
            break
        curvatures = hessian.diagonal() + damping * squares
        move = _sweep(theta, gradient, hessian, curvatures, cost.l1, order)
    return move


def _sweep(
    theta: Vector, gradient: Vector, hessian: Matrix, curvatures: Vector, l1: Vector, order: range
) -> Move:
    """The ∇f that is given for a θⱼ is the one at its turn."""
    slopes, seen, after = gradient.copy(), gradient.copy(), theta.copy()
    divisors = or_one(curvatures)
    thresholds = l1 / divisors
    # As Python's floats, which are several times quicker one at a time.
    olds, by, limits = theta.tolist(), divisors.tolist(), thresholds.tolist()
    for j in order:
        seen[j] = slope = slopes.item(j)
        plain = olds[j] - slope / by[j]
        new = plain - min(max(plain, -limits[j]), limits[j])
        if new != olds[j]:
            after[j] = new
            slopes += (new - olds[j]) * hessian[j]
    parts = {SMOOTH_GRADIENT: seen, "Hⱼⱼ": curvatures, "z = θ − ∇f/Hⱼⱼ": theta - seen / divisors}
    return {**parts, THRESHOLD: thresholds, UPDATE: after - theta}


def _largest_alpha(setup: Setup) -> float:
    """Near the optimum its zeros stay put, so only the curvature along the other θs counts."""
    curvature, cost = setup.reference.curvature, cast(CompositeCost, setup.cost)
    free = (setup.reference.optimum.theta != 0) | (cost.l1 == 0)
    if not free.any():
        return math.inf
    root = np.sqrt(curvature.values)[:, None] * curvature.axes[:, free]
    return 2 / float(np.linalg.norm(root, 2) ** 2 or 1e-300)


PROXIMAL = Solver(
    "Proximal descent",
    "θ ← S(θ − α·∇f, τ), where f is J without its L1 part, and S moves each θⱼ up to "
    "τ = α·λ·R·wⱼ/m toward 0",
    stepping(proximal),
    r"\tau_j = \alpha \lambda R w_j / m;\quad "
    r"\theta \leftarrow S(\theta - \alpha\,\nabla f(\theta),\; \tau)",
    proximal,
    needs=CompositeCost,
    auto_alpha=lambda setup: descent_alpha(
        cast(CompositeCost, setup.cost).smooth, setup.reference, setup.start
    ),
    largest_alpha=_largest_alpha,
    crosses_kinks=True,
    same_as="gd",
    is_memoryless=True,
)
COORDINATE = Solver(
    "Coordinate descent",
    "θⱼ ← S(θⱼ − ∇fⱼ/Hⱼⱼ, τ) for each j in turn, where f is J without its L1 part, and S moves "
    "θⱼ up to τ = λ·R·wⱼ/(m·Hⱼⱼ) toward 0",
    stepping(coordinate),
    r"\tau_j = \lambda R w_j / (m H_{jj});\quad "
    r"\theta_j \leftarrow S(\theta_j - \nabla_j f / H_{jj},\; \tau_j)",
    coordinate,
    needs=CompositeCost,
    crosses_kinks=True,
    is_memoryless=True,
)
