"""A view with two axes. pyqtgraph's own plot also builds dozens of controls, which is slow."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QGraphicsGridLayout, QSizePolicy

from gdviz.ui.plots.axis import Axis
from gdviz.ui.state.jobs.worker import gui_first


class Frame(pg.GraphicsWidget):  # type: ignore[misc]
    def __init__(self, bottom: Axis, left: Axis) -> None:
        super().__init__()
        self.view, self._axes = pg.ViewBox(self, enableMenu=False), {"bottom": bottom, "left": left}
        grid = self.grid = QGraphicsGridLayout(self)
        grid.setContentsMargins(0, 6, 16, 0)
        grid.setSpacing(0)
        for item, row, column in ((left, 0, 0), (self.view, 0, 1), (bottom, 1, 1)):
            grid.addItem(item, row, column)
        grid.setRowStretchFactor(0, 1)
        grid.setColumnStretchFactor(1, 1)
        for axis in self._axes.values():
            axis.enableAutoSIPrefix(False)
            axis.linkToView(self.view)
            axis.setZValue(self.view.zValue() - 1)

    def getAxis(self, side: str) -> Any:
        return self._axes[side]

    def show_grid(self) -> None:
        """Lines across, at the heights of the ticks."""
        self._axes["left"].setGrid(64)


class Canvas(pg.GraphicsView):  # type: ignore[misc]
    def __init__(self, frame: Frame) -> None:
        super().__init__()
        self.setCentralItem(frame)
        self.setMinimumSize(120, 80)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        # Its background is one colour, so nothing beneath it need be painted, and nothing kept.
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.viewport().setAutoFillBackground(False)
        self.setCacheMode(self.CacheModeFlag.CacheNone)

    def paintEvent(self, event: QPaintEvent) -> None:
        with gui_first():
            super().paintEvent(event)
