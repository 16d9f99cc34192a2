"""A plot's legend. It stands above the picture, so it hides nothing."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QTransform
from PySide6.QtWidgets import QSizePolicy, QWidget

from gdviz.ui.theme import theme
from gdviz.ui.widgets.basics import clipped

LINES = {
    "line": Qt.PenStyle.SolidLine,
    "dashed": Qt.PenStyle.DashLine,
    "dotted": Qt.PenStyle.DotLine,
}


class Key(NamedTuple):
    text: str
    colour: QColor | str
    mark: str = "line"
    """One of LINES, "ring", "none", or a pyqtgraph symbol such as "o", "s" or "star"."""
    edge: str | None = None
    """The colour of a symbol's outline."""


class Legend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.keys: list[Key] = []
        self._measured: tuple[object, list[float]] = None, []
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.hide()

    def show_keys(self, keys: Sequence[Key]) -> None:
        keys = [key._replace(text=clipped(key.text, 48)) for key in keys]
        if keys != self.keys:
            self.keys = keys
            self.setAccessibleName(f"Legend: {'; '.join(key.text for key in keys)}")
            self.setVisible(bool(keys))
            self.updateGeometry()
            self.update()

    def heightForWidth(self, width: int) -> int:
        return round(max((place.bottom() for place in self._places(width)), default=0))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.draw(painter, QRectF(self.rect()))

    def draw(self, painter: QPainter, area: QRectF) -> None:
        painter.save()
        painter.translate(area.topLeft())
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(self.font())
        for key, place in zip(self.keys, self._places(area.width()), strict=True):
            side = self._mark_width(key)
            _draw_mark(painter, key, QRectF(place.left(), place.top(), side, place.height()))
            painter.setPen(QColor(theme().colours.text))
            text = place.adjusted(side + 4, 0, 0, 0)
            painter.drawText(text, Qt.AlignmentFlag.AlignVCenter, key.text)
        painter.restore()

    def _mark_width(self, key: Key) -> float:
        share = 1.2 if key.mark in LINES else 0 if key.mark == "none" else 0.9
        return self.fontMetrics().height() * share

    def _widths(self) -> list[float]:
        """Each layout of the window asks for them many times."""
        if self._measured[0] != (look := (self.keys, self.font())):
            advance = self.fontMetrics().horizontalAdvance
            self._measured = look, [self._mark_width(k) + 6 + advance(k.text) for k in self.keys]
        return self._measured[1]

    def _places(self, width: float) -> Iterator[QRectF]:
        line, x, y = self.fontMetrics().height(), 0.0, 0.0
        for wide in self._widths():
            if x and x + wide > width:
                x, y = 0.0, y + line
            yield QRectF(x, y, wide, line)
            x += wide + 0.7 * line


def _draw_mark(painter: QPainter, key: Key, box: QRectF) -> None:
    colour, centre, size = QColor(key.colour), box.center(), 0.6 * box.height()
    if key.mark in LINES:
        painter.setPen(QPen(colour, size / 4.5, LINES[key.mark], Qt.PenCapStyle.FlatCap))
        painter.drawLine(QLineF(box.left(), centre.y(), box.right(), centre.y()))
    elif key.mark == "ring":
        painter.setPen(QPen(colour, size / 5))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawEllipse(QPointF(centre), 0.45 * size, 0.45 * size)
    elif key.mark != "none":
        size *= 1.45 if key.mark == "star" else 1
        placed = QTransform(size, 0, 0, size, centre.x(), centre.y())
        shape = placed.map(Symbols[key.mark])
        if key.edge:
            painter.strokePath(shape, QPen(QColor(key.edge), size / 7))
        painter.fillPath(shape, colour)
