"""The least penalty that gives a logistic cost an optimum when terms separate the classes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdviz.core.arrays import Vector, or_one
from gdviz.core.objectives.logistic import Logistic
from gdviz.core.rows.scaling import Coordinates
from gdviz.core.rows.training_rows import Sample
from gdviz.support.progress import Progress

LEAST_LAMBDA = 1.0
"""A normal prior with a standard deviation of 1, in log-odds, on each penalised effect."""


class Bounded(NamedTuple):
    objective: Logistic
    unbounded: frozenset[int]
    """The positions, among (intercept, raw terms), that only the penalty keeps finite."""


def effect_factors(coordinates: Coordinates) -> Vector:
    """Factors that make λ penalise an indicator's effect, and any other term's per deviation.

    Standardized, a rare level has a tiny θ however large its effect, and escapes the penalty.
    """
    sample = coordinates.sample
    units = np.where(_two_valued(sample), sample.high - sample.low, sample.deviation)
    return (or_one(units) / coordinates.scale) ** 2


def bounded(objective: Logistic, lam: float, progress: Progress) -> Bounded:
    """The cost with λ on more and more of the terms that need it, until it has an optimum."""
    coordinates, sample = objective.coordinates, objective.sample
    unbounded = np.append(False, objective.penalty > 0)
    while not (objective.optimum.exists or unbounded[1:].all()):
        before = unbounded[1:].sum()
        unbounded[list(objective.optimum.separating)] = True
        terms = unbounded[1:]
        mostly = terms.mean() > 0.5 and not _two_valued(sample)[terms].all()
        if mostly or terms.sum() == before or objective.separates_all_rows:
            unbounded[:] = True
        penalty = lam * effect_factors(coordinates) * unbounded[1:]
        objective = Logistic(coordinates, penalty, progress)
    return Bounded(objective, frozenset(np.flatnonzero(unbounded).tolist()))


def _two_valued(sample: Sample) -> NDArray[np.bool_]:
    """The variance reaches (mean − low)·(high − mean) only if no value lies between the two."""
    most = (sample.raw_mean - sample.low) * (sample.high - sample.raw_mean)
    return np.asarray(sample.deviation**2 >= most * (1 - 1e-6))
