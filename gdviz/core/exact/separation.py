"""The least penalty that gives a cost an optimum when terms separate classes, or zero counts."""

from typing import NamedTuple

import numpy as np

from gdviz.core.arrays import Mask, Vector, or_one
from gdviz.core.exact.newton.reference import NewtonReference
from gdviz.core.rows.scaling import Coordinates
from gdviz.core.rows.training_rows import TrainingRows
from gdviz.support.progress import Progress


class Bounded(NamedTuple):
    reference: NewtonReference
    unbounded: frozenset[int]
    """The positions, among (intercept, raw terms), that only the penalty keeps finite."""


def least_lambda(unpenalised: NewtonReference) -> float:
    """A normal prior with a standard deviation of 1, in the score, on each penalised effect."""
    mean, loss = unpenalised.training.summary.mean[-1], unpenalised.cost.loss
    return float(f"{loss.dispersion(unpenalised.optimum.value, mean):.2g}")


def effect_factors(coordinates: Coordinates) -> Vector:
    """Factors that make λ penalise an indicator's effect, and any other term's per deviation.

    Standardized, a rare level has a tiny θ however large its effect, and escapes the penalty.
    """
    training = coordinates.training
    units = np.where(_two_valued(training), training.high - training.low, training.deviation)
    return (or_one(units) / coordinates.scale) ** 2


def bounded(reference: NewtonReference, lam: float, progress: Progress) -> Bounded:
    """The cost with λ on more and more of the terms that need it, until it has an optimum."""
    cost, unbounded = reference.cost, np.append(False, reference.cost.lambdas > 0)
    while not (reference.optimum.exists or unbounded[1:].all()):
        before = unbounded[1:].sum()
        unbounded[list(reference.optimum.separating)] = True
        terms = unbounded[1:]
        mostly = terms.mean() > 0.5 and not _two_valued(cost.training)[terms].all()
        if mostly or terms.sum() == before or reference.separates_all_rows:
            unbounded[:] = True
        lambdas = lam * effect_factors(cost.coordinates) * unbounded[1:]
        reference = NewtonReference(cost.with_lambdas(lambdas), progress)
    return Bounded(reference, frozenset(np.flatnonzero(unbounded).tolist()))


def _two_valued(training: TrainingRows) -> Mask:
    """The variance reaches (mean − low)·(high − mean) only if no value lies between the two."""
    most = (training.raw_mean - training.low) * (training.high - training.raw_mean)
    return np.asarray(training.deviation**2 >= most * (1 - 1e-6))
