"""The rows as logistic regression reads them, and the passes over them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.design import scattered
from gdviz.core.parallel import over_blocks
from gdviz.core.sample import Sample
from gdviz.support.limits import require_memory
from gdviz.support.progress import Progress, silent

_MOST_CELLS_AT_ONCE = 2**17


def sigmoid(scores: Vector) -> Vector:
    return np.asarray(1 / (1 + np.exp(np.minimum(-scores, 700.0))))


def log_losses(margins: Matrix) -> Matrix:
    """log(1 + e^−margin)."""
    losses: Matrix = np.log1p(np.exp(-np.abs(margins))) - np.minimum(margins, 0.0)
    return losses


class Margins:
    """Blocks with a column ±(1, terms − anchor) per row, signed by the row's class.

    A fit v = (level, slopes) then has the margin v·column, which is positive where it is right.
    """

    def __init__(self, blocks: list[Matrix]) -> None:
        self.blocks = blocks
        self.count = sum(block.shape[1] for block in blocks)

    @classmethod
    def of(cls, sample: Sample, progress: Progress) -> Margins:
        needed = 8.0 * sample.count * (sample.width + 2)
        require_memory(needed, "Logistic regression on this table", "Use fewer terms or rows.")
        anchor = np.append(0.0, sample.anchor)[:, None]

        def signed(span: slice) -> Matrix:
            block = sample.design.block(span)
            block[:-1] -= anchor
            block[:-1] *= 2 * block[-1] - 1
            return block[:-1]

        return cls(list(over_blocks(signed, sample.design.spans(), progress)))

    def thinned(self, most: int) -> Margins:
        """About `most` of the rows, from all over."""
        if self.count <= most:
            return self
        picks = [
            block[:, scattered(block.shape[1], max(most * block.shape[1] // self.count, 1))]
            for block in self.blocks
        ]
        return Margins([np.ascontiguousarray(np.hstack(picks))])

    def losses(self, fits: Matrix, progress: Progress = silent) -> Vector:
        """The mean log-loss of each row of `fits`."""

        def work(block: Matrix) -> Vector:
            step = max(_MOST_CELLS_AT_ONCE // block.shape[1], 1)
            parts = [fits[start : start + step] for start in range(0, len(fits), step)]
            return np.concatenate([log_losses(part @ block).sum(axis=1) for part in parts])

        return self._mean(work, progress)

    def gradient(self, fit: Vector) -> Vector:
        return -self._mean(lambda block: block @ sigmoid(-(fit @ block)), silent)

    def expansion(self, fit: Vector, progress: Progress) -> tuple[float, Vector, Matrix]:
        """The mean log-loss, its gradient and its Hessian, in one pass."""

        def work(block: Matrix) -> Vector:
            margins = fit @ block
            small = np.exp(-np.abs(margins))
            large = 1 / (1 + small)
            loss = np.log1p(small).sum() - np.minimum(margins, 0.0).sum()
            gradient = block @ (np.where(margins > 0, small, 1.0) * large)
            weighted = block * (np.sqrt(small) * large)
            return np.concatenate([[loss], -gradient, (weighted @ weighted.T).ravel()])

        packed, size = self._mean(work, progress), len(fit)
        return float(packed[0]), packed[1 : size + 1], packed[size + 1 :].reshape(size, size)

    def _mean(self, work: Callable[[Matrix], Any], progress: Progress) -> Vector:
        return np.asarray(sum(over_blocks(work, self.blocks, progress)) / self.count)
