"""The start of a run, as a ring that can be dragged."""

import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal

from gdviz.core.arrays import Vector
from gdviz.ui.plots.plot import Plot
from gdviz.ui.theme import theme

INK = "#141a24"
"""For marks on the contours, whose valley is pale in both themes."""


class StartHandle(pg.TargetItem):  # type: ignore[misc]
    """The handle shows only under the pointer, as a halo around the ring."""

    dragged = Signal(float, float)

    def __init__(self, plot: Plot, movable: bool = True) -> None:
        super().__init__(symbol="o", size=20, movable=movable)
        self._ring = plot.markers(5.5)
        plot.add(self, 6)
        self.setPen(None)
        self.setBrush(None)
        self.sigPositionChanged.connect(self._report)
        if movable:
            self.setCursor(Qt.CursorShape.OpenHandCursor)
            self.setToolTip("Drag to start somewhere else.")

    def show_at(self, point: Vector) -> None:
        """Unless it is being dragged."""
        self.setHoverPen(theme().pen(theme().colours.accent, 3))
        self.setHoverBrush(theme().colours.card)
        if not self.moving:
            self.setPos(*point)
            self.show_ring(point)

    def show_ring(self, point: Vector) -> None:
        sizes = [size * theme().scale for size in (16, 14, 8)]
        self._ring.show_marks([point] * 3, sizes, ["w", INK, "w"])

    def _report(self) -> None:
        if self.moving:
            self.dragged.emit(self.pos().x(), self.pos().y())
