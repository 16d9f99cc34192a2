"""Features that give the target away, and so cannot be known before it is."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from gdviz.core.arrays import Matrix, Vector, or_one
from gdviz.core.rows.design import Design
from gdviz.modelling.families import Family
from gdviz.modelling.features.terms import Predictors
from gdviz.tables.table import Column

_MOST_ROWS = 5000
_FEWEST_ROWS = 30
# Shares of the variance: what a leak explains alone, and what the other features do without it.
_FOR_NUMBERS, _FOR_CLASSES = (0.995, 0.1), (0.98, 0.02)


def leaking_features(predictors: Predictors, design: Design, family: Family) -> list[str]:
    """Those that alone all but give a target which the other features also predict.

    If the others say nothing, it is more likely the one true cause, and is kept.
    """
    rows = design.subset(design.sample_positions(_MOST_ROWS))
    if rows.count < _FEWEST_ROWS:
        return []
    *own, actual = rows.block(slice(None))[1:]
    terms = np.array(own).reshape(-1, rows.count)
    targets = actual == np.unique(actual)[:, None] if family.has_classes else actual[None]
    sources = np.array([term.inputs[0] for term in rows.terms], int)
    least, by_others = _FOR_CLASSES if family.has_classes else _FOR_NUMBERS
    leaks = [
        source
        for source in np.unique(sources).tolist()
        if _explained(terms[sources == source], targets) > least
        or _has_the_same_order(terms[sources == source][0], actual)
    ]
    others = terms[~np.isin(sources, leaks)]
    if not leaks or _explained(others, targets) < by_others:
        return []
    return [name for at in leaks if (name := predictors.names[at]) in predictors.features]


def leaking_dates(dates: Sequence[Column], design: Design) -> set[Column]:
    """Those from which another date, taken away, all but leaves the target: a trip's end."""
    rows = design.subset(design.sample_positions(_MOST_ROWS))
    leaks = set()
    for start, end in permutations(dates, 2):
        days = end.numbers[rows.rows] - start.numbers[rows.rows]
        days, targets = days[known := ~np.isnan(days)], rows.targets()[known]
        is_later = len(days) >= _FEWEST_ROWS and days.mean() > 0
        if is_later and _explained(days[None], targets[None]) > _FOR_NUMBERS[0]:
            leaks.add(end)
    return leaks


def _explained(terms: Matrix, targets: Matrix) -> float:
    """The adjusted R² of least squares, or 0 with too few rows to tell."""
    count = terms.shape[1]
    if not 0 < len(terms) < count / 2:
        return 0.0
    terms, targets = (x - x.mean(axis=1, keepdims=True) for x in (terms, targets))
    terms /= or_one(terms.std(axis=1))[:, None]
    slopes = np.linalg.lstsq(terms @ terms.T, terms @ targets.T, rcond=1e-12)[0]
    left = ((targets - slopes.T @ terms) ** 2).sum() / ((targets**2).sum() or 1.0)
    return float(1 - left * (count - 1) / (count - 1 - len(terms)))


def _has_the_same_order(values: Vector, actual: Vector) -> bool:
    """As the target's logarithm or rank has, or their reverse."""
    steps = np.diff(actual[np.argsort(values, kind="stable")])
    is_fine = min(len(np.unique(values)), int(np.count_nonzero(steps))) >= _FEWEST_ROWS
    return bool(is_fine and ((steps >= 0).all() or (steps <= 0).all()))
