"""Cells that are painted when they are in sight, and opened by a click or Enter."""

import math
from collections.abc import Callable
from time import thread_time
from typing import cast

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QApplication, QFrame, QToolTip

from gdviz.ui.theme import theme
from gdviz.ui.widgets.basics import on_theme, rich

Key = Qt.Key

_SECONDS_AT_ONCE = 0.025
"""Further cells are painted on the next turn of the event loop."""


class Grid(QAbstractScrollArea):
    chosen = Signal(int)
    moved = Signal()
    """Other cells may be in sight."""

    def __init__(
        self,
        name: str,
        arrange: Callable[[float, float], tuple[int, QRectF]],
        paint_cell: Callable[[QPainter, int, QRectF], None],
        tip: Callable[[int], str],
        paint_margins: Callable[[QPainter], None] | None = None,
    ) -> None:
        """For a width and a height, `arrange` gives the number of columns and the first cell."""
        super().__init__()
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.viewport().setMouseTracking(True)
        self.viewport().setAutoFillBackground(False)
        self._arrange, self._paint_cell, self._tip = arrange, paint_cell, tip
        self._paint_margins = paint_margins
        self._count, self._columns, self._first = 0, 1, QRectF(0, 0, 1, 1)
        self._current: int | None = None
        self._pictures: dict[int, QPixmap] = {}
        self.verticalScrollBar().valueChanged.connect(lambda: self.moved.emit())
        on_theme(self, lambda: self.show_cells(self._count))

    def show_cells(self, count: int) -> None:
        # The scroll bar's room is always spared, so that its coming changes nothing.
        width = self.width() - self.verticalScrollBar().sizeHint().width()
        self._columns, self._first = self._arrange(max(width, 50), max(self.height(), 50))
        self._count, self._pictures = count, {}
        self._current = self._current if (self._current or 0) < count else None
        whole = self._first.top() + math.ceil(count / self._columns) * self._first.height()
        bar = self.verticalScrollBar()
        bar.setRange(0, max(int(whole) - self.height(), 0))
        bar.setPageStep(self.height())
        bar.setSingleStep(round(self._first.height() / 6))
        self.viewport().update()

    def renew(self, index: int) -> None:
        self._pictures.pop(index, None)
        self.viewport().update()

    def cell(self, index: int) -> QRectF:
        (row, column), first = divmod(index, self._columns), self._first
        top = row * first.height() - self.verticalScrollBar().value()
        return first.translated(column * first.width(), top)

    def in_sight(self) -> range:
        top = self.verticalScrollBar().value() - self._first.top()
        first, last = (int(y // self._first.height()) for y in (top, top + self.height()))
        return range(max(first, 0) * self._columns, min((last + 1) * self._columns, self._count))

    def draw(self, painter: QPainter, area: QRectF) -> None:
        """Into a figure."""
        painter.setClipRect(area)
        painter.translate(area.topLeft())
        painter.scale(*[area.width() / self.width()] * 2)
        painter.setFont(QApplication.font())
        for index in self.in_sight():
            self._paint_cell(painter, index, self.cell(index))
        if self._paint_margins:
            self._paint_margins(painter)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            known, due = self._pictures, thread_time() + _SECONDS_AT_ONCE
            self._pictures = {
                index: known.get(index) or self._picture(index)
                for index in self.in_sight()
                if index in known or thread_time() < due
            }
            if len(self._pictures) < len(self.in_sight()):
                QTimer.singleShot(0, self, self.viewport().update)
            for index, picture in self._pictures.items():
                painter.drawPixmap(self.cell(index).topLeft().toPoint(), picture)
            if self._paint_margins:
                self._paint_margins(painter)
            if self._current is not None:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QPen(QColor(theme().colours.accent), 1.5))
                painter.drawRoundedRect(self.cell(self._current).adjusted(1, 1, -1, -1), 4, 4)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.show_cells(self._count)
        self.moved.emit()

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self._point(None)
        elif event.type() == QEvent.Type.ToolTip and self._current is not None:
            at, area = cast(QHelpEvent, event).globalPos(), self.cell(self._current).toRect()
            QToolTip.showText(at, rich(self._tip(self._current)), self.viewport(), area)
            return True
        return super().viewportEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point(self._index_at(event.position()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        index = self._index_at(event.position())
        if event.button() == Qt.MouseButton.LeftButton and index is not None:
            self.chosen.emit(index)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        across, current = self._columns, self._current
        steps: dict[int, int] = {Key.Key_Left: -1, Key.Key_Right: 1}
        steps |= {Key.Key_Up: -across, Key.Key_Down: across}
        if event.key() in (Key.Key_Return, Key.Key_Enter) and current is not None:
            self.chosen.emit(current)
        elif event.key() in steps and self._count:
            index = 0 if current is None else current + steps[event.key()]
            self._point(index := min(max(index, 0), self._count - 1))
            cell, bar = self.cell(index), self.verticalScrollBar()
            bar.setValue(bar.value() + int(min(cell.top(), max(cell.bottom() - self.height(), 0))))
        else:
            super().keyPressEvent(event)

    def _index_at(self, at: QPointF) -> int | None:
        return next((index for index in self.in_sight() if self.cell(index).contains(at)), None)

    def _point(self, index: int | None) -> None:
        if index != self._current:
            self._current, shapes = index, Qt.CursorShape
            self.setAccessibleDescription("" if index is None else self._tip(index))
            hand = shapes.ArrowCursor if index is None else shapes.PointingHandCursor
            self.viewport().setCursor(hand)
            self.viewport().update()

    def _picture(self, index: int) -> QPixmap:
        ratio, size = self.devicePixelRatioF(), self._first.size()
        picture = QPixmap((size * ratio).toSize())
        picture.setDevicePixelRatio(ratio)
        picture.fill(QColor(theme().colours.card))
        with QPainter(picture) as painter:
            self._paint_cell(painter, index, QRectF(QPointF(), size))
        return picture


def draw_text(
    painter: QPainter, area: QRectF, text: str, ink: QColor | str, side: Qt.AlignmentFlag
) -> None:
    """On one line, and shortened to fit."""
    painter.setPen(QColor(ink))
    text = painter.fontMetrics().elidedText(
        " ".join(text.split()), Qt.TextElideMode.ElideRight, math.ceil(area.width()) + 1
    )
    painter.drawText(area, side | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip, text)
