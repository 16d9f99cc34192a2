"""The scalings, and the coordinates θ that each gives a fit."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gdviz.core.arrays import Mask, Matrix, Span, Vector, or_one
from gdviz.core.rows.training_rows import TrainingRows


class Scaling(NamedTuple):
    label: str
    formula: str
    shift_and_scale: Callable[[TrainingRows], tuple[Vector, Vector]]

    @property
    def latex(self) -> str:
        return re.sub(r"[a-z]{2,}", r"\\mathrm{\g<0>}", self.formula)


SCALINGS = {
    "none": Scaling("No scaling", "x", lambda s: (np.zeros(s.width), np.ones(s.width))),
    "minmax": Scaling(
        "Rescaling (min-max)", "(x − min) / (max − min)", lambda s: (s.low, s.ranges)
    ),
    "mean": Scaling(
        "Mean normalization", "(x − mean) / (max − min)", lambda s: (s.raw_mean, s.ranges)
    ),
    "standard": Scaling("Standardization", "(x − mean) / σ", lambda s: (s.raw_mean, s.deviation)),
}


class Coordinates:
    """θ holds θ₀, if there is an intercept, then a slope per scaled term. θs may be stacked."""

    score_count = 1

    def __init__(self, training: TrainingRows, scaling: str) -> None:
        shift, scale = SCALINGS[scaling].shift_and_scale(training)
        self.training = training
        self.first_slope = int(training.intercept)
        self.size = training.width + self.first_slope
        self.scale = np.where(training.constant, 1.0, or_one(scale))
        self.shift = shift * self.first_slope
        self.scaled_anchor = (training.raw_mean - shift) / self.scale * self.first_slope

    @property
    def single(self) -> "Coordinates":
        """Those of one score."""
        return self

    def by_score(self, values: Matrix) -> Matrix:
        """Any spelling, with an axis for the scores before the last."""
        width = values.shape[-1] // self.score_count
        return values.reshape(*values.shape[:-1], self.score_count, width)

    def joined(self, parts: Matrix) -> Matrix:
        """The inverse of `by_score`."""
        return parts.reshape(*parts.shape[:-2], self.score_count * parts.shape[-1])

    def contrasted(self, rows: Matrix) -> Matrix:
        """From directions for one score, those for all that can change a prediction."""
        return rows

    def balanced(self, theta: Matrix, free: Mask) -> Matrix:
        """With the same predictions, and the free parts of several scores summing to zero."""
        return theta

    def scaled_rows(self, span: Span) -> Matrix:
        """Some rows as θ multiplies them."""
        block = self.training.design.block(span, centred=False)
        block[1:-1] -= self.shift[:, None]
        block[1:-1] /= self.scale[:, None]
        return block[1 - self.first_slope : -1].T

    def slopes(self, theta: Matrix) -> Matrix:
        return theta[..., self.first_slope :]

    def level(self, theta: Matrix) -> Vector:
        """The prediction at the anchor."""
        return theta[..., 0] * self.first_slope + self.slopes(theta) @ self.scaled_anchor

    def theta(self, level: Vector | float, slopes: Matrix) -> Matrix:
        if not self.first_slope:
            return slopes
        return _prepend(level - slopes @ self.scaled_anchor, slopes)

    def from_centred(self, centred_slopes: Matrix) -> Matrix:
        """The slopes of θ for slopes of the centred terms."""
        raw = self.training.design.basis.recentring.to_raw(_prepend(0.0, centred_slopes))
        return raw[..., 1:] * self.scale

    def anchored(self, theta: Matrix) -> Matrix:
        """The level, then the slopes of the centred terms."""
        raw = _prepend(0.0, self.slopes(theta) / self.scale)
        anchored = self.training.design.basis.recentring.to_centred(raw)
        anchored[..., 0] = self.level(theta)
        return anchored

    def weights(self, theta: Matrix) -> Matrix:
        """Of (1, centred terms): what predictions are made with."""
        return self.training.weights(self.anchored(theta))

    def by_theta(self, by_weights: Matrix) -> Matrix:
        """From derivatives by the weights to derivatives by θ."""
        by_level = by_weights[..., :1]
        if not self.training.design.basis.recentring.needed:
            result: Matrix = by_weights - by_level * np.append(0.0, self.shift)
            result[..., 1:] /= self.scale
            return result[..., 1 - self.first_slope :]
        centred = _prepend(0.0, by_weights[..., 1:] - by_level * self.training.anchor)
        raw = self.training.design.basis.recentring.raw_values(centred)[..., 1:]
        slopes = raw / self.scale + by_level * self.scaled_anchor
        return _prepend(by_level[..., 0], slopes) if self.first_slope else slopes

    def hessian_by_theta(self, by_weights: Matrix) -> Matrix:
        """The same for second derivatives."""
        return self.by_theta(self.by_theta(by_weights).T)

    def coefficients(self, theta: Matrix) -> Matrix:
        """Of (1, raw terms): the file's own units."""
        raw = self.slopes(theta) / self.scale
        return _prepend(theta[..., 0] * self.first_slope - raw @ self.shift, raw)

    def largest_score(self, theta: Matrix) -> Vector:
        """A bound on |θᵀx| over the training rows, from the range of each term."""
        training = self.training
        anchor = training.raw_mean * self.first_slope
        reach = np.maximum(training.high - anchor, anchor - training.low) / self.scale
        return np.asarray(np.abs(self.level(theta)) + np.abs(self.slopes(theta)) @ reach)

    def standardised(self, theta: Matrix) -> Matrix:
        """The level, then the slopes that standardisation would give the same fit."""
        spread = or_one(self.training.deviation) / self.scale
        return _prepend(self.level(theta), self.slopes(theta) * spread)


def _prepend(first: Vector | float, rest: Matrix) -> Matrix:
    joined = np.empty((*rest.shape[:-1], rest.shape[-1] + 1))
    joined[..., 0], joined[..., 1:] = first, rest
    return joined
