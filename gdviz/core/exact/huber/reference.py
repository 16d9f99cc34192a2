"""The reference of a smooth cost with the Huber loss."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from gdviz.core.arrays import Indices, Mask, Matrix, Vector
from gdviz.core.costs.from_rows import RowsCost
from gdviz.core.curvature import Curvature
from gdviz.core.exact.by_rows import RowsReference
from gdviz.core.exact.huber.search import Search
from gdviz.core.losses.huber import HuberLoss
from gdviz.core.reference import TOLERANCE
from gdviz.support.progress import Progress, silent

_MANY_ROWS, _ROWS_PER_TERM, _ROWS_PER_SAMPLED_ROW = 100_000, 30, 20


class HuberReference(RowsReference):
    """Its optimum is not unique where only rows beyond δ see some direction, and they tie."""

    def __init__(self, cost: RowsCost, progress: Progress, guess: Vector | None = None) -> None:
        super().__init__(cost, progress, guess)
        assert isinstance(cost.loss, HuberLoss)
        self._loss, delta = cost.loss, cost.loss.delta
        start = self._start_from(guess)
        if start is None and cost.count > _MANY_ROWS:
            rows = max(cost.count // _ROWS_PER_SAMPLED_ROW, _ROWS_PER_TERM * cost.size)
            *_, start = Search(cost.sampled(rows), self.ridge, None, progress).thetas(delta)
        search = Search(cost, self.ridge, start, progress)
        for theta, value in self._descending(search):
            self._record(theta, value)
        self._unit = value + min(delta, self.training.target_deviation) ** 2
        self.optimum = self._ended_at(np.append(theta, search.weights), value, search.arrived)
        level = search.level_directions(delta) if search.arrived else np.empty((0, cost.size))
        self._level: Matrix = np.linalg.qr(level.T)[0].T
        """Orthonormal rows of θ along which other optima lie."""

    @property
    def tied(self) -> Indices:
        """The terms whose coefficients differ between the optima."""
        moves = np.abs(self.coordinates.standardised(self._level))[:, 1:]
        return np.flatnonzero((moves > TOLERANCE * moves.max(axis=1, keepdims=True)).any(axis=0))

    def has_arrived(self, thetas: Matrix) -> Mask:
        """At any of the optima. They end where a row comes within δ, and the cost slopes again."""
        arrived = super().has_arrived(thetas)
        if len(self._level):
            lengths = np.linalg.norm(self.cost.gram_root @ self._level.T, axis=0)
            for index in np.flatnonzero(arrived):
                slopes = self._level @ self.cost.gradient(thetas[index])
                arrived[index] = (np.abs(slopes) <= TOLERANCE * self._loss.delta * lengths).all()
        return arrived

    def is_negligible(self, errors: Matrix) -> Mask:
        return super().is_negligible(self._across(errors))

    def distance(self, theta: Vector) -> float | None:
        if self.has_arrived(theta[None])[0]:
            theta = self.optimum.theta + self._across(theta - self.optimum.theta)
        return super().distance(theta)

    @cached_property
    def curvature(self) -> Curvature:
        whole = super().curvature
        rank = len(whole.values) - len(self._level)
        curved = rank > 0 and whole.values[rank - 1] > 0
        return Curvature(whole.values[:rank], whole.axes[:rank]) if curved else self._bound

    def _across(self, errors: Matrix) -> Matrix:
        return errors - errors @ self._level.T @ self._level

    def _steps_from(self, start: Vector) -> Iterator[Vector]:
        search = Search(self.cost, self.ridge, self.shortest(start), silent)
        steps = [theta for theta, _ in self._descending(search)]
        yield from steps[1:-1]
        yield self.optimum.theta

    def _descending(self, search: Search) -> Iterator[tuple[Vector, float]]:
        """Each θ of the search with a new lowest cost, and its last."""
        lowest, held = np.inf, None
        for theta in search.thetas(self._loss.delta):
            mean = self._loss.values(search.residuals, np.zeros(1)).mean()
            value = float(mean + self.cost.penalty.values(theta))
            held = None if value < lowest else (theta, value)
            if value < lowest:
                lowest = value
                yield theta, value
        if held:
            yield held
