"""Newton's method for logistic regression, and the judgement of where it leads.

Its equations are solved along directions that are re-chosen at every step to make the cost a round
bowl. So scaling, nearly dependent terms and outliers cost no accuracy, and flat directions drop
out. A point holds θ and the weights of the centred terms side by side, because converting one to
the other can lose every digit of a polynomial.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from gdviz.core.arrays import EPSILON, Matrix, Vector, column_norms, row_squares
from gdviz.core.numerics import triangular
from gdviz.core.objectives.base import TOLERANCE, Objective
from gdviz.core.objectives.margins import Margins
from gdviz.support.progress import Progress

Ending = Literal["optimum", "separated", "unresolved"]

_MOST_STEPS = 300
_MOST_SHORTENINGS = 40
# So far out the loss is a set of flat planes, and the Hessian is no guide.
_COST_FAR_OUT = 100.0
# Past this, a Hessian of the terms themselves would have lost six digits along some direction.
_MOST_CANCELLATION = 1e3
_NEGLIGIBLE_LOSS = 1e-10
# On a plain, margins can move by this much before the cost curves.
_PLAIN = 3e3


class Point(NamedTuple):
    position: Vector
    """θ, then the weights. `step` and each row of `directions` are laid out alike."""
    cost: float
    step: Vector
    """To be subtracted."""
    saving: float
    """What the step would save if the cost were quadratic."""
    directions: Matrix
    """Along these the Hessian of the cost is the identity."""
    sizes: Vector
    """Of (1, centred terms), over the rows that the fit is still unsure of."""
    hessian: Matrix | None
    """Of the mean log-loss, in the weights, if it was needed."""


class Newton:
    def __init__(self, objective: Objective, rows: Margins, progress: Progress) -> None:
        self._objective, self._rows, self._progress = objective, rows, progress
        self._size = objective.size

    def points(self, start: Vector, guessed: bool = False) -> Iterator[Point]:
        """The start θ, then each iterate. A step that would raise the cost is shortened.

        A guess gives way to zero if it lies on a plain, from which no ending could be judged.
        """
        objective = self._objective
        position = np.append(start, objective.coordinates.weights(start))
        summary = objective.training.summary
        spread = column_norms(summary.factor[:, :-1]) / np.sqrt(summary.count)
        sizes = np.append(1.0, np.hypot(summary.mean[:-1], spread))
        directions = objective.ridge.directions() * np.sqrt(summary.count)
        point = self._expand(position, directions, sizes)
        if guessed and self._reach(point.directions).max() > _PLAIN * np.sqrt(summary.count):
            point = self._expand(np.zeros_like(position), directions, sizes)
        for _ in range(_MOST_STEPS):
            yield point
            far_out = point.cost > _COST_FAR_OUT
            step = point.position * (1 - 1 / point.cost) if far_out else point.step
            sizes = point.sizes
            rounding = 10 * EPSILON * (np.abs(point.position[self._size :]) @ sizes)
            allowed = point.cost * (1 + 1e-13) + rounding * np.sqrt(point.cost)
            # Directions from far out would describe only the few rows near the boundary.
            along = directions if point.cost > 1 else point.directions
            for shortening in range(_MOST_SHORTENINGS):
                trial = self._expand(point.position - step / 3**shortening, along, sizes)
                if trial.cost <= allowed:
                    break
            else:
                return
            point = trial

    def ending(self, point: Point) -> Ending | None:
        """Why the search should end at this point, if it should."""
        size = self._standardised(point.position).max()
        step = self._standardised(point.step).max()
        spent = point.saving * self._rows.count < _NEGLIGIBLE_LOSS
        small = step <= TOLERANCE * size + 1e-14
        if not (spent or small):
            return None
        if spent and not small and self._separates(point):
            return "separated"
        # What the rounding of the gradient alone could move the optimum by.
        noise = EPSILON * (np.abs(point.directions[:, self._size :]) @ point.sizes)
        blurs = self._standardised(point.directions) * noise[:, None]
        blur = column_norms(blurs).max() * np.sqrt(point.cost / self._rows.count)
        if blur > TOLERANCE * size + 1e-14:
            return "unresolved" if step < blur else None
        # Convergence is quadratic, so after a step of 1e-6 the error is near 1e-12.
        return "optimum" if small and self._is_quadratic(point) else None

    def separating(self, point: Point) -> tuple[int, ...]:
        """The positions, among (intercept, raw terms), of coefficients that grow without end."""
        growth = self._standardised(point.step)
        least = 1e-4 * growth[1:].max()
        growth[0] = abs(self._objective.coordinates.coefficients(point.step[: self._size])[0])
        return tuple(np.flatnonzero(growth >= least).tolist())

    def _separates(self, point: Point) -> bool:
        """Whether going on for ever would cost no penalty and harm no row."""
        penalised = self._objective.penalty > 0
        if penalised.all():
            return False
        if not penalised.any() and point.cost * self._rows.count < 0.5:
            return True
        harm, help_, _ = self._movement(point)
        against = max(harm, self._standardised(point.step)[1:][penalised].max(initial=0.0))
        return bool(help_ > 0.1 and against <= 1e-13 * help_)

    def _is_quadratic(self, point: Point) -> bool:
        """Whether no row's margin is still on the move, as an outlier's can be for many steps."""
        return bool(self._reach(point.step[None])[0] < 0.01) or self._movement(point)[2] < 1e-4

    def _reach(self, changes: Matrix) -> Vector:
        """How far each change moves the margins of all the rows together."""
        summary, slopes = self._objective.training.summary, changes[:, self._size + 1 :]
        level = changes[:, self._size] + slopes @ summary.mean[:-1]
        return np.sqrt(row_squares(slopes @ summary.factor[:, :-1].T) + summary.count * level**2)

    def _movement(self, point: Point) -> Vector:
        weights, change = point.position[self._size :], -point.step[self._size :]
        return self._rows.movement(weights, change, self._progress)

    def _standardised(self, positions: Matrix) -> Matrix:
        return np.abs(self._objective.coordinates.standardised(positions[..., : self._size]))

    def _expand(self, position: Vector, directions: Matrix, sizes: Vector) -> Point:
        theta, weights = position[: self._size], position[self._size :]
        in_theta, in_weights = directions[:, : self._size], directions[:, self._size :]
        few_directions = 2 * len(directions) < self._size
        direct = few_directions or (np.abs(in_weights) @ sizes).max() > _MOST_CANCELLATION
        loss, diagonal, slope, bowl = self._rows.expansion(
            weights, self._progress, in_weights if direct else None
        )
        hessian = None if direct else bowl
        if not direct:
            slope, bowl = in_weights @ slope, in_weights @ bowl @ in_weights.T
        penalty_diagonal = self._objective.penalty_diagonal
        slope = slope + in_theta @ (penalty_diagonal * theta)
        bowl = bowl + (in_theta * penalty_diagonal) @ in_theta.T
        whitening = _inverse_root(bowl)
        slope, directions = whitening @ slope, whitening @ directions
        cost = float(loss + penalty_diagonal @ theta**2 / 2)
        saving = float(slope @ slope) / 2
        step = slope @ directions
        return Point(position, cost, step, saving, directions, np.sqrt(diagonal), hessian)


def _inverse_root(bowl: Matrix, damping: float = 1e-13) -> Matrix:
    """Triangular, so that a nearly flat direction does not leak into the others."""
    extra = np.diag(damping * np.maximum(bowl.diagonal(), 1.0))
    try:
        return triangular.inverse(triangular.cholesky(bowl + extra)).T
    except np.linalg.LinAlgError:
        return _inverse_root(bowl, 1000 * damping)
