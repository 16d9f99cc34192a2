"""The start of a run, as a ring that can be dragged."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor

from gdviz.core.arrays import Vector
from gdviz.ui.plots.marks import Marks
from gdviz.ui.plots.plot import Plot
from gdviz.ui.theme import theme

INK = "#141a24"
"""For marks on the contours, whose valley is pale in both themes."""


def show_rings(marks: Marks, points: Sequence[Vector], colours: Sequence[QColor | str]) -> None:
    sizes = [size * theme().scale for size in (16, 14, 8)]
    fills = [fill for colour in colours for fill in ("w", colour, "w")]
    marks.show_marks(np.repeat(points, 3, axis=0), sizes * len(points), fills)


class StartHandle(pg.TargetItem):  # type: ignore[misc]
    """The handle shows only under the pointer, as a halo around the ring."""

    dragged = Signal(float, float)

    def __init__(self, plot: Plot, movable: bool = True) -> None:
        super().__init__(symbol="o", size=20, movable=movable)
        self.ring = plot.markers(5.5)
        plot.add(self, 6)
        self.setPen(None)
        self.setBrush(None)
        if movable:
            self.setCursor(Qt.CursorShape.OpenHandCursor)
            self.setToolTip("Drag to start somewhere else.")

    def show_at(self, point: Vector) -> None:
        self.setHoverPen(theme().pen(theme().colours.accent, 3))
        self.setHoverBrush(theme().colours.card)
        super().setPos(*point)
        show_rings(self.ring, [point], [INK])

    def setPos(self, *place: Any) -> None:
        """A drag only asks for a place. Painting it there before its run would hold the run up."""
        if self.moving:
            self.dragged.emit(*pg.Point(*place))
        else:
            super().setPos(*place)
