"""The errors of a model on rows that come in batches, in memory that does not grow with them."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from gdviz.core.arrays import Mask, Matrix, Vector

Metrics = dict[str, float]

_BINS = 2**16


@dataclass
class RunningErrors:
    """RMSE, R² and AUC each have a rule. Any other metric is a mean over the rows."""

    intercept: bool
    rows: int = 0
    _first: Metrics | None = None
    _batches: int = 0
    _sums: dict[str, float] = field(default_factory=dict)
    _measured: Counter[str] = field(default_factory=Counter)
    _mean: float = 0.0
    _spread: float = 0.0
    _centre: float = 0.0
    _by_class: Matrix | None = None

    def add(self, metrics: Metrics, actual: Vector, log_odds: Vector | None = None) -> None:
        """`log_odds` is for a model of two classes."""
        count, self._batches = len(actual), self._batches + 1
        self._first = metrics if self._first is None else self._first
        for name, value in metrics.items():
            term = value * value if name == "rmse" else value
            self._sums[name] = self._sums.get(name, 0.0) + count * term
            self._measured[name] += count
        with np.errstate(all="ignore"):
            mean = float(actual.mean()) if self.intercept else 0.0
            shift, share = mean - self._mean, count / (self.rows + count)
            self._spread += (
                float(np.square(actual - mean).sum()) + shift * shift * self.rows * share
            )
        self._mean, self.rows = self._mean + shift * share, self.rows + count
        if log_odds is not None:
            self._count(log_odds, actual > 0)

    @property
    def metrics(self) -> Metrics:
        if self._batches < 2:
            return self._first or {}
        found = {k: x / self.rows for k, x in self._sums.items() if self._measured[k] == self.rows}
        if "rmse" in found:
            found["r2"] = (
                round(1 - self._sums["rmse"] / self._spread, 14) if self._spread else np.nan
            )
            found["rmse"] **= 0.5
        if self._by_class is not None:
            zeros, ones = self._by_class
            pairs = zeros.sum() * ones.sum()
            found["auc"] = float(ones @ (zeros.cumsum() - zeros / 2) / pairs) if pairs else np.nan
        return {name: value for name, value in found.items() if np.isfinite(value)}

    def _count(self, log_odds: Vector, positive: Mask) -> None:
        """An exact AUC needs every score. Here those that agree to three digits count as tied."""
        if self._by_class is None:
            self._centre, self._by_class = float(np.median(log_odds)), np.zeros((2, _BINS))
        with np.errstate(all="ignore"):
            bits = (log_odds - self._centre).astype(np.float16).view(np.uint16).astype(np.intp)
        # A float's bits are in the order of its size, after its sign.
        bins = np.where(bits < _BINS // 2, bits + _BINS // 2, _BINS - 1 - bits)
        counts = np.bincount(bins + _BINS * positive, minlength=2 * _BINS)
        self._by_class += counts.reshape(2, _BINS)
