"""What the Descent view adds for a typed surface: its marks, the curve of f(x), and clicks.

It paces every drag of the start, on a table too.
"""

from functools import partial
from typing import Any

import numpy as np

from gdviz.modelling.display.maps.cost_map import CostMap
from gdviz.modelling.display.maps.surface_map import SurfaceMap
from gdviz.modelling.surfaces.surface import place
from gdviz.support.errors import GdvizError
from gdviz.ui.bindings import bound_views
from gdviz.ui.plots.contours.plot import ContourPlot
from gdviz.ui.plots.panel import Panel
from gdviz.ui.plots.typed.curve import CurvePlot
from gdviz.ui.plots.typed.marks import SurfaceMarks
from gdviz.ui.state.editing.paced_drag import PacedDrag
from gdviz.ui.view import View

BASINS = "Colour by the Minimum Reached"


class TypedSurface:
    def __init__(self, view: View, contour: ContourPlot) -> None:
        self._view, self._workspace, self._contour = view, view.workspace, contour
        self._map: SurfaceMap | None = None
        self.marks = SurfaceMarks(contour, view.derived)
        self.curve: CurvePlot | None = None
        self._paced = PacedDrag(view, view.workspace)
        contour.clicked.connect(self._click)
        contour.start_dragged.connect(self._drag)
        contour.view.sigRangeChanged.connect(self._mark_contours)
        contour.start.sigPositionChangeFinished.connect(self._drop)

    def curve_plot(self) -> CurvePlot:
        if self.curve is None:
            curve = self.curve = CurvePlot(self._view.derived)
            # So that it goes on filling the view, if the contours did.
            curve.name = self._contour.name
            self._basins = bound_views(self._workspace, curve).toggle(curve.menu, "basins", BASINS)
            curve.finish()
            curve.clicked.connect(self._click)
            curve.start_dragged.connect(self._drag)
            curve.start.sigPositionChangeFinished.connect(self._paced.drop)
        return self.curve

    def show_map(self, cost_map: CostMap | None, shown: Panel) -> None:
        """The curve also shows a table's cost, if that has one parameter."""
        self._map = cost_map if isinstance(cost_map, SurfaceMap) else None
        self._mark_contours()
        if self.curve:
            coloured = self._workspace.display.views.basins
            self._basins.setVisible(self._map is not None)
            self.curve.show_map(cost_map if shown is self.curve else None, coloured)

    def _mark_contours(self, *_: Any) -> None:
        contour, coloured = self._contour, self._workspace.display.views.basins
        surface = self._map if self._map is contour.cost_map else None
        self.marks.show_map(surface, coloured, contour.start.moving)
        contour.show_more_keys(self.marks.keys(), "surface")
        if surface:
            contour.show_stars(self.marks.stars)

    def _drag(self, start: tuple[float, ...]) -> None:
        self._paced.move(partial(self._workspace.editor.change, start=start))

    def _drop(self) -> None:
        self._paced.drop()
        if self._map:
            self._mark_contours()

    def _click(self, x: float, y: float) -> None:
        if self._map is None:
            return
        start = np.array([x, y])[: self._map.run.cost.size]
        if self._map.allows_start(start):
            self._workspace.editor.change(start=tuple(start.tolist()))
        else:
            message = f"f has no value at {place(start, 3)}. Click outside the hatched part."
            self._workspace.messages.complain(GdvizError(message))
