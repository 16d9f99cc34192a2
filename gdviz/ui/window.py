"""The main window. It only assembles its parts."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QByteArray, QEvent, QMargins, QSettings, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QMainWindow

from gdviz.ui.actions.animation import ask_to_animate
from gdviz.ui.actions.closing import close_once_written
from gdviz.ui.actions.exporting import Exporter
from gdviz.ui.actions.loading import Loader
from gdviz.ui.actions.opening import Opener
from gdviz.ui.actions.overrides import Overrides
from gdviz.ui.actions.projects import Projects
from gdviz.ui.actions.recovery import Recovery
from gdviz.ui.figures.saving import save_view
from gdviz.ui.menus import Commands, Menus
from gdviz.ui.panels.drawer import Drawer
from gdviz.ui.panels.footer import Footer
from gdviz.ui.panels.guide.welcome import Welcome
from gdviz.ui.panels.improvements import ImprovementsPanel
from gdviz.ui.panels.lesson.panel import LessonPanel
from gdviz.ui.panels.rows.bar import RowsBar
from gdviz.ui.panels.settings.sidebar import Sidebar
from gdviz.ui.panels.stage import Stage, StageBar
from gdviz.ui.panels.status import StatusBar
from gdviz.ui.plots.canvas import gather_changes
from gdviz.ui.state.jobs.worker import gui_first
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import theme
from gdviz.ui.view import View
from gdviz.ui.views.data import DataView
from gdviz.ui.views.descent import DescentView
from gdviz.ui.views.explore import ExploreView
from gdviz.ui.views.model import ModelView
from gdviz.ui.views.overfitting import OverfittingView
from gdviz.ui.views.predict import PredictView
from gdviz.ui.views.scalings import ScalingsView
from gdviz.ui.views.tabs import Tabs
from gdviz.ui.widgets.basics import boxed, column, row, split
from gdviz.ui.widgets.number_box import NumberBox

# What a desktop may draw around a window.
_FRAME = QMargins(4, 36, 4, 4)


class MainWindow(QMainWindow):
    _gathering = False

    def __init__(self) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        workspace = self.workspace = Workspace(self)
        self._may_close = False
        self.overrides = Overrides(workspace)
        self.projects = Projects(self, workspace, self.overrides)
        self.exporter = Exporter(self, workspace)
        self.recovery = Recovery(self, workspace, self.projects)
        loader = Loader(self, workspace, self.projects)
        opener = self.opener = Opener(self, workspace, loader, self.projects)

        views: dict[str, Callable[[], View]] = {
            "Data": partial(DataView, workspace, self.overrides),
            "Explore": partial(ExploreView, workspace),
            "Descent": partial(DescentView, workspace),
            "Scalings": partial(ScalingsView, workspace),
            "Overfitting": partial(OverfittingView, workspace),
            "Model": partial(ModelView, workspace),
            "Predict": partial(PredictView, workspace, opener.ask_for_model),
        }
        self.tabs = Tabs(workspace, views)
        commands = Commands(
            opener,
            self.projects,
            self.exporter,
            self.train,
            self.animate,
            self.save_figure,
            self.toggle_sidebar,
            lambda: self.stage.toggle(),
        )
        self.menus = Menus(self, workspace, commands, self.tabs.names)
        self.sidebar = Sidebar(workspace, self.train, self.menus.comparisons, self.exporter.export)
        self.drawer, self.improvements = Drawer(workspace), ImprovementsPanel(workspace)
        self.tabs.setCornerWidget(self.improvements.bring_back)
        self.welcome = Welcome(opener.ask, opener.example, opener.lesson)
        for text, make, tip in opener.new_tables:
            self.welcome.add_start(text.capitalize(), make, tip)
        self.welcome.add_start("Type a surface", opener.surface, "Descend any f(x, y) or f(x).")
        self.lesson = LessonPanel(workspace)
        self.status = StatusBar(workspace)
        self.setStatusBar(self.status)
        self.footer = Footer(workspace, self.status)
        self.transport, self.strip = self.footer.transport, self.footer.strip
        self.notice, self.verdict = self.strip.notice, self.strip.verdict
        self.stage, self._with_sidebar = Stage(self), {False: True, True: False}
        """By whether the stage is on."""
        self.stage_bar: StageBar | None = None

        plots = split("drawer", Qt.Orientation.Vertical, (self.tabs, 3), (self.drawer, 1))
        self._work = boxed(row((plots, 3), (self.improvements, 1)))
        self.rows = RowsBar(workspace)
        main = column((self._work, 1), (self.welcome, 1), self.rows, self.footer, spacing=3)
        parts = (self.sidebar, 0), (boxed(main), 1)
        sides = split("sidebar", Qt.Orientation.Horizontal, *parts)
        self._whole = column(self.lesson, (sides, 1), spacing=2)
        self.setCentralWidget(boxed(self._whole))

        for box in self.sidebar.findChildren(NumberBox):
            box.refused.connect(workspace.messages.complain)
        theme().changed.connect(self._arrange)
        for signal in (
            workspace.display.changed,
            workspace.document.table_changed,
            self.stage.changed,
        ):
            signal.connect(self._arrange)
        for signal in (
            workspace.throttled.runs_changed,
            workspace.throttled.settings_changed,
            workspace.document.lesson_changed,
            workspace.project.saved_changed,
        ):
            signal.connect(self._show_title)
        self._arrange()
        self._show_title()
        self.strip.inbox.post(self.recovery.offer(), lasting=True)
        room = self.screen().availableSize().shrunkBy(_FRAME)
        self.resize(room.boundedTo(QSize(1280, 720)))
        if isinstance(geometry := QSettings().value("geometry"), QByteArray):
            self.restoreGeometry(geometry)

    def train(self) -> None:
        # This enters whatever is being typed, and hands the keys to the playhead.
        self.transport.slider.setFocus()
        self.strip.inbox.make_way()
        self.workspace.controls.train()

    def animate(self) -> None:
        tab = "Scalings" if self.workspace.display.views.tab == "Scalings" else "Descent"
        view = self.tabs.view(tab)
        ask_to_animate(self.workspace, view, type(view), tab)

    def save_figure(self) -> None:
        save_view(self.workspace, self.tabs.view(self.workspace.display.views.tab))

    def toggle_sidebar(self) -> None:
        self._with_sidebar[self.stage.on] ^= True
        self._arrange()

    def event(self, event: QEvent) -> bool:
        if event.type() != QEvent.Type.UpdateRequest:
            return super().event(event)
        if self._gathering:
            return True
        # All of the window is painted within this event.
        with gui_first():
            self._gathering = True
            try:
                gather_changes()
            finally:
                self._gathering = False
            return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        escapes = event.key() == Qt.Key.Key_Escape and self.status.progress.isHidden()
        if escapes and self.workspace.selection.count:
            self.workspace.selection.clear()
        elif escapes and self.stage.on:
            self.stage.leave()
        elif action := self.menus.plain_keys.get(event.key()):
            action.trigger()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.stage.fit_type()
        self.footer.arrange(self.stage.on)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(event.mimeData().hasUrls() or event.mimeData().hasText())

    def dropEvent(self, event: QDropEvent) -> None:
        self.opener.take(event.mimeData())
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.workspace.worker.writing:
            event.ignore()
            self._may_close = False
            close_once_written(self, self.workspace.worker)
            return
        if self.workspace.project.unsaved and not self._may_close:
            event.ignore()
            self.projects.before_losing(self.discard_and_close)
            return
        self.stage.leave()
        QSettings().setValue("geometry", self.saveGeometry())
        self.workspace.close()
        self.recovery.close()

    def discard_and_close(self) -> None:
        self._may_close = True
        self.close()

    def _arrange(self) -> None:
        workspace = self.workspace
        loaded, tab = workspace.document.study is not None, workspace.display.views.tab
        working = loaded or workspace.display.model_file is not None
        self.welcome.setVisible(not working)
        self._work.setVisible(working)
        self.transport.setVisible(loaded and tab not in ("Data", "Explore", "Predict"))
        self.sidebar.setEnabled(loaded)
        staged = self.stage.on
        has_controls = workspace.display.views.controls != ()
        self.sidebar.setVisible(working and has_controls and self._with_sidebar[staged])
        self.footer.arrange(staged)
        self.tabs.tabBar().setVisible(not staged)
        if staged and self.stage_bar is None:
            self.stage_bar = StageBar(
                workspace, self.tabs.offered, self.train, self.toggle_sidebar, self.stage.leave
            )
            self._whole.insertWidget(1, self.stage_bar)
        if self.stage_bar:
            self.stage_bar.setVisible(staged and loaded)
        on_stage = QMargins(2, 1, 2, 1) if self.sidebar.isHidden() else QMargins(10, 1, 2, 4)
        self._whole.setContentsMargins(on_stage if staged else QMargins(8, 6, 8, 0))

    def _show_title(self) -> None:
        source, path = self.workspace.document.source, self.workspace.project.path
        name = path.name if path else source.name if source else ""
        mark = " •" if self.workspace.project.unsaved else ""
        self.setWindowTitle(f"{name}{mark} – gdviz" if name else "gdviz")
