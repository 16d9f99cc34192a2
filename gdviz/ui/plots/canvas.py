"""A view with two axes. pyqtgraph's own plot also builds dozens of controls, which is slow."""

from weakref import WeakSet

import pyqtgraph as pg
from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtWidgets import QGraphicsGridLayout, QSizePolicy
from shiboken6 import isValid

from gdviz.ui.plots.axis import Axis

_DEEPEST_LAYOUT = 8


class Frame(pg.GraphicsWidget):  # type: ignore[misc]
    def __init__(self, across: type[Axis], up: type[Axis]) -> None:
        super().__init__()
        self.view = pg.ViewBox(self, enableMenu=False)
        self.axes = bottom, left = across(self.view, upright=False), up(self.view, upright=True)
        grid = self.grid = QGraphicsGridLayout(self)
        grid.setContentsMargins(0, 0, 16, 0)
        grid.setSpacing(0)
        for item, row, column in ((left, 0, 0), (self.view, 0, 1), (bottom, 1, 1)):
            grid.addItem(item, row, column)
        grid.setRowStretchFactor(0, 1)
        grid.setColumnStretchFactor(1, 1)
        for axis in self.axes:
            axis.setZValue(self.view.zValue() - 1)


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
        _canvases.add(self)


_canvases = WeakSet[Canvas]()


def finish_layouts() -> None:
    """Each may ask for that of its parent, which Qt would leave until after a painting."""
    for _ in range(_DEEPEST_LAYOUT):
        QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)


def gather_changes() -> None:
    """Qt would paint the window once for each plot that has changed."""
    finish_layouts()
    for canvas in list(_canvases):
        if isValid(canvas) and canvas.isVisible():
            QCoreApplication.sendPostedEvents(canvas.scene(), QEvent.Type.MetaCall)
