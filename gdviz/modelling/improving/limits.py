"""Limits that keep a model's predictions sane, however far a row is from the training rows."""

import math
from dataclasses import replace

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.modelling.families.readout import Readout

# Holding at the target's own extreme must save the loss of this many usual rows.
_ROWS_SAVED = 10
# Shares of the target's range. Beyond the rows, an exponential is less to be trusted than a line.
_MARGIN, _EXPONENTIAL_MARGIN = 1.0, 0.25


def own_losses(readout: Readout, scores: Matrix, actual: Vector) -> Vector:
    """Of each row, in the target's own units."""
    family, own = readout.family, readout.own_scores(scores)
    return np.abs(own - actual) if family.is_judged_by_median else family.loss.values(own, actual)


def choose_limits(readout: Readout, scores: Matrix, actual: Vector) -> tuple[Readout, float | None]:
    """From the rows' leave-one-out scores. With the share of the error that the limits save."""
    family = readout.family
    if family.has_classes or readout.limits:
        return readout, None
    low, high = float(actual.min()), float(actual.max())
    is_exponential = readout.log_factor or family.has_rate_ratios
    margin = (high - low or 1.0) * (_EXPONENTIAL_MARGIN if is_exponential else _MARGIN)
    digits = 1 - math.floor(math.log10(margin))
    wide = [round(low - margin, digits), round(high + margin, digits)]
    wide[0] = max(wide[0], 0.0) if low >= 0 else wide[0]

    def losses(limits: list[float]) -> Vector:
        return own_losses(replace(readout, limits=tuple(limits)), scores, actual)

    before, limits = losses(wide), wide.copy()
    for side, tight in enumerate(([low, wide[1]], [wide[0], high])):
        if low < high and (before - losses(tight)).sum() > _ROWS_SAVED * before.mean():
            limits[side] = tight[side]
    with np.errstate(all="ignore"):
        ratio = losses(limits).mean() / own_losses(readout, scores, actual).mean()
    gain = float(1 - (np.sqrt(ratio) if family.loss.is_quadratic else ratio))
    return replace(readout, limits=tuple(limits)), gain if 0.0005 < gain < 1 else None
