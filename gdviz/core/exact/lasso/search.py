"""The optimum for one λ after another, each from the last.

Least squares is one problem for an active set. Any other loss is a series of them, one for each of
its quadratic models: the proximal Newton method.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from gdviz.core.arrays import Indices, Matrix, Vector
from gdviz.core.costs.from_rows import RowsCost
from gdviz.core.costs.lasso import LassoCost, smooth_cost
from gdviz.core.costs.regression import RegressionCost
from gdviz.core.exact.lasso.active_set import ActiveSet
from gdviz.core.losses.huber import HuberLoss
from gdviz.core.numerics import triangular
from gdviz.core.numerics.factorisation import ROUNDING
from gdviz.core.rows.scaling import Coordinates
from gdviz.support.progress import Progress, portion

_MOST_STEPS = 1000
# Up to this many terms, all of them are in every Hessian.
_FEW_TERMS = 40
# Newton's method converges quadratically, so the step that saves this share of J is the last.
_NEGLIGIBLE_SAVING = 1e-14
_NEGLIGIBLE_LOSS = 1e-10
_ROUNDING_OF_THE_COST = 1e-9
_DAMPING = 1e-9
_SHORTEST_POWER = -25.0
_MANY_ROWS, _ROWS_PER_SAMPLED_ROW = 100_000, 20
_MOST_DECADES = 12
_ENDLESS_LAMBDA = 1e100


class Point(NamedTuple):
    theta: Vector
    slope: Vector
    """Of the smooth part of the cost."""
    is_optimum: bool = False
    growing: Indices = np.empty(0, np.intp)
    """If the cost falls for ever, the positions of the θs that grow without end."""


class Search:
    """It works on standardized terms with the penalty rescaled, so that no scaling costs digits."""

    def __init__(self, cost: RegressionCost) -> None:
        self._cost, unpenalised = cost, np.zeros(cost.training.width)
        self.loss = smooth_cost(Coordinates(cost.training, "standard"), cost.loss, unpenalised)
        """The mean loss, as a function of the standardized θ."""
        first_slope = cost.coordinates.first_slope
        stretch = cost.coordinates.scale / self.loss.coordinates.scale
        self._stretch = np.resize(np.append(np.ones(first_slope), stretch), cost.size)
        """From a standardized slope to the cost's own."""
        self._squares: ActiveSet | None = None
        if cost.loss.is_quadratic:
            training, root_count = cost.training, np.sqrt(cost.count)
            matrix = training.raw_factor / (self.loss.coordinates.scale * root_count)
            self._squares = ActiveSet(matrix, training.target_factor / root_count)

    def points(self, start: Vector | None, progress: Progress, times: float = 1) -> Iterator[Point]:
        """Each step toward the optimum of the cost, with its penalty so many times as strong."""
        penalty, stretch = self._cost.penalty, self._stretch
        l1, l2 = times * penalty.l1 * stretch, times * penalty.l2 * stretch**2
        first = self.loss.usual_start if start is None else self._standardised(start)
        if isinstance(loss := self.loss, RowsCost):
            if start is None and loss.count > _MANY_ROWS:
                sample = loss.sampled(loss.count // _ROWS_PER_SAMPLED_ROW)
                *_, guess = _newton(sample, l1, l2, first, progress)
                first = guess.theta if guess.is_optimum else first
            if start is None and isinstance(loss.loss, HuberLoss):
                first = _from_wider_deltas(loss, loss.loss.delta, l1, l2, first, progress)
            points = _newton(loss, l1, l2, first, progress)
        else:
            points = iter([self._least_squares(l1, l2, first)])
        for point in points:
            yield point._replace(theta=self.own(point.theta), slope=point.slope / stretch)

    def last(self, start: Vector | None, progress: Progress, times: float = 1) -> Point:
        *_, point = self.points(start, progress, times)
        return point

    def own(self, standardised: Matrix) -> Matrix:
        """From standardized θs to the cost's."""
        standard = self.loss.coordinates
        slopes = standard.slopes(standardised * self._stretch)
        return self._cost.coordinates.theta(standard.level(standardised), slopes)

    def _standardised(self, theta: Vector) -> Vector:
        own = self._cost.coordinates
        return self.loss.coordinates.theta(own.level(theta), own.slopes(theta / self._stretch))

    def _least_squares(self, l1: Vector, l2: Vector, start: Vector) -> Point:
        assert self._squares
        standard = self.loss.coordinates
        found = self._squares.solve(*map(standard.slopes, (l1, l2, start)))
        theta = standard.theta(standard.training.target_anchor, found.x)
        return Point(theta, np.append(np.zeros(standard.first_slope), found.slope), found.verified)


def lasso_path(cost: LassoCost, lambdas: Vector, progress: Progress) -> Iterator[Vector]:
    """The optimum θ for each λ, largest first. `cost` has λ = 1."""
    search, theta = Search(cost), None
    for index, lam in enumerate(lambdas):
        watch = portion(progress, "Following λ", index, len(lambdas))
        watch("", 0.0)
        yield (theta := search.last(theta, watch, lam).theta)


def entry_lambda(cost: LassoCost, progress: Progress) -> float:
    """Below this λ the first penalised term enters. `cost` has λ = 1."""
    slope, l1 = Search(cost).last(None, progress, _ENDLESS_LAMBDA).slope, cost.penalty.l1
    return float(np.max(np.abs(slope[l1 > 0]) / l1[l1 > 0], initial=0.0))


class _Model(NamedTuple):
    """Of the mean loss about a θ, to second order in the θs that may move."""

    value: float
    gradient: Vector
    moving: Indices
    root: Matrix


def _newton(
    loss: RowsCost, l1: Vector, l2: Vector, theta: Vector, progress: Progress
) -> Iterator[Point]:
    """A step that would raise the cost is shortened. The last is whole, so its zeros are exact."""

    def total(model: _Model, theta: Vector) -> float:
        return float(model.value + l1 @ np.abs(theta) + l2 @ theta**2 / 2)

    expand = _modeller(loss, l1, progress)
    model, damping = expand(theta), 0.0
    for index in range(_MOST_STEPS):
        progress("Finding the optimum", 1 - 0.8**index)
        point, saving = _minimum(model, theta, l1, l2, damping)
        value, step = total(model, theta), point.theta - theta
        settled = saving <= _NEGLIGIBLE_SAVING * value
        settled |= bool(np.abs(step).max() <= 1e-13 * np.abs(theta).max())
        if saving * loss.count < _NEGLIGIBLE_LOSS and _runs_away(loss, step, l1):
            growing = np.flatnonzero(np.abs(step) > 1e-4 * np.abs(step).max())
            yield point._replace(is_optimum=False, growing=growing)
            return
        if settled and not damping:
            yield point
            return
        with np.errstate(all="ignore"):
            trial = expand(point.theta)
        if total(trial, point.theta) <= value * (1 + _ROUNDING_OF_THE_COST):
            theta, model, damping = point.theta, trial, 0.0 if settled else damping / 10
        elif damping:
            if not (share := _lowest_share(loss, l1, l2, theta, step)):
                break
            theta = theta + share * step
            model = expand(theta)
        else:
            # With too few rows where the loss curves, the step may have had no end.
            damping = _DAMPING * (float(np.sum(model.root**2)) / len(model.moving) or 1.0)
            continue
        yield Point(theta, point.slope)
    yield Point(theta, model.gradient + l2 * theta)


def _from_wider_deltas(
    loss: RowsCost, delta: float, l1: Vector, l2: Vector, theta: Vector, progress: Progress
) -> Vector:
    """A start for a δ so small that few rows are within it, where the Hessian is no guide."""
    decades = int(np.log10(loss.training.target_deviation / delta + 1))
    # A far outlier inflates the deviation, and the residuals' rounding hides a smaller δ still.
    for times in 10.0 ** np.arange(min(decades, _MOST_DECADES) - 1, 0, -1):
        wider = RowsCost(loss.coordinates, HuberLoss(times * delta), loss.lambdas)
        *_, point = _newton(wider, times * l1, times * l2, theta, progress)
        theta = point.theta
    return theta


def _modeller(loss: RowsCost, l1: Vector, progress: Progress) -> Callable[[Vector], _Model]:
    coordinates = loss.coordinates
    single = coordinates.single
    to_weights = single.weights(np.eye(single.size))
    positions = np.arange(loss.size).reshape(-1, single.size)

    def expand(theta: Vector) -> _Model:
        gradient, terms = np.zeros(loss.size), np.arange(single.size)
        if single.size > _FEW_TERMS:
            gradient = loss.gradient(theta)
            excess = np.where(theta, np.inf, np.abs(gradient) - l1)
            urgency = coordinates.by_score(excess).max(axis=0)
            wanted, room = np.sum(urgency >= 0), 2 * np.sum(urgency == np.inf) + _FEW_TERMS
            # If the steepest of the zeros stay where they are, so would the others.
            terms = np.sort(np.argsort(-urgency)[: np.clip(wanted, 1, room)])
        weights, moving = coordinates.weights(theta), positions[:, terms].ravel()
        # Several scores could drift together where they have no penalty. These rows hold them.
        free = np.flatnonzero(l1[terms] == 0) if len(positions) > 1 else terms[:0]
        held = np.tile(terms[free, None] == terms, len(positions)).astype(float)
        if 2 * loss.count < len(terms):
            root = coordinates.by_theta(loss.blocks.hessian_root(loss.loss, weights))[:, moving]
            value, gradient = loss.values(theta[None])[0], loss.gradient(theta)
            root = np.vstack([root, held * np.sqrt(np.sum(root**2) / len(moving))])
            return _Model(float(value), gradient, moving, root)
        found = loss.blocks.expansion(loss.loss, weights, progress, to_weights[terms])
        gradient[moving] = found.gradient
        if not np.isfinite(found.hessian).all():
            return _Model(np.inf, gradient, moving, found.hessian)
        root = triangular.any_root(found.hessian + held.T @ held * found.hessian.diagonal().mean())
        return _Model(float(found.value), gradient, moving, root)

    return expand


def _minimum(
    model: _Model, theta: Vector, l1: Vector, l2: Vector, damping: float
) -> tuple[Point, float]:
    """Of the model with its penalty, and about what the step there saves."""
    at, root = model.moving, model.root
    if damping:
        root = np.vstack([root, np.sqrt(damping) * np.eye(len(at))])
    found = ActiveSet(root, root @ theta[at], model.gradient[at]).solve(l1[at], l2[at], theta[at])
    after, slope = theta.copy(), model.gradient.copy()
    after[at], slope[at] = found.x, found.slope
    step = found.x - theta[at]
    curved = np.sum((root @ step) ** 2) + l2[at] @ step**2
    # A step from one optimum to another seems to save the rounding of the Hessian.
    curved -= ROUNDING * np.sum((root * step) ** 2)
    # Where the model has no curvature, the saving is all in the slope.
    linear = -(model.gradient[at] @ step + l1[at] @ (np.abs(found.x) - np.abs(theta[at])))
    linear -= l2[at] @ (step * theta[at])
    rounding = 1e-12 * (np.abs(model.gradient[at]) + l1[at]) @ np.abs(theta[at])
    return Point(after, slope, found.verified), float(max(curved, linear - rounding)) / 2


def _lowest_share(loss: RowsCost, l1: Vector, l2: Vector, theta: Vector, step: Vector) -> float:
    """How much of the step to take. Under Huber's loss, that brings another row within δ."""
    from scipy.optimize import brentq

    def slope(power: float) -> float:
        at = theta + 10**power * step
        with np.errstate(all="ignore"):
            return float(
                np.nan_to_num((loss.gradient(at) + l2 * at + l1 * np.sign(at)) @ step, nan=1)
            )

    if slope(_SHORTEST_POWER) * slope(0.0) >= 0:
        return 0.0
    return float(10 ** brentq(slope, _SHORTEST_POWER, 0.0, xtol=1e-10, disp=False))


def _runs_away(loss: RowsCost, step: Vector, l1: Vector) -> bool:
    """Whether a step that saves nothing still takes unpenalised θs a long way."""
    if np.abs(step[l1 > 0]).max(initial=0.0) >= 1e-6 * np.abs(step).max():
        return False
    moves = loss.coordinates.by_score(step) @ loss.gram_root.T
    far = np.linalg.norm(moves) * np.sqrt(loss.count) > 0.1
    return bool(far and loss.loss.recession(loss.training.design.targets()).any())
