"""Logistic regression, with Newton's method to find its optimum."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from gdviz.core.arrays import Matrix, Vector, or_one
from gdviz.core.curvature import Curvature
from gdviz.core.objectives.base import Errors, Objective, Optimum
from gdviz.core.objectives.margins import Margins, sigmoid
from gdviz.core.sample import Sample
from gdviz.core.scaling import Coordinates
from gdviz.support.progress import Progress, silent

_MOST_NEWTON_STEPS = 200
_ROWS_WORTH_A_HEAD_START = 100_000


class _Point(NamedTuple):
    theta: Vector
    cost: float
    hessian: Matrix
    """Of the mean log-loss, in (level, slopes of the centred terms)."""
    step: Vector
    saving: float
    """What the step would save if the cost were quadratic."""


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
        self.to_fit = coordinates.anchored(np.eye(self.size))
        """θ @ to_fit is the (level, slopes) that `margins` takes."""
        # Newton's equations are solved along directions that make the terms orthonormal, so
        # scaling and near-dependence cost no accuracy, and flat directions drop out.
        slopes = self.ridge.root.T * np.sqrt(self.sample.count)
        level = np.eye(self.size)[: coordinates.first_slope]
        self.directions = np.vstack([level, coordinates.theta(0.0, slopes)])
        self._fit_directions = self.directions @ self.to_fit

        self._path: list[Vector] = []
        start = np.zeros(self.size) if guess is None else guess
        if guess is None and self.margins.count > _ROWS_WORTH_A_HEAD_START:
            start = self._head_start(progress)
            self._path.append(start)
        self.optimum = self._search(start, progress)
        self._path_known = guess is None

    def gradient(self, theta: Vector) -> Vector:
        return self.to_fit @ self.margins.gradient(theta @ self.to_fit) + self.stiffening * theta

    def gaps(self, thetas: Matrix) -> Vector:
        gaps = self._costs(thetas) - self.optimum.cost
        if self.optimum.exists:
            # So near the optimum the subtraction is rounding noise, and the bowl is quadratic.
            near = gaps < 1e-10
            errors = thetas[near] - self.optimum.theta
            gaps[near] = np.sum((errors @ self.hessian) * errors, axis=1) / 2
        return np.maximum(gaps, 0.0)

    def residuals(self, scores: Vector, targets: Vector) -> Vector:
        return sigmoid(scores) - targets

    def errors_on(self, rows: Sample, progress: Progress) -> Errors:
        margins = rows.derived(Margins.of, progress)

        def errors(thetas: Matrix) -> Vector:
            fits = self.coordinates.weights(thetas)
            fits[:, 0] += fits[:, 1:] @ rows.anchor
            return margins.losses(fits)

        return errors

    def exact_path(self, start: Vector, report: Callable[[Vector], None]) -> None:
        if self._path_known and not start.any():
            for theta in self._path:
                report(theta)
            return
        for point in islice(self._newton(start, self.margins, silent), 1, None):
            report(point.theta)
            if point.saving * self.sample.count < 1e-14:
                return

    @cached_property
    def hessian(self) -> Matrix:
        return self.to_fit @ self._hessian @ self.to_fit.T + np.diag(self.stiffening)

    @property
    def whitened_hessian(self) -> Matrix:
        """At the optimum, along `directions`, without the penalty."""
        return self._fit_directions @ self._hessian @ self._fit_directions.T

    @cached_property
    def curvature(self) -> Curvature:
        if not self.optimum.exists:
            return self._at_zero
        size = or_one(np.sqrt(np.diag(self._hessian)))
        values, axes = np.linalg.eigh(self._hessian / size / size[:, None])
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
        return self.margins.losses(thetas @ self.to_fit) + thetas**2 @ self.stiffening / 2

    def _head_start(self, progress: Progress) -> Vector:
        """A few damped steps on a sample of the rows, which spare as many passes over all."""
        rows = self.margins.thinned(self.margins.count // 30)
        points = self._newton(np.zeros(self.size), rows, progress, damping=1e-4)
        return self.shortest(list(islice(points, 7))[-1].theta)

    def _search(self, start: Vector, progress: Progress) -> Optimum:
        exists, previous = False, np.inf
        for index, point in enumerate(self._newton(start, self.margins, progress), start=1):
            progress("Finding the optimum", 1 - 0.8**index)
            if index > 1:
                self._path.append(self.shortest(point.theta))
            step, size = (
                float(np.abs(self.coordinates.standardised(self.shortest(theta))).max())
                for theta in (point.step, point.theta)
            )
            # Convergence is quadratic, so after a step of 1e-6 the error is near 1e-12.
            if step <= 1e-6 * size + 1e-14:
                exists = True
                break
            # Full-sized steps that save nothing: the classes can be separated.
            if point.saving * self.sample.count < 1e-10 and step > previous / 2:
                exists = bool(self.penalty.all()) or step < 1e-4 * size
                if step < 1e-4 * size or not exists:
                    break
            previous = step
        theta = self.shortest(point.theta - point.step if exists else point.theta)
        if exists:
            self._path.append(theta)
        self._hessian = point.hessian
        weights, raw = self.coordinates.weights(theta), self.coordinates.coefficients(theta)
        return Optimum(theta, max(point.cost - point.saving, 0.0), weights, raw, exists)

    def _newton(
        self, start: Vector, rows: Margins, progress: Progress, damping: float = 1e-15
    ) -> Iterator[_Point]:
        """The start, then each iterate. A step that would raise the cost is shortened."""
        point = self._expand(start, rows, progress, damping)
        for _ in range(_MOST_NEWTON_STEPS):
            yield point
            for shortening in range(40):
                trial = self._expand(
                    point.theta - point.step / 3**shortening, rows, progress, damping
                )
                if trial.cost <= point.cost * (1 + 1e-13):
                    break
            else:
                return
            point = trial

    def _expand(self, theta: Vector, rows: Margins, progress: Progress, damping: float) -> _Point:
        loss, gradient, hessian = rows.expansion(theta @ self.to_fit, progress)
        along, fits = self.directions, self._fit_directions
        slope = fits @ gradient + along @ (self.stiffening * theta)
        bowl = fits @ hessian @ fits.T + (along * self.stiffening) @ along.T
        bowl += max(damping * bowl.diagonal().max(), 1e-30) * np.eye(len(bowl))
        step = np.linalg.solve(bowl, slope)
        cost = loss + float(self.stiffening @ theta**2) / 2
        return _Point(theta, cost, hessian, step @ along, float(slope @ step) / 2)
