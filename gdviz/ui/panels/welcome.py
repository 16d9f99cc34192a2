"""The empty window's invitation."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QApplication, QLabel

from gdviz.modelling.data.examples import EXAMPLES
from gdviz.storage.built_in_lessons import LESSONS
from gdviz.ui.widgets.basics import STRETCH, Card, button, column, label, on_theme, primary, row


class Welcome(Card):
    def __init__(
        self,
        ask: Callable[[], None],
        open_example: Callable[[str], None],
        open_lesson: Callable[[str], None],
    ) -> None:
        super().__init__()
        logo = QLabel(pixmap=QApplication.windowIcon().pixmap(112))
        self._title = label("Watch gradient descent on your own data")
        hint = label("Drop a CSV, Excel or Parquet file here, or paste cells from a spreadsheet.")
        self.open = primary(button("    Open a table…    ", ask))
        self.open.setMinimumHeight(38)
        self.examples = {
            name: button(example.title, partial(open_example, name), example.credit)
            for name, example in EXAMPLES.items()
        }
        self.lessons = {title: button(title, partial(open_lesson, title)) for title in LESSONS}
        captions = label("Or try an example", faint=True), label("Or take a lesson", faint=True)
        for text in (logo, self._title, hint, *captions):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        examples = column(captions[0], *self.examples.values())
        lessons = column(captions[1], *self.lessons.values())
        self.setLayout(
            column(
                STRETCH,
                logo,
                self._title,
                hint,
                row(STRETCH, self.open, STRETCH, margin=8),
                row(STRETCH, examples, lessons, STRETCH, spacing=28),
                STRETCH,
                spacing=10,
            )
        )
        on_theme(self, self._enlarge)

    def _enlarge(self) -> None:
        font = QFont()
        font.setPointSizeF(1.9 * QApplication.font().pointSizeF())
        self._title.setFont(font)
