"""How a model of two classes sorts some rows, at any threshold."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.evaluation.metrics import auc

_MOST_GROUPS, _FEWEST_ROWS_OF_A_GROUP = 10, 15
_SLACK = 0.005
_Z_95 = 1.959963984540054


class Calibration(NamedTuple):
    """For groups of rows with similar probabilities."""

    predicted: Vector
    observed: Vector
    """The share of each that is positive."""
    low: Vector
    high: Vector
    """With `low`, Wilson's 95% interval of that share."""
    counts: Vector


@dataclass(frozen=True, eq=False)
class RankedRows:
    """The probabilities of each class's rows, rising. A row from the threshold up is positive."""

    negatives: Vector
    positives: Vector

    @classmethod
    def of(cls, probabilities: Vector, actual: Vector) -> Self:
        return cls(np.sort(probabilities[actual == 0]), np.sort(probabilities[actual == 1]))

    @property
    def count(self) -> int:
        return len(self.negatives) + len(self.positives)

    def confusion(self, threshold: float | Vector) -> Matrix:
        """A row for each actual class, and a column for each predicted one."""
        classes = self.negatives, self.positives
        below = [np.searchsorted(each, threshold) for each in classes]
        return np.array([[x, len(each) - x] for x, each in zip(below, classes, strict=True)], float)

    def rates(self, threshold: float | Vector) -> Matrix:
        """Of false positives and of true positives."""
        counts = self.confusion(threshold)
        return np.asarray(counts[:, 1] / np.maximum(counts.sum(axis=1), 1))

    @cached_property
    def probabilities(self) -> Vector:
        """Of both classes, rising."""
        return np.sort(np.concatenate([self.negatives, self.positives]), kind="stable")

    @cached_property
    def area(self) -> float:
        """Under the ROC curve."""
        actual = np.repeat([0.0, 1.0], [len(self.negatives), len(self.positives)])
        return auc(np.concatenate([self.negatives, self.positives]), actual)

    def cost(self, threshold: float | Vector, costs: tuple[float, float]) -> Vector:
        """`costs` are those of a false positive and of a false negative."""
        counts = self.confusion(threshold)
        return np.asarray(costs[0] * counts[0, 1] + costs[1] * counts[1, 0])

    def cheapest(self, costs: tuple[float, float]) -> float:
        """The threshold of least cost, in few digits. Ties go toward the one that theory gives.

        On many rows the very least needs many digits, and is only noise, so a little more will do.
        """
        # Only just below a positive row, or above them all, can the cost be least.
        highs = np.append(self.positives, 1.0)
        totals, theory = self.cost(highs, costs), costs[0] / sum(costs)
        best = highs[totals <= totals.min() * (1 + 1e-12)]
        high = float(best[np.argmin(np.abs(best - theory))])
        below = int(np.searchsorted(self.probabilities, high))
        low = float(self.probabilities[below - 1]) if below else 0.0
        for digits in range(2, 16):
            unit = 10**digits
            under = math.floor(high * unit)
            for short in (min(round(theory * unit), under), math.floor(low * unit) + 1, under):
                if self.cost(short / unit, costs) <= (1 + _SLACK) * totals.min():
                    return float(short / unit)
        return high

    @cached_property
    def calibration(self) -> Calibration:
        every = self.probabilities
        groups = min(max(self.count // _FEWEST_ROWS_OF_A_GROUP, 2), _MOST_GROUPS)
        cuts = np.unique(every[self.count * np.arange(groups) // groups])
        starts = np.searchsorted(every, cuts)
        counts = np.diff(starts, append=self.count).astype(float)
        share = np.diff(np.searchsorted(self.positives, cuts), append=len(self.positives)) / counts
        squared = _Z_95**2 / counts
        middle = (share + squared / 2) / (1 + squared)
        half = np.sqrt(squared * share * (1 - share) + squared**2 / 4) / (1 + squared)
        predicted = np.add.reduceat(every, starts) / counts
        return Calibration(predicted, share, middle - half, middle + half, counts)
