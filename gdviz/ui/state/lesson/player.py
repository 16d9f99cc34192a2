"""Moves through a lesson's scenes, and checks the task of the one on show."""

from dataclasses import replace
from functools import partial
from typing import Any

import msgspec
from PySide6.QtCore import QObject, Signal

from gdviz.modelling.edits import generic
from gdviz.modelling.projects.lesson import Scene
from gdviz.modelling.projects.project import KeptRun
from gdviz.modelling.projects.tasks import Attempt, assess
from gdviz.modelling.runs.run import Run
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study
from gdviz.support.errors import GdvizError
from gdviz.support.limits import MAX_KEPT_RUNS
from gdviz.ui.state.display import Display
from gdviz.ui.state.document import Document
from gdviz.ui.state.jobs.worker import Job, Worker
from gdviz.ui.state.messages.signals import Messages
from gdviz.ui.state.playback import END, Playback
from gdviz.ui.state.trainer import Trainer, ready_to_draw

_DISCREET = ("Descent", "Data")
"""The tabs that show nothing that a scene hides."""
_REREAD = Attempt(False, "The table must be read as it was given. Undo that change.")


class LessonPlayer(QObject):
    changed = Signal()
    setting_up = Signal()
    """A scene is about to begin, or to begin again."""

    def __init__(
        self,
        parent: QObject,
        document: Document,
        display: Display,
        trainer: Trainer,
        playback: Playback,
        worker: Worker,
        messages: Messages,
    ) -> None:
        super().__init__(parent)
        self._document, self._display, self._trainer = document, display, trainer
        self._playback, self._worker, self._messages = playback, worker, messages
        self.revealed = self._solved = self._writing = self._written = False
        self.attempt: Attempt | None = None
        """At the task. None until the student's run has ended."""
        self._shown: Scene | None = None
        self._assessed: tuple[Scene, Run] | None = None
        document.lesson_changed.connect(self._follow)
        document.table_changed.connect(self._follow)
        trainer.judged.connect(self._assess)

    @property
    def scene(self) -> Scene | None:
        lesson, index = self._document.lesson, self._document.scene
        return lesson.scenes[index] if lesson and index is not None else None

    @property
    def can_reveal(self) -> bool:
        scene = self.scene
        return bool(scene and (scene.answer or scene.views.hidden) and not self.revealed)

    @property
    def hides_ending(self) -> bool:
        """While students are to predict it, nothing may show what lies past the playhead."""
        return "verdict" in self._display.views.hidden and self._playback.paused

    @property
    def keeps_back(self) -> bool:
        """Whether the scene hides something or has an open task, which no view may give away."""
        scene = self.scene
        if scene is None or self.revealed or self._writing:
            return False
        return bool(scene.views.hidden or (scene.task and not self._solved))

    @property
    def being_written(self) -> bool:
        """Whether the editor has been open on this lesson."""
        return self._written and self._document.lesson is not None

    def offers_tab(self, tab: str) -> bool:
        return not (self.keeps_back and self.scene) or tab in (*_DISCREET, self.scene.views.tab)

    def begin(self) -> None:
        """Open a new project at its first scene. Undo leads to any other work that it holds."""
        self._written = self._writing
        if lesson := self._document.lesson:
            settings = (scene.settings for scene in lesson.scenes)
            self.go(0, self._trainer.trained and self._document.settings not in settings)

    def step(self, scenes: int) -> None:
        lesson, index = self._document.lesson, self._document.scene
        if lesson and index is not None and 0 <= index + scenes < len(lesson.scenes):
            self.go(index + scenes)

    def reset(self, as_new_step: bool = True) -> None:
        if self._document.scene is not None:
            self.go(self._document.scene, as_new_step)

    def go(self, index: int, as_new_step: bool = True) -> None:
        """Set the window up as a scene says. One that is at fault is shown, with a message."""
        document = self._document
        assert document.lesson and document.study
        scene, fault = document.lesson.scenes[index], None
        try:
            settings = generic(scene.settings.checked())
        except GdvizError as error:
            settings, fault = document.settings, error
        self.setting_up.emit()
        # Runs that the user has kept stay, out of sight.
        own = tuple(replace(kept, visible=False) for kept in document.kept if not kept.compared)
        state = document.state._replace(settings=settings, kept=own, scene=index)
        document.taking_lesson, self.revealed, self._solved = True, False, False
        if as_new_step:
            document.edit("move to a scene", state)
        else:
            document.amend(state)
        self._display.show(**self._views_of(scene))
        self._cue(scene)
        self._worker.cancel("scene")
        if scene.compared:
            work = partial(_train_compared, document.study, scene)
            done = partial(self._add_compared, scene, settings)
            self._worker.submit("scene", "Comparing", work, done)
        self._messages.notice.emit(None)
        if fault:
            self._messages.complain(GdvizError(f"This scene's settings cannot be used. {fault}"))
        self.changed.emit()

    def reveal(self) -> None:
        """Show what the scene hides, and play a run that stands waiting."""
        if self.can_reveal:
            self.revealed = True
            self._display.show(hidden=())
            if self._playback.paused:
                self._playback.play()
            self.changed.emit()

    def leave(self) -> None:
        """Go on with the scene's settings, and with every control. Its pace was for its own run."""
        if self.scene and self._display.views.speed == self.scene.views.speed:
            self._display.show(speed=0)
        self._document.edit("leaving the lesson", self._document.state._replace(scene=None))

    def set_writing(self, writing: bool) -> None:
        """Whoever writes a scene needs every control, to set it up with."""
        self._writing = writing
        self._written |= writing
        if self.scene:
            self._display.show(controls=self._views_of(self.scene)["controls"])
            self.changed.emit()

    def _cue(self, scene: Scene) -> None:
        if known := self._document.run_of_settings:
            self._trainer.take(self._document.settings, known)
            self._playback.play(0)
        else:
            self._trainer.train(replay=scene.playhead == "play")
        if scene.playhead != "play":
            self._playback.seek(END if scene.playhead == "end" else scene.playhead)

    def _add_compared(
        self, scene: Scene, settings: Settings, found: tuple[list[KeptRun], list[str]]
    ) -> None:
        document, (runs, faults) = self._document, found
        if self.scene is None or self.scene.compared != scene.compared:
            return
        kept = (*document.kept, *runs)[:MAX_KEPT_RUNS]
        document.amend(document.state._replace(kept=kept))
        if document.settings == settings and not self.revealed:
            self._cue(scene)
        if faults:
            self._messages.complain(GdvizError(f"A run to compare with is left out. {faults[0]}"))

    def _follow(self) -> None:
        """After an edit of the lesson, Undo, or another project."""
        before, scene = self._shown, self.scene
        self._shown = scene
        if scene and before:
            # Only what differs, so that an edit leaves the rest of the window as it is.
            old, new = self._views_of(before), self._views_of(scene)
            differing = {name for name in new if new[name] != old[name]}
            if differing & {"tab", "filled"}:
                differing |= {"tab", "filled"}
            self._display.show(**{name: new[name] for name in differing})
        elif scene:
            self._display.show(**self._views_of(scene))
        elif before:
            self._display.show(controls=None, hidden=())
        if not (scene and before and (scene.views, scene.answer) == (before.views, before.answer)):
            self.revealed = False
        if not (scene and before and scene.task == before.task):
            self._solved = False
        self._assess()
        self.changed.emit()

    def _views_of(self, scene: Scene) -> dict[str, Any]:
        return msgspec.structs.asdict(scene.views) | ({"controls": None} if self._writing else {})

    def _assess(self) -> None:
        scene, run = self.scene, self._trainer.result
        subject = (scene, run) if scene and scene.task and run else None
        if subject == self._assessed:
            return
        self._assessed = subject
        self._worker.cancel("task")
        self._say(None)
        document = self._document
        if subject and document.taking_lesson and document.state.reading != document.given_reading:
            self._say(_REREAD)
        elif subject:
            self._worker.submit(
                "task",
                "Checking the task",
                lambda job: assess(*subject, job.progress),
                self._say,
                lambda error: self._say(Attempt(False, str(error))),
            )

    def _say(self, attempt: Attempt | None) -> None:
        self.attempt = attempt
        self._solved |= bool(attempt and attempt.passed)
        self.changed.emit()


def _train_compared(study: Study, scene: Scene, job: Job) -> tuple[list[KeptRun], list[str]]:
    """The runs, and why any others could not be trained."""
    runs, faults = [], []
    for each in scene.compared:
        try:
            run = ready_to_draw(study.run(each.settings, job.progress))
            runs.append(KeptRun(run, each.colour, label=each.label, compared=True))
        except GdvizError as error:
            faults.append(str(error))
    return runs, faults
