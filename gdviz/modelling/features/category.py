"""A column of levels: an indicator for each but the baseline."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from gdviz.core.arrays import Indices, Mask, Span
from gdviz.core.expressions import UNKNOWN, Expression, Lookup
from gdviz.core.rows.terms import Levels
from gdviz.modelling.features.base import MISSING_LEVEL, BaseInput
from gdviz.modelling.settings import Settings
from gdviz.tables.table import Column


class CategoryInput(BaseInput, frozen=True, tag="category"):
    unknown_cell: ClassVar[str] = "an unseen level"

    levels: tuple[str | None, ...]
    """Those of the training rows. The first is the baseline, and None is the missing level."""
    fill: tuple[float, ...] | None = None
    """Each level's share of the training rows, which together stand in for an unseen level.
    None means that a row with one cannot be scored."""

    @classmethod
    def accepts(cls, column: Column) -> bool:
        return column.kind == "category"

    @classmethod
    def learn(
        cls, columns: Sequence[Column], rows: Indices | None, settings: Settings
    ) -> list[Self | None]:
        every = slice(None) if rows is None else rows
        return [cls._from_rows(column, every, settings) for column in columns]

    @classmethod
    def _from_rows(cls, column: Column, rows: Span, settings: Settings) -> Self | None:
        codes = column.codes[rows]
        blank, *counts = np.bincount(codes + 1, minlength=len(column.levels) + 1).tolist()
        pairs = zip((*column.levels, None), (*counts, blank), strict=True)
        shares = {level: count / len(codes) for level, count in pairs if count}
        fill = tuple(shares.values()) if settings.missing == "fill" else None
        return cls(column.name, tuple(shares), fill) if len(shares) > 1 else None

    @property
    def centre(self) -> float:
        return 0.0

    @property
    def expected(self) -> tuple[str, ...]:
        return tuple(level or "" for level in self.levels)

    def term_levels(self, keep_baseline: bool) -> Levels:
        return range(0 if keep_baseline else 1, len(self.levels))

    def term_name(self, level: int | None, escape: Callable[[str], str] = str) -> str:
        return f"{escape(self.name)}={escape(self.levels[level or 0] or MISSING_LEVEL)}"

    def expressions(self, column: int) -> Mapping[int | None, Expression]:
        if self.fill is None:
            return {level: Lookup(column, ((level, 1.0),)) for level in range(len(self.levels))}
        # After a refit, the levels that its rows lack are unseen too.
        unseen = [level for level, share in enumerate(self.fill) if not share]
        return {
            level: Lookup(
                column, tuple(({level: 1.0} | dict.fromkeys(unseen, share)).items()), share
            )
            for level, share in enumerate(self.fill)
        }

    def bind(self, column: Column) -> tuple[NDArray[Any], Self]:
        position = {level: code for code, level in enumerate(self.levels)}
        # The table's code for a blank, -1, picks the last entry.
        recode = [position.get(level, UNKNOWN) for level in (*column.levels, None)]
        return np.array(recode, np.int16)[column.codes], self

    def unknown(self, cells: NDArray[Any]) -> Mask:
        return np.asarray(cells == UNKNOWN)

    def refitted(self, column: NDArray[Any], rows: Span) -> Self:
        counts = np.bincount(column[rows], minlength=len(self.levels))
        return replace(self, fill=tuple((counts / counts.sum()).tolist()))

    def applies_what_it_learnt(self, column: NDArray[Any], rows: Span) -> bool:
        unseen = [level for level, share in enumerate(self.fill or ()) if not share]
        return bool(np.isin(column[rows], [UNKNOWN, *unseen]).any())

    def fault(self) -> str | None:
        if len(set(self.levels) - {""}) < max(len(self.levels), 2):
            return f"{self.name} needs two or more different levels"
        shares = [share for share in self.fill or () if 0 < share < 1]
        if self.fill is not None and not len(shares) == len(self.fill) == len(self.levels):
            return f"{self.name} needs a share between 0 and 1 for each level"
        return None
