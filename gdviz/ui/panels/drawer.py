"""The tables below the plots, of which at most one is open."""

from PySide6.QtWidgets import QStackedWidget

from gdviz.ui.panels.numbers import NumbersPanel
from gdviz.ui.panels.runs import RunsPanel
from gdviz.ui.state.workspace import Workspace


class Drawer(QStackedWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.runs, self.numbers = RunsPanel(workspace), NumbersPanel(workspace)
        self.addWidget(self.runs)
        self.addWidget(self.numbers)
        workspace.display.changed.connect(self._show)

    def _show(self) -> None:
        views = self._workspace.display.views
        self.setCurrentWidget(self.numbers if views.drawer == "numbers" else self.runs)
        self.setVisible(bool(views.drawer) and views.tab not in ("Data", "Explore", "Predict"))
