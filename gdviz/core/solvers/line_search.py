"""SciPy's conjugate-gradient and quasi-Newton methods."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from gdviz.core.arrays import Vector
from gdviz.core.solvers import directions
from gdviz.core.solvers.solver import Report, Setup, Solver

_NO_LIMIT = 2**31 - 1
_MOST_RESTARTS, _MOST_ON_A_SURFACE = 10, 60
_FLAT, _ROUNDING = 1e-7, 1e-12
_QUASI_NEWTON = r"d = -B\,\nabla J(\theta),\ B \approx H^{-1};\quad \theta \leftarrow \theta + s\,d"


def _minimise(method: str, tolerances: dict[str, float], setup: Setup, report: Report) -> None:
    """SciPy's tolerances are absolute, so they are off: `report` says when the run is over."""
    from scipy import optimize

    # Its type stubs reject a cost that returns its gradient too.
    minimize: Callable[..., object] = optimize.minimize
    reference, theta = setup.reference, setup.start
    evaluations, origin, unit = 0, theta, 1.0
    gap = float(reference.gaps(theta[None])[0])
    lowest = gap, theta

    def evaluate(offset: Vector) -> tuple[float, Vector]:
        nonlocal evaluations, lowest
        evaluations += 1
        at = origin + unit * offset
        value = float(reference.gaps(at[None])[0])
        if not np.isfinite(value):
            # To a line search, a hole in the domain is a high level that it must back away from.
            return (gap + abs(gap)) / unit**2 + 1, np.zeros_like(at)
        if value < lowest[0]:
            lowest = value, at
        return value / unit**2, reference.gap_gradient(at) / unit

    def record(offset: Any) -> None:
        nonlocal theta
        theta = origin + unit * offset
        report(theta, evaluations)

    for _ in range(_MOST_ON_A_SURFACE if reference.length else _MOST_RESTARTS):
        # Its first trial step has length 1, so θ is measured in units that make that sensible.
        origin, unit = theta, reference.length or np.sqrt(2 * gap) or 1.0
        # CG rejects a step that lands on the optimum unless ∇J there counts as zero.
        flat = _FLAT * np.abs(reference.gap_gradient(theta)).max() / unit if method == "CG" else 0.0
        with warnings.catch_warnings(action="ignore"):
            minimize(
                evaluate,
                np.zeros_like(theta),
                jac=True,
                method=method,
                callback=record,
                options={"gtol": flat, "maxiter": _NO_LIMIT} | tolerances,
            )
        before, gap = gap, float(reference.gaps(theta[None])[0])
        if reference.length and lowest[0] < gap - _ROUNDING * abs(gap):
            # SciPy wants a point where the slope has eased, and beside a kink there is none.
            gap, theta = lowest
            report(theta, evaluations)
        # A surface's gap need not tend to zero, so there any progress earns a restart.
        if not gap < (before if reference.length else before / 2):
            return


_from_scipy = partial(Solver, library="scipy.optimize")

CONJUGATE_GRADIENT = _from_scipy(
    "Conjugate gradient",
    "d ← −∇J + β·d;  θ ← θ + s·d, with s from a line search",
    # Directions stay conjugate only if each line search is nearly exact.
    partial(_minimise, "CG", {"c2": 0.01}),
    r"d \leftarrow -\nabla J(\theta) + \beta d;\quad \theta \leftarrow \theta + s\,d",
    recover=directions.conjugate,
)
BFGS = _from_scipy(
    "BFGS",
    "θ ← θ − s·B·∇J, with B ≈ H⁻¹ learnt from all steps so far",
    partial(_minimise, "BFGS", {}),
    _QUASI_NEWTON,
    recover=partial(directions.quasi_newton, None),
)
LIMITED_BFGS = _from_scipy(
    "L-BFGS",
    "θ ← θ − s·B·∇J, with B ≈ H⁻¹ learnt from the last ten steps",
    partial(_minimise, "L-BFGS-B", {"ftol": 0.0, "maxfun": _NO_LIMIT}),
    _QUASI_NEWTON,
    recover=partial(directions.quasi_newton, 10),
)
