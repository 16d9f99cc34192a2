"""The cost that a fit minimises, as its formula and as fit plus penalty."""

from typing import NamedTuple

from gdviz.modelling.runs.problem import Problem
from gdviz.modelling.runs.run import FitRun


class CostParts(NamedTuple):
    total: float
    fit: float
    penalty: float


def cost_parts(run: FitRun, iteration: float) -> CostParts:
    """From the trace, so that no row is read."""
    steps = run.steps.until(iteration)
    total = run.reference.optimum.value + float(steps.gaps[-1])
    penalty = float(run.cost.penalty.values(steps.thetas[-1:])[0]) if run.problem.lam else 0.0
    return CostParts(total, max(total - penalty, 0.0), penalty)


def cost_latex(problem: Problem) -> str:
    cost, weights = problem.cost, "" if (problem.factors == 1).all() else "w_j"
    return rf"J = {cost.loss.latex} + {cost.penalty.latex.replace('w_j', weights)}"
