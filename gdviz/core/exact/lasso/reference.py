"""The reference of a cost with an L1 penalty."""

from collections.abc import Callable
from functools import cached_property
from time import perf_counter

import numpy as np

from gdviz.core.arrays import Indices, Mask, Matrix, Vector, row_squares
from gdviz.core.costs.from_rows import RowsCost
from gdviz.core.costs.lasso import LassoCost
from gdviz.core.curvature import Curvature
from gdviz.core.exact.lasso.search import Search
from gdviz.core.exact.regression import SMALLEST_GAP, RegressionOptimum, RegressionReference
from gdviz.core.numerics.factorisation import factorise
from gdviz.core.reference import TOLERANCE
from gdviz.support.progress import Progress, silent

# A slope this near to its kink's is as steep, but for rounding.
_TIE = 1e-9


class LassoReference(RegressionReference):
    cost: LassoCost

    def __init__(self, cost: LassoCost, progress: Progress, guess: Vector | None = None) -> None:
        super().__init__(cost, progress)
        started, coordinates = perf_counter(), self.coordinates
        self._guessed, self._steps = guess is not None, list[tuple[Vector, float]]()
        self._search = Search(cost)
        for point in self._search.points(guess, progress):
            before, started = started, perf_counter()
            self._steps.append((theta := self.reported(point.theta), started - before))
        l1 = cost.penalty.l1
        self._slope = np.where(theta, -l1 * np.sign(theta), np.clip(point.slope, -l1, l1))
        """Of the smooth part at the optimum, where the kinks cancel it."""
        self._held: Mask = np.abs(self._slope) < (1 - _TIE) * l1
        """The θs that are zero in every optimum."""
        growing = np.unique(point.growing % coordinates.single.size) + 1 - coordinates.first_slope
        self.optimum = RegressionOptimum(
            theta,
            float(cost.values(theta[None])[0]),
            point.is_optimum,
            coordinates.weights(theta),
            coordinates.coefficients(theta),
            tuple(growing.tolist()),
        )

    def gaps(self, thetas: Matrix) -> Vector:
        if self.cost.loss.is_quadratic:
            return self._gaps_if_quadratic(thetas)
        gaps = self.cost.values(thetas) - self.optimum.value
        smallest = SMALLEST_GAP * self.optimum.value
        if self.optimum.exists and (near := gaps < smallest).any():
            # The optimum itself needs no Hessian.
            gaps[near] = 0.0
            if (near := near & (thetas != self.optimum.theta).any(axis=1)).any():
                gaps[near] = np.minimum(self._gaps_if_quadratic(thetas[near]), smallest)
        return np.asarray(np.maximum(gaps, 0.0))

    def gap_gradient(self, theta: Vector) -> Vector:
        return self.cost.gradient(theta)

    def loss_curvatures(self, errors: Matrix) -> Vector:
        return row_squares(errors @ self._loss_root.T)

    def newton_steps(self, start: Vector, report: Callable[[Vector, float], None]) -> None:
        usual = np.array_equal(start, self.cost.usual_start)
        if self.cost.loss.is_quadratic or (usual and not self._guessed):
            for theta, seconds in self._steps:
                report(theta, seconds)
            return
        for point in self._search.points(start, silent):
            report(self.optimum.theta if point.is_optimum else point.theta, 0.0)

    def has_arrived(self, thetas: Matrix) -> Mask:
        """Its zeros must be exact."""
        clearly_held = np.abs(self._slope) < (1 - TOLERANCE) * self.cost.penalty.l1
        return super().has_arrived(thetas) & ~thetas[:, clearly_held].any(axis=1)

    def reported(self, theta: Vector) -> Vector:
        """A shorter θ would lose its zeros."""
        return self.coordinates.balanced(theta, self._unpenalised)

    def shortest(self, thetas: Matrix) -> Matrix:
        """Without their parts along which other optima lie."""
        if not (thetas.any() and len(self._flat)):
            return thetas
        return thetas - self.coordinates.standardised(thetas) @ self._flat_shares @ self._flat

    @cached_property
    def dependent(self) -> Indices:
        """Several scores are free to shift together anyway, so that is not counted."""
        coordinates, tied = self.coordinates, self._tied.reshape(self.coordinates.score_count, -1)
        null = (self._null(self._standard_root, each) for each in np.unique(tied, axis=0))
        involved = np.any([directions.any(axis=0) for directions in null], axis=0)
        return np.flatnonzero(coordinates.single.slopes(involved))

    @cached_property
    def curvature(self) -> Curvature:
        """Of the smooth part."""
        return self.curvature_with_penalty(self._loss_root) if self.optimum.exists else self._bound

    def _gaps_if_quadratic(self, thetas: Matrix) -> Vector:
        """The smooth part's rise above its tangent, and the kinks' above theirs."""
        errors, penalty = thetas - self.optimum.theta, self.cost.penalty
        kinks = np.abs(thetas) * penalty.l1 + thetas * self._slope
        return np.asarray(
            (self.loss_curvatures(errors) + errors**2 @ penalty.l2) / 2 + kinks.sum(1)
        )

    @cached_property
    def _loss_root(self) -> Matrix:
        if isinstance(smooth := self.cost.smooth, RowsCost):
            return self.coordinates.by_theta(smooth.loss_root(self.optimum.weights))
        return self.cost.gram_root

    @property
    def _tied(self) -> Mask:
        """The θs that may differ from one optimum to another."""
        return np.asarray(~self._held & (self.cost.penalty.l2 == 0))

    @property
    def _standard_root(self) -> Matrix:
        return self._search.loss.gram_root

    @cached_property
    def _flat(self) -> Matrix:
        """Rows of θ along which the other optima lie."""
        root = self.coordinates.contrasted(self._standard_root)
        return self._search.own(self._null(root, self._tied))

    @cached_property
    def _flat_shares(self) -> Matrix:
        return np.asarray(np.linalg.pinv(self.coordinates.standardised(self._flat)))

    def _null(self, root: Matrix, among: Mask) -> Matrix:
        """Rows of standardized θ, within some of its parts, that change no prediction."""
        if not among.any():
            return np.empty((0, len(among)))
        noise = np.pad(self.training.noise, (self.coordinates.first_slope, 0))
        noise = np.resize(noise, len(among))[among]
        null = factorise(root[:, among], np.zeros(len(root)), noise).null
        directions = np.zeros((null.shape[1], len(among)))
        directions[:, among] = null.T
        return directions
