"""The update rules, each written once: for training, for replay, and for many starts at a time.

A rule knows no optimum, and θ may be one point or a stack of them as rows.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.cost import Cost, HessianCost

GRADIENT, PULL, KEPT, LOOK_AHEAD = "∇J", "−α·∇J", "β·v", "θ + β·v"
UPDATE, NEWTON_STEP = "Update", "H⁻¹·∇J"

Move = Mapping[str, Vector]
"""The quantities of one step by name, in the order of working. UPDATE is what it adds to θ."""


class State(NamedTuple):
    """All that a step depends on."""

    cost: Cost
    theta: Vector
    last: Move
    """The step before. It is empty at the start."""
    number: int
    """From 1."""
    alpha: float | Matrix
    beta: float | Matrix
    """This and α may be columns, with a value for each row of θ."""


Rule = Callable[[State], Move]

_ADAM_BETA_2 = 0.999


def descent(state: State) -> Move:
    gradient = state.cost.gradient(state.theta)
    return {GRADIENT: gradient, UPDATE: -state.alpha * gradient}


def momentum(state: State) -> Move:
    gradient, kept = state.cost.gradient(state.theta), _kept_velocity(state)
    pull = -state.alpha * gradient
    return {GRADIENT: gradient, PULL: pull, KEPT: kept, UPDATE: kept + pull}


def nesterov(state: State) -> Move:
    kept = _kept_velocity(state)
    ahead = state.theta + kept
    gradient = state.cost.gradient(ahead)
    pull = -state.alpha * gradient
    return {
        KEPT: kept,
        LOOK_AHEAD: ahead,
        f"∇J({LOOK_AHEAD})": gradient,
        PULL: pull,
        UPDATE: kept + pull,
    }


def adagrad(state: State) -> Move:
    gradient = state.cost.gradient(state.theta)
    squares = state.last.get("G", 0.0) + gradient**2
    return {GRADIENT: gradient, "G": squares, **_normalised(state, gradient, gradient, squares)}


def rmsprop(state: State) -> Move:
    gradient = state.cost.gradient(state.theta)
    square = _running_mean(state, "v", state.beta, gradient**2)
    return {GRADIENT: gradient, "v": square, **_normalised(state, gradient, gradient, square)}


def adam(state: State) -> Move:
    gradient = state.cost.gradient(state.theta)
    mean = _running_mean(state, "m", state.beta, gradient)
    square = _running_mean(state, "v", _ADAM_BETA_2, gradient**2)
    m_hat = mean / (1 - state.beta**state.number)
    v_hat = square / (1 - _ADAM_BETA_2**state.number)
    means = {"m": mean, "v": square, "m hat": m_hat, "v hat": v_hat}
    return {GRADIENT: gradient, **means, **_normalised(state, gradient, m_hat, v_hat)}


def newton(state: State) -> Move:
    """The full step, which heads for a saddle or a maximum as readily as for a minimum."""
    assert isinstance(state.cost, HessianCost)
    gradient, hessian = state.cost.gradient(state.theta), state.cost.hessian(state.theta)
    solved = _solve(hessian, gradient)
    return {GRADIENT: gradient, NEWTON_STEP: solved, UPDATE: -solved}


def _kept_velocity(state: State) -> Vector:
    return state.beta * state.last[UPDATE] if state.last else np.zeros_like(state.theta)


def _running_mean(state: State, name: str, memory: float | Matrix, newest: Vector) -> Vector:
    return memory * state.last.get(name, 0.0) + (1 - memory) * newest


def _normalised(state: State, gradient: Vector, direction: Vector, square: Vector) -> Move:
    epsilon = state.last.get("ε")
    if epsilon is None:
        # The usual ε of 1e-8 would swamp the gradient of a target measured in small units.
        epsilon = 1e-8 * np.abs(gradient).max(axis=-1, keepdims=True) + 1e-300
    return {"ε": epsilon, UPDATE: -state.alpha * direction / (np.sqrt(square) + epsilon)}


def _solve(hessian: Matrix, gradient: Vector) -> Vector:
    """H⁻¹·∇J, with no step along a direction that has no curvature."""
    finite = np.where(np.isfinite(hessian), hessian, 0.0)
    # A unit diagonal keeps unscaled terms from looking singular.
    size = np.sqrt(np.abs(np.diagonal(finite, axis1=-2, axis2=-1)))
    size = np.where(size > 0, size, 1.0)
    inverse = np.linalg.pinv(finite / size[..., None] / size[..., None, :], hermitian=True)
    solved: Vector = (inverse @ (gradient / size)[..., None])[..., 0] / size
    return solved
