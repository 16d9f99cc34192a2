"""The rows that the user's conditions and exclusions leave, with a count of what each takes."""

import threading
from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np
from cachetools import LRUCache, cached

from gdviz.core.arrays import Indices, Mask
from gdviz.modelling.data.conditions import rows_meeting
from gdviz.modelling.settings import Settings
from gdviz.support.caching import once_per_object
from gdviz.support.errors import GdvizError
from gdviz.support.scratch import kept_like
from gdviz.support.words import counted, listed
from gdviz.tables.table import Column, Table

_CHOICES_KEPT = 4
_LOCK = threading.Lock()


@dataclass(frozen=True, eq=False)
class KeptRows:
    mask: Mask | None = None
    """None if every row is kept."""
    failing: tuple[int, ...] = ()
    """For each condition, how many rows it is the first to leave out."""
    excluded: int = 0
    """How many of the rest are left out by their numbers."""
    notes: tuple[str, ...] = ()
    _blanked: dict[Column, Column] = field(default_factory=dict)

    @property
    def left_out(self) -> int:
        return sum(self.failing) + self.excluded

    def blanked(self, column: Column) -> Column:
        """Blank in the rows that are left out, and without the levels that only those have."""
        if self.mask is None:
            return column
        if column not in self._blanked:
            self._blanked[column] = _blanked(column, self.mask)
        return self._blanked[column]


def kept_rows(table: Table, settings: Settings) -> KeptRows:
    """`table` is the one that is fitted, with any edits made."""
    if not (settings.where or settings.exclude_rows):
        return KeptRows()
    key = settings.where, settings.exclude_rows, settings.edits and settings.edits.deleted
    return cached(_results(table), lambda: key, _LOCK)(lambda: _apply(table, settings))()


def row_numbers(positions: Indices, settings: Settings) -> Indices:
    """What `exclude_rows` calls rows of the fitted table. Deleting a row renumbers no other."""
    deleted = _deleted(settings)
    return positions + np.searchsorted(deleted - np.arange(len(deleted)), positions, "right") + 1


@once_per_object
def _results(table: Table) -> LRUCache[Hashable, KeptRows]:
    return LRUCache(_CHOICES_KEPT)


def _apply(table: Table, settings: Settings) -> KeptRows:
    mask, failing, notes = np.ones(table.rows, bool), [], []
    for text in settings.where:
        before = int(mask.sum())
        mask &= rows_meeting(table, text)
        failing.append(before - int(mask.sum()))
        notes.append(f"Kept only the rows where {text}, which leaves out {failing[-1]:,}.")
        if not mask.any():
            others = "" if before == table.rows else " and the conditions before it"
            raise GdvizError(f"No row meets “{text}”{others}. Change the condition, or remove it.")
    positions = excluded_positions(table, settings)
    excluded = int(mask[positions].sum())
    mask[positions] = False
    if settings.exclude_rows:
        numbers = listed([*map(str, sorted(set(settings.exclude_rows)))], most=12)
        notes.append(f"Excluded {counted(excluded, 'row')} by number: {numbers}.")
    if not mask.any():
        raise GdvizError("Every row is excluded. Bring some back.")
    return KeptRows(None if mask.all() else mask, tuple(failing), excluded, tuple(notes))


def excluded_positions(table: Table, settings: Settings) -> Indices:
    deleted, last = _deleted(settings), max(settings.exclude_rows, default=0)
    if last > table.rows + len(deleted):
        raise GdvizError(
            f"Row {last:,} cannot be excluded, as {table.name} has only "
            f"{counted(table.rows + len(deleted), 'row')}. They count from 1, below the header."
        )
    rows = np.setdiff1d(np.array(settings.exclude_rows, np.intp) - 1, deleted)
    return np.asarray(rows - np.searchsorted(deleted, rows))


def _deleted(settings: Settings) -> Indices:
    return np.unique(np.array(settings.edits.deleted if settings.edits else (), np.intp))


def _blanked(column: Column, kept: Mask) -> Column:
    if column.kind == "number":
        numbers = kept_like(column.numbers, np.where(kept, column.numbers, np.nan))
        return column.changed(numbers=numbers, missing=int(np.isnan(numbers).sum()))
    if column.texts is not None:
        texts = column.texts.clone().scatter(np.flatnonzero(~kept), None)
        return column.changed(texts=texts, missing=texts.null_count())
    codes = np.where(kept, column.codes, -1)
    blank, *counts = np.bincount(codes + 1, minlength=len(column.levels) + 1).tolist()
    levels = tuple(level for level, count in zip(column.levels, counts, strict=True) if count)
    recode = np.append(np.cumsum(np.array(counts) > 0) - 1, -1).astype(np.int32)
    return column.changed(
        codes=kept_like(column.codes, recode[codes]), levels=levels, missing=blank
    )
