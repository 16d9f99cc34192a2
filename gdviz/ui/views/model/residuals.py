"""The diagnostic plots of a model of numbers."""

from functools import partial

from PySide6.QtWidgets import QWidget

from gdviz.modelling.display.residuals import residual_charts
from gdviz.ui.plots.exploring.plot import RowsPlot
from gdviz.ui.view import View
from gdviz.ui.views.model.judged import Judged
from gdviz.ui.widgets.basics import row


class ResidualPlots(QWidget):
    def __init__(self, view: View) -> None:
        super().__init__()
        self._found = view.derived(tuple, "Finding the residuals")
        self.plots = [RowsPlot(name, view.workspace) for name in ("Predicted", "Residuals", "Q-Q")]
        self.setLayout(row(*((plot, 1) for plot in self.plots)))

    def show_model(self, judged: Judged | None) -> None:
        found = None
        if judged:
            found = judged.derive(self._found, partial(residual_charts, judged.model, judged.run))
        for index, plot in enumerate(self.plots):
            plot.show_chart(found[1][index] if found else None)
