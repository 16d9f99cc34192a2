"""From a variable's values to places along an axis, or to a few colours."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from gdviz.core.arrays import Indices, Vector
from gdviz.core.expressions.dates import written_date
from gdviz.core.expressions.table_tokens import MISSING_LEVEL
from gdviz.core.rows.design import systematic_sample
from gdviz.modelling.display.exploring.cloud import Groups
from gdviz.modelling.display.exploring.variables import Variable
from gdviz.modelling.display.ticks import written_number

MOST_LEVELS, MOST_COLOURS = 30, 8
_BANDS, _SAMPLE = 5, 20_000


@dataclass(frozen=True)
class Scale:
    """What an axis shows."""

    name: str
    kind: Literal["number", "log", "count", "share", "date", "time", "levels"] = "number"
    levels: tuple[str, ...] = ()
    """They stand at 0, 1, 2 and so on."""

    def written(self, place: float, digits: int = 6) -> str:
        if self.levels:
            return self.levels[round(place)]
        if self.kind in ("date", "time"):
            return written_date(place, self.kind == "time")
        if self.kind == "share":
            return f"{place:.0%}"
        return written_number(10.0**place if self.kind == "log" else place, digits)


@dataclass(frozen=True)
class Colouring:
    name: str = ""
    """Of the variable, if there is one."""
    labels: tuple[str, ...] = ()
    """Of the groups."""
    ordered: bool = False
    grey: int = 0
    """How many of the last groups are no one value: the pooled levels, and the blanks."""


def placed(
    variable: Variable, values: Vector, log: bool, order_by: Vector | None = None
) -> tuple[Scale, Vector]:
    """`values` are those of the rows to be drawn. Many labels go by the mean of `order_by`."""
    if variable.kind == "whole":
        low, high = int(values.min()), int(values.max())
        return Scale(variable.name, "levels", variable.levels[low : high + 1]), values - low
    if variable.kind == "label":
        levels, positions = _fewer(variable.levels, values.astype(np.intp), MOST_LEVELS, order_by)
        return Scale(variable.name, "levels", levels), positions.astype(float)
    if log:
        return Scale(variable.name, "log"), np.log10(values)
    return Scale(variable.name, variable.kind), values


def coloured(variable: Variable, values: Vector) -> tuple[Colouring, Groups]:
    """A colour for each level, or for each of a few bands that hold about as many rows."""
    blank = np.isnan(values)
    if variable.kind == "label" or 0 < len(variable.levels) <= MOST_COLOURS:
        names, codes = list(variable.levels), np.where(blank, 0, values).astype(np.intp)
    else:
        cuts, names = _bands(variable, values[~blank] if blank.any() else values)
        codes = np.zeros(len(values), np.intp)
        for cut in cuts:
            codes += values >= cut
    codes[blank] = len(names)
    labels, groups = _fewer((*names, MISSING_LEVEL), codes, MOST_COLOURS + int(blank.any()))
    grey = sum(label == MISSING_LEVEL or label not in names for label in labels)
    ordered = variable.kind != "label" and len(labels) - grey > 2
    return Colouring(variable.name, labels, ordered, grey), groups.astype(np.int8)


def _fewer(
    levels: tuple[str, ...], codes: Indices, most: int, order_by: Vector | None = None
) -> tuple[tuple[str, ...], Indices]:
    """Without the levels that no row has, and with the rarest pooled as the last."""
    counts = np.bincount(codes, minlength=len(levels))
    shown = np.flatnonzero(counts)
    pooled = len(shown) - most + 1 if len(shown) > most else 0
    shown = np.sort(shown[np.argsort(-counts[shown], kind="stable")[: len(shown) - pooled]])
    if order_by is not None and len(shown) > 2:
        means = np.bincount(codes, order_by)[shown] / counts[shown]
        shown = shown[np.argsort(means, kind="stable")]
    positions = np.full(len(levels), len(shown))
    positions[shown] = np.arange(len(shown))
    others = [f"({pooled:,} others)"] if pooled else []
    return (*(levels[code] for code in shown), *others), positions[codes]


def _bands(variable: Variable, values: Vector) -> tuple[list[float], list[str]]:
    sample = values[systematic_sample(len(values), _SAMPLE)]
    if not len(sample):
        return [], []
    cuts = np.quantile(sample, np.arange(1, _BANDS) / _BANDS, method="higher")
    if spread := np.ptp(cuts):
        cuts = cuts.round(-int(np.floor(np.log10(spread / 8))))
    cuts = np.floor(cuts) if variable.is_dated and spread > _BANDS else cuts
    edges = [cut for cut in np.unique(cuts).tolist() if cut > sample.min()]
    if not edges and sample.max() > sample.min():
        edges = [float(sample[sample > sample.min()].min())]
    if not edges:
        return [], [variable.written(sample[0])]
    names = [variable.written(edge) for edge in edges]
    between = (f"{low} to under {high}" for low, high in pairwise(names))
    return edges, [f"under {names[0]}", *between, f"{names[-1]} and up"]
