"""Why some rows got no prediction, and which got one only by filling."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdviz.core.arrays import Indices, Mask
from gdviz.core.expressions import Cells
from gdviz.modelling.features.category import CategoryInput
from gdviz.modelling.features.terms import Predictors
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
    return [
        f"In {counted(count, 'row')}, {what} was scored at {fill}."
        for what, fill, rows in found
        if (count := int(rows.sum()))
    ]


def why_unscored(
    predictors: Predictors, columns: Sequence[NDArray[Any]], failed: Mask, unread: Indices
) -> str:
    doubtful = np.setdiff1d(np.flatnonzero(failed), unread, assume_unique=True)
    fillable, lacking = np.zeros(len(doubtful), bool), dict[str, list[str]]()
    inputs = predictors.inputs
    for spec, cells in zip(inputs, columns, strict=True):
        unknown = spec.unknown(cells[doubtful]) & (spec.fill is None)
        if unknown.any() and spec.name not in predictors.only_tested:
            fillable |= unknown
            lacking.setdefault(spec.unknown_cell, []).append(spec.name)
    explained = fillable.copy()
    for term in predictors.chosen:
        for cause, test in (("no value", term.outside), ("an unseen level", term.unseen)):
            if (unknown := test(inputs, Cells(columns, doubtful)) & ~explained).any():
                fillable |= unknown
                lacking.setdefault(cause, []).append(term.name)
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
