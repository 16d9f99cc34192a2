"""Draws a `Chart`. One with named rows scrolls through them, and any other zooms."""

from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QColor, QCursor, QKeySequence, QPainter, QShortcut
from PySide6.QtWidgets import QApplication, QScrollBar, QToolTip

from gdviz.modelling.display.explaining.chart import STRIP, Chart, Ink, Shape
from gdviz.modelling.display.ticks import round_ticks, tick_labels
from gdviz.ui.plots.layer import Layer, polygon
from gdviz.ui.plots.legend import Key
from gdviz.ui.plots.plot import Plot
from gdviz.ui.theme import faded, theme
from gdviz.ui.widgets.basics import named, rich

_MARKS = {"line": "line", "dashed": "dashed", "area": "s", "density": "s", "dots": "o"}
_LEAST_ROW, _TALLEST_ROW = 1.15, 6.0
"""In lines of text."""


def _colour(ink: Ink) -> QColor:
    colours = theme().colours
    if isinstance(ink, int):
        return theme().class_colour(ink)
    inks = {"main": colours.points, "up": colours.runs[1], "down": colours.runs[0]}
    return QColor((inks | {"faint": colours.faint, "text": colours.text})[ink])


def _fill(shape: Shape) -> QColor:
    return faded(_colour(shape.ink), shape.opacity)


class _Shapes(Layer):
    chart: Chart | None = None

    def paint(self, painter: QPainter, *_: Any) -> None:
        if self.chart is None:
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setClipRect(self.boundingRect())
        for shape in self.chart.shapes:
            self._draw(painter, shape)
        painter.setPen(QColor(theme().colours.text))
        painter.setFont(QApplication.font())
        drop = theme().metrics.capHeight() / 2
        low, high = self._view.viewRange()[1]
        for x, y, text in self.chart.texts:
            if low < y < high:
                left, middle = self.pixels(np.array([x, y])).tolist()
                painter.drawText(QPointF(left + 7 * theme().scale, middle + drop), text)

    def _draw(self, painter: QPainter, shape: Shape) -> None:
        parts, scale = self.pixels(shape.parts), theme().scale
        if shape.kind == "density":
            parts[..., 1] = self.boundingRect().height() * (1 - STRIP * shape.parts[..., 1])
        style = Qt.PenStyle.DashLine if shape.kind == "dashed" else Qt.PenStyle.SolidLine
        pen = theme().pen(_fill(shape), shape.weight, style)
        is_line = shape.kind in ("line", "dashed")
        painter.setPen(pen if is_line else Qt.PenStyle.NoPen)
        painter.setBrush(Qt.BrushStyle.NoBrush if is_line else _fill(shape))
        # A chart may have thousands of rows, of which few are in sight.
        ys, room = parts[..., 1], 4 * shape.weight * scale
        hidden = (ys < -room).all(axis=1) | (ys > self.boundingRect().height() + room).all(axis=1)
        for part in parts[~hidden]:
            points = part[np.isfinite(part).all(axis=1)]
            if shape.kind == "dots":
                for x, y in points.tolist():
                    painter.drawEllipse(QPointF(x, y), *[shape.weight * scale / 2] * 2)
            elif len(points):
                (painter.drawPolyline if is_line else painter.drawPolygon)(polygon(points))


class ChartPlot(Plot):
    row_picked = Signal(int)
    stepped = Signal(int)
    """By the up and down keys."""
    dragged = Signal(float)
    """To an x, if it is `draggable`. A click counts too."""

    def __init__(self, name: str, draggable: bool = False) -> None:
        super().__init__(name)
        self.chart: Chart | None = None
        self._shapes, self._draggable = _Shapes(self.view, 50), draggable
        self.scroll_bar = named(QScrollBar(self.canvas), f"Rows of {name}")
        self.scroll_bar.valueChanged.connect(self._frame)
        self.view.sigResized.connect(self._frame)
        self.view.sigRangeChanged.connect(self._mark_y_axis)
        self.hovered.connect(self._read)
        self.clicked.connect(self._pick)
        zoom = self.view.wheelEvent
        self.view.wheelEvent = lambda event, axis=None: self._wheel(event) or zoom(event, axis)
        if draggable:
            self.view.mouseDragEvent = self._drag
            self.canvas.setCursor(Qt.CursorShape.SplitHCursor)
        self.canvas.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        for key, step in (("Up", -1), ("Down", 1)):
            shortcut = QShortcut(
                QKeySequence(key), self.canvas, context=Qt.ShortcutContext.WidgetShortcut
            )
            shortcut.activated.connect(lambda step=step: self.stepped.emit(step))
        self.finish()

    def show_chart(self, chart: Chart | None, placeholder: str = "") -> None:
        if chart is self.chart and chart:
            return
        if not (chart and self.chart and chart.title == self.chart.title):
            self.zoomed = False
            self.scroll_bar.setValue(0)
        self.chart = self._shapes.chart = chart
        self.title.setText(chart.title if chart else "")
        self.say(chart.caption if chart else placeholder)
        self.redraw()

    def reveal(self, row: int) -> None:
        bar = self.scroll_bar
        bar.setValue(min(max(bar.value(), row + 1 - bar.pageStep()), row))

    def redraw(self) -> None:
        chart = self.chart
        self.plot.setVisible(chart is not None)
        named_shapes = [shape for shape in (chart.shapes if chart else ()) if shape.name]
        self.legend.show_keys([Key(x.name, _fill(x), _MARKS[x.kind]) for x in named_shapes])
        if chart:
            self.name_axes(*chart.axes, chart.tip)
            self.across.show_dates(chart.dates)
            self.across.whole = chart.whole
            self.view.setMouseEnabled(*[not (chart.rows or self._draggable)] * 2)
        self._frame()
        self._shapes.update()

    def _frame(self) -> None:
        chart, bar, line = self.chart, self.scroll_bar, theme().metrics.height()
        rows, height = len(chart.rows) if chart else 0, self.view.height()
        fitting = max(int(height / line / _LEAST_ROW), 1)
        bar.setRange(0, max(rows - fitting, 0))
        bar.setPageStep(fitting)
        bar.setVisible(rows > fitting)
        width = bar.sizeHint().width()
        bar.setGeometry(self.canvas.width() - width, 0, width, round(height) + 6)
        if chart is None or self.zoomed:
            return
        low, high = chart.y_frame
        if rows:
            spare = max(height / line / _TALLEST_ROW - rows, 0) / 2
            low, high = (
                high - bar.value() - min(rows, fitting) - 0.2 - spare,
                high - bar.value() + spare,
            )
        margin, advance = (
            10 * theme().scale + (rows > fitting) * 6,
            theme().metrics.horizontalAdvance,
        )
        across = chart.x_frame(self.view.width(), lambda text: advance(text) + margin)
        self.view.setRange(xRange=across, yRange=(low, high), padding=0)
        self._mark_y_axis()

    def _mark_y_axis(self) -> None:
        """The rows' names, or numbers that stop above a density."""
        chart, axis, metrics = self.chart, self.up, theme().metrics
        if chart is None:
            return
        low, high = self.view.viewRange()[1]
        if chart.rows:
            room, middle = int(0.55 * self.canvas.width()), Qt.TextElideMode.ElideMiddle
            shown = range(max(int(-high), 0), min(int(-low) + 1, len(chart.rows)))
            ticks = [(-at, metrics.elidedText(chart.rows[at], middle, room)) for at in shown]
            widest = max(map(metrics.horizontalAdvance, sorted(chart.rows, key=len)[-20:]))
            axis.show_ticks(ticks, min(widest, room))
        elif chart.axes[1]:
            least = (high - low) * min(34 * theme().scale / max(self.view.height(), 1), 0.3)
            values = round_ticks(
                low + chart.has_density * STRIP * (high - low), high, least
            ).tolist()
            axis.show_ticks(list(zip(values, tick_labels(values), strict=True)))
        else:
            axis.show_ticks([])

    def _wheel(self, event: Any) -> bool:
        """Whether it scrolled the rows."""
        if not (self.chart and self.chart.rows):
            return False
        self.scroll_bar.setValue(self.scroll_bar.value() - round(event.delta() / 40))
        return True

    def _drag(self, event: Any, axis: int | None = None) -> None:
        event.accept()
        self.dragged.emit(self.view.mapSceneToView(event.scenePos()).x())

    def _click(self, event: Any) -> None:
        """A row's name can be clicked as well as its bar."""
        if self.chart and self.chart.rows and event.button() == Qt.MouseButton.LeftButton:
            self.row_picked.emit(round(-self.view.mapSceneToView(event.scenePos()).y()))
        else:
            super()._click(event)

    def _pick(self, x: float, _: float) -> None:
        if self._draggable:
            self.dragged.emit(x)

    def _read(self, x: float, y: float) -> None:
        if self.chart and self.chart.readings:
            place = y if self.chart.rows else x
            _, text = min(self.chart.readings, key=lambda reading: abs(reading[0] - place))
            QToolTip.showText(QCursor.pos(), rich(text), self.canvas)
