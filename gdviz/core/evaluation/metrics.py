"""How well scores (θᵀx) match targets."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gdviz.core.arrays import Indices, Matrix, Vector
from gdviz.core.numerics.parallel import over_blocks, spans_of

_BLOCK_ROWS = 2**16


def numeric_errors(predictions: Vector, targets: Vector, centred: bool) -> dict[str, float]:
    """R² compares with the mean of y if `centred`, else with zero, as without an intercept."""
    centre = targets.mean() if centred else 0.0

    def sums(predictions: Vector, targets: Vector) -> Vector:
        sizes, spread = np.abs(predictions - targets), targets - centre
        return np.array(
            [np.einsum("i,i", sizes, sizes), sizes.sum(), np.einsum("i,i", spread, spread)]
        )

    squares, size, variance = _mean_of_sums(sums, predictions, targets)
    return {"rmse": np.sqrt(squares), "mae": size, "r2": 1 - squares / variance}


def mean_of(each_row: Callable[[Matrix, Vector], Any], scores: Matrix, targets: Vector) -> float:
    """Of a function of each row's scores and target, such as a loss."""
    return float(_mean_of_sums(lambda *block: each_row(*block).sum(), scores, targets))


def _mean_of_sums(sums: Callable[[Matrix, Vector], Any], scores: Matrix, targets: Vector) -> Any:
    spans = spans_of(len(targets), _BLOCK_ROWS)
    parts = over_blocks(lambda span: sums(scores[..., span], targets[span]), spans or [slice(0)])
    return sum(parts) / np.float64(len(targets))


def likeliest(scores: Matrix) -> Indices:
    """The code of each row's class, from a score per class or from the log-odds of the second."""
    return np.asarray(scores.argmax(axis=0) if scores.ndim > 1 else scores > 0, np.intp)


def confusion(scores: Vector, targets: Vector) -> Matrix:
    """Counts, with a row per actual class and a column per predicted one."""
    count = len(scores) if scores.ndim > 1 else 2
    cells = count * targets.astype(np.intp) + likeliest(scores)
    return np.bincount(cells, minlength=count**2).reshape(count, count).astype(float)


def roc(scores: Vector, targets: Vector) -> tuple[Vector, Vector, float]:
    """False and true positive rates at every threshold, and the area under them."""
    order = np.argsort(-scores)
    ends = np.append(np.flatnonzero(np.diff(scores[order])), len(scores) - 1)
    true = np.append(0.0, np.cumsum(targets[order])[ends])
    false = np.append(0.0, ends + 1) - true
    false, true = false / max(false[-1], 1), true / max(true[-1], 1)
    return false, true, auc(scores, targets)


def auc(scores: Vector, targets: Vector) -> float:
    """The share of (positive, negative) pairs that are in order, with half for a tie.

    NaN unless there are both. Sorting each class costs far less than an argsort of all the rows.
    """
    positive, spread = targets > 0, np.ptp(scores)
    if positive.all() or not positive.any() or np.isnan(spread):
        return np.nan
    if not spread:
        return 0.5
    ones, zeros = scores.compress(positive), scores.compress(~positive)
    ones.sort()
    zeros.sort()
    below = zeros.searchsorted(ones)
    tied = zeros.take(below, mode="clip") == ones
    ties = zeros.searchsorted(ones[tied], "right") - below[tied]
    return (2 * int(below.sum()) + int(ties.sum())) / (2 * len(ones) * len(zeros))
