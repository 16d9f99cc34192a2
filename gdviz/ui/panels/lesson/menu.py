"""The Lessons menu: taking a built-in lesson, moving through any, and writing one."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from gdviz.storage.built_in_lessons import LESSONS
from gdviz.ui.panels.lesson.editor import LessonEditor
from gdviz.ui.state.workspace import Workspace


class LessonMenu(QMenu):
    def __init__(
        self,
        window: QWidget,
        workspace: Workspace,
        open_lesson: Callable[[str], None],
        of_the_project: Sequence[QAction],
    ) -> None:
        super().__init__("&Lessons", window)
        self._window, self._workspace, player = window, workspace, workspace.lesson
        self._editor: LessonEditor | None = None
        for title in LESSONS:
            self._add(title, partial(open_lesson, title))
        self.addSeparator()
        self._first = self._add("&First Scene", partial(player.go, 0))
        # As shortcuts, these keys come here before any slider or list sees them.
        self._moves = [
            self._add("&Next Scene", partial(player.step, 1), "PgDown"),
            self._add("&Previous Scene", partial(player.step, -1), "PgUp"),
            self._add("Rese&t the Scene", player.reset),
            self._add("&Leave the Lesson", player.leave),
        ]
        self._reveal = self._add("&Reveal", player.reveal, "Ctrl+Return")
        self.addSeparator()
        self._adding = self._add("&Add This as a Scene", self._add_scene, "Ctrl+Shift+A")
        self._editing = self._add("&Edit the Lesson…", self._edit)
        window.addActions([*self._moves, self._reveal, self._adding])
        self._in_the_editor = [*self._moves, self._reveal, self._adding, *of_the_project]
        player.changed.connect(self._enable)
        self._enable()

    def _add(self, text: str, act: Callable[[], object], keys: str = "") -> QAction:
        action = self.addAction(text)
        action.setShortcut(QKeySequence(keys))
        action.triggered.connect(lambda: act())
        return action

    def _enable(self) -> None:
        document = self._workspace.document
        for action in self._moves:
            action.setEnabled(document.scene is not None)
        for action in (self._first, self._editing):
            action.setEnabled(document.lesson is not None)
        self._reveal.setEnabled(self._workspace.lesson.can_reveal)
        self._adding.setEnabled(document.study is not None)

    def _add_scene(self) -> None:
        if self._workspace.author.add():
            self._edit().form.text.setFocus()

    def _edit(self) -> LessonEditor:
        if self._editor is None:
            self._editor = LessonEditor(self._window, self._workspace)
            self._editor.addActions(self._in_the_editor)
        self._editor.show()
        self._editor.raise_()
        self._editor.activateWindow()
        return self._editor
