"""The reference of a smooth cost that is not quadratic, from Newton's method."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.costs.from_rows import RowsCost
from gdviz.core.exact.by_rows import RowsReference
from gdviz.core.exact.newton.kernel import Kernel
from gdviz.core.exact.newton.steps import DEAR_SIZE, NEGLIGIBLE_LOSS, Newton, Point, growing
from gdviz.core.exact.newton.truncated import EXACTLY, TruncatedNewton
from gdviz.core.exact.newton.warm_start import by_gradients_alone, has_dear_hessians, warm_start
from gdviz.core.exact.regression import RegressionOptimum
from gdviz.core.reference import TOLERANCE
from gdviz.support.progress import Progress, silent


class NewtonReference(RowsReference):
    def __init__(self, cost: RowsCost, progress: Progress, guess: Vector | None = None) -> None:
        self._truncates = TruncatedNewton.suits(cost)
        super().__init__(cost, progress, guess)
        self._values[cost.usual_start.tobytes()], self._unit = cost.first_value, cost.unit
        self._last: Point | None = None
        # Where there is no optimum, a trial step may overflow. It is then rejected.
        with np.errstate(all="ignore"):
            steps = self._truncated(guess, progress) or _by_kernel(cost)
            steps = steps or by_gradients_alone(cost, progress)
            self.took_a_shortcut = bool(steps and len(steps) == 1 and has_dear_hessians(cost))
            self.optimum = self._reached(steps) if steps else self._search(guess, progress)

    @property
    def covariance_root(self) -> Matrix:
        """Rows of θ along which m·J has unit curvature at the optimum."""
        last = self._last or next(Newton(self.cost, self.ridge, silent).points(self.optimum.theta))
        root: Matrix = last.directions[:, : self.cost.size] / np.sqrt(self.cost.count)
        return root

    @property
    def separates_all_rows(self) -> bool:
        """A row on the wrong side of the boundary would cost log 2 by itself."""
        fitted = self.optimum.separating and self.optimum.value * self.cost.count < 0.5
        return bool(fitted and self.cost.loss.recession(self.cost.blocks.targets()).all())

    @property
    def _known_hessian(self) -> Matrix | None:
        return self._last.hessian if self._last else None

    @property
    def _is_held_by_penalty(self) -> bool:
        return self._truncates or super()._is_held_by_penalty

    def _truncated(
        self, guess: Vector | None, progress: Progress
    ) -> list[tuple[Vector, float]] | None:
        if not self._truncates:
            return None
        start = self.cost.usual_start if guess is None else self.shortest(guess)
        found = TruncatedNewton(self.cost).optimum(1.0, start, EXACTLY, progress)
        return found and [found]

    def _steps_from(self, start: Vector) -> Iterator[Vector]:
        newton = Newton(self.cost, self.ridge, silent)
        for point in islice(newton.points(start), 1, None):
            yield point.position[: self.cost.size]
            if ending := newton.ending(point):
                if ending == "optimum":
                    yield self.optimum.theta
                return

    def _reached(
        self, steps: list[tuple[Vector, float]], separated: bool = False
    ) -> RegressionOptimum:
        """By a search of another kind, from its θs and their values."""
        for theta, value in steps:
            self._record(theta, value)
        position = np.append(theta, self.coordinates.weights(theta))
        if separated:
            return self._ended_at(position, 0.0, False, growing(self.cost, theta))
        return self._ended_at(position, value, True)

    def _search(self, guess: Vector | None, progress: Progress) -> RegressionOptimum:
        cost, size, guessed = self.cost, self.cost.size, self._start_from(guess)
        start = cost.usual_start if guessed is None else guessed
        if warm := (guessed is None or cost.blocks.is_sparse) and has_dear_hessians(cost):
            start, self.took_a_shortcut = warm_start(cost, self.ridge, start, progress), True
            if size > DEAR_SIZE and not cost.blocks.is_sparse:
                value = float(cost.values(start[None])[0])
                if cost.fits_all(value):
                    return self._reached([(start, value)], separated=True)
        newton = Newton(cost, self.ridge, progress)
        for index, point in enumerate(newton.points(start, warm), start=1):
            progress("Finding the optimum", 1 - 0.8**index)
            self._record(point.position[:size], point.value)
            if ending := newton.ending(point):
                break
        position, value = point.position, max(point.value - point.saving, 0.0)
        if ending == "optimum":
            position = position - point.step
            self._record(position[:size], value)
        elif (
            ending == "separated" and point.saving * self.cost.count > NEGLIGIBLE_LOSS * self._unit
        ):
            # The search left off early. The cost falls to zero.
            value = 0.0
        separating = growing(cost, point.step[:size]) if ending == "separated" else ()
        self._last = point
        return self._ended_at(position, value, ending == "optimum", separating)


def _by_kernel(cost: RowsCost) -> list[tuple[Vector, float]] | None:
    if not Kernel.suits(cost):
        return None
    kernel = Kernel(cost)
    # Convergence is quadratic, so after a move of 1e-6 the error is near 1e-12.
    if (mixes := kernel.search(kernel.start, 1.0, TOLERANCE)) is None:
        return None
    return [*zip(kernel.thetas(mixes), (mix.value for mix in mixes), strict=True)]
