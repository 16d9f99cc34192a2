"""A column of levels: an indicator for each but the baseline."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from gdviz.core.arrays import Indices, Mask, Span
from gdviz.core.expressions import UNKNOWN, Expression, Lookup
from gdviz.core.expressions.table_tokens import MISSING_LEVEL
from gdviz.core.rows.terms import Levels
from gdviz.modelling.features.base import BaseInput
from gdviz.modelling.settings import Settings
from gdviz.support.errors import GdvizError
from gdviz.support.scratch import kept_like
from gdviz.support.words import listed
from gdviz.tables.names import folded
from gdviz.tables.table import Column

POOLED = -2
"""The level of the term that the rare levels share."""


class CategoryInput(BaseInput, frozen=True, tag="category"):
    unknown_cell: ClassVar[str] = "an unseen level"

    levels: tuple[str | None, ...]
    """Those of the training rows. The first is the baseline, and None is the missing level."""
    fill: tuple[float, ...] | None = None
    """Each level's share of the training rows, which together stand in for an unseen level.
    None means that a row with one cannot be scored."""
    pooled: tuple[int, ...] = ()
    """The levels that share a term, for having fewer training rows than `least_rows`."""
    least_rows: int = 0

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
        sizes = {level: count for level, count in pairs if count}
        if len(sizes) < 2:
            return None
        feature = cls(column.name, tuple(sizes))
        common = (level for level, count in sizes.items() if count >= settings.pool)
        first = next(common, max(sizes, key=sizes.__getitem__))
        for name, level in settings.reference:
            if name == column.name:
                first = feature.levels[feature.code_of(level)]
        sizes = {first: sizes[first]} | sizes
        shares = tuple(count / len(codes) for count in sizes.values())
        feature = cls(column.name, tuple(sizes), shares if settings.missing == "fill" else None)
        rare = _rare(list(sizes.values()), settings.pool)
        return replace(feature, pooled=rare, least_rows=settings.pool) if rare[1:] else feature

    def code_of(self, level: str) -> int:
        """Of a level that the user typed."""
        names = [self.level_name(code) for code in range(len(self.levels))]
        alike = [code for code, name in enumerate(names) if folded(name) == folded(level)]
        if level not in names and len(alike) != 1:
            raise GdvizError(
                f"No training row has the level “{level}” in {self.name}. Its levels are "
                f"{listed(names, most=20)}."
            )
        return names.index(level) if level in names else alike[0]

    def level_name(self, level: int) -> str:
        return "(other)" if level == POOLED else self.levels[level] or MISSING_LEVEL

    @property
    def centre(self) -> float:
        return 0.0

    @property
    def expected(self) -> tuple[str, ...]:
        return tuple(level or "" for level in self.levels)

    def term_levels(self, keep_baseline: bool) -> Levels:
        levels = range(0 if keep_baseline else 1, len(self.levels))
        return (*sorted(set(levels) - set(self.pooled)), POOLED) if self.pooled else levels

    def term_name(self, level: int | None, escape: Callable[[str], str] = str) -> str:
        return f"{escape(self.name)}={escape(self.level_name(level or 0))}"

    def expressions(self, column: int) -> Mapping[int | None, Expression]:
        # After a refit, the levels that its rows lack are unseen too.
        unseen = [level for level, share in enumerate(self.fill or ()) if not share]

        def indicator(codes: Sequence[int]) -> Lookup:
            amounts = dict.fromkeys(codes, 1.0) or {0: 0.0}
            if self.fill is None:
                return Lookup(column, tuple(amounts.items()))
            share = sum(self.fill[code] for code in codes)
            return Lookup(column, tuple((amounts | dict.fromkeys(unseen, share)).items()), share)

        members = {code: [code] for code in range(len(self.levels))}
        if self.pooled:
            members |= {code: [] for code in self.pooled}
            members[POOLED] = list(self.pooled)
        return {level: indicator(codes) for level, codes in members.items()}

    def bind(self, column: Column) -> tuple[NDArray[Any], Self]:
        position = {level: code for code, level in enumerate(self.levels)}
        # The table's code for a blank, -1, picks the last entry.
        recode = [position.get(level, UNKNOWN) for level in (*column.levels, None)]
        return kept_like(column.codes, np.array(recode, np.int16)[column.codes]), self

    def unknown(self, cells: NDArray[Any]) -> Mask:
        return np.asarray(cells == UNKNOWN)

    def refitted(self, column: NDArray[Any], rows: Span) -> Self:
        counts = np.bincount(column[rows], minlength=len(self.levels))
        shares = tuple((counts / counts.sum()).tolist())
        return replace(self, fill=shares, pooled=_rare(counts.tolist(), self.least_rows))

    def applies_what_it_learnt(self, column: NDArray[Any], rows: Span) -> bool:
        unseen = [level for level, share in enumerate(self.fill or ()) if not share]
        return bool(self.pooled or np.isin(column[rows], [UNKNOWN, *unseen]).any())

    def fault(self) -> str | None:
        if len(set(self.levels) - {""}) < max(len(self.levels), 2):
            return f"{self.name} needs two or more different levels"
        shares = [share for share in self.fill or () if 0 < share < 1]
        if self.fill is not None and not len(shares) == len(self.fill) == len(self.levels):
            return f"{self.name} needs a share between 0 and 1 for each level"
        if not set(self.pooled) <= set(range(1, len(self.levels))):
            return f"{self.name} pools a level that it does not have"
        return None


def _rare(counts: Sequence[int], least: int) -> tuple[int, ...]:
    return tuple(code for code, count in enumerate(counts) if code and count < least)
