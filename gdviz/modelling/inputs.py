"""How a table's columns become a design's inputs: one path for training and for prediction."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from gdviz.core.arrays import Indices, Vector
from gdviz.core.rows.design import Design
from gdviz.core.rows.terms import BLANK, Levels, Term
from gdviz.tables.table import Column

MISSING_LEVEL = "(missing)"


class NumberInput(
    msgspec.Struct, frozen=True, tag="number", tag_field="kind", forbid_unknown_fields=True
):
    name: str
    centre: float = 0.0
    """Subtracted before the value enters a term, so that its powers stay accurate."""
    fill: float | None = None
    """Stands in for a blank. None means that a row with a blank cannot be scored."""
    marked: bool = False
    """Whether a term of its own marks the rows that were filled."""
    unit: str | None = None
    """Empty for bare numbers, and None if it is not known."""
    low: float = 0.0
    """The training range, with `high`."""
    high: float = 0.0
    mean: float = 0.0


class CategoryInput(
    msgspec.Struct, frozen=True, tag="category", tag_field="kind", forbid_unknown_fields=True
):
    name: str
    levels: tuple[str | None, ...]
    """Those of the training rows. The first is the baseline, and None is the missing level."""
    fill: tuple[float, ...] | None = None
    """Each level's share of the training rows, which together stand in for an unseen level.
    None means that a row with one cannot be scored."""


Input = NumberInput | CategoryInput


def term_levels(inputs: Sequence[Input], intercept: bool) -> list[Levels]:
    """The intercept stands for the baselines. Without one, the first category keeps its own."""
    levels: list[Levels] = []
    first = int(intercept)
    for spec in inputs:
        if isinstance(spec, NumberInput):
            levels.append((None, BLANK) if spec.marked else (None,))
        else:
            levels.append(range(first, len(spec.levels)))
            first = 1
    return levels


def build_design(
    inputs: Sequence[Input],
    columns: Sequence[Column],
    terms: tuple[Term, ...],
    target: Vector,
    intercept: bool = True,
    rows: Indices | None = None,
) -> Design:
    arrays: list[NDArray[Any]] = []
    centres, fills = np.zeros(len(inputs)), list[float | None]()
    shares = {}
    for index, (spec, column) in enumerate(zip(inputs, columns, strict=True)):
        if isinstance(spec, NumberInput):
            arrays.append(column.numbers)
            centres[index] = spec.centre
            fills.append(spec.fill if column.missing else None)
        else:
            position = {level: code for code, level in enumerate(spec.levels)}
            # The missing code, -1, picks the last entry. Unseen levels become -1.
            recode = [position.get(level, -1) for level in (*column.levels, None)]
            arrays.append(np.array(recode, np.int16)[column.codes])
            fills.append(None)
            if spec.fill:
                shares[index] = np.array(spec.fill)
    return Design(tuple(arrays), terms, centres, tuple(fills), target, intercept, rows, shares)


def unscorable(
    inputs: Sequence[Input], columns: Sequence[Column], design: Design
) -> dict[str, Any]:
    """For each input that has any, a mask of the table's rows that it cannot score."""
    masks = {}
    for spec, column, array in zip(inputs, columns, design.columns, strict=True):
        if spec.fill is not None:
            continue
        if isinstance(spec, CategoryInput):
            masks[spec.name] = array < 0
        elif column.missing:
            masks[spec.name] = np.isnan(array)
    return {name: mask for name, mask in masks.items() if mask.any()}


def name_terms(inputs: Sequence[Input], terms: Sequence[Term]) -> tuple[str, ...]:
    """`area`, `area^2`, `area*bedrooms`, `town=North`. A column's own name always wins a clash."""
    taken = {spec.name for spec in inputs if isinstance(spec, NumberInput)}
    names = []
    for term in terms:
        first = inputs[term.inputs[0]]
        if isinstance(first, CategoryInput):
            name = f"{first.name}={first.levels[term.level or 0] or MISSING_LEVEL}"
        elif term.level == BLANK:
            name = f"{first.name}={MISSING_LEVEL}"
        elif len(term.inputs) == 1:
            names.append(first.name)
            continue
        else:
            powers = Counter(term.inputs).items()
            name = "*".join(inputs[i].name + (f"^{p}" if p > 1 else "") for i, p in powers)
        while name in taken:
            name = f"({name})"
        taken.add(name)
        names.append(name)
    return tuple(names)
