"""A plot's layer of rows, which follows the zoom and the selection."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPixmap

from gdviz.modelling.display.exploring.bars import Bars, Blocks
from gdviz.modelling.display.exploring.cloud import Box, Cloud, Points, holds
from gdviz.ui.plots.exploring.painting import paint_rows
from gdviz.ui.plots.layer import Layer
from gdviz.ui.plots.plot import Plot
from gdviz.ui.state.jobs.derived import Derived
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import theme

_MOST_REDUCED_AT_ONCE = 30_000
_SMALL_PLOT = 400 * 300

Reduced = tuple[Points | Bars, Cloud | Blocks, Cloud | Blocks | None]


class RowsLayer(Layer):
    def __init__(self, plot: Plot, workspace: Workspace, depth: float = 50) -> None:
        super().__init__(plot.view, depth)
        self._plot, self._selection = plot, workspace.selection
        self._reduced = Derived[Reduced](workspace.worker, "Drawing the rows", self.refresh)
        self.rows: Points | Bars | None = None
        self.drawn: Cloud | Blocks | None = None
        self.selected: Cloud | Blocks | None = None
        self._inks: Sequence[QColor] = ()
        self._only_selected = False
        self._key: object = None
        self._picture: tuple[object, QPixmap] | None = None
        plot.view.sigRangeChangedManually.connect(lambda: self.refresh())
        workspace.selection.changed.connect(self._follow_selection)

    def show_rows(
        self, rows: Points | Bars | None, inks: Sequence[QColor] = (), only_selected: bool = False
    ) -> None:
        """There is an ink for each group."""
        self.rows, self._inks, self._only_selected = rows, inks, only_selected
        self._picture = self._picture if rows else None
        self.refresh()

    def refresh(self) -> None:
        rows, mask = self.rows, self._selection.mask
        if rows and mask is not None and rows.rows.max() >= len(mask):
            # These rows are of a table that has since changed.
            mask = None
        across, up = self._view.viewRange()
        box: Box | None = tuple(across), tuple(up)
        if isinstance(rows, Bars) or (rows and holds((across, up), rows.box)):
            box = None

        def reduce(rows: Points | Bars) -> Reduced:
            drawn = rows.reduced(box) if box else rows.whole
            return rows, drawn, None if mask is None else rows.reduced(box, mask)

        key = rows, box, self._selection.serial
        if rows and len(rows.rows) > _MOST_REDUCED_AT_ONCE and (box or mask is not None):
            found = self._reduced.want(key, lambda _: reduce(rows), keep=True)
            _, self.drawn, self.selected = (
                found if found and found[0] is rows else (rows, rows.whole, None)
            )
        elif key != self._key:
            self._reduced.clear()
            _, self.drawn, self.selected = reduce(rows) if rows else (None, None, None)
        self._key = key
        self.update()

    def paint(self, painter: QPainter, _: Any, widget: Any = None) -> None:
        if self.drawn is None or (self._only_selected and self.selected is None):
            return
        area = self.boundingRect()
        painter.setClipRect(area)
        if widget is None:
            # A figure gets shapes.
            self.draw(painter)
            return
        # Thousands of dots take longer to paint than a frame has.
        ratio, parts = widget.devicePixelRatioF(), (self.drawn, self.selected, self._only_selected)
        look = *parts, self._view.viewRange(), area, theme().colours, theme().scale, ratio
        if self._picture is None or self._picture[0] != look:
            picture = QPixmap((area.size() * ratio).toSize())
            picture.setDevicePixelRatio(ratio)
            picture.fill(Qt.GlobalColor.transparent)
            with QPainter(picture) as own:
                self.draw(own)
            self._picture = look, picture
        painter.drawPixmap(0, 0, self._picture[1])

    def draw(self, painter: QPainter) -> None:
        drawn = None if self._only_selected else self.drawn
        is_small = self._view.width() * self._view.height() < _SMALL_PLOT * theme().scale ** 2
        size = 0.75 if is_small and not self._only_selected else 1.0
        paint_rows(painter, self.pixels, self._inks, drawn, self.selected, size)

    def _follow_selection(self) -> None:
        if self._plot.isVisible():
            self.refresh()
