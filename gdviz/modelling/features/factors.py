"""What a chosen term is a product of: a formula's number, a spline, or indicators of levels."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from itertools import groupby, pairwise
from typing import Self

import msgspec
import numpy as np
from msgspec.structs import replace

from gdviz.core.arrays import Mask, Vector
from gdviz.core.expressions import Cells, Constant, Expression, apply
from gdviz.core.expressions.table_formulas import Named, parse_formula
from gdviz.modelling.features import Input
from gdviz.modelling.features.formulas import bound, columns_of, position_of

Inputs = Sequence[Input]
Escape = Callable[[str], str]

_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"
CALENDAR = {
    "month": dict(enumerate(_MONTHS.split(), 1)),
    "weekday": dict(enumerate(["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"])),
    "hour": {hour: str(hour) for hour in range(24)},
}
"""The parts of a date that are categories, with the name of each value."""


class Formula(msgspec.Struct, frozen=True, tag_field="kind", tag="formula", kw_only=True):
    """One number for each row. The other factors extend it."""

    text: str
    fill: float | None = None
    """Stands in for a value outside its domain. None leaves such a row without a prediction."""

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
        is_call = self.text.endswith(")") and self.text.count("(") == 1
        is_whole = self.text.partition("(")[0].isidentifier() or self.text[0] == "("
        bare = self.text.isidentifier() or (is_call and is_whole)
        return [escape(self.text) if bare else f"({escape(self.text)})"]

    def values(self, inputs: Inputs, cells: Cells) -> Vector:
        """Of the formula, with NaN where it has none."""
        with np.errstate(all="ignore"):
            values = self.unfilled(inputs).evaluate(cells)
        return np.broadcast_to(values, cells.values(0).shape)

    def unknown(self, inputs: Inputs, cells: Cells) -> Mask:
        """The rows that have a value only if it fills them."""
        return np.asarray(~np.isfinite(self.values(inputs, cells)))

    def refitted(self, inputs: Inputs, cells: Cells) -> Self:
        if self.fill is None:
            return self
        known = _finite(self.values(inputs, cells))
        return replace(self, fill=float(known.mean()) if len(known) else 0.0)

    def applies_what_it_learnt(self, inputs: Inputs, cells: Cells) -> bool:
        return self.fill is not None and bool(self.unknown(inputs, cells).any())


class Spline(Formula, frozen=True, tag="spline", kw_only=True):
    """Straight between its knots, and flat beyond them. A term's coefficient is a slope."""

    knots: tuple[float, ...]
    median: float = 0.0
    """Where every term is 0, so that a product with it adds nothing in the middle of the data."""
    is_date: bool = False

    def expressions(self, inputs: Inputs) -> list[Expression]:
        (x,) = super().expressions(inputs)
        return [
            apply("minimum", apply("maximum", x, low), high) - min(max(self.median, low), high)
            for low, high in pairwise(self.knots)
        ]

    def names(self, escape: Escape = str) -> list[str]:
        spans = pairwise(map(_date if self.is_date else _number, self.knots))
        return [escape(f"{self.text}[{low} to {high}]") for low, high in spans]

    def written(self, escape: Escape) -> list[str]:
        def term(low: float, high: float) -> str:
            zero = min(max(self.median, low), high)
            clipped = f"{escape('clip')}({escape(self.text)}, {_number(low)}, {_number(high)})"
            return f"({clipped} {'+' if zero < 0 else '-'} {_number(abs(zero))})"

        return [term(*span) for span in pairwise(self.knots)]

    def refitted(self, inputs: Inputs, cells: Cells) -> Self:
        """Rows with too few distinct values repeat the last knot, which keeps the terms."""
        values = _finite(self.values(inputs, cells))
        knots, median = quantile_knots(values, len(self.knots) - 1)
        knots += knots[-1:] * (len(self.knots) - len(knots))
        return replace(super().refitted(inputs, cells), knots=knots, median=median)

    def applies_what_it_learnt(self, inputs: Inputs, cells: Cells) -> bool:
        return True


class Levels(Formula, frozen=True, tag="levels", kw_only=True):
    """The indicators of the category that its text names."""

    levels: tuple[tuple[int, str], ...]
    """Each of the category's terms, by `Term.level`, and its name."""

    def expressions(self, inputs: Inputs) -> list[Expression]:
        named = parse_formula(self.text, columns_of(inputs)).expression
        assert isinstance(named, Named)
        column = position_of(named.column, inputs)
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


def _date(days: float) -> str:
    moment = datetime(1970, 1, 1) + timedelta(seconds=round(days * 86_400))
    return str(moment).removesuffix(" 00:00:00")
