"""Training rows and their summary: what all scalings, penalties and solvers share."""

from functools import cached_property
from typing import Any

import numpy as np

from gdviz.core.arrays import Matrix, Vector, column_norms, or_one
from gdviz.core.numerics.factorisation import ROUNDING
from gdviz.core.rows.design import Design
from gdviz.core.rows.summary import Summary


class TrainingRows:
    """A fit is written as level + slopes·(terms − anchor), which keeps the two parts apart.

    The anchor is the mean of the terms or, without an intercept, the origin.
    """

    def __init__(self, design: Design, summary: Summary) -> None:
        self.design, self.summary = design, summary
        self.count, self.intercept = summary.count, design.intercept
        self.width = len(design.terms)
        self.low, self.high = summary.low[:-1], summary.high[:-1]
        self.size = np.maximum(np.abs(self.low), np.abs(self.high))
        self.constant = is_constant(self.low, self.high)

        mean, factor, root_count = summary.mean, summary.factor, np.sqrt(self.count)
        about_mean = factor[:, :-1]
        norms = column_norms(about_mean)
        only_rounding = norms <= ROUNDING * root_count * np.abs(mean[:-1])
        about_mean = _zeroed(about_mean, only_rounding)
        raw = about_mean
        self.raw_mean: Vector = design.basis.recentring.raw_values(np.append(1.0, mean[:-1]))[1:]
        if design.basis.recentring.needed:
            raw = design.basis.recentring.raw_values(np.pad(about_mean, ((0, 0), (1, 0))))[:, 1:]
        raw = _zeroed(raw, self.constant)
        untouched = raw is about_mean and not only_rounding.any()
        self.deviation = (norms if untouched else column_norms(raw)) / root_count
        self.target_deviation = float(np.linalg.norm(factor[:, -1]) / root_count)

        self.anchor, self.target_anchor = mean[:-1], float(mean[-1])
        self.factor, self.raw_factor, self.target_factor = about_mean, raw, factor[:, -1]
        if not self.intercept:
            origin = design.basis.recentring.origin
            self.anchor, self.target_anchor = origin, 0.0
            self.factor = np.vstack([about_mean, root_count * (mean[:-1] - origin)])
            self.raw_factor = np.vstack([raw, root_count * self.raw_mean])
            self.target_factor = np.append(factor[:, -1], root_count * mean[-1])

    @property
    def raw_norms(self) -> Vector:
        """Of the columns of `raw_factor`."""
        about_origin = np.hypot(self.deviation, 0 if self.intercept else self.raw_mean)
        return np.asarray(np.sqrt(self.count) * about_origin)

    @cached_property
    def ranges(self) -> Vector:
        """max − min. A product that the rows barely reach counts whole, or it would be blown up."""
        basis, ranges = self.design.basis, self.high - self.low
        for chosen, rows in zip(basis.chosen, basis.chosen_factors, strict=True):
            whole = chosen.ranges
            for row in rows:
                ranges[row - 1] = max(ranges[row - 1], whole[basis.terms[row - 1].level or 0])
        return ranges

    @cached_property
    def noise(self) -> Vector:
        """Each term's rounding error relative to its spread: large for x near 1e12 ± 1."""
        spread = self.raw_norms / np.sqrt(self.count)
        noise = np.where(spread > 0, ROUNDING / 4 * self.size / or_one(spread), 0.0)
        for row, (rest, last) in self.design.basis.products.items():
            noise[row - 1] = max(noise[rest - 1], noise[last - 1])
        return np.minimum(noise, 1e-2)

    def fitted(self, weights: Vector) -> Vector:
        """The predictions of weights of (1, centred terms), to compare with `target_factor`."""
        about_mean = self.factor[: len(self.summary.factor)] @ weights[1:]
        if self.intercept:
            return about_mean
        mean = weights[0] + weights[1:] @ self.summary.mean[:-1]
        return np.append(about_mean, np.sqrt(self.count) * mean)

    def weights(self, anchored: Matrix) -> Matrix:
        """From (level, slopes) to the weights of (1, centred terms)."""
        weights = anchored.copy()
        weights[..., 0] -= anchored[..., 1:] @ self.anchor
        return weights


def is_constant(low: Vector | float, high: Vector | float) -> Any:
    """Whether a range is no wider than the rounding error of numbers of its size."""
    return high - low <= 1e-15 * np.maximum(np.abs(low), np.abs(high))


def _zeroed(matrix: Matrix, columns: Any) -> Matrix:
    return np.where(columns, 0.0, matrix) if columns.any() else matrix
