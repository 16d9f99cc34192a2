"""Hatches a surface's holes, stars the minima in view, and colours their basins."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from gdviz.core.arrays import Matrix
from gdviz.core.geometry.terrain import holes
from gdviz.core.surfaces.scan import within
from gdviz.core.training.basins import Basins, Fate, basins
from gdviz.modelling.display.maps.surface_map import SurfaceMap
from gdviz.modelling.surfaces.surface import place
from gdviz.support.progress import Progress
from gdviz.support.words import counted
from gdviz.ui.plots.layer import Layer, outlined
from gdviz.ui.plots.legend import Key
from gdviz.ui.plots.plot import Plot
from gdviz.ui.state.jobs.derived import Derived
from gdviz.ui.theme import faded, theme

_MOST_NAMED = 6
_MARGIN = 0.08
# Tints of Paul Tol's light scheme, so pale that a path stands out even on its own hue.
_BASIN_COLOURS = ("#bfe7db", "#ffd9e0", "#f6edbf", "#b8d3ee", "#f6c3b0", "#d6e085", "#d9c9f3")
_NOT_YET_KNOWN = "#f1f3f5"
_FATES = {
    Fate.OTHER_MINIMUM: ("to another minimum", "#d9c3a0"),
    Fate.STUCK: ("to a saddle, maximum or plateau", "#8d96a3"),
    Fate.LOST: ("diverges, falls or leaves", "#8a5560"),
    Fate.UNSETTLED: ("not there after {steps}", "#d5d9df"),
}


class _Features(NamedTuple):
    minima: Matrix
    holes: list[Matrix]


class SurfaceMarks(Layer):
    """On the contours of f(x, y), or on the curve of f(x)."""

    def __init__(self, plot: Plot, derived: Callable[[type, str], Derived[Any]]) -> None:
        super().__init__(plot.view, 0.25)
        self._features = derived(_Features, "Looking for minima")
        self._basins = derived(Basins, "Following every start")
        self._cost: object = None
        self._area = np.zeros((2, 2))
        self.stars, self.holes = np.empty((0, 2)), list[Matrix]()
        self.basins: Basins | None = None
        self._picture, self._backed = QImage(), False

    def show_map(self, surface: SurfaceMap | None, coloured: bool, dragging: bool = False) -> None:
        """Under a drag an automatic α changes at every frame, so the basins wait for its end."""
        cost = surface.run.cost if surface else None
        self._backed = coloured and cost is not None and cost.size == 2
        if cost is not self._cost:
            self._cost = cost
            self._features.clear()
        if self._features.value is None or not coloured:
            self._basins.clear()
        self.stars, self.holes = np.empty((0, 2)), []
        if surface:
            self._ask(surface, coloured and not dragging)
        if self._basins.value is not self.basins:
            self.basins = self._basins.value
            self._picture = _picture(self.basins) if self.basins else QImage()
        self.update()

    def keys(self) -> list[Key]:
        keys = [Key("no value", theme().colours.faint, "x")] if self.holes else []
        if (found := self.basins) is None:
            return keys
        fates = np.unique(found.fates).tolist()
        reached = [fate for fate in fates if fate >= 0]
        if len(reached) > _MOST_NAMED:
            keys.append(Key("a colour for each minimum reached", _colour(0), "s"))
        else:
            keys += [Key(f"to {place(found.minima[i], 3)}", _colour(i), "s") for i in reached]
        steps = counted(found.steps, "step")
        others = (_FATES[fate] for fate in _FATES if fate in fates)
        return keys + [Key(text.format(steps=steps), colour, "s") for text, colour in others]

    def paint(self, painter: QPainter, *_: Any) -> None:
        area, colours = self.boundingRect(), theme().colours
        painter.setClipRect(area)
        if self._backed:
            painter.fillRect(area, QColor(_NOT_YET_KNOWN))
        if self.basins:
            on_a_line = len(self.basins.view) == 1
            view = np.vstack([self.basins.view, self._view.viewRange()[1]])[:2]
            (left, bottom), (right, top) = self.pixels(view.T)
            painter.setOpacity(0.4 if on_a_line else 1)
            painter.drawImage(QRectF(left, top, right - left, bottom - top), self._picture)
            painter.setOpacity(1)
        if self.holes:
            outline = outlined([self.pixels(ring) for ring in self.holes])
            painter.fillPath(outline, QColor(colours.card))
            painter.setClipPath(outline, Qt.ClipOperation.IntersectClip)
            painter.setPen(QPen(faded(colours.faint, 0.6), theme().scale))
            # A pattern brush would be lost in an SVG or a PDF.
            for x in np.arange(-area.height(), area.width(), 10 * theme().scale).tolist():
                painter.drawLine(QPointF(x, area.height()), QPointF(x + area.height(), 0))

    def _ask(self, surface: SurfaceMap, coloured: bool) -> None:
        run, view = surface.run, np.array(self._view.viewRange(), float)
        width = np.ptp(view, axis=1, keepdims=True)
        # A longer legend or a progress bar resizes the view, which must not start the work again.
        if not (
            within(self._area, view.T).all() and (np.ptp(self._area, axis=1) < 1.5 * width.T).all()
        ):
            self._area = view + width * [-_MARGIN, _MARGIN]
        area, region = self._area, self._area[: run.cost.size]

        def look(progress: Progress) -> _Features:
            return _Features(
                surface.reference.minima_around(region), holes(surface.reference.cost, area)
            )

        found = self._features.want(area.tobytes(), look, keep=True)
        self.holes = found.holes if found else []
        minima = found.minima if found and surface.shows_optimum else surface.stars
        self.stars = minima[within(view[: run.cost.size], minima)]
        if coloured and found:
            key = region.tobytes(), run.solver_name, run.options
            self._basins.want(key, partial(basins, run.solver, run.setup, region), keep=True)


def _colour(minimum: int) -> QColor:
    if minimum < len(_BASIN_COLOURS):
        return QColor(_BASIN_COLOURS[minimum])
    # The golden ratio keeps any number of hues apart.
    return QColor.fromHsvF(0.618034 * minimum % 1, 0.3 + 0.1 * (minimum % 3), 0.92)


def _picture(found: Basins) -> QImage:
    palette = np.zeros(len(found.minima) + len(Fate), np.uint32)
    for fate in np.unique(found.fates[found.fates != Fate.HOLE]).tolist():
        palette[fate] = (_colour(fate) if fate >= 0 else QColor(_FATES[fate][1])).rgba()
    pixels = np.ascontiguousarray(palette[np.atleast_2d(found.fates.T)[::-1]])
    height, width = pixels.shape
    return QImage(pixels.data, width, height, QImage.Format.Format_ARGB32).copy()
