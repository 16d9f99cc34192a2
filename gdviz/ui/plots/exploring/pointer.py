"""The mouse in a chart: pointing names a row, and a click or a drag selects."""

from __future__ import annotations

import html
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QRubberBand, QToolTip

from gdviz.modelling.display.exploring.bars import Bars
from gdviz.modelling.display.exploring.chart import Pointed, RowChart
from gdviz.modelling.display.exploring.cloud import Range
from gdviz.modelling.display.exploring.rows import describe_row
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import theme
from gdviz.ui.widgets.basics import clipped

if TYPE_CHECKING:
    from gdviz.ui.plots.exploring.plot import RowsPlot

_PIXELS_TO_TOUCH, _DRAG_THRESHOLD = 8, 4
_LEFT = Qt.MouseButton.LeftButton


class Pointer(QObject):
    def __init__(self, plot: RowsPlot, workspace: Workspace) -> None:
        super().__init__(plot)
        self._plot, self._workspace, self._ring = plot, workspace, plot.markers()
        self._pressed: QPoint | None = None
        self._viewport = plot.canvas.viewport()
        self._band = QRubberBand(QRubberBand.Shape.Rectangle, self._viewport)
        self._viewport.setCursor(Qt.CursorShape.CrossCursor)
        self._viewport.installEventFilter(self)
        self.text = ""
        """What is said of the thing under the pointer, as HTML."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind, mouse = event.type(), cast(QMouseEvent, event)
        if kind == QEvent.Type.Leave:
            self.forget()
        elif kind == QEvent.Type.ToolTip:
            # The canvas would hide the words that pointing has brought up.
            return bool(self.text)
        elif kind == QEvent.Type.MouseMove:
            return self._move(mouse.position().toPoint())
        elif kind == QEvent.Type.MouseButtonPress and mouse.button() == _LEFT:
            self._pressed = mouse.position().toPoint()
            return True
        elif kind == QEvent.Type.MouseButtonDblClick and mouse.button() == _LEFT:
            self._plot.reset_zoom()
            return True
        elif kind == QEvent.Type.MouseButtonRelease and mouse.button() == _LEFT:
            adding = bool(mouse.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self._release(mouse.position().toPoint(), adding)
            return True
        return False

    def forget(self) -> None:
        if self.text:
            self.text = ""
            self._ring.clear()
            QToolTip.hideText()

    def _move(self, at: QPoint) -> bool:
        chart = self._plot.chart
        if chart and self._pressed is None:
            inside = self._plot.view.sceneBoundingRect().contains(self._plot.canvas.mapToScene(at))
            self._name(
                chart, chart.pointed(*self._place(at), self._reach()) if inside else None, at
            )
        elif chart and self._pressed is not None and self._has_dragged(self._pressed, at):
            self.forget()
            area = QRect(self._pressed, at).normalized()
            if isinstance(chart.rows, Bars):
                whole = self._plot.view.sceneBoundingRect().toRect()
                area = QRect(area.left(), whole.top(), area.width(), whole.height())
            self._band.setGeometry(area)
            self._band.show()
        return self._pressed is not None

    def _release(self, at: QPoint, adding: bool) -> None:
        start, self._pressed, chart = self._pressed, None, self._plot.chart
        self._band.hide()
        if start is None or chart is None:
            return
        if self._has_dragged(start, at):
            across, up = map(sorted, zip(self._place(start), self._place(at), strict=True))
            pick = chart.within(((across[0], across[1]), (up[0], up[1])))
        else:
            pick = chart.clicked(*self._place(start), self._reach())
        selection = self._workspace.selection
        (selection.add if adding else selection.select)(pick)

    def _name(self, chart: RowChart, pointed: Pointed | None, at: QPoint) -> None:
        study, settings = self._workspace.document.study, self._workspace.document.settings
        table = study.fitted_table(settings) if study and pointed else None
        if pointed is None or table is None or (pointed.row or 0) >= table.rows:
            self.forget()
            return
        lines = [html.escape(clipped(line, 120)) for line in pointed.text.splitlines()]
        if pointed.row is not None:
            (_, number), *cells = describe_row(table, settings, pointed.row, chart.variables)
            lines = [f"<b>Row {number}</b>"]
            lines += [
                html.escape(f"{clipped(a)}: {clipped(b, 60) or '(missing)'}") for a, b in cells
            ]
        pen = theme().pen(theme().colours.text, 1.5)
        self._ring.show_marks(pointed.place or [], 13 * theme().scale, None, pen=pen)
        self.text = f"<p style='white-space: pre'>{'<br>'.join(lines)}</p>"
        QToolTip.showText(self._viewport.mapToGlobal(at), self.text, self._viewport)

    def _has_dragged(self, start: QPoint, at: QPoint) -> bool:
        return (at - start).manhattanLength() > _DRAG_THRESHOLD

    def _place(self, at: QPoint) -> tuple[float, float]:
        point = self._plot.view.mapSceneToView(self._plot.canvas.mapToScene(at))
        return point.x(), point.y()

    def _reach(self) -> Range:
        view, pixels = self._plot.view, _PIXELS_TO_TOUCH * theme().scale
        (left, right), (bottom, top) = view.viewRange()
        return (
            pixels * (right - left) / max(view.width(), 1),
            pixels * (top - bottom) / max(view.height(), 1),
        )
