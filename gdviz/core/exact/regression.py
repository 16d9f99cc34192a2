"""A regression's optimum as the reference for its runs."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gdviz.core.arrays import EPSILON, Indices, Mask, Matrix, Vector
from gdviz.core.cost import HessianCost
from gdviz.core.costs.regression import RegressionCost
from gdviz.core.curvature import Curvature, WideCurvature
from gdviz.core.exact.squares.least_squares import powers_look_dependent
from gdviz.core.exact.squares.ridge import RidgeFit, solve_ridge
from gdviz.core.exact.squares.spectrum import VERY_WIDE
from gdviz.core.reference import TOLERANCE, Optimum, SolvedByNewton
from gdviz.support.progress import Progress

SMALLEST_GAP = 1e-10
"""Of a cost of about 1, a smaller gap is lost in the subtraction."""

# Rounding stops a step from changing θ₀ a few units in the last place short of the optimum.
_ROUNDING_OF_A_PREDICTION = 16 * EPSILON
_MANY_TERMS = 300


@dataclass(frozen=True, eq=False)
class RegressionOptimum(Optimum):
    weights: Vector
    """Of (1, centred terms)."""
    coefficients: Vector
    """Of (1, raw terms)."""
    separating: tuple[int, ...] = ()
    """If the cost falls for ever, the positions of the coefficients that grow without end."""


class RegressionReference(SolvedByNewton):
    optimum: RegressionOptimum

    numerically_singular = False
    """Whether powers that are independent look dependent in float64."""
    took_a_shortcut = False
    """Whether the first step that it recorded is the result of many cheaper ones."""

    def __init__(self, cost: RegressionCost, progress: Progress) -> None:
        super().__init__()
        self.cost, self.coordinates, self.training = cost, cost.coordinates, cost.training
        self.origin = cost.usual_start
        self.grows_exponentially = not cost.loss.largest_curvature
        # With many terms, all penalised, least squares may never be needed.
        if cost.is_smooth and (cost.loss.is_quadratic or not self._is_held_by_penalty):
            self.ridge = solve_ridge(cost.coordinates.single, cost.lambdas, progress)
            dependent = bool(self.ridge.nullity)
            self.numerically_singular = dependent and powers_look_dependent(self.training)

    @cached_property
    def ridge(self) -> RidgeFit:
        """Least squares on the same terms. It has the flat directions of the cost's smooth part.

        The optimum of a cost with kinks does not need it, so there it waits until it is wanted.
        """
        return solve_ridge(self.coordinates.single, self.cost.smooth.lambdas)

    @property
    def dependent(self) -> Indices:
        """The terms whose coefficients the optimum does not determine."""
        return np.arange(0) if self._is_held_by_penalty else self.ridge.dependent

    @property
    def nullity(self) -> int:
        """How many directions one score's θ is free to move in."""
        return 0 if self._is_held_by_penalty else self.ridge.nullity

    @property
    def _is_held_by_penalty(self) -> bool:
        wide = self.training.width > self.training.count + VERY_WIDE
        return bool(wide and self.cost.smooth.lambdas.all())

    @abstractmethod
    def loss_curvatures(self, errors: Matrix) -> Vector:
        """eᵀHe for each row e, where H is the Hessian of the mean loss at the optimum."""

    def weights(self, thetas: Matrix) -> Matrix:
        """Of (1, centred terms). The optimum's are known to more digits than its θ can carry."""
        weights = self.coordinates.weights(thetas)
        weights[(thetas == self.optimum.theta).all(axis=-1)] = self.optimum.weights
        return weights

    def shortest(self, thetas: Matrix) -> Matrix:
        """The minimum-norm θs that predict the same on the training rows."""
        coordinates = self.coordinates
        thetas = coordinates.balanced(thetas, self._unpenalised)
        if not self.nullity:
            return thetas
        slopes = self.ridge.shortest(coordinates.by_score(coordinates.slopes(thetas)))
        return coordinates.theta(coordinates.level(thetas), coordinates.joined(slopes))

    def reported(self, theta: Vector) -> Vector:
        """For a θ that has converged, of all that are as good."""
        return self.shortest(theta)

    def distance(self, theta: Vector) -> float | None:
        """From the optimum, in standardised units, relative to its largest coefficient."""
        distance = float(self._relative(self.shortest(theta - self.optimum.theta)))
        return distance if self.optimum.exists and np.isfinite(distance) else None

    def is_negligible(self, errors: Matrix) -> Mask:
        """Both the coefficients and the training predictions must be the optimum's."""
        errors = self.shortest(errors)
        close = self._relative(errors) <= TOLERANCE
        if errors[close].any():
            left, summary = errors[close], self.training.summary
            curved = np.sqrt(summary.count * self.loss_curvatures(left))
            largest = self.coordinates.largest_score(left)
            change = self.cost.loss.prediction_change(largest, curved, summary.high[-1])
            rounding = _ROUNDING_OF_A_PREDICTION * abs(summary.mean[-1])
            close[close] = change <= max(TOLERANCE * self.training.target_deviation, rounding)
        return close

    @cached_property
    def steepest(self) -> float:
        loss = self.cost.loss
        if loss.largest_curvature:
            return (self.curvature if loss.is_quadratic else self._bound).stiffest
        optimum = self.optimum
        last = self.curvature.stiffest if optimum.exists else self._stiffest_at(optimum.theta)
        return max(last, self._stiffest_at(self.cost.usual_start))

    def steepest_from(self, start: Vector, coasting: bool = False) -> float:
        if not self.grows_exponentially:
            return self.steepest
        steepest = self.steepest
        if not np.array_equal(start, self.cost.usual_start):
            steepest = max(steepest, self._stiffest_at(start))
        # On the far side of eʰ, the curvature grows in step with the height.
        height = float(self.gaps(start[None])[0]) / self.cost.row_weight
        return steepest * (1 + height) if coasting else steepest

    def _stiffest_at(self, theta: Vector) -> float:
        if self.training.intercept and np.array_equal(theta, self.cost.usual_start):
            return self._bound.stiffest
        smooth = self.cost.smooth
        assert isinstance(smooth, HessianCost)
        return float(np.linalg.eigvalsh(smooth.hessian(theta))[-1])

    @cached_property
    def _bound(self) -> Curvature:
        """With every row at the loss's largest curvature, or at its first if there is no bound."""
        root = self.coordinates.contrasted(self.cost.gram_root)
        return self.curvature_with_penalty(root * np.sqrt(self.cost.row_weight))

    def curvature_with_penalty(self, root: Matrix) -> Curvature:
        """Of a cost whose mean loss has the Hessian rootᵀroot."""
        size, nullity = self.cost.size, self.nullity
        diagonal = self.cost.penalty.l2
        if self.coordinates.score_count > 1:
            return self._curvature_of_contrasts(root, diagonal)
        if not diagonal.any():
            return Curvature.of_root(root, size - nullity)
        alike = np.ptp(self.coordinates.slopes(diagonal)) == 0
        if size > max(_MANY_TERMS, 3 * len(root)) and alike and not nullity:
            return WideCurvature(root, diagonal)
        if size > _MANY_TERMS:
            return Curvature.of_hessian(root.T @ root + np.diag(diagonal), size - nullity)
        return Curvature.of_root(np.vstack([root, np.diag(np.sqrt(diagonal))]), size - nullity)

    def _curvature_of_contrasts(self, root: Matrix, diagonal: Vector) -> Curvature:
        """Where the scores' θs sum to zero. Descent from zero stays there."""
        coordinates = self.coordinates
        basis = coordinates.contrasted(np.eye(coordinates.single.size))
        rank = len(basis) - (coordinates.score_count - 1) * self.nullity
        root, diagonal = root @ basis.T, diagonal[: len(basis)]
        if len(basis) > _MANY_TERMS:
            within = Curvature.of_hessian(root.T @ root + np.diag(diagonal), rank)
        else:
            within = Curvature.of_root(np.vstack([root, np.diag(np.sqrt(diagonal))]), rank)
        return Curvature(within.values, within.axes @ basis)

    @cached_property
    def _unpenalised(self) -> Mask:
        """Which of one score's θs have no penalty."""
        return np.append(np.ones(self.coordinates.first_slope, bool), self.cost.lambdas == 0)

    def _relative(self, errors: Matrix) -> Vector:
        standardised = self.coordinates.standardised(errors)
        distance: Vector = np.abs(standardised / self._coefficient_units).max(axis=-1)
        return distance

    @cached_property
    def _coefficient_units(self) -> Vector:
        # A large mean of y must not excuse loose slopes, so slopes are measured against slopes.
        best = np.abs(self.coordinates.standardised(self.optimum.theta))
        best = self.coordinates.by_score(best).max(axis=0)
        floor = max(1e-7 * best[0], 1e-7 * self.training.target_deviation, 1e-300)
        units = np.full(len(best), max(best[1:].max(), floor))
        units[0] = max(best[0], units[0])
        return np.concatenate([units] * self.coordinates.score_count)
