"""What a chosen term is a product of: a formula's number, a spline, or indicators of levels."""

import re
from collections.abc import Callable, Sequence
from itertools import accumulate, groupby, pairwise
from typing import Self

import msgspec
import numpy as np
from msgspec.structs import replace

from gdviz.core.arrays import Mask, Vector
from gdviz.core.expressions import Cells, Constant, Expression, apply
from gdviz.core.expressions.ramps import Ramp
from gdviz.core.expressions.table_formulas import parse_formula
from gdviz.core.expressions.table_tokens import CALENDAR
from gdviz.modelling.features import Input
from gdviz.modelling.features.date import DateInput
from gdviz.modelling.features.formulas import bound, columns_of, has_a_domain, position_of
from gdviz.support.limits import MAX_SPLINE_PIECES
from gdviz.tables.options import DateOrder

Inputs = Sequence[Input]
Escape = Callable[[str], str]

_KNOT_DIGITS = 6


class Formula(
    msgspec.Struct,
    frozen=True,
    kw_only=True,
    forbid_unknown_fields=True,
    tag_field="kind",
    tag="formula",
):
    """One number for each row. The other factors extend it."""

    text: str
    fill: float | None = None
    """Stands in for a value outside its domain. None leaves such a row without a prediction."""

    @property
    def count(self) -> int:
        """Of its terms."""
        return 1

    @property
    def ranges(self) -> Sequence[float]:
        """Of each term, where that is known without the rows, and otherwise 0."""
        return [0.0]

    def is_sound(self) -> bool:
        """Whether its fields agree, as they were read from a file."""
        return True

    def unfilled(self, inputs: Inputs) -> Expression:
        return bound(parse_formula(self.text, columns_of(inputs)).expression, inputs)

    def expressions(self, inputs: Inputs) -> list[Expression]:
        """One for each of its terms."""
        number = self.unfilled(inputs)
        return [number if self.fill is None else apply("coalesce", number, self.fill)]

    def names(self, escape: Escape = str) -> list[str]:
        return [escape(self.text)]

    def written(self, escape: Escape) -> list[str]:
        """As a factor in an equation."""
        return [escape(self.text) if _is_one_piece(self.text) else f"({escape(self.text)})"]

    def values(self, inputs: Inputs, cells: Cells) -> Vector:
        """Of the formula, with NaN where it has none."""
        with np.errstate(all="ignore"):
            values = self.unfilled(inputs).evaluate(cells)
        return np.broadcast_to(values, cells.values(0).shape)

    def unknown(self, inputs: Inputs, cells: Cells) -> Mask:
        """The rows that have a value only if it fills them."""
        return np.asarray(~np.isfinite(self.values(inputs, cells)))

    def with_fill(self, inputs: Inputs, cells: Cells) -> Self:
        needs_one = self.fill is None and has_a_domain(self.unfilled(inputs))
        return self._filled_from(inputs, cells) if needs_one else self

    def refitted(self, inputs: Inputs, cells: Cells) -> Self:
        return self if self.fill is None else self._filled_from(inputs, cells)

    def _filled_from(self, inputs: Inputs, cells: Cells) -> Self:
        known = _finite(self.values(inputs, cells))
        return replace(self, fill=float(known.mean()) if len(known) else 0.0)

    def applies_what_it_learnt(self, inputs: Inputs, cells: Cells) -> bool:
        return self.fill is not None and bool(self.unknown(inputs, cells).any())


class Spline(Formula, frozen=True, tag="spline", kw_only=True):
    """Straight between its knots, and flat beyond them. A term's coefficient is a slope."""

    pieces: int
    """How many were asked for. Repeated values can leave fewer."""
    knots: tuple[float, ...]
    median: float = 0.0
    """Where every term is 0, so that a product with it adds nothing in the middle of the data."""
    dates: DateOrder | None = None
    """For a curve in a column of dates, its order."""

    @property
    def count(self) -> int:
        return len(self.knots) - 1

    @property
    def ranges(self) -> Sequence[float]:
        return [high - low for low, high in pairwise(self.knots)]

    def is_sound(self) -> bool:
        rising = all(low < high for low, high in pairwise(self.knots))
        return rising and 1 <= self.count <= self.pieces <= MAX_SPLINE_PIECES

    def expressions(self, inputs: Inputs) -> list[Expression]:
        (x,) = super().expressions(inputs)
        return [
            Ramp(x, low, high, min(max(self.median, low), high)).expression
            for low, high in pairwise(self.knots)
        ]

    def names(self, escape: Escape = str) -> list[str]:
        knots = _short(self.knots)
        if self.dates:
            knots = list(map(DateInput(self.text, order=self.dates).written, self.knots))
        return [escape(f"{self.text}[{low} to {high}]") for low, high in pairwise(knots)]

    def written(self, escape: Escape) -> list[str]:
        def term(low: float, high: float) -> str:
            zero = min(max(self.median, low), high)
            clipped = f"{escape('clip')}({escape(self.text)}, {_number(low)}, {_number(high)})"
            shifted = f"({clipped} {'+' if zero < 0 else '-'} {_number(abs(zero))})"
            return shifted if zero else clipped

        return [term(*span) for span in pairwise(self.knots)]

    def refitted(self, inputs: Inputs, cells: Cells) -> Self:
        """It keeps its number of terms, with fewer pieces or by repeating the last knot."""
        values = _finite(self.values(inputs, cells))
        for pieces in range(self.pieces, 0, -1):
            knots, median = quantile_knots(values, pieces)
            if len(knots) <= len(self.knots):
                break
        knots += knots[-1:] * (len(self.knots) - len(knots))
        return replace(super().refitted(inputs, cells), knots=knots, median=median)

    def applies_what_it_learnt(self, inputs: Inputs, cells: Cells) -> bool:
        return True


class Levels(Formula, frozen=True, tag="levels", kw_only=True):
    """The indicators of the category that its text names."""

    levels: tuple[tuple[int, str], ...]
    """Each of the category's terms, by `Term.level`, and its name."""

    @property
    def count(self) -> int:
        return len(self.levels)

    @property
    def ranges(self) -> Sequence[float]:
        return [1.0] * self.count

    def is_sound(self) -> bool:
        return bool(self.levels) and self.fill is None

    def with_fill(self, inputs: Inputs, cells: Cells) -> Self:
        return self

    def category(self, inputs: Inputs) -> str:
        (name,) = parse_formula(self.text, columns_of(inputs)).columns
        return name

    def expressions(self, inputs: Inputs) -> list[Expression]:
        column = position_of(self.category(inputs), inputs)
        own = inputs[column].expressions(column)
        return [own[level] for level, _ in self.levels]

    def names(self, escape: Escape = str) -> list[str]:
        return [escape(name) for _, name in self.levels]

    def written(self, escape: Escape) -> list[str]:
        return [f"[{name}]" for name in self.names(escape)]

    def unknown(self, inputs: Inputs, cells: Cells) -> Mask:
        """The category answers for its own cells."""
        return np.zeros(len(cells.values(0)), bool)


class DateLevels(Formula, frozen=True, tag="date levels", kw_only=True):
    """An indicator for each month, weekday or hour of the training rows but the first."""

    part: str
    levels: tuple[int, ...]
    shares: tuple[float, ...] | None = None
    """Of the training rows. They stand in for an unseen level, as a category's do."""

    @property
    def count(self) -> int:
        return len(self.levels) - 1

    @property
    def ranges(self) -> Sequence[float]:
        return [1.0] * self.count

    def is_sound(self) -> bool:
        known = sorted(set(self.levels) & set(CALENDAR.get(self.part, ())))
        has_shares = self.shares is None or len(self.shares) == len(known)
        shares_fit = has_shares and all(0 < share < 1 for share in self.shares or ())
        return len(known) > 1 and list(self.levels) == known and shares_fit

    def with_fill(self, inputs: Inputs, cells: Cells) -> Self:
        return self.refitted(inputs, cells)

    def expressions(self, inputs: Inputs) -> list[Expression]:
        value = self.unfilled(inputs)
        terms = [_within(value, level, level) for level in self.levels[1:]]
        runs = groupby(CALENDAR[self.part], self._seen().__contains__)
        gaps = [_within(value, run[0], run[-1]) for seen, x in runs if not seen if (run := list(x))]
        if not gaps:
            return terms
        unseen = sum(gaps[1:], gaps[0])
        if self.shares is None:
            return [term / (Constant(1.0) - unseen) for term in terms]
        return [term + unseen * share for term, share in zip(terms, self.shares[1:], strict=True)]

    def names(self, escape: Escape = str) -> list[str]:
        return [escape(f"{self.text}={CALENDAR[self.part][level]}") for level in self.levels[1:]]

    def written(self, escape: Escape) -> list[str]:
        return [f"[{name}]" for name in self.names(escape)]

    def unknown(self, inputs: Inputs, cells: Cells) -> Mask:
        return np.asarray(~np.isin(self.values(inputs, cells), self._seen()))

    def refitted(self, inputs: Inputs, cells: Cells) -> Self:
        values = self.values(inputs, cells)
        return replace(self, shares=tuple(float(np.mean(values == x)) for x in self.levels))

    def applies_what_it_learnt(self, inputs: Inputs, cells: Cells) -> bool:
        return bool(self.unknown(inputs, cells).any())

    def _seen(self) -> list[int]:
        shares = self.shares or [1.0] * len(self.levels)
        return [level for level, share in zip(self.levels, shares, strict=True) if share]


Factor = Formula | Spline | Levels | DateLevels


def quantile_knots(values: Vector, pieces: int) -> tuple[tuple[float, ...], float]:
    """Distinct values that cut the rows into at most so many equal parts, and the median.

    A value that fills more than one part counts as one, which leaves the knots to the others.
    """
    distinct, counts = np.unique(values if len(values) else [0.0], return_counts=True)
    median = float(distinct[np.searchsorted(counts.cumsum(), len(values) / 2)])
    if len(distinct) > pieces + 1:
        # From the commonest down, the first count that is within a part of what is left.
        common = np.sort(counts)[::-1][:pieces]
        parts = (len(values) - common.cumsum() + common) / np.arange(pieces, 0, -1)
        ranks = np.minimum(counts, parts[np.argmax(common <= parts)]).cumsum()
        inner = np.searchsorted(ranks, ranks[-1] * np.arange(1, pieces) / pieces - 1e-9)
        distinct = distinct[np.unique([0, *inner, len(distinct) - 1])]
    return tuple(distinct.tolist()), median


def _within(value: Expression, low: float, high: float) -> Expression:
    return apply("step", value - low, 1) - apply("step", value - high, 0)


def _finite(values: Vector) -> Vector:
    return values[np.isfinite(values)]


def _number(value: float) -> str:
    return f"{value:.15g}"


def _short(knots: Sequence[float]) -> list[str]:
    """With as few digits as tell them apart, but with every one before the point."""
    for digits in range(max(_KNOT_DIGITS, len(f"{max(map(abs, knots)):.0f}")), 17):
        if len(set(texts := [f"{knot:.{digits}g}" for knot in knots])) == len(set(knots)):
            return texts
    return list(map(repr, knots))


def _is_one_piece(text: str) -> bool:
    """Whether it is a word, a call or in brackets, and so needs none around it."""
    word, _, inside = text.partition("(")
    depths = accumulate((sign == "(") - (sign == ")") for sign in inside[:-1])
    return bool(re.fullmatch(r"\w*", word)) and min(depths, default=0) >= 0
