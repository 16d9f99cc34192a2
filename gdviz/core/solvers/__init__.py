"""The solvers. A line here puts one in the menus, in --help and in the tests."""

from gdviz.core.cost import Cost
from gdviz.core.solvers import adaptive, descent, exact, line_search, proximal, stochastic

SOLVERS = {
    "gd": descent.GRADIENT_DESCENT,
    "momentum": descent.MOMENTUM,
    "nesterov": descent.NESTEROV,
    "adagrad": adaptive.ADAGRAD,
    "rmsprop": adaptive.RMSPROP,
    "adam": adaptive.ADAM,
    "sgd": stochastic.STOCHASTIC,
    "cg": line_search.CONJUGATE_GRADIENT,
    "bfgs": line_search.BFGS,
    "lbfgs": line_search.LIMITED_BFGS,
    "proximal": proximal.PROXIMAL,
    "coordinate": proximal.COORDINATE,
    "normal": exact.NORMAL_EQUATION,
    "newton": exact.NEWTON,
    "proximal-newton": exact.PROXIMAL_NEWTON,
}


def solvers_for(kind: type[Cost]) -> list[str]:
    """Those to offer for a kind of cost. Of the exact ones that can solve it, that is the first."""
    able = [name for name, solver in SOLVERS.items() if solver.can_solve(kind)]
    repeats = [name for name in able if SOLVERS[name].is_exact][1:]
    if kind.is_smooth:
        repeats += [name for name in able if SOLVERS[name].same_as]
    return [name for name in able if name not in repeats]


def exact_solver(kind: type[Cost]) -> str:
    return next(name for name in solvers_for(kind) if SOLVERS[name].is_exact)
