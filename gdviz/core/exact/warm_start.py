"""SciPy's L-BFGS as a start for Newton's method, on tables where a Hessian is dear.

The summary gives directions along which the Hessian of least squares is the identity. That of
another loss is well conditioned along them too, so a few gradients get most of the way.
"""

from collections.abc import Callable

import numpy as np

from gdviz.core.arrays import Vector
from gdviz.core.costs.from_rows import RowsCost
from gdviz.core.exact.ridge import RidgeFit
from gdviz.core.reference import TOLERANCE
from gdviz.support.progress import Progress


def warm_start(cost: RowsCost, ridge: RidgeFit, progress: Progress) -> Vector:
    """A θ that is likely to be near the optimum. Nothing depends on how near."""
    from scipy import optimize

    # Its type stubs reject a cost that returns its gradient too.
    minimize: Callable[..., optimize.OptimizeResult] = optimize.minimize
    directions = ridge.directions() * np.sqrt(cost.count)
    in_theta, in_weights = directions[:, : cost.size], directions[:, cost.size :]

    def evaluate(point: Vector) -> tuple[float, Vector]:
        theta = point @ in_theta
        value, slope = cost.blocks.value_and_gradient(cost.loss, point @ in_weights, progress)
        slope = in_weights @ slope + in_theta @ cost.penalty.gradient(theta)
        return float(value + cost.penalty.values(theta)), slope

    # The budget is about the price of the Hessians that the passes replace.
    options = {"maxfun": 12 + min(cost.size // 6, 50), "gtol": TOLERANCE / 100, "ftol": 0.0}
    found = minimize(
        evaluate, np.zeros(len(directions)), jac=True, method="L-BFGS-B", options=options
    )
    theta: Vector = found.x @ in_theta
    return theta
