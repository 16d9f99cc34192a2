"""The solvers. A line here puts one in the menus, in --help and in the tests."""

from gdviz.core.solvers import descent, exact, line_search, stochastic

SOLVERS = {
    "gd": descent.GRADIENT_DESCENT,
    "momentum": descent.MOMENTUM,
    "nesterov": descent.NESTEROV,
    "adam": descent.ADAM,
    "sgd": stochastic.STOCHASTIC,
    "cg": line_search.CONJUGATE_GRADIENT,
    "bfgs": line_search.BFGS,
    "lbfgs": line_search.LIMITED_BFGS,
    "normal": exact.NORMAL_EQUATION,
    "newton": exact.NEWTON,
}


def exact_solver(task: str) -> str:
    return next(name for name, solver in SOLVERS.items() if solver.exact_for == task)


def solvers_for(task: str) -> list[str]:
    return [name for name, solver in SOLVERS.items() if solver.exact_for in (None, task)]
