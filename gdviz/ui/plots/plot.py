"""What all plots share: a pyqtgraph canvas on a panel, in the theme's colours."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QApplication

from gdviz.core.arrays import Vector
from gdviz.modelling.display.ticks import span
from gdviz.ui.plots.axis import Axis
from gdviz.ui.plots.canvas import Canvas, Frame
from gdviz.ui.plots.marks import Marks
from gdviz.ui.plots.panel import Panel
from gdviz.ui.theme import faded, theme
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
        self.plot = Frame(bottom("bottom"), left("left"))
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
        self._labels = {"bottom": "", "left": ""}
        self.view.sigResized.connect(self._refit_labels)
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
        for side, title, text in zip(self._labels, (bottom, left), tips, strict=True):
            self.plot.getAxis(side).setToolTip(rich(f"{title}. {text}" if text else title))
        if self._labels != {"bottom": bottom, "left": left}:
            self._labels = {"bottom": bottom, "left": left}
            self._label_axes()

    def set_log(self, x: bool, y: bool) -> None:
        """For the ticks alone. Items are given logarithms, since pyqtgraph converts only some."""
        for side, log in (("bottom", x), ("left", y)):
            axis = self.plot.getAxis(side)
            if axis.logMode != log:
                axis.logMode, axis.picture = log, None
                axis.update()
                # Zooming out any further would overflow the powers of ten.
                reach, name = 300 if log else 1e300, "x" if side == "bottom" else "y"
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
        self.view.addItem(item, ignoreBounds=True)
        return item

    def nearest(self, x: float, y: float, xs: Vector, ys: Vector) -> tuple[int, float]:
        """The position of the point that looks closest, and how many pixels away it is."""
        width, height = self.view.viewPixelSize()
        distances = np.hypot((xs - x) / (width or 1), (ys - y) / (height or 1))
        index = int(np.argmin(np.nan_to_num(distances, nan=np.inf)))
        return index, float(distances[index])

    def _restyle(self) -> None:
        colours = theme().colours
        self.canvas.setBackground(QColor(colours.card))
        for side in self._labels:
            axis = self.plot.getAxis(side)
            axis.setPen(theme().pen(faded(colours.faint, 0.7), 0.8))
            axis.setTextPen(colours.faint)
            # An axis that could shrink again would, with equal scales, resize the view for ever.
            axis.setStyle(autoReduceTextSpace=False)
            axis.setStyle(tickFont=QApplication.font(), tickLength=4, hideOverlappingLabels=False)
        self._label_axes()
        self.redraw()

    def _label_axes(self) -> None:
        size = f"{QApplication.font().pointSizeF():.1f}pt"
        style = {"color": theme().colours.text, "font-size": size}
        for side, text in self._labels.items():
            axis = self.plot.getAxis(side)
            axis.textWidth = axis.textHeight = 0
            axis.setLabel(self._fitted(side, text), **style)
            axis.showLabel(bool(text))

    def _refit_labels(self) -> None:
        for side, text in self._labels.items():
            axis = self.plot.getAxis(side)
            if text and axis.labelText != (fitted := self._fitted(side, text)):
                axis.setLabel(fitted, **axis.labelStyle)

    def _fitted(self, side: str, text: str) -> str:
        """A title that is too long gets smaller type, and then loses its middle."""
        room = self.view.width() if side == "bottom" else self.view.height() + 10
        share = min(max(room / max(theme().metrics.horizontalAdvance(text), 1) - 0.03, 0.75), 1)
        text = theme().metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, int(room / share))
        size = share * QApplication.font().pointSizeF()
        # The space keeps the line's height, so that the title cannot resize the plot.
        return f'<span style="font-size: {size:.1f}pt">{rich(text)}</span>&nbsp;'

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
