"""Undo and redo of the settings and the kept runs."""

import time
from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtGui import QUndoCommand

from gdviz.modelling.project import KeptRun
from gdviz.modelling.settings import Settings

_SECONDS_BETWEEN_GESTURES = 0.7


class State(NamedTuple):
    settings: Settings
    kept: tuple[KeptRun, ...]


class Edit(QUndoCommand):
    """A drag makes many edits of one kind in quick succession, and they undo as one."""

    def __init__(
        self, text: str, before: State, after: State, restore: Callable[[State], None], drag: bool
    ) -> None:
        super().__init__(text)
        self._before, self._after, self._restore, self._drag = before, after, restore, drag
        self._when = time.monotonic()

    def id(self) -> int:
        return 1 if self._drag else -1

    def mergeWith(self, other: QUndoCommand) -> bool:
        assert isinstance(other, Edit)
        if other.text() != self.text() or other._when - self._when > _SECONDS_BETWEEN_GESTURES:
            return False
        self._after, self._when = other._after, other._when
        return True

    def redo(self) -> None:
        self._restore(self._after)

    def undo(self) -> None:
        self._restore(self._before)
