"""The solvers that use the Hessian."""

import itertools

from gdviz.core.arrays import Vector
from gdviz.core.objectives.base import Objective
from gdviz.core.solvers.solver import Report, Solver, SolverOptions


def _follow(objective: Objective, theta: Vector, options: SolverOptions, report: Report) -> None:
    evaluations = itertools.count(1)
    objective.exact_path(theta, lambda reached, spent: report(reached, next(evaluations), spent))


NORMAL_EQUATION = Solver("Normal equation", "θ = (XᵀX + λI)⁻¹Xᵀy", _follow, exact_for="linear")
NEWTON = Solver("Newton's method", "θ ← θ − H⁻¹·∇J(θ)", _follow, exact_for="logistic")
