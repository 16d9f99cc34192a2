"""Terms that are found from a code for each row, so that their matrix need not be built.

The code is a level, a piece of a spline, an hour, or a mix of those. Within one code, each term is
constant or is a straight line in a single number.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack, kron

from gdviz.core.arrays import Indices, Mask, Vector
from gdviz.core.expressions import Cells, Constant, DatePart, Expression, Lookup, Operation
from gdviz.core.expressions.ramps import Ramp, as_ramp
from gdviz.core.expressions.table_formulas import nodes_of

_DATE_CODES = 24


class Located(NamedTuple):
    codes: Indices
    offsets: Vector | None = None
    """How far each row lies along its code's line."""


class Coding(NamedTuple):
    """A term's value is values[term, code] + slopes[term, code]·offset."""

    locate: Callable[[Cells], Located]
    defined: Mask
    """The codes at which the terms have values. An unknown level's is not one."""
    values: Any
    slopes: Any = None


def coding_of(products: Sequence[tuple[Expression, ...]]) -> Coding | None:
    """For terms that each multiply as many factors, or None if they have no coding."""
    whole, terms = None, [0] * len(products)
    if len(set(map(len, products))) != 1:
        return None
    for factors in zip(*products, strict=True):
        distinct = {id(factor): factor for factor in factors}
        part = _of_factor(list(distinct.values()))
        if part is None or (whole and whole.slopes is not None and part.slopes is not None):
            return None
        position = {key: index for index, key in enumerate(distinct)}
        terms = [at * len(distinct) + position[id(x)] for at, x in zip(terms, factors, strict=True)]
        whole = _product(whole, part) if whole else part
    return whole and _compact(whole, terms)


def _of_factor(terms: list[Expression]) -> Coding | None:
    lookups = [term for term in terms if isinstance(term, Lookup)]
    if len(lookups) == len(terms) and len({lookup.column for lookup in lookups}) == 1:
        return _of_levels(lookups)
    if len(terms) == 1:
        return _of_number(terms[0])
    ramps = [ramp for term in terms if (ramp := as_ramp(term))]
    if len(ramps) == len(terms) and len({ramp.number for ramp in ramps}) == 1:
        return _of_ramps(ramps)
    nodes = (node for term in terms for node in nodes_of(term))
    match [*{node for node in nodes if not isinstance(node, Constant | Operation)}]:
        case [DatePart(name="month" | "weekday" | "hour") as part]:
            return _of_date_part(part, terms)
    return None


def _of_levels(lookups: list[Lookup]) -> Coding:
    """The first code is an unknown level's, and the last is for every level without an amount."""
    entries = [
        (term, level + 1, amount)
        for term, lookup in enumerate(lookups)
        for level, amount in ((-1, lookup.unknown), *lookup.amounts)
        if amount
    ]
    terms, codes, amounts = np.array(entries).reshape(-1, 3).T
    column, last = lookups[0].column, int(codes.max(initial=0)) + 1
    values = csr_array((amounts, (terms.astype(int), codes.astype(int))), (len(lookups), last + 1))
    defined = np.append(all(each.unknown is not None for each in lookups), np.ones(last, bool))

    def locate(cells: Cells) -> Located:
        return Located(np.minimum(cells.values(column) + 1, last).astype(np.intp))

    return Coding(locate, defined, values)


def _of_number(number: Expression) -> Coding:
    def locate(cells: Cells) -> Located:
        rows = len(cells.values(0))
        return Located(np.zeros(rows, np.intp), np.broadcast_to(number.evaluate(cells), rows))

    return Coding(locate, np.ones(1, bool), csr_array((1, 1)), csr_array(np.ones((1, 1))))


def _of_ramps(ramps: list[Ramp]) -> Coding:
    """A code for each knot, from which the offset is measured."""
    lows, highs, zeros = np.array([ramp[1:] for ramp in ramps]).T[:, :, None]
    knots = np.unique([lows, highs])

    def locate(cells: Cells) -> Located:
        numbers = np.clip(ramps[0].number.evaluate(cells), knots[0], knots[-1])
        codes = knots[1:].searchsorted(numbers, "right")
        return Located(codes, numbers - knots[codes])

    values, slopes = np.clip(knots, lows, highs) - zeros, (lows <= knots) & (knots < highs)
    return Coding(locate, np.ones(len(knots), bool), csr_array(values), csr_array(1.0 * slopes))


def _of_date_part(part: DatePart, terms: list[Expression]) -> Coding:
    """The last code is a blank's."""
    every = _EveryDatePart([np.append(np.arange(_DATE_CODES), np.nan)])
    with np.errstate(all="ignore"):
        values = np.array([term.evaluate(every) for term in terms])

    def locate(cells: Cells) -> Located:
        return Located(np.fmin(part.evaluate(cells), _DATE_CODES).astype(np.intp))

    return Coding(locate, np.isfinite(values).all(axis=0), csr_array(np.nan_to_num(values)))


class _EveryDatePart(Cells):
    def date_part(self, part: DatePart) -> Vector:
        return self.values(0)


def _product(first: Coding, second: Coding) -> Coding:
    def locate(cells: Cells) -> Located:
        (outer, offsets), (inner, others) = first.locate(cells), second.locate(cells)
        return Located(outer * len(second.defined) + inner, others if offsets is None else offsets)

    slopes = None
    if first.slopes is not None or second.slopes is not None:
        outer, inner = (x.values if x.slopes is None else x.slopes for x in (first, second))
        slopes = kron(outer, inner, format="csr")
    defined = np.outer(first.defined, second.defined).ravel()
    return Coding(locate, defined, kron(first.values, second.values, format="csr"), slopes)


def _compact(coding: Coding, terms: list[int]) -> Coding:
    """For some of its terms. Undefined codes become 0, and those where all are zero become 1."""
    tables = [table[terms] for table in (coding.values, coding.slopes) if table is not None]
    used = np.flatnonzero(coding.defined & (sum(abs(table).sum(axis=0) for table in tables) > 0))
    recode = coding.defined.astype(np.intp)
    recode[used] = np.arange(2, len(used) + 2)

    def locate(cells: Cells) -> Located:
        codes, offsets = coding.locate(cells)
        return Located(recode.take(codes), offsets)

    kept = (hstack([csr_array((len(terms), 2)), table[:, used]], "csr") for table in tables)
    return Coding(locate, np.arange(len(used) + 2) > 0, *kept)
