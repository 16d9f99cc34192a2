"""A column of numbers: the number itself and, where blanks are filled, a marker of them."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from gdviz.core.arrays import Indices, Mask, Span
from gdviz.core.expressions import Expression, IsBlank, Number
from gdviz.core.expressions.table_tokens import MISSING_LEVEL
from gdviz.core.rows.design import systematic_sample
from gdviz.core.rows.terms import Levels
from gdviz.core.rows.training_rows import is_constant
from gdviz.modelling.features.base import BaseInput
from gdviz.modelling.settings import Settings
from gdviz.tables.names import Dates, Quantity
from gdviz.tables.table import Column

BLANK = -1
"""The level of the term that marks the blanks."""

_SAMPLED_ROWS, _FEW_CELLS = 64, 2**21
# A number is centred once its distance from zero would cost three digits.
_FAR_FROM_ZERO = 1e3


class NumberInput(BaseInput, frozen=True, tag="number"):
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
    missing_codes: tuple[float, ...] = ()
    """Numbers such as -9999 that stood for a blank in this column, and so do in new rows."""

    @classmethod
    def accepts(cls, column: Column) -> bool:
        return column.kind == "number"

    @classmethod
    def learn(
        cls, columns: Sequence[Column], rows: Indices | None, settings: Settings
    ) -> list[Self | None]:
        # A few rows settle most columns, and are taken from all of them at once.
        count, every = len(columns[0].numbers if rows is None else rows), slice(None)
        needs_the_mean = settings.missing != "drop" or settings.degree > 1
        whole = needs_the_mean and count * len(columns) <= _FEW_CELLS
        few = systematic_sample(count, count if whole else _SAMPLED_ROWS)
        few = few if rows is None else rows[few]
        seen = np.concatenate([column.numbers[few] for column in columns]).reshape(-1, len(few))
        low, high = np.fmin.reduce(seen, axis=1), np.fmax.reduce(seen, axis=1)
        with np.errstate(all="ignore"):
            middle, width = seen.mean(axis=1) if whole else (low + high) / 2, high - low
            settled = (width > 1e-12 * np.maximum(-low, high)) & np.isfinite(middle)
            settled &= (whole or not needs_the_mean) & (width < np.inf)
            far = _is_far(middle, width, settings)
        fills = settings.missing != "drop"
        found = zip(
            columns, settled.tolist(), far.tolist(), middle.tolist(), width.tolist(), strict=True
        )
        return [
            cls._of(column, _centre(mid, wide) if is_far else 0.0, mid if fills else None)
            if is_settled
            else cls._from_every_row(column, every if rows is None else rows, settings)
            for column, is_settled, is_far, mid, wide in found
        ]

    @classmethod
    def _from_every_row(cls, column: Column, rows: Span, settings: Settings) -> Self | None:
        values = column.numbers[rows]
        known = values[~np.isnan(values)] if column.missing else values
        if not len(known):
            return None
        with np.errstate(all="ignore"):
            low, high, mean = float(known.min()), float(known.max()), float(known.mean())
        # Without an intercept, a constant column is a user's way to bring one.
        if is_constant(low, high) and (settings.intercept or not high):
            return None
        fill = None if settings.missing == "drop" else mean
        marked = settings.missing == "fill" and len(known) < len(values)
        centre = _centre(mean, high - low) if _is_far(mean, high - low, settings) else 0.0
        return cls._of(column, centre, fill, marked)

    @classmethod
    def _of(
        cls, column: Column, centre: float, fill: float | None = None, marked: bool = False
    ) -> Self:
        codes = column.missing_codes if column.kind == "number" else ()
        return cls(column.name, centre, fill, marked, column.unit, missing_codes=codes)

    @property
    def expected(self) -> Quantity | Dates:
        return Quantity(self.unit, self.low, self.high, self.missing_codes)

    def term_levels(self, keep_baseline: bool) -> Levels:
        return (None, BLANK) if self.marked else (None,)

    def term_name(self, level: int | None, escape: Callable[[str], str] = str) -> str:
        name = escape(self.name)
        return name if level is None else f"{name}={escape(MISSING_LEVEL)}"

    def expressions(self, column: int) -> Mapping[int | None, Expression]:
        number = Number(column, self.fill)
        return {None: number, BLANK: IsBlank(column)} if self.marked else {None: number}

    def bind(self, column: Column) -> tuple[NDArray[Any], Self]:
        needless = self.fill is not None and not column.missing
        return column.numbers, replace(self, fill=None) if needless else self

    def unknown(self, cells: NDArray[Any]) -> Mask:
        return np.asarray(np.isnan(cells))

    def refitted(self, column: NDArray[Any], rows: Span) -> Self:
        if self.fill is None:
            return self
        values = column[rows]
        known = values[~np.isnan(values)]
        return replace(self, fill=float(known.mean()) if len(known) else 0.0)

    def applies_what_it_learnt(self, column: NDArray[Any], rows: Span) -> bool:
        return self.fill is not None and bool(np.isnan(column[rows]).any())

    def fault(self) -> str | None:
        if self.marked and self.fill is None:
            return f"{self.name} marks blanks that it does not fill"
        return f"the range of {self.name} runs backwards" if self.low > self.high else None


def _is_far(middle: Any, width: Any, settings: Settings) -> Any:
    """Whether values of this middle and width need a centre. Both may be arrays."""
    # Without an intercept the lowest power plays its part.
    powers = settings.degree if settings.intercept else settings.degree - 1
    limit = _FAR_FROM_ZERO ** (1 / powers) if powers else np.inf
    return (width > 0) & (20 * abs(middle) >= (limit - 1) * width) & np.isfinite(middle + width)


def _centre(middle: float, width: float) -> float:
    """A round number near the middle of the values."""
    return round(middle, 1 - math.floor(math.log10(width / 3)))
