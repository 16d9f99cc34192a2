"""Undo and redo of the settings, the kept runs, the reading overrides and the lesson."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from gdviz.modelling.projects.lesson import Lesson
from gdviz.modelling.projects.project import KeptRun, ShelvedRun
from gdviz.modelling.settings import Settings
from gdviz.tables.options import ReadOptions

OVERRIDE = "change of reading"

_SECONDS_BETWEEN_GESTURES = 0.7
_MOST_STEPS = 100


class State(NamedTuple):
    settings: Settings
    kept: tuple[KeptRun, ...] = ()
    shelved: tuple[ShelvedRun, ...] = ()
    reading: ReadOptions = ReadOptions()
    lesson: Lesson | None = None
    scene: int | None = None
    """The position of the one on show."""

    def detached(self) -> "State":
        """With every run shelved, so that it holds no table in memory."""
        return self._replace(kept=(), shelved=(*(k.shelved() for k in self.kept), *self.shelved))


class _Step(NamedTuple):
    text: str
    state: State
    detached: bool = False


class History(QObject):
    """A list of states. QUndoStack never frees the Python half of a command that it has merged."""

    changed = Signal()
    rereading_wanted = Signal(int, object)
    """A position, and its state, which needs the table read or runs trained. Then call `arrive`."""

    def __init__(self, parent: QObject, state: State, restore: Callable[[State], None]) -> None:
        super().__init__(parent)
        self._restore = restore
        self._drag_ends, self._dragging = 0.0, False
        self.reset(state)

    @property
    def undo_text(self) -> str:
        """What Undo would take back, if anything."""
        return self._steps[self._at].text if self._at else ""

    @property
    def redo_text(self) -> str:
        return self._steps[self._at + 1].text if self._at + 1 < len(self._steps) else ""

    @property
    def chosen_settings(self) -> Settings:
        """As they were before the latest overrides took away what did not fit."""
        at = self._at
        while at and self._steps[at].text == OVERRIDE:
            at -= 1
        return self._steps[at].state.settings

    @property
    def can_undo(self) -> bool:
        return bool(self.undo_text)

    def undo(self) -> None:
        if self.undo_text:
            self._go(self._at - 1)

    def redo(self) -> None:
        if self.redo_text:
            self._go(self._at + 1)

    def reset(self, state: State) -> None:
        self._steps = [_Step("", state)]
        self._move(0)

    def push(self, text: str, state: State, drag: bool = False) -> None:
        """A drag makes many edits of one kind in quick succession, and they undo as one."""
        merges = drag and text == self.undo_text and time.monotonic() < self._drag_ends
        earlier = self._steps[: self._at if merges else self._at + 1]
        self._steps = [*earlier[-_MOST_STEPS:], _Step(text, state)]
        self._move(len(self._steps) - 1)
        if drag:
            pause = math.inf if self._dragging else _SECONDS_BETWEEN_GESTURES
            self._drag_ends = time.monotonic() + pause

    def set_dragging(self, dragging: bool) -> None:
        """Where a drag's ends are known, it is one step however slow, and apart from the next."""
        self._drag_ends, self._dragging = 0.0, dragging

    def arrive(self, position: int, state: State) -> None:
        self._steps[position] = _Step(self._steps[position].text, state)
        self._move(position)

    def amend(self, state: State) -> None:
        """Make this the state of the present step."""
        self.arrive(self._at, state)

    def detach(self) -> None:
        """Let go of the table, which is about to be replaced by another reading of it."""
        self._steps = [
            _Step(text, state.detached(), detached or bool(state.kept))
            for text, state, detached in self._steps
        ]

    def _go(self, position: int) -> None:
        _, state, detached = self._steps[position]
        if detached or state.reading != self._steps[self._at].state.reading:
            self.rereading_wanted.emit(position, state)
        else:
            self._move(position)
            self._restore(state)

    def _move(self, position: int) -> None:
        self._at, self._drag_ends = position, 0.0
        self.changed.emit()
