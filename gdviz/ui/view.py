"""What all views share: they follow the workspace, and do nothing while out of sight."""

from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from gdviz.ui.figures.filling import Filling
from gdviz.ui.figures.saving import copy_plot, save_plot
from gdviz.ui.plots.panel import Panel
from gdviz.ui.state.jobs.derived import Derived
from gdviz.ui.state.jobs.worker import gui_first
from gdviz.ui.state.workspace import Workspace

Value = TypeVar("Value")


class View(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self._derived: list[Derived[Any]] = []
        self._filling, self._plots = Filling(self, workspace.display), set[Panel]()
        # One action may change many things, and is drawn once.
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._refresh_now)
        workspace.document.table_changed.connect(self._drop_table)
        workspace.cancelling.requested.connect(self._cancel)
        workspace.lesson.setting_up.connect(self._reset_zooms)
        workspace.runs.changed.connect(self._refresh_if_shown)
        workspace.display.changed.connect(self._refresh_if_shown)
        workspace.playback.moved.connect(self._follow_if_shown)

    def refresh(self) -> None:
        """Show the workspace as it now is."""
        raise NotImplementedError

    def follow(self) -> None:
        """Show the playhead where it now is."""

    def clear(self) -> None:
        """Let go of whatever holds the last table in memory."""

    def derived(self, kind: type[Value], stage: str) -> Derived[Value]:
        """A background result, whose arrival refreshes the view."""
        self._derived.append(Derived(self.workspace.worker, stage, self._refresh_if_shown))
        return self._derived[-1]

    def showEvent(self, event: QShowEvent) -> None:
        self._soon.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._soon.stop()
        for derived in self._derived:
            derived.suspend()

    def _cancel(self) -> None:
        for derived in self._derived:
            derived.cancel()

    def _reset_zooms(self) -> None:
        for plot in self.findChildren(Panel):
            if plot.outlook() is not None:
                plot.reset_zoom()

    def _drop_table(self) -> None:
        for derived in self._derived:
            derived.clear()
        self.clear()

    def _refresh_if_shown(self) -> None:
        if self.isVisible():
            self._soon.start()

    def _refresh_now(self) -> None:
        with gui_first():
            self.refresh()
            for plot in set(self.findChildren(Panel)) - self._plots:
                self._serve(plot)
            self._filling.arrange()

    def _serve(self, plot: Panel) -> None:
        self._plots.add(plot)
        plot.fill_asked.connect(partial(self._filling.toggle, plot))
        plot.copy_asked.connect(partial(copy_plot, self.workspace, plot))
        plot.save_asked.connect(partial(save_plot, self.workspace, plot))

    def _follow_if_shown(self) -> None:
        if self.isVisible() and not self._soon.isActive():
            self.follow()
