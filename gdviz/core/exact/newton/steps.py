"""Newton's method, and the judgement of where it leads.

Its equations are solved along directions that are re-chosen at every step to make the Hessian the
identity. So scaling, nearly dependent terms and outliers cost no accuracy, and flat directions drop
out. A point holds θ and the weights of the centred terms side by side, because converting one to
the other can lose every digit of a polynomial.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from gdviz.core.arrays import EPSILON, Mask, Matrix, Vector, column_norms, row_squares
from gdviz.core.costs.from_rows import RowsCost
from gdviz.core.costs.row_blocks import Movement
from gdviz.core.exact.squares.ridge import RidgeFit
from gdviz.core.numerics import triangular
from gdviz.core.reference import TOLERANCE
from gdviz.support.progress import Progress

Ending = Literal["optimum", "separated", "unresolved"]

_MOST_STEPS = 300
_MOST_SHORTENINGS = 40
# In units. So far out the loss is piecewise linear, and the Hessian is no guide.
_VALUE_FAR_OUT = 100.0
NEGLIGIBLE_LOSS = 1e-10
# Past this, a Hessian of the terms themselves would have lost six digits along some direction.
_MOST_CANCELLATION = 1e3
# On a plateau, scores can move by this much before the cost curves.
_PLATEAU = 3e3
# Past this many θs, it takes too long to follow a separation to its end.
DEAR_SIZE = 200
# Past this many θs, products with the directions take longer than most passes.
_DEAR_DIRECTIONS = 100


class Point(NamedTuple):
    position: Vector
    """θ, then the weights. `step` and each row of `directions` are laid out alike."""
    value: float
    step: Vector
    """To be subtracted."""
    saving: float
    """What the step would save if the cost were quadratic."""
    directions: Matrix
    """Along these the Hessian of the cost is the identity."""
    sizes: Vector
    """The root mean square of (1, centred terms), with each row weighted by its curvature."""
    hessian: Matrix | None
    """Of the mean loss, in the weights, if it was needed."""


class Newton:
    def __init__(self, cost: RowsCost, ridge: RidgeFit, progress: Progress) -> None:
        self._cost, self._ridge, self._progress = cost, ridge, progress
        self._size, self._summary = cost.size, cost.training.summary
        self._origin = np.append(cost.usual_start, cost.coordinates.weights(cost.usual_start))
        whole = cost.loss.score_count == 1 and not ridge.nullity and cost.count > cost.size
        centred = cost.training.design.basis.recentring.needed
        self._is_tame = whole and not centred and cost.size > _DEAR_DIRECTIONS
        """Whether the Hessian in θ has kept its digits so far."""

    def points(self, start: Vector, guessed: bool = False) -> Iterator[Point]:
        """The start θ, then each iterate. A step that would raise the cost is shortened.

        A guess gives way to the usual start if it lies on a plateau, where no ending can be judged.
        """
        summary, root_count = self._summary, np.sqrt(self._cost.count)
        position = np.append(start, self._cost.coordinates.weights(start))
        spread = column_norms(summary.factor[:, :-1]) / root_count
        sizes = np.append(1.0, np.hypot(summary.mean[:-1], spread))
        sizes = np.concatenate([sizes] * self._cost.loss.score_count)
        point = self._expand(position, None, sizes)
        if guessed and self._is_on_a_plateau(point, sizes):
            point = self._expand(self._origin, None, sizes)
        for _ in range(_MOST_STEPS):
            yield point
            height, sizes = point.value / self._cost.unit, point.sizes
            step = point.step
            if height > _VALUE_FAR_OUT:
                step = (point.position - self._origin) * (1 - 1 / height)
            rounding = 10 * EPSILON * (np.abs(point.position[self._size :]) @ sizes)
            allowed = point.value * (1 + 1e-13) + rounding * np.sqrt(point.value)
            # Directions from far out would describe only the few rows near the boundary.
            along = None if height > 1 else point.directions
            for shortening in range(_MOST_SHORTENINGS):
                trial = self._expand(point.position - step / 3**shortening, along, sizes)
                if trial.value <= allowed:
                    break
            else:
                return
            point = trial

    def ending(self, point: Point) -> Ending | None:
        """Why the search should end at this point, if it should."""
        if self._size > DEAR_SIZE and self._cost.fits_all(point.value):
            return "separated"
        allowed = TOLERANCE * self._standardised(point.position).max() + 1e-14
        step = self._standardised(point.step).max()
        negligible = point.saving * self._cost.count < NEGLIGIBLE_LOSS * self._cost.unit
        small = step <= allowed
        if not (negligible or small):
            return None
        if negligible and not small and self._separates(point):
            return "separated"
        # What the rounding of the gradient alone could move the optimum by.
        noise = EPSILON * (np.abs(point.directions[:, self._size :]) @ point.sizes)
        moves = self._standardised(point.directions) * noise[:, None]
        uncertainty = column_norms(moves).max() * np.sqrt(point.value / self._cost.count)
        if uncertainty > allowed:
            return "unresolved" if step < uncertainty else None
        # Convergence is quadratic, so after a step of 1e-6 the error is near 1e-12.
        return "optimum" if small and self._is_quadratic(point) else None

    def _separates(self, point: Point) -> bool:
        """Whether going on for ever would cost no penalty and harm no row."""
        penalised = self._cost.lambdas > 0
        if penalised.all():
            return False
        if self._cost.fits_all(point.value):
            return True
        harm, gain, _ = self._movement(point)
        against = max(
            harm, _growth(self._cost, point.step[: self._size])[1:][penalised].max(initial=0.0)
        )
        # Rows with a count above zero stay where they are, but for the rounding of the step.
        # So do other levels' rows, where a step is spread over many dependent indicators.
        spread = self._ridge.nullity and self._cost.blocks.is_sparse
        rounding = 1e-13 if self._cost.loss.largest_curvature and not spread else 1e-9
        return bool(gain > 0.1 and against <= rounding * gain)

    def _is_quadratic(self, point: Point) -> bool:
        """Whether no row's score is still on the move, as an outlier's can be for many steps."""
        settled = self._score_norms(point.step[None]).max() < 0.01
        return bool(settled or self._movement(point).share < 1e-4)

    def _is_on_a_plateau(self, point: Point, sizes: Vector) -> bool:
        # The sizes of the terms give a bound, which spares most directions a closer look.
        far = ~(np.abs(point.directions[:, self._size :]) @ sizes <= _PLATEAU)
        norms = self._score_norms(point.directions[far])
        return not norms.max(initial=0.0) <= _PLATEAU * np.sqrt(self._cost.count)

    def _score_norms(self, changes: Matrix) -> Vector:
        """‖X·change‖ for each change and each score."""
        summary, weights = (
            self._summary,
            changes[:, self._size :].reshape(-1, len(self._summary.mean)),
        )
        slopes = weights[:, 1:]
        level = weights[:, 0] + slopes @ summary.mean[:-1]
        return np.sqrt(row_squares(slopes @ summary.factor[:, :-1].T) + summary.count * level**2)

    def _movement(self, point: Point) -> Movement:
        weights, change = point.position[self._size :], -point.step[self._size :]
        return self._cost.blocks.movement(self._cost.loss, weights, change, self._progress)

    def _standardised(self, positions: Matrix) -> Matrix:
        return np.abs(self._cost.coordinates.standardised(positions[..., : self._size]))

    def _expand(self, position: Vector, directions: Matrix | None, sizes: Vector) -> Point:
        """Along some directions that suited the last point, or else least squares'."""
        cost, theta, weights = self._cost, position[: self._size], position[self._size :]
        if self._is_tame and (point := self._expand_directly(position)):
            return point
        self._is_tame = False
        directions = first_directions(cost, self._ridge) if directions is None else directions
        in_theta, in_weights = directions[:, : self._size], directions[:, self._size :]
        few_directions = 2 * len(directions) * cost.loss.score_count < self._size
        cancelling = _cancels(in_weights, sizes)
        projected = few_directions or cancelling.any()
        along = in_weights if projected else None
        loss = cost.blocks.expansion(cost.loss, weights, self._progress, along, cancelling)
        slope, hessian = loss.gradient, loss.hessian
        if not projected:
            slope, hessian = in_weights @ slope, in_weights @ hessian @ in_weights.T
        slope = slope + in_theta @ cost.penalty.gradient(theta)
        whitening = _inverse_root(hessian + (in_theta * cost.penalty.l2) @ in_theta.T)
        slope, directions = whitening @ slope, whitening @ directions
        return Point(
            position=position,
            value=float(loss.value + cost.penalty.values(theta)),
            step=slope @ directions,
            saving=float(slope @ slope) / 2,
            directions=directions,
            sizes=np.sqrt(loss.diagonal),
            hessian=None if projected else loss.hessian,
        )

    def _expand_directly(self, position: Vector) -> Point | None:
        """From the Hessian in θ, which takes a third of the time. None if that loses digits."""
        cost, coordinates, theta = self._cost, self._cost.coordinates, position[: self._size]
        loss = cost.blocks.expansion(cost.loss, position[self._size :], self._progress)
        hessian = coordinates.hessian_by_theta(loss.hessian)
        hessian[np.diag_indices(self._size)] += cost.penalty.l2
        if (triangle := triangular.of_products(hessian)) is None:
            return None
        whitening, sizes = triangular.inverse(triangle).T, np.sqrt(loss.diagonal)
        directions = np.hstack([whitening, coordinates.weights(whitening)])
        if _cancels(directions[:, self._size :], sizes).any():
            return None
        slope = whitening @ (coordinates.by_theta(loss.gradient) + cost.penalty.gradient(theta))
        value = float(loss.value + cost.penalty.values(theta))
        saving = float(slope @ slope) / 2
        return Point(position, value, slope @ directions, saving, directions, sizes, loss.hessian)


def growing(cost: RowsCost, change: Vector) -> tuple[int, ...]:
    """The positions, among (intercept, raw terms), of the coefficients that a change of θ moves."""
    coordinates, growth = cost.coordinates, _growth(cost, change)
    least = 1e-4 * growth[1:].max()
    growth[0] = np.abs(coordinates.by_score(coordinates.coefficients(change))[:, 0]).max()
    return tuple(np.flatnonzero(growth >= least).tolist())


def _growth(cost: RowsCost, change: Vector) -> Vector:
    """The largest change to a level, and to the slopes of each term."""
    coordinates = cost.coordinates
    return np.asarray(coordinates.by_score(np.abs(coordinates.standardised(change))).max(axis=0))


def first_directions(cost: RowsCost, ridge: RidgeFit) -> Matrix:
    """Those that make the Hessian of least squares the identity, laid out as a position."""
    coordinates, directions = cost.coordinates, ridge.directions() * np.sqrt(cost.count)
    if coordinates.score_count == 1:
        return np.asarray(directions)
    parts = np.hsplit(directions, [coordinates.single.size])
    return np.hstack([coordinates.contrasted(part) for part in parts])


def _cancels(directions: Matrix, sizes: Vector) -> Mask:
    return np.asarray(
        np.einsum("ij,ij,j->i", directions, directions, sizes**2) > _MOST_CANCELLATION**2
    )


def _inverse_root(hessian: Matrix, damping: float = 1e-13) -> Matrix:
    """Triangular, so that a nearly flat direction does not leak into the others."""
    extra = np.diag(damping * np.maximum(hessian.diagonal(), 1.0))
    try:
        return triangular.inverse(triangular.cholesky(hessian + extra)).T
    except np.linalg.LinAlgError:
        return _inverse_root(hessian, 1000 * damping)
