"""A further solver."""

from gdviz.core.solvers.solver import Solver


def _minimise(setup, report):
    cost, _, theta, options = setup
    for step, alpha in options.step_sizes():
        theta = theta - alpha * cost.gradient(theta - alpha / 2 * cost.gradient(theta))
        report(theta, 2 * step)


MIDPOINT = Solver(
    "Midpoint",
    "θ ← θ − α·∇J(θ − α·∇J/2)",
    _minimise,
    auto_alpha=lambda setup: 0.5 / setup.reference.steepest,
)
