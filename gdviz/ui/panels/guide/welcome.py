"""The empty window's invitation."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QApplication, QFrame, QGridLayout, QLabel, QPushButton, QScrollArea

from gdviz.modelling.data.examples import EXAMPLES
from gdviz.storage.built_in_lessons import LESSONS
from gdviz.ui.panels.guide.thumbnail import Thumbnail
from gdviz.ui.widgets.basics import (
    STRETCH,
    Card,
    boxed,
    button,
    column,
    label,
    on_theme,
    primary,
    row,
)
from gdviz.ui.widgets.form import heading

_LESSONS_ACROSS = 3


class Welcome(Card):
    def __init__(
        self,
        ask: Callable[[], None],
        open_example: Callable[[str], None],
        open_lesson: Callable[[str], None],
    ) -> None:
        super().__init__()
        logo = QLabel(pixmap=QApplication.windowIcon().pixmap(72))
        self._title = label("Watch gradient descent on your own data")
        hint = "Drop a CSV, Excel, Parquet, SPSS or Stata file here, or paste spreadsheet cells."
        self._starts = row(spacing=10)
        self.open = primary(self.add_start("Open a table…", ask, "Or a project, or a model."))
        self.examples = {name: Thumbnail(name) for name in EXAMPLES}
        for name, picture in self.examples.items():
            picture.clicked.connect(lambda _=False, name=name: open_example(name))
        self.lessons, lessons = dict[str, QPushButton](), QGridLayout()
        down = -(-len(LESSONS) // _LESSONS_ACROSS)
        for index, title in enumerate(LESSONS):
            text, tip = f"{index + 1}.  {title}", "Take this lesson, scene by scene."
            link = self.lessons[title] = button(text, partial(open_lesson, title), tip)
            link.setFlat(True)
            link.setCursor(Qt.CursorShape.PointingHandCursor)
            lessons.addWidget(link, index % down, index // down, Qt.AlignmentFlag.AlignLeft)
        lessons.setSpacing(0)
        words = column(STRETCH, self._title, label(hint, faint=True, wrap=True), STRETCH, spacing=2)
        page = column(
            row(logo, (words, 1), spacing=16),
            self._starts,
            column(heading("Try an example"), row(*self.examples.values(), spacing=10)),
            column(heading("Take a lesson"), lessons),
            spacing=18,
        )
        scroller = QScrollArea(widgetResizable=True)
        scroller.setFrameShape(QFrame.Shape.NoFrame)
        scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        centred = boxed(column(STRETCH, row(STRETCH, page, STRETCH), STRETCH, margin=8))
        scroller.setWidget(centred)
        for clear in (centred, scroller.viewport()):
            clear.setAutoFillBackground(False)
        self.setLayout(column(scroller, margin=4))
        on_theme(self, self._enlarge)

    def add_start(self, text: str, action: Callable[[], object], tip: str) -> QPushButton:
        """Another way to begin, beside Open."""
        start = button(text, action, tip)
        start.setMinimumHeight(40)
        self._starts.addWidget(start)
        return start

    def _enlarge(self) -> None:
        font = QFont()
        font.setPointSizeF(2.1 * QApplication.font().pointSizeF())
        self._title.setFont(font)
