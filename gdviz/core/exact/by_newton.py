"""The reference of a cost that is not quadratic, from Newton's method."""

from collections.abc import Callable
from functools import cached_property
from itertools import islice
from time import perf_counter

import numpy as np

from gdviz.core.arrays import Matrix, Vector, row_squares
from gdviz.core.costs.from_rows import RowsCost
from gdviz.core.costs.row_blocks import blocks_of
from gdviz.core.curvature import Curvature
from gdviz.core.exact.newton import NEGLIGIBLE_LOSS, Newton, Point
from gdviz.core.exact.regression import SMALLEST_GAP, RegressionOptimum, RegressionReference
from gdviz.core.exact.warm_start import warm_start
from gdviz.support.progress import Progress, silent

# Rows × terms², which is about what a Hessian takes.
_WORTH_A_WARM_START = 2e7


class NewtonReference(RegressionReference):
    cost: RowsCost

    def __init__(self, cost: RowsCost, progress: Progress, guess: Vector | None = None) -> None:
        blocks_of(cost.training, progress)
        self._step_started = perf_counter()
        super().__init__(cost, progress)
        self._from_zero, newton = guess is None, Newton(cost, self.ridge, progress)
        self._steps: list[tuple[Vector, float]] = []
        # The values that the search finds spare the record of its steps a pass over the rows.
        self._values = {np.zeros(cost.size).tobytes(): newton.value_at_zero}
        self._smallest_gap = SMALLEST_GAP * newton.unit
        start = np.zeros(cost.size) if guess is None else self.shortest(guess)
        warm = guess is None and cost.count * cost.size**2 > _WORTH_A_WARM_START
        # Where there is no optimum, a trial step may overflow. It is then rejected.
        with np.errstate(all="ignore"):
            start = warm_start(cost, self.ridge, progress) if warm else start
            self.optimum, self._last = self._search(newton, start, warm, progress)

    @property
    def covariance_root(self) -> Matrix:
        """Rows of θ along which m·J has unit curvature at the optimum."""
        root: Matrix = self._last.directions[:, : self.cost.size] / np.sqrt(self.cost.count)
        return root

    @property
    def separates_all_rows(self) -> bool:
        """A row on the wrong side of the boundary would cost log 2 by itself."""
        return bool(self.optimum.separating) and self.optimum.value * self.cost.count < 0.5

    def gaps(self, thetas: Matrix) -> Vector:
        values = np.array([self._values.get(theta.tobytes(), np.nan) for theta in thetas])
        if (new := np.isnan(values)).any():
            values[new] = self.cost.values(thetas[new])
        gaps = values - self.optimum.value
        near = gaps < self._smallest_gap
        if self.optimum.exists and near.any():
            # So near the optimum the subtraction is rounding noise, and the cost is quadratic.
            errors = thetas[near] - self.optimum.theta
            penalties = errors**2 @ self.cost.penalty.l2
            quadratic = (self.loss_curvatures(errors) + penalties) / 2
            gaps[near] = np.minimum(quadratic, self._smallest_gap)
        return np.asarray(np.maximum(gaps, 0.0))

    def gap_gradient(self, theta: Vector) -> Vector:
        return self.cost.gradient(theta)

    def loss_curvatures(self, errors: Matrix) -> Vector:
        return row_squares(self.coordinates.weights(errors) @ self._hessian_root.T)

    def newton_steps(self, start: Vector, report: Callable[[Vector, float], None]) -> None:
        if self._from_zero and not start.any():
            for theta, seconds in self._steps:
                report(theta, seconds)
            return
        newton = Newton(self.cost, self.ridge, silent)
        for point in islice(newton.points(start), 1, None):
            report(point.position[: self.cost.size], 0.0)
            if ending := newton.ending(point):
                if ending == "optimum":
                    report(self.optimum.theta, 0.0)
                return

    @cached_property
    def curvature(self) -> Curvature:
        if not self.optimum.exists:
            return self._bound
        return self.curvature_with_penalty(self.coordinates.by_theta(self._hessian_root))

    @cached_property
    def _hessian_root(self) -> Matrix:
        """Of the mean loss at the optimum, in the weights."""
        return self.cost.loss_root(self.optimum.weights, self._last.hessian)

    def _search(
        self, newton: Newton, start: Vector, guessed: bool, progress: Progress
    ) -> tuple[RegressionOptimum, Point]:
        size = self.cost.size
        for index, point in enumerate(newton.points(start, guessed), start=1):
            progress("Finding the optimum", 1 - 0.8**index)
            self._record(point.position[:size], point.value)
            if ending := newton.ending(point):
                break
        position, value = point.position, max(point.value - point.saving, 0.0)
        if ending == "optimum":
            position = position - point.step
            self._record(position[:size], value)
        elif (
            ending == "separated" and point.saving * self.cost.count > NEGLIGIBLE_LOSS * newton.unit
        ):
            # The search left off early. The cost falls to zero.
            value = 0.0
        theta, weights = position[:size], position[size:]
        found = ending == "optimum" and not self.numerically_singular
        separating = newton.separating(point) if ending == "separated" else ()
        recentring, coordinates = self.training.design.basis.recentring, self.coordinates
        raw = coordinates.joined(recentring.to_raw(coordinates.by_score(weights)))
        if found and recentring.needed:
            # θ has the digits of a low power's small coefficient. Only in a search that runs
            # away can it part from the weights.
            unchanged = recentring.unchanged * coordinates.score_count
            raw = np.where(unchanged, weights, coordinates.coefficients(theta))
        return RegressionOptimum(theta, value, found, weights, raw, separating), point

    def _record(self, theta: Vector, value: float) -> None:
        self._values[theta.tobytes()] = value
        if theta.any():
            before, self._step_started = self._step_started, perf_counter()
            self._steps.append((theta, self._step_started - before))
