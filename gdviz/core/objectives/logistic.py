"""Logistic regression, with Newton's method to find its optimum."""

from collections.abc import Callable
from functools import cached_property
from itertools import islice

import numpy as np

from gdviz.core.arrays import Matrix, Vector, or_one
from gdviz.core.curvature import Curvature
from gdviz.core.objectives.base import Errors, Objective, Optimum
from gdviz.core.objectives.margins import Margins, sigmoid
from gdviz.core.objectives.newton import Newton, Point
from gdviz.core.sample import Sample
from gdviz.core.scaling import Coordinates
from gdviz.support.progress import Progress, silent

_ROWS_WORTH_A_HEAD_START = 100_000


class Logistic(Objective):
    """J(θ) = mean log-loss + Σ penaltyⱼ·θⱼ² / 2m."""

    quadratic = False

    def __init__(
        self,
        coordinates: Coordinates,
        penalty: Vector,
        progress: Progress = silent,
        guess: Vector | None = None,
    ) -> None:
        super().__init__(coordinates, penalty, progress)
        self.margins = self.sample.derived(Margins.of, progress)
        self._from_zero = guess is None
        self._path: list[Vector] = []
        start = np.zeros(self.size) if guess is None else self.shortest(guess)
        # What the search learns of the cost at each θ spares the trace a pass over the rows.
        self._known_costs = {np.zeros(self.size).tobytes(): float(np.log(2))}
        if guess is None and self.margins.count > _ROWS_WORTH_A_HEAD_START:
            start = self._head_start(progress)
        self.optimum, self._last = self._search(start, progress)

    @cached_property
    def to_fit(self) -> Matrix:
        """θ @ to_fit is the weights that `margins` takes."""
        return self.coordinates.weights(np.eye(self.size))

    @property
    def covariance_root(self) -> Matrix:
        """Rows of θ along which m·J has unit curvature at the optimum."""
        root: Matrix = self._last.directions[:, : self.size] / np.sqrt(self.sample.count)
        return root

    def gradient(self, theta: Vector) -> Vector:
        return self.to_fit @ self.margins.gradient(theta @ self.to_fit) + self.stiffening * theta

    def gaps(self, thetas: Matrix) -> Vector:
        gaps = self._costs(thetas) - self.optimum.cost
        if self.optimum.exists:
            # So near the optimum the subtraction is rounding noise, and the bowl is quadratic.
            near = gaps < 1e-10
            errors = thetas[near] - self.optimum.theta
            moves = self.coordinates.weights(errors)
            bowl = np.sum((moves @ self._last.hessian) * moves, axis=1)
            gaps[near] = np.minimum((bowl + errors**2 @ self.stiffening) / 2, 1e-10)
        return np.maximum(gaps, 0.0)

    def residuals(self, scores: Vector, targets: Vector) -> Vector:
        return sigmoid(scores) - targets

    def errors_on(self, rows: Sample, progress: Progress) -> Errors:
        margins = rows.derived(Margins.of, progress)
        return lambda thetas: margins.losses(self.weights(thetas))

    def exact_path(self, start: Vector, report: Callable[[Vector], None]) -> None:
        if self._from_zero and not start.any():
            for theta in self._path:
                report(theta)
            return
        newton = Newton(self, self.margins, silent)
        for point in islice(newton.points(start), 1, None):
            report(point.position[: self.size])
            if ending := newton.ending(point):
                if ending == "optimum":
                    report(self.optimum.theta)
                return

    @cached_property
    def curvature(self) -> Curvature:
        if not self.optimum.exists:
            return self._at_zero
        size = or_one(np.sqrt(np.diag(self._last.hessian)))
        values, axes = np.linalg.eigh(self._last.hessian / size / size[:, None])
        root = (axes * np.sqrt(np.maximum(values, 0.0))).T * size
        return self.curvature_of(root @ self.to_fit.T)

    @property
    def steepest(self) -> float:
        return self._at_zero.stiffest

    @cached_property
    def _at_zero(self) -> Curvature:
        # p(1 − p) is at most ¼, and is ¼ at θ = 0.
        return self.curvature_of(self.rows_root / 2)

    def _costs(self, thetas: Matrix) -> Vector:
        costs = np.array([self._known_costs.get(theta.tobytes(), np.nan) for theta in thetas])
        if (new := np.isnan(costs)).any():
            losses = self.margins.losses(self.coordinates.weights(thetas[new]))
            costs[new] = losses + thetas[new] ** 2 @ self.stiffening / 2
        return costs

    def _head_start(self, progress: Progress) -> Vector:
        """A few damped steps on a sample of the rows, which spare as many passes over all."""
        rows = self.margins.thinned(self.margins.count // 30)
        points = Newton(self, rows, progress).points(np.zeros(self.size), damping=1e-4)
        return list(islice(points, 6))[-1].position[: self.size]

    def _search(self, start: Vector, progress: Progress) -> tuple[Optimum, Point]:
        newton = Newton(self, self.margins, progress)
        for index, point in enumerate(newton.points(start), start=1):
            progress("Finding the optimum", 1 - 0.8**index)
            self._remember(point.position[: self.size], point.cost)
            if ending := newton.ending(point):
                break
        position, cost = point.position, max(point.cost - point.saving, 0.0)
        if ending == "optimum":
            position = position - point.step
            self._remember(position[: self.size], cost)
        theta, weights = position[: self.size], position[self.size :]
        found = ending == "optimum" and not self.blurred
        separating = newton.separating(point) if ending == "separated" else ()
        centred = self.sample.design.recentring.needed
        raw = self.coordinates.coefficients(theta) if centred else weights
        return Optimum(theta, cost, weights, raw, found, separating), point

    def _remember(self, theta: Vector, cost: float) -> None:
        self._known_costs[theta.tobytes()] = cost
        if theta.any():
            self._path.append(theta)
