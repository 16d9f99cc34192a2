"""The tabs. A view is built when it is first shown."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QTabWidget

from gdviz.ui.state.jobs.worker import gui_first
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.view import View
from gdviz.ui.widgets.basics import allow_squeezing, boxed, column
from gdviz.ui.widgets.maths.typesetting import typesetter

_WITHOUT_A_TABLE, _ON_A_SURFACE = "Predict", "Descent"


class Tabs(QTabWidget):
    def __init__(self, workspace: Workspace, makers: Mapping[str, Callable[[], View]]) -> None:
        super().__init__(documentMode=True)
        self.tabBar().setAccessibleName("Views")
        allow_squeezing(self).setMinimumHeight(200)
        self._workspace, self._makers = workspace, makers
        self.names = list(makers)
        self._views: dict[str, View] = {}
        self._pages = {name: column() for name in makers}
        for name, page in self._pages.items():
            page.setContentsMargins(0, 4, 0, 0)
            self.addTab(boxed(page), name)
        self.currentChanged.connect(lambda index: workspace.display.show(tab=self.names[index]))
        workspace.display.changed.connect(self._show)
        workspace.throttled.settings_changed.connect(self._show)
        workspace.lesson.changed.connect(self._show)
        workspace.worker.busy_changed.connect(self._prepare)

    def view(self, name: str) -> View:
        if name not in self._views:
            self._views[name] = self._makers[name]()
            self._pages[name].addWidget(self._views[name])
        return self._views[name]

    def offered(self) -> list[str]:
        return [
            n for i, n in enumerate(self.names) if self.isTabEnabled(i) and self.isTabVisible(i)
        ]

    def _prepare(self) -> None:
        """While the first table is read, so that its arrival does not hold the window up."""
        if "load" in self._workspace.worker.jobs and not self._views:
            typesetter().get("x")
            with gui_first():
                self.view(_ON_A_SURFACE)

    def _show(self) -> None:
        tab, loaded = self._workspace.display.views.tab, self._workspace.document.study is not None
        needed = [*filter(self._workspace.lesson.offers_tab, self.names)]
        if self._workspace.document.settings.formula is not None:
            needed = [_ON_A_SURFACE]
        if self._workspace.display.model_file is not None:
            needed.append(_WITHOUT_A_TABLE)
        if tab not in needed:
            self._workspace.display.show(tab=_ON_A_SURFACE)
            return
        with QSignalBlocker(self):
            for index, name in enumerate(self.names):
                self.setTabEnabled(index, loaded or name == _WITHOUT_A_TABLE)
                self.setTabVisible(index, name in needed)
            self.setCurrentIndex(self.names.index(tab))
        self.view(tab).show()
