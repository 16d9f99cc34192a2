"""Truncated Newton, for dense rows and many θs that are all penalised.

SciPy's conjugate gradients solve each step roughly, from products with the Hessian in single
precision. The last gradients are in double precision, so the optimum loses no digits. The penalty
bounds how far a θ can be from it: by its gradient over λ.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.costs.from_rows import RowsCost
from gdviz.core.costs.rounded_rows import RoundedRows
from gdviz.core.exact.newton.kernel import Kernel
from gdviz.core.exact.newton.warm_start import has_dear_hessians
from gdviz.core.numerics import triangular
from gdviz.core.numerics.parallel import reporting_to
from gdviz.core.rows.scaling import Coordinates
from gdviz.support.limits import fits_in_memory
from gdviz.support.progress import Progress, portion

# Of the largest standardised coefficient. They are bounds, and the errors are mostly far less.
EXACTLY, _FOR_A_PATH = 1e-9, 1e-5

_FEW_THETAS, _FEW_ROWS_FOR_A_KERNEL, _MOST_CELLS = 100, 500, 2**26
_MANY_ROWS_A_TERM, _MANY_CELLS = 100, 2**23
# Of the loss's curvature. Single precision would hide a smaller penalty.
_LEAST_PENALTY = 1e-8
_SMALLEST_SLOPE = 1e-7
_MOST_STEPS, _MOST_TRIALS = 40, 20
_ROUGHEST, _FINEST = 0.1, 1e-3
# After a step this short, a gradient needs double precision. A far shorter one is only noise.
_NEAR, _ROUNDING = 3e-3, 1e-13
# No loss bends much over so short a move of a score.
_SHORT_MOVE = 0.1


class TruncatedNewton:
    """It works on standardised terms, whatever the cost's own scaling."""

    def __init__(self, cost: RowsCost) -> None:
        self._given, self._cost = cost, _standardised(cost)
        self._rows, width = RoundedRows(self._cost), cost.coordinates.single.size
        self._roots: list[Matrix] = []
        """For each score, of the inverse of an earlier Hessian. They precondition later ones."""
        self._products = 0
        """Since those roots. The next are taken once these have cost about as much."""
        self._price = 20 + int(width / 20 * (1 + 2 * width / cost.count))

    @staticmethod
    def suits(cost: RowsCost) -> bool:
        training, basis = cost.training, cost.training.design.basis
        if cost.size <= _FEW_THETAS or not (has_dear_hessians(cost) and cost.lambdas.all()):
            return False
        if Kernel.suits(cost) and cost.count <= _FEW_ROWS_FOR_A_KERNEL:
            return False
        if cost.blocks.is_sparse or basis.has_centred_powers:
            return False
        # One score's Hessian serves a long table for many steps, and needs no copy of the rows.
        is_long = cost.count > _MANY_ROWS_A_TERM * training.width and cost.loss.score_count == 1
        cells = cost.count * training.width
        if cells > (_MANY_CELLS if is_long else _MOST_CELLS) or not fits_in_memory(8.0 * cells):
            return False
        return _is_held(_standardised(cost))

    def optimum(
        self, multiple: float, start: Vector, tolerance: float, progress: Progress
    ) -> tuple[Vector, float] | None:
        """Its θ and value, with this multiple of the cost's λ. None unless the steps settle."""
        cost = self._cost.with_lambdas(multiple * self._cost.lambdas)
        given, standard = self._given.coordinates, cost.coordinates
        with np.errstate(all="ignore"), suppress(np.linalg.LinAlgError), reporting_to(progress):
            theta = self._balanced(_respelt(start, given, standard))
            if _is_held(cost) and (found := self._search(cost, theta, tolerance, progress)):
                return _respelt(found[0], standard, given), found[1]
        return None

    def _search(
        self, cost: RowsCost, theta: Vector, tolerance: float, progress: Progress
    ) -> tuple[Vector, float] | None:
        l2, moved, highest, scores = cost.penalty.l2, 1.0, 0.0, self._rows.scores(theta)
        for index in range(_MOST_STEPS):
            progress("Finding the optimum", 1 - 0.8**index)
            if is_near := moved < _NEAR:
                weights = cost.coordinates.weights(theta)
                value, slope = cost.blocks.value_and_gradient(cost.loss, weights, progress)
            slope = cost.coordinates.by_theta(slope) if is_near else self._rows.gradient(scores)
            gradient = self._balanced(slope + cost.penalty.gradient(theta))
            curvatures = np.atleast_2d(cost.loss.curvatures(scores, self._rows.targets))
            usual = curvatures.mean(axis=1).repeat(cost.coordinates.single.size)
            errors = np.abs(gradient / np.where(l2, l2, usual))
            bound, highest = (errors / _units(cost, theta)).max(), max(highest, errors.max())
            if is_near and bound <= tolerance:
                return theta, float(value + cost.penalty.values(theta))
            if not moved > _ROUNDING:
                break
            if self._products >= self._price:
                self._roots, self._products = [self._inverse_root(x, l2) for x in curvatures], 0
            # A step is solved no better than the next could use, or than the tolerance needs.
            needed = max(moved, errors.max() / highest, tolerance / bound / 3, _FINEST)
            step = self._step(cost, scores, gradient, usual + l2, min(needed, _ROUGHEST))
            moves = self._rows.scores(step)
            length = self._length(cost, theta, step, scores, moves)
            moved = length * np.abs(step).max() / cost.unit_of(theta)
            theta, scores = theta - length * step, scores - length * moves
        return None

    def _balanced(self, theta: Vector) -> Vector:
        """Several scores could drift together, where rounding would outweigh the penalty."""
        return self._cost.coordinates.balanced(theta, np.ones(1, bool))

    def _step(
        self, cost: RowsCost, scores: Matrix, gradient: Vector, diagonal: Vector, accuracy: float
    ) -> Vector:
        """`diagonal` is about that of the Hessian."""
        from scipy.sparse.linalg import LinearOperator, cg

        of_loss, roots = self._rows.hessian_at(scores), self._roots

        def multiply(direction: Vector) -> Vector:
            self._products += 1
            return of_loss(direction) + cost.penalty.l2 * direction

        def precondition(residual: Vector) -> Vector:
            if not roots:
                return residual / diagonal
            parts = zip(cost.coordinates.by_score(residual).astype(np.float32), roots, strict=True)
            return np.concatenate([part @ root @ root.T for part, root in parts], dtype=np.float64)

        def operator(apply: Callable[[Vector], Vector]) -> LinearOperator[np.float64]:
            return LinearOperator((cost.size,) * 2, lambda x: self._balanced(apply(x)), dtype=float)

        # At unit length, nothing underflows in single precision.
        size, most = np.linalg.norm(gradient), self._price * (4 if roots else 1)
        hessian, inverse = operator(multiply), operator(precondition)
        step, _ = cg(hessian, gradient / size, rtol=accuracy, maxiter=most, M=inverse)
        return np.asarray(step * size)

    def _inverse_root(self, curvatures: Vector, l2: Vector) -> Matrix:
        hessian = self._rows.products(curvatures)
        rounding = 3e-7 * np.sqrt(len(hessian)) * hessian.diagonal()
        hessian[np.diag_indices_from(hessian)] += l2[: len(hessian)] + rounding
        return triangular.inverse(triangular.cholesky(hessian)).astype(np.float32)

    def _length(
        self, cost: RowsCost, theta: Vector, step: Vector, scores: Matrix, moves: Matrix
    ) -> float:
        """Shorter than 1 if the cost would rise, and longer while that lowers it further."""
        if np.abs(moves).max() < _SHORT_MOVE:
            return 1.0

        def value(length: float) -> float:
            losses = cost.loss.values(scores - length * moves, self._rows.targets)
            return float(losses.mean() + cost.penalty.values(theta - length * step))

        length, lowest, before = 1.0, value(1.0), value(0.0)
        for _ in range(_MOST_TRIALS):
            if not lowest <= before:
                length, lowest = length / 3, value(length / 3)
            elif length >= 1 and (further := value(1.5 * length)) < lowest:
                length, lowest = 1.5 * length, further
            else:
                return length
        return 0.0


def truncated_path(unit: RowsCost, lambdas: Vector, progress: Progress) -> Iterator[Vector]:
    """The optimum θ for each multiple of the cost's λ, largest first, for as long as it can."""
    if not TruncatedNewton.suits(unit.with_lambdas(lambdas[0] * unit.lambdas)):
        return
    newton, theta = TruncatedNewton(unit), unit.usual_start
    for index, lam in enumerate(lambdas):
        watch = portion(progress, "Following λ", index, len(lambdas))
        if (found := newton.optimum(lam, theta, _FOR_A_PATH, watch)) is None:
            return
        yield (theta := found[0])


def _standardised(cost: RowsCost) -> RowsCost:
    standard = Coordinates(cost.training, "standard")
    lambdas = cost.lambdas * (cost.coordinates.scale / standard.scale) ** 2
    return RowsCost(standard, cost.loss, lambdas)


def _respelt(theta: Vector, source: Coordinates, target: Coordinates) -> Vector:
    slopes = source.by_score(source.slopes(theta)) * (target.scale / source.scale)
    return target.theta(source.level(theta), target.joined(slopes))


def _units(cost: RowsCost, theta: Vector) -> Vector:
    """Slopes are measured against slopes, however small a large λ has made them."""
    unit, largest = cost.unit_of(theta), np.abs(cost.coordinates.slopes(theta)).max()
    return np.where(cost.penalty.l2, max(largest, _SMALLEST_SLOPE * unit), unit)


def _is_held(cost: RowsCost) -> bool:
    curvatures = cost.row_weight * (cost.training.raw_norms / cost.coordinates.scale) ** 2
    return bool((cost.lambdas > _LEAST_PENALTY * curvatures).all())
