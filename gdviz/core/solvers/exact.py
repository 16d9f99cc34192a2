"""The solvers that use the Hessian."""

import itertools

import numpy as np

from gdviz.core.cost import CompositeCost, HessianCost, QuadraticCost
from gdviz.core.reference import SolvedByNewton
from gdviz.core.solvers import rules
from gdviz.core.solvers.solver import Report, Setup, Solver, follow


def _newton(setup: Setup, report: Report) -> None:
    reference, before = setup.reference, setup.start
    if isinstance(reference, SolvedByNewton):
        # Its own steps keep the digits that forming H would lose, and never go uphill.
        evaluations = itertools.count(1)
        reference.newton_steps(before, lambda theta, spent: report(theta, next(evaluations), spent))
        return
    for number, theta in follow(rules.newton, setup):
        if np.array_equal(theta, before):
            return
        report(theta, number)
        if reference.has_arrived(theta[None])[0]:
            return
        before = theta


NORMAL_EQUATION = Solver(
    "Normal equation",
    "θ = (XᵀX + λW)⁻¹Xᵀy, where W holds the penalty weights, with 0 for θ₀",
    _newton,
    r"\theta = (X^\top X + \lambda W)^{-1} X^\top y",
    needs=QuadraticCost,
    is_exact=True,
)
NEWTON = Solver(
    "Newton's method",
    "θ ← θ − H⁻¹·∇J(θ)",
    _newton,
    r"\theta \leftarrow \theta - H^{-1}\,\nabla J(\theta)",
    rules.newton,
    needs=HessianCost,
    is_exact=True,
)
PROXIMAL_NEWTON = Solver(
    "Proximal Newton",
    "θ ← the lowest point of f's quadratic model plus the L1 penalty, where f is the rest of J",
    _newton,
    r"\theta \leftarrow \mathrm{argmin}\,(\text{quadratic model} + L_1)",
    needs=CompositeCost,
    crosses_kinks=True,
    is_exact=True,
)
