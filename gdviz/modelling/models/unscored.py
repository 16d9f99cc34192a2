"""Why some rows got no prediction, and what would give them one."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdviz.core.arrays import Indices, Mask
from gdviz.modelling.features import Input
from gdviz.support.words import counted, listed


def why_unscored(
    inputs: Sequence[Input], columns: Sequence[NDArray[Any]], failed: Mask, unread: Indices
) -> str:
    doubtful = np.setdiff1d(np.flatnonzero(failed), unread, assume_unique=True)
    fillable, lacking = np.zeros(len(doubtful), bool), dict[str, list[str]]()
    for spec, cells in zip(inputs, columns, strict=True):
        unknown = spec.unknown(cells[doubtful]) & (spec.fill is None)
        if unknown.any():
            fillable |= unknown
            lacking.setdefault(spec.unknown_cell, []).append(spec.name)
    causes = [f"{cell} in {listed(names)}" for cell, names in lacking.items()]
    if len(unread):
        causes.append("cells that cannot be used")
    count, curable = int(failed.sum()), int(fillable.sum())
    if not fillable.all():
        causes.append("overflow")
    rows = f"{count:,} of {counted(len(failed), 'row')}"
    why = f"{rows} could not be scored, because of {', or '.join(causes)}."
    some = "them" if curable == count else f"{curable:,} of them"
    return f"{why} A model that fills blanks (--missing fill) scores {some}." if curable else why
