"""What all plots share: a pyqtgraph canvas on a panel, in the theme's colours."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QGraphicsItem

from gdviz.core.arrays import Vector
from gdviz.modelling.display.ticks import span
from gdviz.ui.plots.axis import Axis
from gdviz.ui.plots.canvas import Canvas, Frame
from gdviz.ui.plots.marks import Marks
from gdviz.ui.plots.panel import Panel
from gdviz.ui.theme import theme
from gdviz.ui.widgets.basics import on_theme, rich


class _Curve(pg.PlotCurveItem):  # type: ignore[misc]
    def paint(self, painter: QPainter, *rest: Any) -> None:
        if self._exportOpts is False:
            super().paint(painter, *rest)
        elif self.xData is not None and len(self.xData):
            # Drawn in pixels, since few SVG viewers keep a line thin under a transform.
            path, pen = painter.transform().map(self.getPath()), QPen(self.opts["pen"])
            pen.setCosmetic(False)
            pen.setWidthF(pen.widthF() / theme().pixel_ratio)
            painter.resetTransform()
            painter.strokePath(path, pen)


class Plot(Panel):
    hovered = Signal(float, float)
    clicked = Signal(float, float)

    def __init__(self, name: str, bottom: type[Axis] = Axis, left: type[Axis] = Axis) -> None:
        super().__init__(name)
        self.plot = Frame(bottom, left)
        self.across, self.up = self.plot.axes
        self.canvas, self.view = Canvas(self.plot), self.plot.view
        self.canvas.setAccessibleName(f"{name} plot")
        self.canvas.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.canvas.customContextMenuRequested.connect(
            lambda at: self.menu.popup(self.canvas.mapToGlobal(at))
        )
        self.body.insertWidget(2, self.canvas, 1)
        self.view.disableAutoRange()
        self.zoomed = False
        """Whether the user has moved the view, which then stays where they put it."""
        self.view.sigRangeChangedManually.connect(lambda: setattr(self, "zoomed", True))
        # Left until painting, the new transform would ask for a second painting.
        self.view.sigRangeChanged.connect(lambda: self.view.updateMatrix())
        self.canvas.scene().sigMouseMoved.connect(partial(self._point, self.hovered))
        self.canvas.scene().sigMouseClicked.connect(self._click)

    def finish(self) -> None:
        """End a subclass's set-up, once it has added its items and its own options."""
        self.menu.addSeparator()
        self.menu.addAction("Reset the Zoom", self.reset_zoom)
        self.offer_saving()
        on_theme(self, self._restyle)

    def redraw(self) -> None:
        """Draw everything again, as after a change of theme."""

    def draw_picture(self, painter: QPainter, area: QRectF) -> None:
        # Export mode draws markers as shapes, not as bitmaps of the screen's resolution.
        items = [item for item in self.canvas.scene().items() if hasattr(item, "setExportMode")]
        for item in items:
            item.setExportMode(True, {"antialias": True})
        self.canvas.scene().render(painter, area, self.canvas.sceneRect())
        for item in items:
            item.setExportMode(False)

    def outlook(self) -> Any:
        return self.view.viewRect() if self.zoomed else None

    def set_outlook(self, outlook: Any) -> None:
        self.zoomed = True
        self.view.setRange(outlook, padding=0)

    def reset_zoom(self) -> None:
        self.zoomed = False
        self.redraw()

    def name_axes(self, bottom: str, left: str, tip: str | tuple[str, str] = "") -> None:
        """`tip` explains both axes, or each."""
        tips = (tip, tip) if isinstance(tip, str) else tip
        for axis, title, text in zip(self.plot.axes, (bottom, left), tips, strict=True):
            axis.setToolTip(rich(f"{title}. {text}" if text else title))
        if (self.across.title, self.up.title) != (bottom, left):
            self.across.show_title(bottom)
            self.up.show_title(left)

    def set_log(self, x: bool, y: bool) -> None:
        """For the ticks alone. Items are given logarithms, since pyqtgraph converts only some."""
        for name, axis, log in (("x", self.across, x), ("y", self.up, y)):
            if axis.log != log:
                axis.log = log
                axis.refresh()
                # Zooming out any further would overflow the powers of ten.
                reach = 300 if log else 1e300
                self.view.setLimits(**{f"{name}Min": -reach, f"{name}Max": reach})

    def frame(self, xs: Any, ys: Any, margin: float = 0.05) -> None:
        if not self.zoomed:
            self.view.setRange(xRange=span(xs, margin), yRange=span(ys, margin), padding=0)

    def curve(self, depth: float = 0) -> Any:
        item = _Curve(antialias=True)
        # Wide antialiased lines are ten times faster drawn as separate segments.
        item.setSegmentedLineMode("on")
        return self.add(item, depth)

    def dots(self, depth: float = 0) -> Any:
        return self.add(pg.ScatterPlotItem(pen=None), depth)

    def markers(self, depth: float = 0) -> Marks:
        return Marks(self.view, depth)

    def add(self, item: Any, depth: float = 0) -> Any:
        item.setZValue(depth)
        # pyqtgraph's own way connects it to the canvas first, which takes twice as long.
        QGraphicsItem.setParentItem(item, self.view.childGroup)
        return item

    def nearest(self, x: float, y: float, xs: Vector, ys: Vector) -> tuple[int, float]:
        """The position of the point that looks closest, and how many pixels away it is."""
        width, height = self.view.viewPixelSize()
        distances = np.hypot((xs - x) / (width or 1), (ys - y) / (height or 1))
        index = int(np.argmin(np.nan_to_num(distances, nan=np.inf)))
        return index, float(distances[index])

    def _restyle(self) -> None:
        self.canvas.setBackground(QColor(theme().colours.card))
        # Half of the top tick's label stands above the view.
        margins: Any = self.plot.grid.getContentsMargins()
        left, _, right, bottom = margins
        self.plot.grid.setContentsMargins(left, theme().metrics.capHeight() // 2 + 2, right, bottom)
        for axis in self.plot.axes:
            axis.show_title(axis.title)
        self.redraw()

    def _point(self, signal: Any, at: QPointF) -> None:
        if self.view.sceneBoundingRect().contains(at):
            point = self.view.mapSceneToView(at)
            signal.emit(point.x(), point.y())

    def _click(self, event: Any) -> None:
        if event.double():
            self.reset_zoom()
        elif event.button() == Qt.MouseButton.LeftButton:
            self._point(self.clicked, event.scenePos())


class Pool:
    """Plot items that are made as needed and reused, since making one is slow."""

    def __init__(self, make: Callable[[], Any]) -> None:
        self._make, self._items = make, list[Any]()
        self.used: list[Any] = []

    def take(self, count: int) -> list[Any]:
        self._items += [self._make() for _ in range(count - len(self._items))]
        for index, item in enumerate(self._items):
            item.setVisible(index < count)
        self.used = self._items[:count]
        return self.used
