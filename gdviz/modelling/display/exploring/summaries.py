"""What is drawn over the rows: a smooth trend, the mean of each period, or quartiles."""

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.modelling.display.exploring.cloud import Range, cells_of

TREND_SHARE = 0.3
"""Of the rows, how many each point of the trend is fitted to."""
_BINS, _TREND_POINTS, _FEWEST_ROWS = 2048, 80, 8
_MOST_STEPS, _LEAST_ROWS_PER_STEP = 32, 100
_MOST_PERIODS = 750
_PERIODS = {"second": 1 / 86_400, "minute": 1 / 1440, "hour": 1 / 24, "day": 1.0, "week": 7.0}
_PERIODS |= {"4 weeks": 28.0, "year": 365.25, "20 years": 7305.0}
# The 1st of January 1970 was a Thursday, and weeks begin on Monday.
_MONDAY = 4.0


def trend(xs: Vector, ys: Vector, across: Range) -> Matrix:
    """LOWESS, without its robust passes, on the means of narrow bins. A row of x and y per point.

    It stops short of the last few rows at each end, which would only drag it about. Where x has
    few values and each has many rows, as hours do, it joins their means.
    """
    if len(xs) < _FEWEST_ROWS:
        return np.empty((0, 2))
    counts, at, means = _means(cells_of(xs, across, _BINS), xs, ys)
    if 1 < len(counts) <= min(_MOST_STEPS, len(xs) / _LEAST_ROWS_PER_STEP):
        return np.column_stack([at, means])
    total, spared = counts.cumsum(), 2 + len(xs) // 500 if len(xs) > 50 else 0
    first, last = np.searchsorted(total, [spared + 1, len(xs) - spared])
    if first == last:
        return np.empty((0, 2))
    inner = at[first : last + 1]
    grid = np.linspace(inner[0], inner[-1], _TREND_POINTS) if len(inner) > 12 else inner
    offsets = (at - grid[:, None]) / (at[-1] - at[0])
    distances = np.abs(offsets)
    order = np.argsort(distances, axis=1, kind="stable")
    enough = (counts[order].cumsum(axis=1) >= max(TREND_SHARE * len(xs), _FEWEST_ROWS)).argmax(1)
    reach = np.take_along_axis(distances, order, axis=1)[np.arange(len(grid)), enough]
    weights = counts * (1 - (distances / (reach[:, None] * 1.001 + 1e-12)).clip(max=1) ** 3) ** 3
    weights /= weights.sum(axis=1, keepdims=True)
    middle = (weights * offsets).sum(axis=1)
    centred = offsets - middle[:, None]
    # The ridge keeps the line level where nearly all the weight is on one value.
    slopes = (
        (weights * centred) @ means / ((weights * centred**2).sum(axis=1) + 1e-4 * reach**2 + 1e-30)
    )
    return np.column_stack([grid, (weights @ means - slopes * middle).clip(ys.min(), ys.max())])


def period_for(days: Range) -> str:
    """The shortest of which the range holds few enough to draw."""
    fitting = (name for name, each in _PERIODS.items() if np.ptp(days) <= each * _MOST_PERIODS)
    return next(fitting)


def period_means(days: Vector, ys: Vector, period: str) -> Matrix:
    """A row of the mean day and the mean y, for each period that has rows."""
    periods = np.floor((days - _MONDAY) / _PERIODS[period] + 1e-5).astype(np.intp)
    return np.column_stack(_means(periods - periods.min(), days, ys)[1:])


def quartiles(positions: Vector, values: Vector) -> Matrix:
    """For each level that has rows: its position, count, whisker, three quartiles and whisker.

    A whisker reaches the furthest row within 1.5 times the box's length of it.
    """
    codes = positions.astype(np.int8)
    counts = np.bincount(codes)
    grouped = np.split(values[np.argsort(codes, kind="stable")], counts.cumsum()[:-1])
    found = []
    for position, each in enumerate(grouped):
        if len(each):
            each.sort()
            ranks = (len(each) - 1) * np.array([0.25, 0.5, 0.75])
            below, above = each[np.floor(ranks).astype(int)], each[np.ceil(ranks).astype(int)]
            lower, median, upper = below + (above - below) * (ranks % 1)
            reach = 1.5 * (upper - lower)
            low = min(each[np.searchsorted(each, lower - reach)], lower)
            high = max(each[np.searchsorted(each, upper + reach, "right") - 1], upper)
            found.append((position, len(each), low, lower, median, upper, high))
    return np.array(found)


def _means(bins: np.ndarray, xs: Vector, ys: Vector) -> tuple[Vector, Vector, Vector]:
    """The count, and the means of x and y, of each bin that has rows."""
    counts = np.bincount(bins).astype(float)
    used = counts > 0
    sums = (np.bincount(bins, values)[used] / counts[used] for values in (xs, ys))
    return counts[used], next(sums), next(sums)
