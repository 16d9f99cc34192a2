"""The reference of a smooth cost that is not quadratic, from Newton's method."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.costs.from_rows import RowsCost
from gdviz.core.exact.by_rows import RowsReference
from gdviz.core.exact.kernel import Kernel
from gdviz.core.exact.newton import NEGLIGIBLE_LOSS, Newton, Point
from gdviz.core.exact.regression import RegressionOptimum
from gdviz.core.exact.warm_start import has_dear_hessians, warm_start
from gdviz.core.reference import TOLERANCE
from gdviz.support.progress import Progress, silent


class NewtonReference(RowsReference):
    def __init__(self, cost: RowsCost, progress: Progress, guess: Vector | None = None) -> None:
        super().__init__(cost, progress, guess)
        self._values[cost.usual_start.tobytes()], self._unit = cost.first_value, cost.unit
        self._last: Point | None = None
        if Kernel.suits(cost) and (optimum := self._by_kernel(Kernel(cost))):
            self.optimum = optimum
            return
        newton, start = Newton(cost, self.ridge, progress), cost.usual_start
        start = start if guess is None else self.shortest(guess)
        warm = (guess is None or cost.blocks.is_sparse) and has_dear_hessians(cost)
        # Where there is no optimum, a trial step may overflow. It is then rejected.
        with np.errstate(all="ignore"):
            start = warm_start(cost, self.ridge, start, progress) if warm else start
            self.optimum, self._last = self._search(newton, start, warm, progress)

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

    def _steps_from(self, start: Vector) -> Iterator[Vector]:
        newton = Newton(self.cost, self.ridge, silent)
        for point in islice(newton.points(start), 1, None):
            yield point.position[: self.cost.size]
            if ending := newton.ending(point):
                if ending == "optimum":
                    yield self.optimum.theta
                return

    def _by_kernel(self, kernel: Kernel) -> RegressionOptimum | None:
        # Convergence is quadratic, so after a move of 1e-6 the error is near 1e-12.
        if (mixes := kernel.search(kernel.start, 1.0, TOLERANCE)) is None:
            return None
        thetas = kernel.thetas(mixes)
        for theta, mix in zip(thetas, mixes, strict=True):
            self._record(theta, mix.value)
        position = np.append(thetas[-1], self.coordinates.weights(thetas[-1]))
        return self._ended_at(position, mixes[-1].value, True)

    def _search(
        self, newton: Newton, start: Vector, guessed: bool, progress: Progress
    ) -> tuple[RegressionOptimum, Point]:
        size = self.cost.size
        for index, point in enumerate(newton.points(start, guessed), start=1):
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
        separating = newton.separating(point) if ending == "separated" else ()
        return self._ended_at(position, value, ending == "optimum", separating), point
