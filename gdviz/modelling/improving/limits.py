"""Limits that keep a model's predictions sane, however far a row is from the training rows."""

import math
from dataclasses import replace

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.modelling.families.readout import Readout
from gdviz.modelling.improving.gains import error_gain, paired_gain

_PRICE = 0.05
"""The share of the squared error that a limit may cost, even if the model is right beyond it."""


def own_losses(readout: Readout, scores: Matrix, actual: Vector) -> Vector:
    """Of each row, in the target's own units."""
    family, own = readout.family, readout.own_scores(scores)
    return np.abs(own - actual) if family.is_judged_by_median else family.loss.values(own, actual)


def choose_limits(
    readout: Readout, scores: Matrix, actual: Vector, reach: Vector, has_trend: bool
) -> tuple[Readout, float | None]:
    """From the rows' leave-one-out scores. With the share of the error that the limits save.

    The rows may be a sample, and `reach` has the lowest and highest target of them all.
    A trend has to go on, so it gets the target's range again on each side.
    """
    family = readout.family
    if family.has_classes or readout.limits:
        return readout, None
    ordered, squares = np.sort(actual), float(((readout.formula(scores) - actual) ** 2).sum())
    ordered[[0, -1]] = reach
    width = float(ordered[-1] - ordered[0]) or 1.0

    def highest(values: Vector) -> float:
        margin = width if has_trend else min(_margin(values, squares), width)
        return _rounded_up(float(values[-1]), margin, width)

    low, high = -highest(-ordered[::-1]), highest(ordered)
    low = max(low, 0.0) if ordered[0] >= 0 else low
    limited = replace(readout, limits=(low + 0.0, high if high > low else low + width))
    share, _ = paired_gain(*(own_losses(each, scores, actual) for each in (readout, limited)))
    gain = error_gain(share, family.loss)
    return limited, gain if math.isfinite(gain) else None


def _margin(ordered: Vector, squares: float) -> float:
    """Above the largest value, for a model with this sum of squared errors.

    One new row in n sets a record. If the tail is exponential with scale s, a limit that is m
    above the old record then costs 2s²·e^(−m/s).
    """
    count = min(max(len(ordered) // 20, 3), 20)
    scale = float(ordered[-count:].mean() - ordered[-count - 1])
    excess = 2 * scale**2 / (_PRICE * squares + 1e-300)
    return scale * math.log(excess) if excess > 1 else 0.0


def _rounded_up(value: float, margin: float, width: float) -> float:
    """A round number beyond the value, unless there is no margin and it is one already."""
    if not margin and float(f"{value:.7g}") == value:
        return value
    digits = 1 - math.floor(math.log10(max(margin, width / 100)))
    return round(math.ceil((value + margin) * 10.0**digits) / 10.0**digits, digits)
