"""Newton's method for as many terms as rows or more, all of them penalised.

The optimal slopes are then a mix of the rows. So each step solves for a share of each row, and
needs only the rows' products with each other: the kernel.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gdviz.core.arrays import EPSILON, Matrix, Vector
from gdviz.core.costs.from_rows import RowsCost
from gdviz.core.exact.squares.spectrum import WIDE
from gdviz.core.numerics.parallel import check_cancelled

_MANY_TERMS_A_ROW = 0.8
_MOST_STEPS, _MOST_SHORTENINGS = 60, 20
_MOST_ROUNDING_OF_A_SCORE = 1e-10


class Mix(NamedTuple):
    level: float
    shares: Vector
    value: float
    """Of the cost."""


class Kernel:
    def __init__(self, cost: RowsCost) -> None:
        training, self._cost = cost.training, cost
        self._stretch = np.sqrt(cost.lambdas)
        block = training.design.block(slice(None), centred=False)
        self._terms, self._targets = block[1:-1], block[-1]
        if training.intercept:
            self._terms -= training.raw_mean[:, None]
            self._terms[training.constant] = 0.0
        self._terms /= (cost.coordinates.scale * self._stretch)[:, None]
        self._products: Matrix = self._terms.T @ self._terms
        self.start = Mix(cost.first_score, np.zeros(cost.count), np.nan)

    @staticmethod
    def suits(cost: RowsCost) -> bool:
        training, delicate = cost.training, cost.training.design.basis.has_centred_powers
        wide = training.width > max(_MANY_TERMS_A_ROW * training.count, WIDE)
        return bool(wide and cost.lambdas.all() and cost.loss.score_count == 1 and not delicate)

    def thetas(self, mixes: list[Mix]) -> Matrix:
        slopes = np.array([mix.shares for mix in mixes]) @ self._terms.T / self._stretch
        return self._cost.coordinates.theta(np.array([mix.level for mix in mixes]), slopes)

    @np.errstate(all="ignore")
    def search(self, start: Mix, multiple: float, last_move: float) -> list[Mix] | None:
        """The iterates with this multiple of the cost's λ, until no score moves by more than given.

        None if they do not settle, or if rounding in the kernel may have moved the optimum.
        """
        found = []
        try:
            for mix, move in self._iterates(start, multiple):
                found.append(mix)
                if move <= last_move:
                    rounding = EPSILON * self._products.max() * np.linalg.norm(mix.shares)
                    return found if rounding < _MOST_ROUNDING_OF_A_SCORE else None
        except np.linalg.LinAlgError:
            pass
        return None

    def _iterates(self, start: Mix, multiple: float) -> Iterator[tuple[Mix, float]]:
        """Each with the furthest that its whole step would move a score."""
        loss, count, products = self._cost.loss, self._cost.count, self._products
        has_level = self._cost.training.intercept

        def at(level: float, shares: Vector) -> tuple[Mix, Vector]:
            scores = products @ shares
            total = (
                loss.values(level + scores, self._targets).sum() + multiple * shares @ scores / 2
            )
            return Mix(level, shares, float(total / count)), level + scores

        # The last equation keeps the shares' sum at zero, which is where the level is best.
        system, diagonal = np.zeros((count + 1, count + 1)), np.diag_indices(count)
        system[-1, :-1], system[-1, -1] = has_level, not has_level
        mix, scores = at(start.level, start.shares)
        for _ in range(_MOST_STEPS):
            check_cancelled()
            curvatures = loss.curvatures(scores, self._targets)
            np.multiply(products, curvatures[:, None], out=system[:-1, :-1])
            system[diagonal] += multiple
            system[:-1, -1] = curvatures * has_level
            slopes = loss.slopes(scores, self._targets) + multiple * mix.shares
            step = np.linalg.solve(system, np.append(slopes, mix.shares.sum() * has_level))
            for shortening in range(_MOST_SHORTENINGS):
                part = step / 3**shortening
                trial, moved = at(mix.level - part[-1], mix.shares - part[:-1])
                if trial.value <= mix.value * (1 + 1e-12):
                    break
            else:
                return
            yield trial, float(np.abs(moved - scores).max() * 3**shortening)
            mix, scores = trial, moved


def kernel_path(unit: RowsCost, lambdas: Vector) -> Matrix | None:
    """The optimum θ for each multiple of the cost's λ, largest first, to about eight digits."""
    kernel = Kernel(unit)
    optima = [kernel.start]
    for lam in lambdas:
        if (iterates := kernel.search(optima[-1], lam, 1e-4)) is None:
            return None
        optima.append(iterates[-1])
    return kernel.thetas(optima[1:])
