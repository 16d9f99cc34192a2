"""Chooses the plane of the contours, where there are more than two parameters."""

from functools import partial

from PySide6.QtWidgets import QWidget

from gdviz.modelling.display.maps.slices import PLANES, chosen_pair
from gdviz.modelling.runs.run import Run
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.widgets.basics import clipped, row
from gdviz.ui.widgets.bound import DropDown


class SliceChooser(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.across = DropDown("Slice, or the parameter across", self._choose_across, letters=5)
        self.across.setToolTip("A map has room for two directions. Choose which.")
        self.up = DropDown("Parameter up", partial(self._choose, 1), letters=5)
        self.up.setToolTip("The parameter that goes up the map.")
        self.setLayout(row((self.across, 1), (self.up, 1), spacing=4))

    def offer(self, run: Run | None) -> None:
        views = self._workspace.display.views
        self.setVisible(run is not None and run.cost.size > 2)
        if run is None or run.cost.size <= 2:
            return
        self.up.setVisible(views.plane == "pair")
        if views.plane == "pair":
            parameters = dict(enumerate(map(clipped, run.problem.parameter_labels)))
            across, up = chosen_pair(run, views)
            others = {kind: text for kind, text in PLANES.items() if kind != "pair"}
            self.across.offer({**others, **parameters}, across)
            self.up.offer(parameters, up)
        else:
            self.across.offer(PLANES, views.plane)

    def _choose_across(self, choice: str | int) -> None:
        if isinstance(choice, str):
            self._workspace.display.show(plane=choice)
        else:
            self._choose(0, choice)

    def _choose(self, axis: int, index: int) -> None:
        run, display = self._workspace.runs.current, self._workspace.display
        # The list may be a moment behind the run.
        if run is None or index >= run.cost.size:
            return
        pair = list(chosen_pair(run, display.views))
        if index == pair[1 - axis]:
            pair.reverse()
        pair[axis] = index
        display.show(pair=tuple(run.problem.parameter_names[i] for i in pair))
