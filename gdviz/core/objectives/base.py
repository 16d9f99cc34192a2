"""What a solver, a verdict or a plot may ask of a cost function."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gdviz.core.arrays import EPSILON, Matrix, Vector, row_squares
from gdviz.core.curvature import Curvature
from gdviz.core.exact.least_squares import powers_look_dependent
from gdviz.core.exact.ridge import solve_ridge
from gdviz.core.numerics.parallel import over_blocks
from gdviz.core.rows.scaling import Coordinates
from gdviz.core.rows.training_rows import TrainingRows
from gdviz.support.progress import Progress

TOLERANCE = 1e-6
"""A run has converged when its coefficients and predictions have this relative error at most."""

# Rounding stops a step from changing θ₀ a few units in the last place short of the optimum.
_ROUNDING_OF_A_PREDICTION = 16 * EPSILON
_RUNGS = 40
_NEVER = 1e45

Errors = Callable[[Matrix], Vector]


@dataclass(frozen=True, eq=False)
class Optimum:
    theta: Vector
    cost: float
    weights: Vector
    coefficients: Vector
    exists: bool = True
    """False if the cost falls for ever, or rounding hides where it stops. The rest then
    describes the lowest point found."""
    separating: tuple[int, ...] = ()
    """If it falls for ever, the positions of the coefficients that grow without end."""


class Objective(ABC):
    """J(θ) = mean error + Σ penaltyⱼ·θⱼ² / 2m. Building one finds its optimum."""

    quadratic: bool
    optimum: Optimum

    def __init__(self, coordinates: Coordinates, penalty: Vector, progress: Progress) -> None:
        self.coordinates, self.training, self.size = (
            coordinates,
            coordinates.training,
            coordinates.size,
        )
        self.penalty = penalty
        self.penalty_diagonal = np.append(
            np.zeros(coordinates.first_slope), penalty / self.training.count
        )
        """The penalty's share of the Hessian's diagonal."""
        self.ridge = solve_ridge(coordinates, penalty, progress)
        self.numerically_singular = bool(self.ridge.nullity) and powers_look_dependent(
            self.training
        )
        """Whether powers that are independent look dependent in float64."""
        self._steps_known: dict[tuple[float, bytes], float] = {}

    @abstractmethod
    def gradient(self, theta: Vector) -> Vector: ...

    @abstractmethod
    def gaps(self, thetas: Matrix) -> Vector:
        """J − J* for each row, computed without the cancellation of subtracting them."""

    @abstractmethod
    def residuals(self, scores: Vector, targets: Vector) -> Vector:
        """h − y for rows whose θᵀx is given."""

    @abstractmethod
    def errors_on(self, rows: TrainingRows, progress: Progress) -> Errors:
        """The function from θs to their mean error on other rows, without the penalty."""

    @abstractmethod
    def exact_path(self, start: Vector, report: Callable[[Vector, float], None]) -> None:
        """Report the steps of Newton's method, of which a quadratic cost needs one.

        Each comes with the seconds that were spent on it earlier, in finding the optimum.
        """

    @abstractmethod
    def prediction_errors(self, errors: Matrix) -> Vector:
        """For each row θ − θ*, a bound on how far a training prediction is from the optimum's."""

    @property
    @abstractmethod
    def curvature(self) -> Curvature:
        """At the optimum."""

    @property
    @abstractmethod
    def steepest(self) -> float:
        """The largest curvature anywhere."""

    def gap_gradient(self, theta: Vector) -> Vector:
        """The gradient, to the accuracy of `gaps`, as a line search needs it."""
        return self.gradient(theta)

    def weights(self, thetas: Matrix) -> Matrix:
        """Of (1, centred terms). The optimum's are known to more digits than its θ can carry."""
        weights = self.coordinates.weights(thetas)
        weights[(thetas == self.optimum.theta).all(axis=-1)] = self.optimum.weights
        return weights

    def shortest(self, thetas: Matrix) -> Matrix:
        """The minimum-norm θs that predict the same on the training rows."""
        if not self.ridge.nullity:
            return thetas
        slopes = self.ridge.shortest(self.coordinates.slopes(thetas))
        return self.coordinates.theta(self.coordinates.level(thetas), slopes)

    def distances(self, thetas: Matrix) -> Vector:
        """From the optimum, in standardised units, relative to its largest coefficient."""
        if not self.optimum.exists:
            return np.full(thetas.shape[:-1], np.inf)
        return self._relative(thetas - self.optimum.theta)

    def has_arrived(self, thetas: Matrix) -> NDArray[np.bool_]:
        """Whether each row has both the coefficients and the predictions of the optimum."""
        return self._is_negligible(thetas - self.optimum.theta) & self.optimum.exists

    def steps_needed(self, alpha: float, start: Vector) -> float:
        """How many steps plain descent takes to converge: exact if quadratic, else a guide."""
        if not self.optimum.exists or self.curvature.regime(alpha) == "diverges":
            return np.inf
        # A verdict and its remedies ask the same few questions many times.
        key = (alpha, start.tobytes())
        known = dict(list(self._steps_known.items())[-3:])
        known[key] = known.get(key) or self._search_steps(alpha, start - self.optimum.theta)
        self._steps_known = known
        return known[key]

    def _search_steps(self, alpha: float, error: Vector) -> float:
        enough, span = _NEVER, _NEVER
        # Each round tries a ladder of counts, and the next looks between two of its rungs.
        for _ in range(3):
            counts = np.ceil(enough / span ** (np.arange(_RUNGS, -1, -1) / _RUNGS))
            arrived = self._is_negligible(self.curvature.after(counts, alpha, error))
            arrived[-1] = True
            enough, span = counts[arrived.argmax()], span ** (1 / _RUNGS)
        return float(enough) if enough < _NEVER else np.inf

    @cached_property
    def gram_root(self) -> Matrix:
        """A with AᵀA = XᵀX/m for the scaled terms. The level's row comes first."""
        coordinates = self.coordinates
        root: Matrix = self.training.raw_factor / (coordinates.scale * np.sqrt(self.training.count))
        if not self.training.intercept:
            return root
        whole = np.zeros((len(root) + 1, self.size))
        whole[0, 0], whole[0, 1:], whole[1:, 1:] = 1.0, coordinates.scaled_anchor, root
        return whole

    @cached_property
    def longest_row(self) -> float:
        """The largest squared length of a scaled row."""
        rows, spans = self.coordinates.scaled_rows, self.training.design.spans()
        return float(max(over_blocks(lambda span: row_squares(rows(span)).max(), spans)))

    def curvature_of(self, root: Matrix) -> Curvature:
        """Of a cost whose unpenalised Hessian is rootᵀroot."""
        rank = self.size - self.ridge.nullity
        if not self.penalty.any():
            return Curvature.of_root(root, rank)
        alike = np.ptp(self.penalty) == 0
        if self.size > max(300, 3 * len(root)) and alike and not self.ridge.nullity:
            return Curvature.of_wide(root, self.penalty_diagonal)
        if self.size > 300:
            return Curvature.of_hessian(root.T @ root + np.diag(self.penalty_diagonal), rank)
        return Curvature.of_root(np.vstack([root, np.diag(np.sqrt(self.penalty_diagonal))]), rank)

    def _relative(self, errors: Matrix) -> Vector:
        standardised = self.coordinates.standardised(self.shortest(errors))
        distance: Vector = np.abs(standardised / self._coefficient_units).max(axis=-1)
        return distance

    def _is_negligible(self, errors: Matrix) -> NDArray[np.bool_]:
        close = self._relative(errors) <= TOLERANCE
        if errors[close].any():
            rounding = _ROUNDING_OF_A_PREDICTION * abs(self.training.summary.mean[-1])
            allowed = max(TOLERANCE * self.training.target_deviation, rounding)
            close[close] = self.prediction_errors(self.shortest(errors[close])) <= allowed
        return close

    @cached_property
    def _coefficient_units(self) -> Vector:
        # A large mean of y must not excuse loose slopes, so slopes are measured against slopes.
        best = np.abs(self.coordinates.standardised(self.optimum.theta))
        floor = max(1e-7 * best[0], 1e-7 * self.training.target_deviation, 1e-300)
        yardstick = np.full(len(best), max(best[1:].max(), floor))
        yardstick[0] = max(best[0], yardstick[0])
        return yardstick
