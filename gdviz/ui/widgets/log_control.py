"""A positive number over many decades: a log slider, exact entry, and Auto."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPolygonF
from PySide6.QtWidgets import QCheckBox, QSlider, QWidget

from gdviz.modelling.advice.comparisons import rung, rung_above
from gdviz.modelling.runs.run import rounded
from gdviz.ui.theme import theme
from gdviz.ui.widgets.basics import column, named, row
from gdviz.ui.widgets.form import caption
from gdviz.ui.widgets.number_box import NumberBox

_NOTCHES = 1000


class Zone(NamedTuple):
    upto: float
    name: str
    tone: str


def stepped(value: float, steps: int) -> float:
    """So many rungs up or down the ladder … 0.01, 0.03, 0.1, 0.3, 1 …"""
    if steps > 0:
        return rung(rung_above(value) + steps - 1)
    return rung(rung_above(value * (1 - 1e-6)) + steps)


class LogSlider(QSlider):
    picked = Signal(float)
    nudged = Signal(int)

    def __init__(self, name: str, from_zero: bool) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setAccessibleName(name)
        self.setMaximum(_NOTCHES)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._from_zero = from_zero
        self.low, self.high = 1e-3, 10.0
        self.zones: Sequence[Zone] = ()
        self.mark: float | None = None
        self.valueChanged.connect(lambda notch: self.picked.emit(self._number(notch)))

    def show_number(self, number: float) -> None:
        with QSignalBlocker(self):
            self.setValue(round(self._share(number) * _NOTCHES))
        self.update()

    def x_of(self, number: float) -> float:
        return self._radius + self._share(number) * (self.width() - 2 * self._radius)

    def sizeHint(self) -> QSize:
        line = self.fontMetrics().height()
        return QSize(100, int(line * (3.1 if self.zones else 1.3)))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key in (Qt.Key.Key_PageUp, Qt.Key.Key_PageDown):
            self.nudged.emit(1 if key == Qt.Key.Key_PageUp else -1)
        elif key == Qt.Key.Key_F and self.mark:
            self.picked.emit(self.mark)
        else:
            self.setSingleStep(10)
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        # This enters whatever is being typed, and leaves the arrow keys to the playhead.
        if focused := self.window().focusWidget():
            focused.clearFocus()
        at = event.position()
        above = at.y() < self._groove_y - self._radius / 2
        if self.mark and above and abs(at.x() - self.x_of(self.mark)) < 8 * self._radius:
            self.picked.emit(self.mark)
        else:
            self.setSliderDown(True)
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            share = (event.position().x() - self._radius) / (self.width() - 2 * self._radius)
            self.setValue(round(share * _NOTCHES))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, y, radius = theme().colours, self._groove_y, self._radius
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            left = radius
            for zone in self.zones or [Zone(self.high, "", "line")]:
                right = self.x_of(zone.upto)
                groove = QRectF(left, y - radius / 3, right - left, radius / 1.5)
                painter.fillRect(groove, QColor(getattr(colours, zone.tone)))
                left = right
            self._paint_names(painter)
            painter.setPen(theme().pen(colours.accent if self.hasFocus() else colours.faint, 1.6))
            painter.setBrush(QColor(colours.accent if self.hasFocus() else colours.card))
            x = radius + self.value() / _NOTCHES * (self.width() - 2 * radius)
            painter.drawEllipse(QPointF(x, y), radius - 1.5, radius - 1.5)

    def _paint_names(self, painter: QPainter) -> None:
        colours, line, align = theme().colours, self.fontMetrics().height(), Qt.AlignmentFlag
        # From the right, so that the name of a narrow zone lies as near to it as there is room.
        below = QRectF(self._radius, self.height() - line, self.width() - 2 * self._radius, line)
        for index, zone in reversed(list(enumerate(self.zones))):
            painter.setPen(QColor(getattr(colours, zone.tone)))
            painter.drawText(below, align.AlignRight if index else align.AlignLeft, zone.name)
            below.setRight(below.right() - self.fontMetrics().horizontalAdvance(zone.name + "  "))
        if self.mark:
            x, tip, size = self.x_of(self.mark), self._groove_y - self._radius, self._radius * 0.7
            painter.setPen(QColor(colours.text))
            painter.drawText(QRectF(0, 0, x - size - 3, line), align.AlignRight, "fastest")
            painter.setBrush(QColor(colours.text))
            corners = ((x, tip), (x - size, tip - 1.5 * size), (x + size, tip - 1.5 * size))
            painter.drawPolygon(QPolygonF([QPointF(*corner) for corner in corners]))

    @property
    def _radius(self) -> float:
        return self.fontMetrics().height() * 0.55

    @property
    def _groove_y(self) -> float:
        return self.height() / 2

    def _share(self, number: float) -> float:
        number = min(max(number, self.low), self.high)
        return math.log(number / self.low) / math.log(self.high / self.low)

    def _number(self, notch: int) -> float:
        if self._from_zero and not notch:
            return 0.0
        return rounded(self.low * (self.high / self.low) ** (notch / _NOTCHES))


class LogControl(QWidget):
    picked = Signal(float)
    auto_toggled = Signal(bool)

    def __init__(self, title: str, name: str, from_zero: bool) -> None:
        super().__init__()
        self.number, self._from_zero = 0.0, from_zero
        self.box = NumberBox(name)
        self.auto = named(QCheckBox("Auto"), f"Automatic {name}")
        self.slider = LogSlider(f"{name} slider", from_zero)
        self.setLayout(
            column(row(caption(title), (self.box, 1), self.auto), self.slider, spacing=1)
        )
        self.slider.picked.connect(self.picked)
        self.box.entered.connect(self.picked.emit)
        self.auto.clicked.connect(self.auto_toggled)
        self.box.nudged.connect(self._nudge)
        self.slider.nudged.connect(self._nudge)

    def show_number(self, number: float, auto: bool) -> None:
        self.number = number
        self.box.show_text(f"{number:.12g}")
        self.auto.setChecked(auto)
        self.slider.show_number(number)

    def _nudge(self, steps: int) -> None:
        number = stepped(self.number or self.slider.low, steps)
        self.picked.emit(
            0.0 if self._from_zero and steps < 0 and number < self.slider.low else number
        )
