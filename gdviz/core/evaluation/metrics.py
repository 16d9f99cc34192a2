"""How well scores (θᵀx) match targets."""

import numpy as np

from gdviz.core.arrays import Indices, Matrix, Vector


def numeric_errors(predictions: Vector, targets: Vector, centred: bool) -> dict[str, float]:
    """R² compares with the mean of y if `centred`, else with zero, as without an intercept."""
    residuals = predictions - targets
    spread = targets - targets.mean() if centred else targets
    squares = np.einsum("i,i", residuals, residuals)
    return {
        "rmse": np.sqrt(squares / len(targets)),
        "mae": np.abs(residuals, out=residuals).mean(),
        "r2": 1 - squares / np.einsum("i,i", spread, spread),
    }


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
