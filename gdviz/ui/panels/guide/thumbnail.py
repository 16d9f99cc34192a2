"""A button that pictures an example's own data."""

import csv
import math
from functools import cache

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QPushButton, QSizePolicy

from gdviz.core.arrays import Indices, Matrix
from gdviz.modelling.data.examples import EXAMPLES
from gdviz.ui.theme import blend, faded, theme
from gdviz.ui.widgets.number_box import typed_number


@cache
def sketch(name: str) -> tuple[Matrix, Indices]:
    """Points in the unit square, and the class of each by the first column of text.

    Upward is the target, or the last number. Across is the number that follows it most closely.
    """
    example = EXAMPLES[name]
    header, *rows = csv.reader(example.make().decode().splitlines())
    cells = dict(zip(header, zip(*rows, strict=True), strict=True))
    numeric = [title for title in header if not math.isnan(typed_number(cells[title][0]))]
    numeric.sort(key=lambda title: title == example.settings.target)
    numbers = np.array([list(map(typed_number, cells[title])) for title in numeric]).T
    whole = np.isfinite(numbers).all(axis=1)
    closest = np.abs(np.corrcoef(numbers[whole].T)[-1, :-1]).argmax()
    points = numbers[whole][:, [closest, -1]]
    labels = next((cells[title] for title in header if title not in numeric), [""] * len(rows))
    classes = np.unique(labels, return_inverse=True)[1][whole]
    return (points - points.min(axis=0)) / np.ptp(points, axis=0), classes


class Thumbnail(QPushButton):
    def __init__(self, name: str) -> None:
        example = EXAMPLES[name]
        super().__init__(example.title)
        self._name = name
        self.setAccessibleName(example.title)
        self.setToolTip(example.credit)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)

    def sizeHint(self) -> QSize:
        return QSize(12, 9) * self.fontMetrics().height()

    def minimumSizeHint(self) -> QSize:
        return QSize(6, 5) * self.fontMetrics().height()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, line = theme().colours, self.fontMetrics().height()
        whole, lit = (
            QRectF(self.rect()).adjusted(1, 1, -1, -1),
            self.underMouse() or self.hasFocus(),
        )
        picture = whole.adjusted(line, line, -line, -2.4 * line)
        points, classes = sketch(self._name)
        radius = line * (0.2 if len(points) < 100 else 0.13)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(colours.accent if lit else colours.line), 1.5 if lit else 1))
            painter.setBrush(blend(colours.card, colours.window, 0.5))
            painter.drawRoundedRect(whole, 8, 8)
            painter.setPen(QColor(colours.text))
            title = self.fontMetrics().elidedText(
                self.text(), Qt.TextElideMode.ElideRight, self.width() - 8
            )
            below = whole.adjusted(0, whole.height() - 2 * line, 0, 0)
            painter.drawText(below, Qt.AlignmentFlag.AlignCenter, title)
            painter.setPen(Qt.PenStyle.NoPen)
            for each in range(classes.max() + 1):
                colour = theme().run_colour(each) if classes.any() else colours.points
                painter.setBrush(faded(colour, 0.8))
                for x, y in points[classes == each].tolist():
                    at = QPointF(x * picture.width(), -y * picture.height())
                    painter.drawEllipse(picture.bottomLeft() + at, radius, radius)
