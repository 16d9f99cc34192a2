"""The scene on show: its title, its text, its task, and the way to the next."""

from functools import partial

from PySide6.QtGui import QColor, QPalette

from gdviz.modelling.projects.tasks import describe
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import blend, theme
from gdviz.ui.widgets.basics import Card, button, column, label, on_theme, primary, rich, row, tool
from gdviz.ui.widgets.maths.prose import Prose


class LessonPanel(Card):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setAccessibleName("Lesson")
        self._workspace, player = workspace, workspace.lesson
        self.title, self.place = label(bold=True, wrap=True), label(faint=True)
        self.task, self.text = label(wrap=True), Prose("Scene text")
        self.reveal = primary(button("Reveal", player.reveal, "Show the answer."))
        self.reset = tool("Reset", "Put the scene back as it began", player.reset)
        self.previous = tool("◀", "Previous scene (PageUp)", partial(player.step, -1))
        self.next = tool("▶", "Next scene (PageDown)", partial(player.step, 1))
        self.leave = tool("Leave", "Leave the lesson, and show every control", player.leave)
        moves = row(self.leave, self.reset, self.previous, self.place, self.next, spacing=2)
        heading = row((self.title, 1), self.reveal, moves, spacing=14)
        layout = column(heading, self.text, self.task, spacing=0)
        layout.setContentsMargins(10, 1, 6, 0)
        self.setLayout(layout)
        player.changed.connect(self._show)
        on_theme(self, self._show)

    def colours(self) -> tuple[QColor, QColor]:
        colours = theme().colours
        return blend(colours.card, colours.accent, 0.08), blend(colours.card, colours.accent, 0.6)

    def _show(self) -> None:
        document, player = self._workspace.document, self._workspace.lesson
        lesson, index, scene = document.lesson, document.scene, player.scene
        if lesson is None or index is None or scene is None:
            self.hide()
            return
        self.title.setText(" ".join(scene.title.split()))
        self.title.setToolTip(rich(lesson.title))
        self.place.setText(f"{index + 1} of {len(lesson.scenes)}")
        text = scene.answer if player.revealed and scene.answer else scene.text
        self.text.show_text(text, fewest_lines=1 if scene.task else 2)
        self.reveal.setVisible(player.can_reveal)
        self.previous.setEnabled(index > 0)
        self.next.setEnabled(index + 1 < len(lesson.scenes))
        self._show_task()
        self.show()

    def _show_task(self) -> None:
        player, colours = self._workspace.lesson, theme().colours
        task, attempt = player.scene.task if player.scene else None, player.attempt
        passed = bool(attempt and attempt.passed)
        words = ["✓" if passed else "Task:", describe(task)] if task else []
        self.task.setText(" ".join([*words, attempt.text] if attempt else words))
        self.task.setVisible(task is not None)
        palette = QPalette()
        colour = QColor(colours.good if passed else colours.warning)
        palette.setColor(QPalette.ColorRole.WindowText, colour)
        self.task.setPalette(palette)
