"""The list of a lesson's scenes, beside the form of the one on show. Edits apply at once."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt
from PySide6.QtGui import QHideEvent, QKeyEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QDialog, QLineEdit, QListWidget, QWidget

from gdviz.support.limits import MAX_TITLE_CHARACTERS
from gdviz.ui.panels.lesson.scene_form import SceneForm
from gdviz.ui.state.lesson.subjects import Subject, subject_of
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.widgets.basics import STRETCH, button, column, digits_wide, label, named, row
from gdviz.ui.widgets.bound import DropDown

_SUBJECTS = {
    "table": "The table",
    "generator": "Generated data",
    "drawing": "A drawing",
    "surface": "A surface",
}
_HISTORY_KEYS = QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo


class LessonEditor(QDialog):
    """It leaves the window free, since that is where a scene is set up."""

    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        super().__init__(window)
        self.setWindowTitle("Edit the lesson")
        self._workspace, author = workspace, workspace.author
        self.title = named(QLineEdit(maxLength=MAX_TITLE_CHARACTERS), "Lesson", "Its title.")
        self.title.textEdited.connect(author.rename)
        self.scenes = named(QListWidget(), "Scenes", "Pick a scene to show it and edit it.")
        self.scenes.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.scenes.currentRowChanged.connect(self._pick)
        self.form = SceneForm(workspace)
        edits: dict[str, tuple[Callable[[], object], str]] = {
            "Move up": (lambda: author.move(-1), "Move this scene earlier."),
            "Move down": (lambda: author.move(1), "Move this scene later."),
            "Duplicate": (author.duplicate, "Add a copy of this scene."),
            "Delete": (author.delete, "Take this scene out. Undo brings it back."),
            "Update from the window": (
                author.update,
                "Give this scene the window's settings, view, kept runs and playhead.",
            ),
            "Add the window as a scene": (author.add, "Add the window as it is, after this scene."),
        }
        self.buttons = {text: button(text, act, tip) for text, (act, tip) in edits.items()}
        up, down, duplicate, delete, update, self._add = self.buttons.values()
        done = button("Close", self.accept, "Your edits are kept. Save the project to store them.")
        for each in (*self.buttons.values(), done):
            each.setAutoDefault(False)
        self.subject = DropDown("The window shows", self._choose_subject, 12)
        self.subject.setToolTip("One lesson can have scenes on all of these.")
        left = column(
            row(label("Lesson"), self.title),
            (self.scenes, 1),
            row(up, down),
            row(duplicate, delete),
            self._add,
        )
        right = column(
            (self.form, 1), row(label("The window shows"), self.subject, update, STRETCH, done)
        )
        self.setLayout(row((left, 1), (right, 3), margin=10, spacing=14))
        self.resize(digits_wide(108), 0)
        workspace.lesson.changed.connect(self._show)
        workspace.throttled.settings_changed.connect(self._show)
        form = self.form
        for box in (
            self.title,
            form.title,
            form.text,
            form.answer,
            form.wording,
            form.point,
            form.limit,
            form.step,
        ):
            box.installEventFilter(self)
        self._show()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Undo is the project's, and not a box's own, unless what the box holds was refused."""
        return (
            event.type() == QEvent.Type.ShortcutOverride
            and isinstance(event, QKeyEvent)
            and any(map(event.matches, _HISTORY_KEYS))
            and not self.form.refusal.text()
        )

    def showEvent(self, event: QShowEvent) -> None:
        self._workspace.lesson.set_writing(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self._workspace.lesson.set_writing(False)

    def _choose_subject(self, subject: Subject) -> None:
        author = self._workspace.author
        author.turn_to(author.subjects()[subject])

    def _pick(self, index: int) -> None:
        if index >= 0:
            self._workspace.lesson.go(index)

    def _show(self) -> None:
        document = self._workspace.document
        lesson, index = document.lesson, document.scene
        scenes, title = (lesson.scenes, lesson.title) if lesson else ((), "")
        if self.title.text() != title:
            self.title.setText(title)
        names = [f"{n}. {' '.join(scene.title.split())}" for n, scene in enumerate(scenes, 1)]
        with QSignalBlocker(self.scenes):
            if names != [self.scenes.item(i).text() for i in range(self.scenes.count())]:
                self.scenes.clear()
                self.scenes.addItems(names)
            self.scenes.setCurrentRow(-1 if index is None else index)
        subjects = {name: _SUBJECTS[name] for name in self._workspace.author.subjects()}
        self.subject.offer(subjects, subject_of(document.settings))
        self.title.setEnabled(lesson is not None)
        for widget in (self.form, *self.buttons.values()):
            widget.setEnabled(index is not None or widget is self._add)
        if index is not None:
            self.buttons["Move up"].setEnabled(index > 0)
            self.buttons["Move down"].setEnabled(index + 1 < len(scenes))
