"""The words of a scene, what it offers and hides, and its task."""

import math
from collections.abc import Callable, Collection, Mapping
from functools import partial

import msgspec
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLineEdit, QPlainTextEdit, QWidget

from gdviz.modelling.projects.controls import CONTROLS
from gdviz.modelling.projects.lesson import Goal, Scene, Task
from gdviz.modelling.projects.tasks import GOALS, describe, suggested
from gdviz.modelling.setting import LARGEST
from gdviz.support.errors import GdvizError
from gdviz.support.limits import MAX_ITERATIONS, MAX_SCENE_CHARACTERS, MAX_TITLE_CHARACTERS
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import theme
from gdviz.ui.widgets.basics import STRETCH, column, label, named, row
from gdviz.ui.widgets.bound import DropDown
from gdviz.ui.widgets.form import Form
from gdviz.ui.widgets.maths.prose import Prose
from gdviz.ui.widgets.number_box import NumberBox, RangeBox, typed_number

_HIDDEN = {
    "optimum": "The optimum ★",
    "auto": "Auto and the sliders' marks",
    "verdict": "The verdict",
    "holdout": "The held-out rows",
}
_STARTS = {"play": "Plays from the start", "end": "Stands at the end", "step": "Stands at step"}
_MARKUP = r"Write formulas as $\alpha < 2/L$, and emphasis as *this* or **this**."


class SceneForm(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, change = workspace, workspace.author.change
        self.title = named(QLineEdit(maxLength=MAX_TITLE_CHARACTERS), "Title", "Of this scene.")
        self.title.textEdited.connect(lambda text: change("title", True, title=text))
        self.text = self._text_box("text", _MARKUP)
        self.answer = self._text_box("answer", "Optional. It takes the text's place on Reveal.")
        self.preview, self.refusal = Prose("Preview"), label(wrap=True)
        self.start = named(DropDown("The run", self._choose_start, 18), "The run", "On arrival.")
        self.step = RangeBox("Step", 0, MAX_ITERATIONS, 1)
        self.step.setToolTip("Where the playhead stands on arrival.")
        self.step.entered.connect(lambda step: change("playhead", playhead=step))
        self.every_control = named(QCheckBox("All"), "All", "Show every control.")
        self.every_control.clicked.connect(
            lambda every: self._set_views(controls=None if every else ())
        )
        self.controls = _Ticks(CONTROLS, "Offer this control.", partial(self._tick, "controls"))
        self.hidden = _Ticks(_HIDDEN, "Hide this until Reveal.", partial(self._tick, "hidden"))
        self.goal = DropDown("Task", self._choose_goal, 28)
        self.goal.setToolTip("It is checked against the student's own run.")
        self.limit = named(NumberBox("The task's limit"), "The task's limit", "To stay below.")
        self.limit.setButtonSymbols(NumberBox.ButtonSymbols.NoButtons)
        self.limit.entered.connect(lambda limit: self._set_task(limit=limit))
        self.point = named(QLineEdit(), "Point", "One number for each θ, with commas between.")
        self.point.editingFinished.connect(self._enter_point)
        self.wording = QLineEdit(maxLength=MAX_TITLE_CHARACTERS)
        named(self.wording, "The task in your words", "Optional. It can keep a point a secret.")
        self.wording.textEdited.connect(lambda text: self._set_task(True, wording=text))
        self._within = label("within")
        for box in (self.step, self.limit):
            box.refused.connect(self._refuse)
        task = row(self.goal, self.point, self._within, self.limit, STRETCH)
        self.setLayout(
            Form(
                ("Title", self.title),
                ("Text", self.text),
                ("Answer", self.answer),
                ("Preview", self.preview),
                ("The run", row(self.start, self.step, STRETCH)),
                ("Controls", column(self.every_control, self.controls, spacing=2)),
                ("Hidden", self.hidden),
                ("Task", column(task, self.wording, spacing=4)),
                ("", self.refusal),
            )
        )
        self._shown: Scene | None = None
        workspace.lesson.changed.connect(self._show)
        self._show()

    def _text_box(self, field: str, hint: str) -> QPlainTextEdit:
        box = named(QPlainTextEdit(tabChangesFocus=True), field.capitalize(), hint)
        box.setPlaceholderText(hint)
        box.setFixedHeight(4 * theme().metrics.lineSpacing())

        def typed() -> None:
            if len(text := box.toPlainText()) <= MAX_SCENE_CHARACTERS:
                self._workspace.author.change(field, True, **{field: text})
            else:
                self.refusal.setText(
                    f"The {field} is over the limit of {MAX_SCENE_CHARACTERS:,} characters, so "
                    "this is not kept yet. Shorten it, or split the scene."
                )

        box.textChanged.connect(typed)
        return box

    def _show(self) -> None:
        scene = self._workspace.lesson.scene
        if scene is self._shown:
            return
        blank = Scene(settings=self._workspace.document.settings)
        before, self._shown, scene = self._shown or blank, scene, scene or blank
        self.refusal.clear()
        if self.title.text() != scene.title:
            self.title.setText(scene.title)
        for box, field in ((self.text, "text"), (self.answer, "answer")):
            # Text that is over the limit stays in its box, to be shortened.
            if (text := getattr(scene, field)) not in (box.toPlainText(), getattr(before, field)):
                with QSignalBlocker(box):
                    box.setPlainText(text)
        self.preview.show_text("\n".join(filter(None, [scene.text, scene.answer])))
        stands = isinstance(scene.playhead, int)
        self.start.offer(_STARTS, "step" if stands else scene.playhead)
        self.step.setVisible(stands)
        self.step.show_number(scene.playhead if isinstance(scene.playhead, int) else 0)
        self.every_control.setChecked(scene.views.controls is None)
        self.controls.setVisible(scene.views.controls is not None)
        self.controls.show_ticked(scene.views.controls or ())
        self.hidden.show_ticked(scene.views.hidden)
        self._show_task(scene.task)

    def _show_task(self, task: Task | None) -> None:
        labels = {goal: kind.label for goal, kind in GOALS.items()}
        self.goal.offer({None: "None", **labels}, task.goal if task else None)
        self.limit.setVisible(task is not None and task.goal != "diverge")
        for widget in (self.point, self._within):
            widget.setVisible(task is not None and task.goal == "reach")
        self.wording.setVisible(task is not None)
        if task:
            self.wording.setPlaceholderText(describe(task.changed(wording="")))
            if self.wording.text() != task.wording:
                self.wording.setText(task.wording)
            self.limit.show_text(f"{task.limit:.12g}")
            self.point.setText(", ".join(f"{value:z.6g}" for value in task.point))

    def _choose_start(self, start: str) -> None:
        self._workspace.author.change("playhead", playhead=0 if start == "step" else start)

    def _choose_goal(self, goal: Goal | None) -> None:
        task = suggested(goal, self._workspace.trainer.result) if goal else None
        self._workspace.author.change("task", task=task)

    def _enter_point(self) -> None:
        if self.point.isModified():
            self.point.setModified(False)
            text, run = self.point.text().strip("() "), self._workspace.runs.current
            words = text.replace(", ", " ").split()
            # A comma with no space after it is a decimal mark only if that leaves enough numbers.
            if len(words) < (run.cost.size if run else 2):
                words = text.replace(",", " ").split()
            point = tuple(map(typed_number, words))
            if point and all(map(math.isfinite, point)):
                self._set_task(point=point)
            else:
                self.refusal.setText("The point needs a number for each θ, with commas between.")

    def _set_task(self, typing: bool = False, **changes: object) -> None:
        if self._shown and self._shown.task:
            task = self._shown.task.changed(**changes)
            if abs(task.limit) < LARGEST:
                self._workspace.author.change("task", typing, task=task)
            else:
                self.refusal.setText(f"The task's limit must be below {LARGEST:g}.")

    def _tick(self, field: str, names: tuple[str, ...]) -> None:
        self._set_views(**{field: names})

    def _set_views(self, **changes: object) -> None:
        assert self._shown
        views = msgspec.structs.replace(self._shown.views, **changes)
        self._workspace.author.change("view", views=views)

    def _refuse(self, error: GdvizError) -> None:
        self.refusal.setText(str(error))


class _Ticks(QWidget):
    """A check box for each of some names."""

    _COLUMNS = 3

    def __init__(
        self, labels: Mapping[str, str], tip: str, ticked: Callable[[tuple[str, ...]], None]
    ) -> None:
        super().__init__()
        self.boxes = {name: named(QCheckBox(text), text, tip) for name, text in labels.items()}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(0)
        for position, box in enumerate(self.boxes.values()):
            grid.addWidget(box, *divmod(position, self._COLUMNS))
            box.clicked.connect(
                lambda: ticked(tuple(name for name, b in self.boxes.items() if b.isChecked()))
            )

    def show_ticked(self, names: Collection[str]) -> None:
        for name, box in self.boxes.items():
            box.setChecked(name in names)
