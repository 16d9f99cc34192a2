"""The table, the settings and the runs. Widgets read them here and change them through here."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
from PySide6.QtCore import QObject, Signal

from gdviz.modelling.edits import edited, generic
from gdviz.modelling.model import Model
from gdviz.modelling.project import KeptRun, Project, ShelvedRun, Views
from gdviz.modelling.run import Run
from gdviz.modelling.settings import Settings
from gdviz.modelling.source import Source
from gdviz.modelling.study import Study
from gdviz.support.errors import GdvizError
from gdviz.support.limits import MAX_KEPT_RUNS
from gdviz.tables.options import ReadOptions
from gdviz.ui.state.history import History, State
from gdviz.ui.state.notice import Notice
from gdviz.ui.state.playback import END, Playback
from gdviz.ui.state.trainer import Trainer
from gdviz.ui.state.worker import Job, Worker

FRESH_SETTINGS = Settings(solver="gd")

_DRAGGED = {"alpha", "alpha_changes", "lam", "start"}
_OPENING = {"load", "model"}
_SHOWN_UNTRAINED = {"Descent", "Data"}
_UNWATCHED = {"copy", "verdict"}


class Workspace(QObject):
    table_changed = Signal()
    settings_changed = Signal()
    runs_changed = Signal()
    views_changed = Signal()
    noticed = Signal(object)
    """A Notice, or None to take the last one away."""
    taught = Signal(object)
    """The same, for a lesson, which outlasts other notices."""
    said = Signal(str)
    """A passing remark."""
    saved_changed = Signal()
    cancelling = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.source: Source | None = None
        self.study: Study | None = None
        self.settings = FRESH_SETTINGS
        self.kept: tuple[KeptRun, ...] = ()
        self.shelved: tuple[ShelvedRun, ...] = ()
        self.views = Views()
        self.beside: list[Run] = []
        """Runs that a view shows besides the listed ones, for the playhead to cover."""
        self.model_file: tuple[Path, Model] | None = None
        self.path: Path | None = None
        """Of the project."""
        self._saved: Project | None = None
        self.history = History(self, self.state, self._set_state)
        self.worker = Worker(self)
        self.worker.failed.connect(self.complain)
        self.playback = Playback(
            self, self._length, lambda: self.trainer.recording, lambda: self.views.speed
        )
        self.trainer: Trainer = Trainer(self, self.worker, self.playback)
        self.trainer.run_changed.connect(self.runs_changed)

    @property
    def current(self) -> Run | None:
        return self.trainer.run

    @property
    def state(self) -> State:
        """What Undo covers."""
        reading = self.study.table.options if self.study else ReadOptions()
        return State(self.settings, self.kept, self.shelved, reading)

    @property
    def unsaved(self) -> bool:
        return self.study is not None and not (
            self._saved and self._saved.same_work(self.project())
        )

    @property
    def opened_model(self) -> tuple[Path, Model] | None:
        """The model from a file, while it is the one on show."""
        return self.model_file if self.views.tab == "Predict" else None

    @property
    def inputs(self) -> list[Path | None]:
        """The files that no output may replace."""
        return [
            self.source.path if self.source else None,
            self.path,
            self.model_file[0] if self.model_file else None,
        ]

    @property
    def keepable(self) -> bool:
        run = self.trainer.result
        return run is not None and all(kept.compared for kept in self.kept if kept.run is run)

    def listed(self) -> list[KeptRun]:
        """The kept runs, then the current one unless it is among them."""
        current = self.current
        if current is None or any(kept.run is current for kept in self.kept):
            return list(self.kept)
        return [*self.kept, KeptRun(current, next(self._free_colours(self.kept)))]

    def shown(self) -> list[KeptRun]:
        return [kept for kept in self.listed() if kept.visible]

    def current_colour(self) -> int:
        return next((kept.colour for kept in self.listed() if kept.run is self.current), 0)

    def adopt(
        self, project: Project, preview: Run | None, path: Path | None = None, unsaved: bool = False
    ) -> None:
        """Replace everything. `preview` is what to show if the project has no trained run."""
        self.worker.cancel(*_OPENING)
        self.model_file, self.path = None, path
        self._saved = None if unsaved else project
        self._set_project(project)
        self.history.reset(self.state)
        self.taught.emit(None)
        self._announce(project, preview)

    def adopt_reading(self, source: Source, study: Study, state: State) -> None:
        """Go on with another reading of the same table. The caller tells the history."""
        trained, settings = self.trainer.trained, state.settings
        if study is not self.study:
            self._saved = None
            self.history.detach()
        project = Project(
            source, study, settings, None, state.kept, self.views, None, state.shelved
        )
        self._set_project(project)
        self._announce(replace(project, current=self._kept_run()), None)
        if trained:
            self.trainer.begin()

    def mark_saved(self, project: Project, path: Path) -> None:
        if project.source is self.source:
            self._saved, self.path = project, path
            self.saved_changed.emit()

    def mark_unsaved(self) -> None:
        self._saved = None
        self.saved_changed.emit()

    def open_model(self, path: Path, model: Model) -> None:
        self.model_file = path, model
        self.views = msgspec.structs.replace(self.views, tab="Predict")
        self.views_changed.emit()

    def close_model(self) -> None:
        self.model_file = None
        self.trainer.begin()
        self.views_changed.emit()

    def project(self) -> Project:
        assert self.source is not None and self.study is not None
        playhead = self.playback.iteration if self.playback.paused else None
        run = self.trainer.so_far
        return Project(
            self.source,
            self.study,
            self.settings,
            run,
            self.kept,
            self.views,
            playhead,
            self.shelved,
        )

    def show(self, **changes: Any) -> None:
        views = msgspec.structs.replace(self.views, **changes)
        if views != self.views:
            self.views = views
            if views.tab not in _SHOWN_UNTRAINED:
                self.trainer.begin()
            self.views_changed.emit()

    def toggle_drawer(self, name: str) -> None:
        self.show(drawer="" if self.views.drawer == name else name)

    def set_beside(self, runs: list[Run]) -> None:
        if runs != self.beside:
            self.beside = runs
            self.playback.moved.emit()

    def train(self) -> None:
        """From the start, with the α that is on show."""
        if changes := self.settings.alpha_changes:
            self.change(alpha=changes[-1][1])
        if self._kept_run():
            self.playback.play(0)
        else:
            self.trainer.train()

    def stop(self) -> None:
        if self._kept_run():
            self.playback.seek(END)
        else:
            self.trainer.stop()

    def play_or_pause(self) -> None:
        untrained = not (self.trainer.trained or self.playback.length())
        (self.trainer.train if untrained else self.playback.toggle)()

    def watched_jobs(self) -> dict[str, Job]:
        """Those that the user waits for."""
        return {name: job for name, job in self.worker.jobs.items() if name not in _UNWATCHED}

    def cancel(self) -> None:
        if self.trainer.busy:
            self.trainer.stop()
        self.cancelling.emit()
        self.worker.cancel(*self.watched_jobs())

    def change(self, **changes: Any) -> None:
        layout = self.current.problem.dataset if self.current else None
        new = edited(self.settings, changes, layout)
        if new.holdout and not self.settings.holdout:
            # The held-out error can be drawn beside J, but not beside J − J*.
            self.show(above_optimum=False)
        text = f"change of {', '.join(changes)}".replace("_", " ")
        self.apply(new, text, drag=changes.keys() <= _DRAGGED)

    def change_alpha(self, alpha: float) -> None:
        """While paused in mid-run, the new α takes over from the playhead."""
        at, run = self.playback.iteration, self.current
        if self.playback.paused and run and 0 < at <= run.steps.last_iteration:
            earlier = tuple(change for change in self.settings.alpha_changes if change[0] < at)
            self.change(alpha_changes=(*earlier, (at, alpha)))
        else:
            self.change(alpha=alpha)

    def apply(
        self, settings: Settings, text: str = "change of settings", drag: bool = False
    ) -> None:
        try:
            self._edit(text, self.state._replace(settings=generic(settings.checked())), drag)
        except GdvizError as error:
            self.complain(error)
            self.settings_changed.emit()

    def keep(self) -> None:
        if self.keepable:
            run = self.current
            kept = (replace(k, compared=False) if k.run is run else k for k in self.listed())
            self._set_kept("keeping a run", tuple(kept))
            self.show(drawer="runs")

    def remove(self, runs: Iterable[Run]) -> None:
        gone = set(runs)
        self._set_kept("removing runs", tuple(k for k in self.kept if k.run not in gone))

    def set_visible(self, run: Run, visible: bool) -> None:
        kept = tuple(replace(k, visible=visible) if k.run is run else k for k in self.kept)
        self._set_kept("showing a run" if visible else "hiding a run", kept)

    def compare(self, runs: list[Run], labels: list[str], current: Run) -> None:
        """Put these in place of the last comparison's runs, and make one of them current."""
        own = tuple(kept for kept in self.kept if not kept.compared)
        new = zip(runs, self._free_colours(own), labels, strict=False)
        kept = (*own, *(KeptRun(run, c, label=label, compared=True) for run, c, label in new))
        if self._set_kept("comparison", kept, generic(current.settings)):
            self.trainer.take(self.settings, current)

    def restore(self, run: Run) -> None:
        self.apply(run.settings, "restoring a run's settings")
        self.trainer.take(self.settings, run)

    def complain(self, error: GdvizError) -> None:
        self.noticed.emit(Notice(str(error), "bad"))

    def close(self) -> None:
        self.playback.close()
        self.trainer.close()
        self.worker.close()

    def _set_project(self, project: Project) -> None:
        worker = self.worker
        worker.cancel(*worker.jobs.keys() - worker.writing.keys() - _OPENING)
        self.source, self.study, self.views = project.source, project.study, project.views
        self.settings, self.kept, self.shelved = project.settings, project.kept, project.shelved
        self.beside = []

    def _announce(self, project: Project, preview: Run | None) -> None:
        self.trainer.reset(project.study, project.settings, project.current, preview)
        self.noticed.emit(None)
        for signal in (self.table_changed, self.settings_changed, self.views_changed):
            signal.emit()
        self.runs_changed.emit()
        self.playback.seek(END if project.playhead is None else project.playhead)

    def _set_kept(
        self, text: str, kept: tuple[KeptRun, ...], settings: Settings | None = None
    ) -> bool:
        if len(kept) > MAX_KEPT_RUNS:
            self.complain(GdvizError(f"The limit is {MAX_KEPT_RUNS} kept runs. Remove some first."))
            return False
        self._edit(text, self.state._replace(settings=settings or self.settings, kept=kept), False)
        return True

    def _edit(self, text: str, state: State, drag: bool) -> None:
        if state != self.state:
            self.history.push(text, state, drag)
            self._set_state(state)

    def _set_state(self, state: State) -> None:
        before = self.state
        self.settings, self.kept, self.shelved, _ = state
        if state.settings != before.settings:
            # Whatever was offered or under way was meant for the old settings.
            self.worker.cancel("compare", "exact")
            self.noticed.emit(None)
            if known := self._kept_run():
                self.trainer.take(state.settings, known)
            else:
                self.trainer.follow(state.settings)
            self.settings_changed.emit()
        if state.kept != before.kept:
            self.runs_changed.emit()

    def _kept_run(self) -> Run | None:
        """The kept run that training with the settings would only repeat."""
        whole = (kept.run for kept in self.kept if kept.run.outcome != "stopped")
        return next((run for run in whole if generic(run.settings) == self.settings), None)

    def _length(self) -> int:
        runs = [kept.run for kept in self.kept if kept.visible] + [self.current]
        runs += self.beside if self.views.tab == "Scalings" else []
        return max((run.steps.last_iteration for run in runs if run), default=0)

    def _free_colours(self, kept: Iterable[KeptRun]) -> Iterator[int]:
        taken = {run.colour for run in kept} | {run.colour for run in self.shelved}
        return (colour for colour in itertools.count() if colour not in taken)
