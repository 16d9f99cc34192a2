"""The parts of the window's state, wired together. Widgets read and change the parts."""

from PySide6.QtCore import QObject

from gdviz.ui.state.controls import TrainingControls
from gdviz.ui.state.display import Display
from gdviz.ui.state.document import Document
from gdviz.ui.state.editing.editor import SettingsEditor
from gdviz.ui.state.improver import Improver
from gdviz.ui.state.jobs.cancelling import Cancelling
from gdviz.ui.state.jobs.worker import Worker
from gdviz.ui.state.lesson.author import LessonAuthor
from gdviz.ui.state.lesson.player import LessonPlayer
from gdviz.ui.state.messages.signals import Messages
from gdviz.ui.state.open_project import OpenProject
from gdviz.ui.state.playback import Playback
from gdviz.ui.state.runs import Runs
from gdviz.ui.state.selection import Selection
from gdviz.ui.state.throttled import Throttled
from gdviz.ui.state.trainer import Trainer


class Workspace(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        messages = self.messages = Messages(self)
        document = self.document = Document(self)
        self.selection = Selection(self, document)
        worker = self.worker = Worker(self)
        cancelling = self.cancelling = Cancelling(self, worker)
        playback = self.playback = Playback(
            self,
            lambda: runs.last_iteration(),
            lambda: trainer.recording,
            lambda: display.views.speed,
        )
        trainer: Trainer = Trainer(self, worker, playback)
        display: Display = Display(self, trainer)
        runs: Runs = Runs(self, document, trainer, display, messages)
        self.trainer, self.display, self.runs = trainer, display, runs
        self.editor = SettingsEditor(document, trainer, playback, display, messages)
        self.controls = TrainingControls(document, self.editor, trainer, playback)
        self.improver = Improver(self, document, self.editor, trainer, display, worker, messages)
        self.project = OpenProject(
            self, document, display, runs, trainer, playback, cancelling, messages
        )
        self.lesson = LessonPlayer(self, document, display, trainer, playback, worker, messages)
        self.author = LessonAuthor(document, display, trainer, playback, self.lesson, messages)
        self.throttled = Throttled(self, document, runs, trainer)
        worker.failed.connect(messages.complain)
        worker.busy_changed.connect(self._make_way_for_files)
        runs.unlisted_changed.connect(playback.moved)
        document.settings_edited.connect(self._follow_settings)
        cancelling.requested.connect(self._stop_training)
        cancelling.carried_out.connect(self.improver.stop)

    def close(self) -> None:
        self.playback.close()
        self.trainer.close()
        self.worker.close()

    def _follow_settings(self) -> None:
        # Whatever was offered or under way was meant for the old settings.
        self.cancelling.for_new_settings()
        self.messages.notice.emit(None)
        self.controls.follow_settings()

    def _make_way_for_files(self) -> None:
        self.playback.spare("load" in self.worker.jobs or bool(self.worker.writing))

    def _stop_training(self) -> None:
        if self.trainer.busy:
            self.trainer.stop()
