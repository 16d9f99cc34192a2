"""The cost that a fit minimises, as its formula and as fit plus penalty."""

import math
from typing import NamedTuple

import numpy as np

from gdviz.modelling.runs.problem import Problem
from gdviz.modelling.runs.run import FitRun
from gdviz.support.words import figure


class CostParts(NamedTuple):
    total: float
    fit: float
    penalty: float

    @property
    def text(self) -> str:
        """All are rounded at the total's fourth digit, so that what is printed adds up."""
        if not all(map(math.isfinite, self)):
            return "too large to count"
        places = 3 - math.floor(math.log10(self.total)) if self.total > 0 else 0
        total, penalty = round(self.total, places), round(self.penalty, places)
        numbers = total, max(round(total - penalty, places), 0.0), penalty
        return "{} = fit {} + penalty {}".format(*map(_short, numbers))


def _short(value: float) -> str:
    return figure(value) if value < 1e6 else f"{value:.4g}".replace("e+0", "e").replace("e+", "e")


def cost_parts(run: FitRun, iteration: float) -> CostParts:
    """From the trace, so that no row is read."""
    steps = run.steps.until(iteration)
    total = run.reference.optimum.value + float(steps.gaps[-1])
    with np.errstate(all="ignore"):
        penalty = float(run.cost.penalty.values(steps.thetas[-1:])[0]) if run.problem.lam else 0.0
    return CostParts(total, max(total - penalty, 0.0), penalty)


def cost_latex(problem: Problem) -> str:
    cost, weights = problem.cost, "" if (problem.factors == 1).all() else "w_j"
    penalty = cost.penalty.latex.replace("w_j", weights)
    if cost.loss.score_count > 1:
        penalty = penalty.replace(r"\theta_j", r"\theta_{kj}").replace(r"{j \geq", r"{k, j \geq")
    return f"J = {cost.loss.latex} + {penalty}"
