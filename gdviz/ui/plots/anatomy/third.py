"""The Descent view's third plot: the fit, or a closer look at the steps."""

from PySide6.QtWidgets import QStackedWidget

from gdviz.modelling.display.anatomy import is_bowl
from gdviz.ui.plots.anatomy.directions import DirectionsPlot
from gdviz.ui.plots.anatomy.line import LinePlot
from gdviz.ui.plots.anatomy.steps_map import StepsMapPlot
from gdviz.ui.plots.fit import FitPlot
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.widgets.bound import DropDown

_Closer = LinePlot | DirectionsPlot | StepsMapPlot
_CLOSER: dict[str, type[_Closer]] = {
    "line": LinePlot,
    "directions": DirectionsPlot,
    "steps": StepsMapPlot,
}
_TITLES = {
    "fit": "Data",
    "line": "Along the step",
    "directions": "By direction",
    "steps": "α–β map",
}


class ThirdPlot(QStackedWidget):
    def __init__(self, workspace: Workspace, fit: FitPlot) -> None:
        super().__init__()
        self._workspace, self._fit = workspace, fit
        self.plots: dict[str, _Closer] = {}
        """Each is made when it is first shown."""
        self.chooser = DropDown("Third plot", lambda name: workspace.display.show(third=name))
        self.chooser.setSizeAdjustPolicy(DropDown.SizeAdjustPolicy.AdjustToContents)
        self.chooser.setToolTip(
            "What this plot shows: the data, the cost along the step or, for least squares,\n"
            "the error by eigen-direction and the steps needed over α and β."
        )
        self.addWidget(fit)
        fit.header.insertWidget(1, self.chooser)

    @property
    def plot(self) -> FitPlot | _Closer:
        plot = self.currentWidget()
        assert isinstance(plot, FitPlot | _Closer)
        return plot

    def refresh(self) -> None:
        offered, wanted = self._offered(), self._workspace.display.views.third
        name = wanted if wanted in offered else offered[0]
        if name in _CLOSER and name not in self.plots:
            self.plots[name] = _CLOSER[name](self._workspace)
            # So that it goes on filling the view, if the fit did.
            self.plots[name].name = self._fit.name
            self.addWidget(self.plots[name])
        if (plot := self.plots.get(name, self._fit)) is not self.plot:
            focused = self.chooser.hasFocus()
            self.setCurrentWidget(plot)
            plot.header.insertWidget(1, self.chooser)
            if focused:
                self.chooser.setFocus()
        self.chooser.offer({each: _TITLES[each] for each in offered}, name)
        self.chooser.setVisible(len(offered) > 1)
        if plot is self._fit and not self.isHidden():
            self._fit.refresh()
        for closer in self.plots.values():
            closer.redraw()

    def follow(self) -> None:
        if self.isVisible():
            self.plot.follow()

    def _offered(self) -> list[str]:
        runs = self._workspace.runs
        if (run := runs.current) is None:
            return ["fit"]
        applies = {"fit": runs.fit, "line": True, "directions": is_bowl(run), "steps": is_bowl(run)}
        first, *others = (name for name in _TITLES if applies[name])
        lesson = self._workspace.lesson
        if lesson.keeps_back and lesson.scene:
            others = [name for name in others if name == lesson.scene.views.third]
        return [first, *others]
