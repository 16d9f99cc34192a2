"""Why some rows got no prediction, and which got one only by filling."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdviz.core.arrays import Indices, Mask
from gdviz.core.expressions import Cells
from gdviz.modelling.features.category import CategoryInput
from gdviz.modelling.features.terms import Predictors
from gdviz.support.tally import Tally
from gdviz.support.words import counted, listed


def what_was_filled(
    predictors: Predictors, columns: Sequence[NDArray[Any]], failed: Mask
) -> list[str]:
    """A blank number is no news, but an unseen level or a value outside a domain is."""
    inputs, unseen = predictors.inputs, "a level of {} that the training rows lack"
    found = [
        (unseen.format(spec.name), "their average", spec.unknown(cells))
        for spec, cells in zip(inputs, columns, strict=True)
        if isinstance(spec, CategoryInput) and spec.fill and spec.name not in predictors.only_tested
    ]
    for term in predictors.chosen:
        outside = f"a value outside the domain of {term.name}"
        found.append((outside, "its training mean", term.outside(inputs, Cells(columns)) & ~failed))
        rows = term.unseen(inputs, Cells(columns)) & ~failed
        found.append((unseen.format(term.name), "their average", rows))
    return [_filled(count, what, fill) for what, fill, rows in found if (count := int(rows.sum()))]


def _filled(count: int, what: str, fill: str) -> str:
    return Tally(count, lambda n: f"In {counted(n, 'row')}, {what} was scored at {fill}.")


@dataclass
class Unscored:
    """The rows that got no prediction, over any number of batches."""

    rows: int = 0
    failed: int = 0
    cites_flag: bool = True
    """Whether the remedy is also spelt as on the command line."""
    _curable: int = 0
    _lacking: dict[str, dict[str, None]] = field(default_factory=dict)
    _unread: bool = False
    _overflow: bool = False

    def add(
        self, predictors: Predictors, columns: Sequence[NDArray[Any]], failed: Mask, unread: Indices
    ) -> None:
        self.rows += len(failed)
        if not failed.any():
            return
        doubtful = np.setdiff1d(np.flatnonzero(failed), unread, assume_unique=True)
        fillable, inputs = np.zeros(len(doubtful), bool), predictors.inputs
        for spec, cells in zip(inputs, columns, strict=True):
            unknown = spec.unknown(cells[doubtful]) & (spec.fill is None)
            if unknown.any() and spec.name not in predictors.only_tested:
                fillable |= unknown
                self._lacking.setdefault(spec.unknown_cell, {})[spec.name] = None
        explained = fillable.copy()
        for term in predictors.chosen:
            for cause, test in (("no value", term.outside), ("an unseen level", term.unseen)):
                if (unknown := test(inputs, Cells(columns, doubtful)) & ~explained).any():
                    fillable |= unknown
                    self._lacking.setdefault(cause, {})[term.name] = None
        # In the model's order, whichever batch each first came in.
        order = [each.name for each in (*inputs, *predictors.chosen)]
        self._lacking = {
            k: dict.fromkeys(sorted(x, key=order.index)) for k, x in self._lacking.items()
        }
        self.failed += int(failed.sum())
        self._curable += int(fillable.sum())
        self._unread |= bool(len(unread))
        self._overflow |= not fillable.all()

    @property
    def notes(self) -> list[str]:
        if not self.failed:
            return []
        causes = [f"{cell} in {listed([*names])}" for cell, names in self._lacking.items()]
        causes += ["cells that cannot be used"] * self._unread + ["overflow"] * self._overflow
        rows = f"{self.failed:,} of {counted(self.rows, 'row')}"
        why = f"{rows} could not be scored, because of {', or '.join(causes)}."
        some = "them" if self._curable == self.failed else f"{self._curable:,} of them"
        flag = " (--missing fill)" * self.cites_flag
        remedy = f" A model that fills blanks{flag} scores {some}."
        return [why + remedy * bool(self._curable)]
