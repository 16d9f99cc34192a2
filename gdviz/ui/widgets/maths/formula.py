"""A typeset formula, in the colour and size of the text around it."""

import math

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from gdviz.ui.theme import theme
from gdviz.ui.widgets.maths.typesetting import Typeset, typesetter


def em() -> float:
    """The size, in pixels, at which a formula's letters look as large as the theme's."""
    return 0.95 * theme().metrics.height()


class Formula(QWidget):
    """It shrinks to fit. With `lines` its height is fixed, so that nothing moves as it changes."""

    def __init__(
        self,
        latex: str = "",
        plain: str = "",
        inline: bool = False,
        centred: bool = False,
        lines: float = 0.0,
    ) -> None:
        super().__init__()
        self._inline, self._centred, self._lines = inline, centred, lines
        self.drawing: Typeset | None = None
        self._asked = ""
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        typesetter().ready.connect(self._fetch)
        self.show_formula(latex, plain)

    def show_formula(self, latex: str, plain: str) -> None:
        """`plain` is for screen readers. Put users' text through `latex_text`."""
        self.latex = latex
        self.setAccessibleName(plain)
        self._fetch()

    def sizeHint(self) -> QSize:
        width, height = (self.drawing.width, self.drawing.height) if self.drawing else (0, 1)
        return QSize(math.ceil(width * em()), math.ceil((self._lines or height) * em()))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.sizeHint().height())

    def showEvent(self, event: QShowEvent) -> None:
        self._fetch()

    def paintEvent(self, event: QPaintEvent) -> None:
        if drawing := self.drawing:
            size = min(em(), self.width() / drawing.width, self.height() / drawing.height)
            box = QRectF(0, 0, size * drawing.width, size * drawing.height)
            box.moveCenter(QRectF(self.rect()).center())
            if not self._centred:
                box.moveLeft(0)
            with QPainter(self) as painter:
                drawing.draw(painter, box, self.palette().color(self.foregroundRole()))

    def _fetch(self) -> None:
        setter, drawing = typesetter(), None
        # One at a time, or a run that plays would queue them faster than they are typeset.
        if not self.isVisible() or (self.latex and (self._asked, self._inline) in setter.pending):
            return
        if self.latex:
            # The last formula stays until the next is ready, so nothing flickers.
            arrived = setter.get(self._asked, self._inline) if self._asked else None
            drawing = setter.get(self.latex, self._inline) or arrived or self.drawing
        self._asked = self.latex
        if drawing is not self.drawing:
            self.drawing = drawing
            self.updateGeometry()
            self.update()
