"""Edits to the lesson. Each is one step of Undo."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from gdviz.modelling.edits import generic
from gdviz.modelling.projects.lesson import ComparedRun, Lesson, Scene
from gdviz.modelling.projects.project import Views
from gdviz.modelling.runs.step import reproducing
from gdviz.modelling.settings import Settings
from gdviz.modelling.surfaces.gallery import GALLERY
from gdviz.support.errors import GdvizError
from gdviz.support.limits import MAX_COMPARED_RUNS, MAX_SCENES, MAX_TITLE_CHARACTERS
from gdviz.ui.state.display import Display
from gdviz.ui.state.document import FRESH_SETTINGS, GENERATED_SETTINGS, Document
from gdviz.ui.state.lesson.player import LessonPlayer
from gdviz.ui.state.lesson.subjects import Subject, drawing_settings, first_views, subject_of
from gdviz.ui.state.messages.signals import Messages
from gdviz.ui.state.playback import Playback
from gdviz.ui.state.trainer import Trainer


@dataclass(eq=False)
class LessonAuthor:
    _document: Document
    _display: Display
    _trainer: Trainer
    _playback: Playback
    _player: LessonPlayer
    _messages: Messages

    def add(self) -> bool:
        """The window as it is, after the scene on show or else last. False if it is refused."""
        blank = Scene(title=f"Scene {len(self._scenes) + 1}", settings=self._document.settings)
        scene = self._of_the_window(blank)
        return scene is not None and self._insert("adding a scene", scene)

    def duplicate(self) -> None:
        self._insert("duplicating a scene", self._scenes[self._at])

    def update(self) -> None:
        """Take all from the window but the words, the task, and what is offered or hidden."""
        if scene := self._of_the_window(self._scenes[self._at]):
            self._replace("update of a scene", scene)

    def change(self, what: str, typing: bool = False, **changes: object) -> None:
        """While `typing`, changes in quick succession undo as one."""
        scene = self._scenes[self._at].changed(**changes)
        self._replace(f"change of a scene's {what}", scene, typing)

    def move(self, places: int) -> None:
        scenes, index = self._scenes, self._at + places
        if 0 <= index < len(scenes):
            scenes.insert(index, scenes.pop(self._at))
            self._set("moving a scene", scenes, index)

    def delete(self) -> None:
        scenes = self._scenes
        del scenes[self._at]
        self._set("deleting a scene", scenes, min(self._at, len(scenes) - 1) if scenes else None)
        self._player.reset(as_new_step=False)

    def subjects(self) -> dict[Subject, Settings]:
        """What a scene can be on, each with the settings that the window last had for it."""
        document = self._document
        found: dict[Subject, Settings] = {
            "generator": GENERATED_SETTINGS,
            "drawing": drawing_settings("line"),
            "surface": GALLERY["bowl"].settings,
        }
        if document.study and document.study.table.columns:
            found = {"table": FRESH_SETTINGS, **found}
        used = (*(scene.settings for scene in self._scenes), document.settings)
        return found | {subject_of(settings): settings for settings in used}

    def turn_to(self, settings: Settings) -> None:
        """Set the window up for a scene on another subject."""
        state = self._document.state._replace(settings=generic(settings.checked()))
        self._document.edit("change of subject", state)
        self.frame(first_views(settings))
        self._trainer.begin()

    def frame(self, views: Views) -> None:
        """Show the plots that a new subject needs, whichever the last scene had."""
        self._display.show(
            tab=views.tab, filled=views.filled, editing=views.editing, fit=True, third="fit"
        )

    def rename(self, title: str) -> None:
        self._set("change of the lesson's title", self._scenes, self._document.scene, True, title)

    @property
    def _scenes(self) -> list[Scene]:
        return list(self._document.lesson.scenes) if self._document.lesson else []

    @property
    def _at(self) -> int:
        index = self._document.scene
        return len(self._scenes) - 1 if index is None else index

    def _of_the_window(self, scene: Scene) -> Scene | None:
        document, playback = self._document, self._playback
        compared = tuple(
            ComparedRun(
                settings=generic(reproducing(kept.run)),
                colour=kept.colour,
                label=kept.label[:MAX_TITLE_CHARACTERS],
            )
            for kept in document.kept
            if kept.visible
        )
        if len(compared) > MAX_COMPARED_RUNS:
            self._refuse(f"The limit is {MAX_COMPARED_RUNS} kept runs in a scene. Hide some first.")
            return None
        unpaused = "end" if scene.playhead == "end" else "play"
        return scene.changed(
            settings=document.settings,
            views=msgspec.structs.replace(
                self._display.views, controls=scene.views.controls, hidden=scene.views.hidden
            ),
            compared=compared,
            playhead=playback.iteration if playback.paused else unpaused,
        )

    def _insert(self, text: str, scene: Scene) -> bool:
        scenes, index = self._scenes, self._at + 1
        if len(scenes) == MAX_SCENES:
            self._refuse(f"The limit is {MAX_SCENES} scenes in a lesson. Delete some first.")
            return False
        scenes.insert(index, scene)
        self._set(text, scenes, index)
        return True

    def _replace(self, text: str, scene: Scene, typing: bool = False) -> None:
        scenes = self._scenes
        scenes[self._at] = scene
        self._set(text, scenes, self._at, typing)

    def _set(
        self,
        text: str,
        scenes: list[Scene],
        index: int | None,
        typing: bool = False,
        title: str | None = None,
    ) -> None:
        document = self._document
        assert document.source
        if title is None:
            stem = Path(document.source.name).stem[:MAX_TITLE_CHARACTERS]
            title = document.lesson.title if document.lesson else stem
        lesson = Lesson(title=title, scenes=tuple(scenes)) if scenes else None
        document.taking_lesson, document.given_reading = False, document.state.reading
        document.edit(text, document.state._replace(lesson=lesson, scene=index), typing)

    def _refuse(self, reason: str) -> None:
        self._messages.complain(GdvizError(reason))
