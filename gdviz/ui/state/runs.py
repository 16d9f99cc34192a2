"""The current run and the kept ones, as the plots and the table of runs list them."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, Signal

from gdviz.modelling.edits import generic
from gdviz.modelling.projects.project import ORDERED, KeptRun
from gdviz.modelling.runs.run import FitRun, Run, as_fit
from gdviz.modelling.settings import Settings
from gdviz.support.errors import GdvizError
from gdviz.support.limits import MAX_KEPT_RUNS
from gdviz.ui.state.display import Display
from gdviz.ui.state.document import Document
from gdviz.ui.state.messages.signals import Messages
from gdviz.ui.state.trainer import Trainer


class Runs(QObject):
    changed = Signal()
    unlisted_changed = Signal()

    def __init__(
        self,
        parent: QObject,
        document: Document,
        trainer: Trainer,
        display: Display,
        messages: Messages,
    ) -> None:
        super().__init__(parent)
        self._document, self._trainer = document, trainer
        self._display, self._messages = display, messages
        self.unlisted: list[Run] = []
        """Runs that the Scalings view shows, in place of the listed ones."""
        self.unlisted_summary = ""
        self._ticked = WeakKeyDictionary[Run, str | None]()
        """The formula that was on show when each run of another was asked for."""
        document.kept_changed.connect(self.changed)
        trainer.run_changed.connect(self.changed)

    @property
    def current(self) -> Run | None:
        return self._trainer.run

    @property
    def fit(self) -> FitRun | None:
        """The current run, if it is on a table."""
        return as_fit(self._trainer.run)

    @property
    def keepable(self) -> bool:
        run = self._trainer.result
        return run is not None and all(k.compared for k in self._document.kept if k.run is run)

    def added_weights(self) -> dict[str, Any]:
        """What must change along with λ, if it is only to resize a penalty that was added."""
        return self.fit.problem.added_weights(self._document.settings) if self.fit else {}

    def listed(self) -> list[KeptRun]:
        """The kept runs, then the current one unless it is among them."""
        current, kept = self.current, self._document.kept
        if current is None or any(each.run is current for each in kept):
            return list(kept)
        return [*kept, KeptRun(current, next(self._free_colours(kept)))]

    def shown(self) -> list[KeptRun]:
        return list(filter(self.is_shown, self.listed()))

    def is_shown(self, kept: KeptRun) -> bool:
        return kept.visible and self.belongs(kept.run)

    def belongs(self, run: Run) -> bool:
        """Runs on tables go together. One on a surface goes with its own, unless it is ticked."""
        current = self.current
        if current is None or (as_fit(run) and as_fit(current)):
            return True
        ticked = run in self._ticked and self._ticked[run] == current.settings.formula
        return ticked or run.problem.same_cost(current.problem)

    def current_colour(self) -> int:
        return next((kept.colour for kept in self.listed() if kept.run is self.current), 0)

    def played(self) -> list[Run]:
        """Those that the playhead covers."""
        if self._display.views.tab == "Scalings" and self.unlisted:
            return self.unlisted
        return [
            kept.run for kept in self.listed() if self.is_shown(kept) or kept.run is self.current
        ]

    def last_iteration(self) -> int:
        return max((run.steps.last_iteration for run in self.played()), default=0)

    def set_unlisted(self, runs: list[Run], summary: str = "") -> None:
        if (runs, summary) != (self.unlisted, self.unlisted_summary):
            self.unlisted, self.unlisted_summary = runs, summary
            self.unlisted_changed.emit()

    def keep(self) -> None:
        if self.keepable:
            run = self.current
            kept = (replace(k, compared=False) if k.run is run else k for k in self.listed())
            self._set_kept("keeping a run", kept)
            self._display.show(drawer="runs")

    def remove(self, runs: Iterable[Run]) -> None:
        gone = set(runs)
        self._set_kept("removing runs", (k for k in self._document.kept if k.run not in gone))

    def set_visible(self, run: Run, visible: bool) -> None:
        if visible and self.current and not self.belongs(run):
            self._ticked[run] = self.current.settings.formula
            self.changed.emit()
        kept = (replace(k, visible=visible) if k.run is run else k for k in self._document.kept)
        self._set_kept("showing a run" if visible else "hiding a run", kept)

    def compare(self, runs: list[Run], labels: list[str], current: Run) -> None:
        """Put these in place of the last comparison's runs, and make one of them current."""
        own = [kept for kept in self._document.kept if not kept.compared]
        colours = self._free_colours(own)
        if len(runs) > 1 and len({run.solver_name for run in runs}) == 1:
            colours = (ORDERED + ORDERED * index // (len(runs) - 1) for index in range(len(runs)))
        new = zip(runs, colours, labels, strict=False)
        kept = (*own, *(KeptRun(run, c, label=label, compared=True) for run, c, label in new))
        if self._set_kept("comparison", kept, generic(current.settings)):
            self._trainer.take(self._document.settings, current)

    def restore(self, run: Run) -> None:
        self._set_kept("restoring a run's settings", self._document.kept, generic(run.settings))
        self._trainer.take(self._document.settings, run)

    def _set_kept(
        self, text: str, kept: Iterable[KeptRun], settings: Settings | None = None
    ) -> bool:
        state = self._document.state._replace(kept=tuple(kept))
        if len(state.kept) > MAX_KEPT_RUNS:
            limit = GdvizError(f"The limit is {MAX_KEPT_RUNS} kept runs. Remove some first.")
            self._messages.complain(limit)
            return False
        self._document.edit(text, state._replace(settings=settings or state.settings))
        return True

    def _free_colours(self, kept: Iterable[KeptRun]) -> Iterator[int]:
        taken = {run.colour for run in kept} | {run.colour for run in self._document.shelved}
        if max(taken, default=0) >= ORDERED:
            # A series of runs passes through the first colour, orange.
            taken.add(0)
        return (colour for colour in itertools.count() if colour not in taken)
