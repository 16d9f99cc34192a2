"""The work as a whole: replacing it, taking a snapshot of it, and knowing whether it is saved."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from gdviz.modelling.data.source import Source
from gdviz.modelling.projects.project import Project
from gdviz.modelling.runs.run import Run
from gdviz.modelling.study import Study
from gdviz.ui.state.display import Display
from gdviz.ui.state.document import Document
from gdviz.ui.state.editing.history import State
from gdviz.ui.state.jobs.cancelling import Cancelling
from gdviz.ui.state.messages.signals import Messages
from gdviz.ui.state.playback import END, Playback
from gdviz.ui.state.runs import Runs
from gdviz.ui.state.trainer import Trainer


class OpenProject(QObject):
    saved_changed = Signal()

    def __init__(
        self,
        parent: QObject,
        document: Document,
        display: Display,
        runs: Runs,
        trainer: Trainer,
        playback: Playback,
        cancelling: Cancelling,
        messages: Messages,
    ) -> None:
        super().__init__(parent)
        self._document, self._display, self._runs = document, display, runs
        self._trainer, self._playback = trainer, playback
        self._cancelling, self._messages = cancelling, messages
        self.path: Path | None = None
        self._saved: Project | None = None

    @property
    def unsaved(self) -> bool:
        document, saved = self._document, self._saved
        if document.study is None or saved is None:
            return document.study is not None
        if document.taking_lesson and document.scene is not None:
            return not saved.same_lesson(self.snapshot())
        return not saved.same_work(self.snapshot())

    @property
    def inputs(self) -> list[Path | None]:
        """The files that no output may replace."""
        source, model_file = self._document.source, self._display.model_file
        return [source.path if source else None, self.path, model_file[0] if model_file else None]

    def snapshot(self) -> Project:
        source, study = self._document.source, self._document.study
        assert source is not None and study is not None
        playhead = self._playback.iteration if self._playback.paused else None
        project = self._assembled(source, study, self._document.state)
        return replace(project, current=self._trainer.so_far, playhead=playhead)

    def mark_saved(self, project: Project, path: Path) -> None:
        if project.source is self._document.source:
            self._saved, self.path = project, path
            self._document.given_reading = project.study.table.options
            self.saved_changed.emit()

    def mark_unsaved(self) -> None:
        self._saved = None
        self.saved_changed.emit()

    def adopt(
        self, project: Project, preview: Run | None, path: Path | None = None, unsaved: bool = False
    ) -> None:
        """Replace everything. `preview` is what to show if the project has no trained run."""
        self._cancelling.for_new_table()
        self.path, self._saved = path, None if unsaved else project
        self._display.reset(project.views)
        self._document.set_project(project)
        self._document.history.reset(self._document.state)
        self._document.given_reading = project.study.table.options
        self._show(project, preview)

    def adopt_reading(self, source: Source, study: Study, state: State) -> None:
        """Go on with another reading of the same table. The caller tells the history."""
        self._cancelling.for_new_reading()
        document, trained = self._document, self._trainer.trained
        if study is not document.study:
            self._saved = None
            document.history.detach()
        project = self._assembled(source, study, state)
        document.set_project(project, state.scene)
        self._show(replace(project, current=document.run_of_settings), None)
        if trained:
            self._trainer.begin()

    def adopt_table(self, project: Project) -> None:
        """Give a lesson that has no table the project's. Its scenes and kept runs stay."""
        document, reading = self._document, project.study.table.options
        state = document.state._replace(settings=project.settings, reading=reading)
        self.adopt_reading(project.source, project.study, state)
        document.history.reset(state)
        document.given_reading = reading

    def _assembled(self, source: Source, study: Study, state: State) -> Project:
        settings, kept, shelved, _, lesson, _ = state
        views = self._display.views
        return Project(source, study, settings, None, kept, views, None, shelved, lesson)

    def _show(self, project: Project, preview: Run | None) -> None:
        self._runs.unlisted = []
        self._trainer.reset(project.study, project.settings, project.current, preview)
        self._messages.notice.emit(None)
        self._document.table_changed.emit()
        self._document.settings_changed.emit()
        self._display.changed.emit()
        self._runs.changed.emit()
        self._playback.seek(END if project.playhead is None else project.playhead)
