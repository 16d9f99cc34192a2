"""The table, the settings, the kept runs and the lesson, with the history of their edits."""

from PySide6.QtCore import QObject, Signal

from gdviz.modelling.data.source import Source
from gdviz.modelling.edits import generic
from gdviz.modelling.projects.lesson import Lesson
from gdviz.modelling.projects.project import KeptRun, Project, ShelvedRun
from gdviz.modelling.runs.run import Run
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study
from gdviz.modelling.table_settings import Generator
from gdviz.tables.options import ReadOptions
from gdviz.ui.state.editing.history import History, State

FRESH_SETTINGS = Settings(solver="gd", max_iter="auto")
GENERATED_SETTINGS = FRESH_SETTINGS.changed(
    target="y", task="linear", degree=3, solver=None, generator=Generator()
)


class Document(QObject):
    table_changed = Signal()
    settings_edited = Signal()
    """By an edit, Undo or Redo. It comes before `settings_changed`."""
    settings_changed = Signal()
    """The controls should show the settings again."""
    kept_changed = Signal()
    lesson_changed = Signal()
    """Or another of its scenes is on show."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.source: Source | None = None
        self.study: Study | None = None
        self.settings = FRESH_SETTINGS
        self.kept: tuple[KeptRun, ...] = ()
        self.shelved: tuple[ShelvedRun, ...] = ()
        self.lesson: Lesson | None = None
        self.scene: int | None = None
        self.taking_lesson = False
        """Whether a scene was gone to since the lesson's last edit. Settings are then no work."""
        self.given_reading = ReadOptions()
        """The one that the lesson was written for."""
        self.history = History(self, self.state, self._set_state)

    @property
    def state(self) -> State:
        """What Undo covers."""
        reading = self.study.table.options if self.study else ReadOptions()
        return State(self.settings, self.kept, self.shelved, reading, self.lesson, self.scene)

    @property
    def run_of_settings(self) -> Run | None:
        """The kept run that training with the settings would only repeat."""
        whole = (kept.run for kept in self.kept if kept.run.outcome != "stopped")
        return next((run for run in whole if generic(run.settings) == self.settings), None)

    def edit(self, text: str, state: State, drag: bool = False) -> None:
        if state != self.state:
            self.history.push(text, state, drag)
            self._set_state(state)

    def amend(self, state: State) -> None:
        """As part of the last edit."""
        self.history.amend(state)
        self._set_state(state)

    def set_project(self, project: Project, scene: int | None = None) -> None:
        """Emits nothing, since the other parts must take up the project first."""
        self.source, self.study = project.source, project.study
        self.settings, self.kept, self.shelved = project.settings, project.kept, project.shelved
        self.lesson, self.scene = project.lesson, scene

    def _set_state(self, state: State) -> None:
        before = self.state
        self.settings, self.kept, self.shelved, _, self.lesson, self.scene = state
        if state.settings != before.settings:
            self.settings_edited.emit()
            self.settings_changed.emit()
        if state.kept != before.kept:
            self.kept_changed.emit()
        if (state.lesson, state.scene) != (before.lesson, before.scene):
            self.lesson_changed.emit()
