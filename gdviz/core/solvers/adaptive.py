"""The solvers that divide each part of the gradient by its usual size."""

import numpy as np

from gdviz.core.solvers import rules
from gdviz.core.solvers.solver import Setup, Solver, stepping

# A first step of many more than these would overshoot a stiff direction as if it had diverged.
_MOST_PLAIN_STEPS = 30


def _plain_step(setup: Setup) -> float:
    """These solvers move each θⱼ by about α a step, so α is a length, like a step of descent."""
    slope, reference = float(np.abs(setup.cost.gradient(setup.start)).max()), setup.reference
    return reference.length or slope / setup.steepest()


def _distance(setup: Setup) -> float:
    """That θ has to go."""
    left = float(np.abs(setup.reference.optimum.theta - setup.start).max())
    steps = 2 if setup.reference.grows_exponentially else _MOST_PLAIN_STEPS
    return min(steps * _plain_step(setup), left or np.inf)


ADAGRAD = Solver(
    "AdaGrad",
    "G ← G + ∇J²;  θ ← θ − α·∇J / (√G + ε)",
    stepping(rules.adagrad),
    r"G \leftarrow G + (\nabla J)^2;\quad "
    r"\theta \leftarrow \theta - \alpha\,\frac{\nabla J}{\sqrt{G} + \epsilon}",
    rules.adagrad,
    auto_alpha=lambda setup: 0.5 * _distance(setup) or 0.1,
)
RMSPROP = Solver(
    "RMSProp",
    "v ← β·v + (1 − β)·∇J²;  θ ← θ − α·∇J / (√v + ε)",
    stepping(rules.rmsprop),
    r"\theta \leftarrow \theta - \alpha\,\frac{\nabla J}{\sqrt{v} + \epsilon}",
    rules.rmsprop,
    r"v \leftarrow \beta v + (1 - \beta)(\nabla J)^2",
    auto_alpha=lambda setup: 0.02 * _distance(setup) or 0.01,
    options=("momentum",),
    schedule="step",
    hovers=True,
)
ADAM = Solver(
    "Adam",
    "θ ← θ − α·m̂ / (√v̂ + ε), with m̂ and v̂ the running means of ∇J and ∇J²",
    stepping(rules.adam),
    r"\theta \leftarrow \theta - \alpha\,\frac{\hat m}{\sqrt{\hat v} + \epsilon}",
    rules.adam,
    r"m \leftarrow \beta m + (1 - \beta)\nabla J;\quad "
    r"v \leftarrow 0.999\,v + 0.001\,(\nabla J)^2;\quad "
    r"\hat m = m / (1 - \beta^{t+1});\quad \hat v = v / (1 - 0.999^{t+1})",
    auto_alpha=lambda setup: 0.3 * _plain_step(setup) or 0.1,
    options=("momentum",),
)
