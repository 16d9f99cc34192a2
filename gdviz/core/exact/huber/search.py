"""Newton's method on a cost that is quadratic in pieces, after Madsen and Nielsen.

A step that takes no row across δ ends on the optimum. Where the rows within δ leave the Hessian
singular, the search slides down its level directions until more rows come in. It begins with a δ
that half the rows are within and shrinks it, so that few rows cross at a time.
"""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from gdviz.core.arrays import EPSILON, Mask, Matrix, TermMatrix, Vector
from gdviz.core.costs.from_rows import RowsCost
from gdviz.core.exact.newton.steps import first_directions
from gdviz.core.exact.squares.ridge import RidgeFit
from gdviz.core.numerics import triangular
from gdviz.support.progress import Progress

_SHRINKAGE = 4
_MOST_STEPS = 200
"""For one δ, besides a few for each direction."""
# Of the Hessian's largest eigenvalue.
_LEVEL = 1e-12
# Of δ, a slope or a move of a score.
_NEGLIGIBLE = 1e-9
_ROWS_FOR_A_MEDIAN = 10_000
_BLOCK_ROWS = 2**15


class Search:
    """It moves along the directions that make the Hessian of least squares the identity."""

    def __init__(
        self, cost: RowsCost, ridge: RidgeFit, start: Vector | None, progress: Progress
    ) -> None:
        """Without a start θ, it begins at the least-squares fit."""
        self._cost, self._progress, self._targets = cost, progress, cost.blocks.targets()
        self._directions = first_directions(cost, ridge)
        self._in_theta, self._in_weights = np.hsplit(self._directions, [cost.size])
        self._of_penalty = (self._in_theta * cost.penalty.l2) @ self._in_theta.T
        self._inside: Mask | None = None
        self.theta, self.weights = ridge.theta, ridge.weights
        if start is not None:
            self.theta, self.weights = start, cost.coordinates.weights(start)
        self.residuals = self._scores(self.weights) - self._targets
        self.arrived = False
        """Whether it is at the optimum for the last δ."""

    def thetas(self, delta: float) -> Iterator[Vector]:
        """The start, and each step from it to the optimum."""
        yield self.theta
        for each in self.deltas(delta):
            yield from self.steps(each)

    def deltas(self, last: float) -> Iterator[float]:
        """Those to solve for in turn, each by `steps`."""
        delta = np.inf
        while delta > last:
            sizes = np.abs(self.residuals[:: len(self.residuals) // _ROWS_FOR_A_MEDIAN + 1])
            typical = float(np.median(sizes))
            # A fit can pass through half of a few rows, and still be far from the optimum.
            wanted = min(delta / _SHRINKAGE, typical or float(sizes.max()))
            before, delta = delta, wanted if wanted > 2 * last else last
            if before < np.inf:
                self._extrapolate(before, delta)
            yield delta

    def steps(self, delta: float) -> Iterator[Vector]:
        """Each step toward the optimum for this δ."""
        self.arrived = False
        noise = _NEGLIGIBLE * delta
        for index in range(_MOST_STEPS + 5 * len(self._directions)):
            self._progress("Finding the optimum", 1 - 0.8**index)
            inside = np.abs(self.residuals) <= delta
            gradient = self._gradient(np.clip(self.residuals, -delta, delta))
            step, slide = _newton_step(self._hessian(inside), gradient)
            sliding = np.linalg.norm(slide) > noise
            newton = not sliding or np.linalg.norm(slide) < np.linalg.norm(gradient) / 10
            step = step if newton else slide
            moves = self._scores(step @ self._in_weights)
            exact = self._missed(moves, inside, delta) <= noise * max(inside.sum() / len(step), 1)
            self.arrived = bool(exact and not sliding)
            length = 1.0 if exact and newton else self._line_search(step, moves, delta)
            self._move(length * step, np.multiply(moves, length, out=moves))
            del moves
            yield self.theta
            if self.arrived or not length:
                return

    def level_directions(self, delta: float) -> Matrix:
        """Rows of θ that no row well within δ holds in place."""
        hessian = self._hessian(np.abs(self.residuals) < delta * (1 - 100 * _NEGLIGIBLE))
        if _well_conditioned_root(hessian) is not None:
            return self._in_theta[:0]
        values, axes = np.linalg.eigh(hessian)
        return np.asarray(axes.T[values <= _LEVEL * values[-1]] @ self._in_theta)

    def _missed(self, moves: Vector, inside: Mask, delta: float) -> float:
        """How far the rows' slopes end from what the quadratic piece predicts."""
        total = 0.0
        for start in range(0, len(moves), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            residuals, moved = self.residuals[rows], moves[rows]
            change = np.clip(residuals + moved, -delta, delta) - np.clip(residuals, -delta, delta)
            total += float(np.abs(change - moved * inside[rows]).sum())
        return total

    def _extrapolate(self, before: float, delta: float) -> None:
        """Until a row crosses it, the optimum moves in a straight line as δ shrinks."""
        largest = np.abs(self.residuals + self._targets).max()
        # The residuals are carried along, so that a δ below their rounding error can be solved for.
        if EPSILON * largest < 1e-6 * delta:
            self.residuals = self._scores(self.weights) - self._targets
        inside = np.abs(self.residuals) <= before
        gradient = self._gradient(np.where(inside, self.residuals, np.sign(self.residuals) * delta))
        step, _ = _newton_step(self._hessian(inside), gradient)
        self._move(step, self._scores(step @ self._in_weights))

    def _line_search(self, step: Vector, moves: Vector, delta: float) -> float:
        """The length at which the cost stops falling."""
        from scipy.optimize import brentq

        change, penalty = step @ self._in_theta, self._cost.penalty

        def slope(length: float) -> float:
            pulls = length * moves
            np.clip(np.add(self.residuals, pulls, out=pulls), -delta, delta, out=pulls)
            of_penalty = change @ penalty.gradient(self.theta + length * change)
            return float(np.einsum("i,i", pulls, moves) / len(moves) + of_penalty) / delta

        first, low, high = slope(0.0), 0.0, 1.0
        if not first < 0:
            return 0.0
        while abs(last := slope(high)) > -first / 100:
            if last > 0:
                return float(brentq(slope, low, high, xtol=1e-300, rtol=1e-13, disp=False))
            low, high = high, 4 * high
        return high

    def _move(self, step: Vector, moves: Vector) -> None:
        self.theta = self.theta + step @ self._in_theta
        self.weights = self.weights + step @ self._in_weights
        self.residuals += moves

    def _scores(self, weights: Vector) -> Vector:
        scores = np.empty(len(self._targets))

        def work(terms: TermMatrix, span: slice) -> None:
            scores[span] = weights @ terms

        list(self._cost.blocks.with_positions(work, self._progress))
        return scores

    def _gradient(self, slopes: Vector) -> Vector:
        parts = self._cost.blocks.with_positions(
            lambda terms, span: terms.dot(slopes[span]), self._progress
        )
        of_loss = self._in_weights @ sum(parts) / len(slopes)
        return np.asarray(of_loss + self._in_theta @ self._cost.penalty.gradient(self.theta))

    def _hessian(self, inside: Mask) -> Matrix:
        """Where most rows are within δ, only those that have crossed it are read."""
        if self._inside is None or self._cost.blocks.is_sparse or 4 * inside.sum() < len(inside):
            self._of_rows = self._products(inside)
        else:
            entered, left = inside & ~self._inside, self._inside & ~inside
            self._of_rows = self._of_rows + self._products(entered) - self._products(left)
        self._inside = inside
        return self._of_rows + self._of_penalty

    def _products(self, chosen: Mask) -> Matrix:
        return self._cost.blocks.products(chosen, self._in_weights, self._progress)


def _newton_step(hessian: Matrix, gradient: Vector) -> tuple[Vector, Vector]:
    """Along the directions that curve, and the way down along the others."""
    if (root := _well_conditioned_root(hessian)) is not None:
        return -root @ (gradient @ root), np.zeros_like(gradient)
    values, axes = np.linalg.eigh(hessian)
    curved, parts = values > _LEVEL * values[-1], -gradient @ axes
    return axes[:, curved] @ (parts[curved] / values[curved]), axes[:, ~curved] @ parts[~curved]


def _well_conditioned_root(hessian: Matrix) -> Matrix | None:
    """R for which RRᵀ is the inverse. It takes a fraction of the time of the eigenvalues."""
    with suppress(np.linalg.LinAlgError):
        root = triangular.inverse(triangular.cholesky(hessian))
        if np.sum(root**2) * np.trace(hessian) < 1 / _LEVEL:
            return root
    return None
