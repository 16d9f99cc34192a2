"""Logistic regression, with Newton's method to find its optimum."""

from collections.abc import Callable
from functools import cached_property
from itertools import islice
from time import perf_counter

import numpy as np

from gdviz.core.arrays import Matrix, Vector, or_one, row_squares
from gdviz.core.curvature import Curvature
from gdviz.core.numerics import triangular
from gdviz.core.objectives.base import Errors, Objective, Optimum
from gdviz.core.objectives.margins import Margins, sigmoid
from gdviz.core.objectives.newton import Newton, Point
from gdviz.core.objectives.warm_start import warm_start
from gdviz.core.rows.scaling import Coordinates
from gdviz.core.rows.training_rows import TrainingRows
from gdviz.support.progress import Progress, silent

# Rows × terms², which is about what a Hessian takes.
_WORTH_A_WARM_START = 2e7
# Up to this many, one product with `to_fit` is the quickest way between θ and the weights.
_FEW_TERMS = 200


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
        self.margins = coordinates.training.derived(Margins.of, progress)
        self._step_started = perf_counter()
        super().__init__(coordinates, penalty, progress)
        self._from_zero = guess is None
        self._path: list[tuple[Vector, float]] = []
        start = np.zeros(self.size) if guess is None else self.shortest(guess)
        # What the search learns of the cost at each θ spares the trace a pass over the rows.
        self._known_costs = {np.zeros(self.size).tobytes(): float(np.log(2))}
        ahead = guess is None and self.margins.count * self.size**2 > _WORTH_A_WARM_START
        if ahead:
            start = warm_start(self, self.margins, progress)
        # Where there is no optimum, a trial step may overflow. It is then rejected.
        with np.errstate(all="ignore"):
            self.optimum, self._last = self._search(start, ahead, progress)

    @cached_property
    def to_fit(self) -> Matrix:
        """θ @ to_fit is the weights that `margins` takes."""
        return self.coordinates.weights(np.eye(self.size))

    @property
    def covariance_root(self) -> Matrix:
        """Rows of θ along which m·J has unit curvature at the optimum."""
        root: Matrix = self._last.directions[:, : self.size] / np.sqrt(self.training.count)
        return root

    @property
    def separates_all_rows(self) -> bool:
        """A row on the wrong side of the boundary would cost log 2 by itself."""
        return bool(self.optimum.separating) and self.optimum.cost * self.training.count < 0.5

    def gradient(self, theta: Vector) -> Vector:
        if self.size > _FEW_TERMS:
            slope = self.coordinates.by_theta(
                self.margins.gradient(self.coordinates.weights(theta))
            )
        else:
            slope = self.to_fit @ self.margins.gradient(theta @ self.to_fit)
        return slope + self.penalty_diagonal * theta

    def gaps(self, thetas: Matrix) -> Vector:
        gaps = self._costs(thetas) - self.optimum.cost
        near = gaps < 1e-10
        if self.optimum.exists and near.any():
            # So near the optimum the subtraction is rounding noise, and the bowl is quadratic.
            errors = thetas[near] - self.optimum.theta
            bowl = row_squares(self.coordinates.weights(errors) @ self._hessian_root.T)
            gaps[near] = np.minimum((bowl + errors**2 @ self.penalty_diagonal) / 2, 1e-10)
        return np.maximum(gaps, 0.0)

    def residuals(self, scores: Vector, targets: Vector) -> Vector:
        return sigmoid(scores) - targets

    def errors_on(self, rows: TrainingRows, progress: Progress) -> Errors:
        margins = rows.derived(Margins.of, progress)
        return lambda thetas: margins.losses(self.weights(thetas))

    def exact_path(self, start: Vector, report: Callable[[Vector, float], None]) -> None:
        if self._from_zero and not start.any():
            for theta, seconds in self._path:
                report(theta, seconds)
            return
        newton = Newton(self, self.margins, silent)
        for point in islice(newton.points(start), 1, None):
            report(point.position[: self.size], 0.0)
            if ending := newton.ending(point):
                if ending == "optimum":
                    report(self.optimum.theta, 0.0)
                return

    def prediction_errors(self, errors: Matrix) -> Vector:
        # A probability moves by p(1 − p) ≤ ¼ times its score, and the Hessian weighs rows so too.
        curved = row_squares(self.coordinates.weights(errors) @ self._hessian_root.T)
        all_rows = np.sqrt(self.training.count * curved) / 2
        return np.asarray(np.minimum(all_rows, self.coordinates.largest_score(errors) / 4))

    @cached_property
    def curvature(self) -> Curvature:
        if not self.optimum.exists:
            return self._at_zero
        return self.curvature_of(self.coordinates.by_theta(self._hessian_root))

    @property
    def steepest(self) -> float:
        return self._at_zero.stiffest

    @cached_property
    def _at_zero(self) -> Curvature:
        # p(1 − p) is at most ¼, and is ¼ at θ = 0.
        return self.curvature_of(self.gram_root / 2)

    @cached_property
    def _hessian_root(self) -> Matrix:
        """Of the mean log-loss at the optimum, in the weights."""
        if self.margins.count < 2 * self.size:
            return self.margins.linearised(self.optimum.weights)[0]
        hessian = self._last.hessian
        if hessian is None:
            hessian = self.margins.expansion(self.optimum.weights, silent)[-1]
        if (triangle := triangular.of_products(hessian)) is not None:
            return triangle
        size = or_one(np.sqrt(np.diag(hessian)))
        values, axes = np.linalg.eigh(hessian / size / size[:, None])
        root: Matrix = (axes * np.sqrt(np.maximum(values, 0.0))).T * size
        return root

    def _costs(self, thetas: Matrix) -> Vector:
        costs = np.array([self._known_costs.get(theta.tobytes(), np.nan) for theta in thetas])
        if (new := np.isnan(costs)).any():
            losses = self.margins.losses(self.coordinates.weights(thetas[new]))
            costs[new] = losses + thetas[new] ** 2 @ self.penalty_diagonal / 2
        return costs

    def _search(self, start: Vector, guessed: bool, progress: Progress) -> tuple[Optimum, Point]:
        newton = Newton(self, self.margins, progress)
        for index, point in enumerate(newton.points(start, guessed), start=1):
            progress("Finding the optimum", 1 - 0.8**index)
            self._remember(point.position[: self.size], point.cost)
            if ending := newton.ending(point):
                break
        position, cost = point.position, max(point.cost - point.saving, 0.0)
        if ending == "optimum":
            position = position - point.step
            self._remember(position[: self.size], cost)
        theta, weights = position[: self.size], position[self.size :]
        found = ending == "optimum" and not self.numerically_singular
        separating = newton.separating(point) if ending == "separated" else ()
        recentring = self.training.design.basis.recentring
        raw = recentring.to_raw(weights)
        if found and recentring.needed:
            # θ has the digits of a low power's small coefficient. Only in a search that runs
            # away can it part from the weights.
            raw = np.where(recentring.unchanged, weights, self.coordinates.coefficients(theta))
        return Optimum(theta, cost, weights, raw, found, separating), point

    def _remember(self, theta: Vector, cost: float) -> None:
        self._known_costs[theta.tobytes()] = cost
        if theta.any():
            before, self._step_started = self._step_started, perf_counter()
            self._path.append((theta, self._step_started - before))
