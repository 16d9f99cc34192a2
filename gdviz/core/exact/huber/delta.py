"""The default δ, from a spread of the residuals that outliers do not inflate."""

import numpy as np

from gdviz.core.arrays import Vector
from gdviz.core.costs.from_rows import RowsCost
from gdviz.core.exact.huber.search import Search
from gdviz.core.exact.squares.ridge import solve_ridge
from gdviz.core.losses.huber import HuberLoss
from gdviz.core.rows.scaling import Coordinates
from gdviz.core.rows.summary import summarise
from gdviz.core.rows.training_rows import TrainingRows
from gdviz.support.progress import Progress

SPREADS = 1.345
"""Huber's choice. On normal errors the fit is then 95% as efficient as least squares."""

_MEDIAN_OF_A_NORMAL_SIZE = 0.6745
_MOST_ROWS, _ROWS_PER_TERM = 5000, 10
_MANY_TERMS = 200
# With δ this far below the residuals, their median is that of least absolute deviations.
_NEARLY_ABSOLUTE = 1 / 30
# Of the target's spread.
_EXACT, _SPREAD_OF_AN_EXACT_FIT = 1e-9, 0.01


def default_delta(training: TrainingRows, progress: Progress) -> float:
    """To three significant digits, so that the δ that is shown is the δ that is used."""
    design, closeness = training.design, _NEARLY_ABSOLUTE
    most = max(_MOST_ROWS, _ROWS_PER_TERM * training.width)
    if training.width > _MANY_TERMS and training.count > 5 * most:
        # So near to least absolute deviations, a search takes a step for every few terms.
        most, closeness = 5 * most, 1.0
    if training.count > most:
        design = design.subset(design.sample_positions(most))
        training = TrainingRows(design, summarise(design, progress))
    spread = _target_spread(design.targets())
    # So many terms could pass through most of the rows, whatever their errors.
    if training.count >= 2 * (training.width + 1):
        of_errors = _residual_spread(training, _EXACT * spread, closeness, progress)
        spread = of_errors or _SPREAD_OF_AN_EXACT_FIT * spread
    return float(f"{SPREADS * spread:.3g}")


def _target_spread(targets: Vector) -> float:
    sizes = np.abs(targets - np.median(targets))
    typical = np.median(sizes) or (np.median(sizes[sizes > 0]) if sizes.any() else 1.0)
    return float(typical) / _MEDIAN_OF_A_NORMAL_SIZE


def _residual_spread(
    training: TrainingRows, least: float, closeness: float, progress: Progress
) -> float:
    """About the fit of least absolute deviations, or 0 if that passes through half the rows."""
    coordinates, unpenalised = Coordinates(training, "standard"), np.zeros(training.width)
    ridge = solve_ridge(coordinates, unpenalised, progress)
    search = Search(RowsCost(coordinates, HuberLoss(least), unpenalised), ridge, None, progress)
    for delta in search.deltas(least):
        list(search.steps(delta))
        # That fit passes through a row for each coefficient, and those rows say nothing.
        free = np.sort(np.abs(search.residuals))[coordinates.size - ridge.nullity :]
        spread = float(np.median(free)) / _MEDIAN_OF_A_NORMAL_SIZE
        if delta < closeness * spread:
            return spread
    return 0.0
