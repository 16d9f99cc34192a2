"""The solvers that use the Hessian."""

import itertools

from gdviz.core.cost import QuadraticCost
from gdviz.core.solvers.solver import Report, Setup, Solver


def _follow(setup: Setup, report: Report) -> None:
    evaluations = itertools.count(1)
    setup.reference.newton_steps(
        setup.start, lambda reached, spent: report(reached, next(evaluations), spent)
    )


NORMAL_EQUATION = Solver(
    "Normal equation", "θ = (XᵀX + λI)⁻¹Xᵀy", _follow, needs=QuadraticCost, is_exact=True
)
NEWTON = Solver("Newton's method", "θ ← θ − H⁻¹·∇J(θ)", _follow, is_exact=True)
