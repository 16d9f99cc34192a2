"""What the references share that search the rows for the optimum of a smooth cost."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property
from time import perf_counter

import numpy as np

from gdviz.core.arrays import Matrix, Vector, row_squares
from gdviz.core.costs.from_rows import RowsCost
from gdviz.core.curvature import Curvature
from gdviz.core.exact.regression import SMALLEST_GAP, RegressionOptimum, RegressionReference
from gdviz.support.progress import Progress

_MANY_THETAS, _FEW_ERRORS = 200, 3


class RowsReference(RegressionReference):
    cost: RowsCost
    _unit: float
    """What values of the cost are measured in."""

    def __init__(self, cost: RowsCost, progress: Progress, guess: Vector | None) -> None:
        self._step_started = perf_counter()
        super().__init__(cost, progress)
        self._guessed = guess is not None
        self._steps: list[tuple[Vector, float]] = []
        # The values that the search finds spare the record of its steps a pass over the rows.
        self._values: dict[bytes, float] = {}

    def gaps(self, thetas: Matrix) -> Vector:
        values = np.array([self._values.get(theta.tobytes(), np.nan) for theta in thetas])
        if (new := np.isnan(values)).any():
            values[new] = self.cost.values(thetas[new])
        gaps, smallest = values - self.optimum.value, SMALLEST_GAP * self._unit
        if self.optimum.exists and (near := gaps < smallest).any():
            # The optimum itself needs no Hessian.
            gaps[near] = 0.0
            if (near := near & (thetas != self.optimum.theta).any(axis=1)).any():
                # So near the optimum the subtraction is rounding noise, and the cost is quadratic.
                errors = thetas[near] - self.optimum.theta
                gaps[near] = np.minimum(self._curvatures(errors) / 2, smallest)
        return np.asarray(np.maximum(gaps, 0.0))

    def gap_gradient(self, theta: Vector) -> Vector:
        return self.cost.gradient(theta)

    def loss_curvatures(self, errors: Matrix) -> Vector:
        if not errors.any():
            return np.zeros(len(errors))
        return row_squares(self.coordinates.weights(errors) @ self._hessian_root.T)

    def newton_steps(self, start: Vector, report: Callable[[Vector, float], None]) -> None:
        if not self._guessed and np.array_equal(start, self.cost.usual_start):
            for theta, seconds in self._steps:
                report(theta, seconds)
            return
        for theta in self._steps_from(start):
            report(theta, 0.0)

    @cached_property
    def curvature(self) -> Curvature:
        if not self.optimum.exists:
            return self._bound
        return self.curvature_with_penalty(self.coordinates.by_theta(self._hessian_root))

    def _curvatures(self, errors: Matrix) -> Vector:
        """eᵀHe of the whole cost. For a few long θs, gradients are quicker than a root of H."""
        cost, best = self.cost, self.optimum.theta
        if (
            cost.size > _MANY_THETAS
            and len(errors) <= _FEW_ERRORS
            and "_hessian_root" not in vars(self)
        ):
            return np.array([error @ cost.gradient(best + error) for error in errors])
        return np.asarray(self.loss_curvatures(errors) + errors**2 @ cost.penalty.l2)

    @abstractmethod
    def _steps_from(self, start: Vector) -> Iterator[Vector]: ...

    @cached_property
    def _hessian_root(self) -> Matrix:
        """Of the mean loss at the optimum, in the weights."""
        return self.cost.loss_root(self.optimum.weights, self._known_hessian)

    @property
    def _known_hessian(self) -> Matrix | None:
        return None

    def _start_from(self, guess: Vector | None) -> Vector | None:
        """With more terms than rows, a search may keep to the span of the rows.

        What a guess from other rows has outside that span would stay, and give those rows away.
        """
        few_rows = self.training.width > self.training.count
        return None if guess is None or few_rows else self.shortest(guess)

    def _ended_at(
        self, position: Vector, value: float, found: bool, separating: tuple[int, ...] = ()
    ) -> RegressionOptimum:
        """`position` is θ, then the weights."""
        theta, weights = position[: self.cost.size], position[self.cost.size :]
        found = found and not self.numerically_singular
        recentring, coordinates = self.training.design.basis.recentring, self.coordinates
        raw = coordinates.joined(recentring.to_raw(coordinates.by_score(weights)))
        if found and recentring.needed:
            # θ has the digits of a low power's small coefficient. Only in a search that runs
            # away can it part from the weights.
            unchanged = recentring.unchanged * coordinates.score_count
            raw = np.where(unchanged, weights, coordinates.coefficients(theta))
        return RegressionOptimum(theta, value, found, weights, raw, separating)

    def _record(self, theta: Vector, value: float) -> None:
        self._values[theta.tobytes()] = value
        if not np.array_equal(theta, self.cost.usual_start):
            before, self._step_started = self._step_started, perf_counter()
            self._steps.append((theta, self._step_started - before))
