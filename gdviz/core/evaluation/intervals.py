"""Prediction intervals from the errors made on rows that a fit had not seen.

They assume nothing of the fit or of the errors' shape. The rows are grouped by their prediction,
so that an interval is wide where such predictions have been far off.
"""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

import numpy as np

from gdviz.core.arrays import Vector
from gdviz.core.rows.design import systematic_sample

Scale = Literal["plain", "log", "root"]

LARGEST_LEVEL = 0.999

_NORMAL = NormalDist()
_Z = np.linspace(-3.5, 3.5, 57)
_SHARES = np.array([_NORMAL.cdf(z) for z in _Z])
_MOST_ROWS, _MOST_GROUPS, _FEWEST_ROWS_OF_A_GROUP = 50_000, 8, 250
_SCALES: dict[Scale, tuple[Callable[[Vector], Vector], Callable[[Vector], Vector]]] = {
    "plain": (np.asarray, np.asarray),
    "log": (np.log, np.exp),
    "root": (np.sqrt, lambda roots: np.maximum(roots, 0) ** 2),
}


@dataclass(frozen=True)
class ErrorQuantiles:
    """Of actual − predicted, with both on the scale."""

    rows: int
    scale: Scale
    centres: tuple[float, ...]
    """The median prediction of each group, rising."""
    quantiles: tuple[tuple[float, ...], ...]
    """For each group, at the normal scores from −3.5 to 3.5 in steps of 1/8."""

    @classmethod
    def of(cls, predicted: Vector, actual: Vector, scale: Scale) -> "ErrorQuantiles | None":
        """None if any error is not finite."""
        rows, onto = systematic_sample(len(actual), _MOST_ROWS), _SCALES[scale][0]
        with np.errstate(all="ignore"):
            predicted = onto(predicted[rows])
            errors = onto(actual[rows]) - predicted
            if not np.isfinite(errors.std()):
                return None
        count = min(max(len(rows) // _FEWEST_ROWS_OF_A_GROUP, 1), _MOST_GROUPS)
        order = np.sort(predicted)
        # Equal predictions stay in one group.
        cuts = np.unique(order[len(rows) * np.arange(1, count) // count])
        cuts = cuts[np.searchsorted(order, cuts) >= _FEWEST_ROWS_OF_A_GROUP]
        group_of = np.searchsorted(cuts, predicted, "right")
        groups = [group_of == group for group in range(len(cuts) + 1)]
        centres = tuple(float(np.median(predicted[each])) for each in groups)
        return cls(len(rows), scale, centres, tuple(_quantiles(errors[each]) for each in groups))

    def bounds(self, predicted: Vector, level: float) -> tuple[Vector, Vector]:
        """They always hold the prediction itself, and are NaN where it is."""
        z, (onto, back) = _NORMAL.inv_cdf((1 + level) / 2), _SCALES[self.scale]
        with np.errstate(all="ignore"):
            scaled = onto(predicted)
            by_group = ([np.interp(end, _Z, each) for each in self.quantiles] for end in (-z, z))
            low, high = (back(scaled + np.interp(scaled, self.centres, x)) for x in by_group)
        return np.minimum(low, predicted), np.maximum(high, predicted)

    def is_sound(self) -> bool:
        """As it was read from a file."""
        sizes = {len(each) for each in self.quantiles}
        if sizes != {len(_Z)} or len(self.centres) != len(self.quantiles):
            return False
        return bool((np.diff(self.centres) >= 0).all() and (np.diff(self.quantiles) >= 0).all())


def _quantiles(errors: Vector) -> tuple[float, ...]:
    """A new error falls below the k-th of n with chance k/(n + 1). Past them, tails are normal."""
    count = len(errors)
    within = np.interp(_SHARES * (count + 1), np.arange(1, count + 1), np.sort(errors))
    reach = _NORMAL.inv_cdf(count / (count + 1))
    # A spread from few errors is uncertain, which widens the tails as in Student's t.
    spread = np.sqrt(np.mean(errors**2)) * (1 + 5 / count)
    return tuple((within + spread * (_Z - np.clip(_Z, -reach, reach))).tolist())
