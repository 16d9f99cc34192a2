"""Stage mode: the whole screen, large type, and little but the plots."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMainWindow, QWidget

from gdviz.modelling.settings import SETTINGS
from gdviz.modelling.surfaces.surface import as_surface
from gdviz.ui.bindings import bound_settings, control
from gdviz.ui.panels.settings.tuning import (
    AlphaControl,
    DeltaControl,
    LambdaControl,
    MomentumControl,
    SolverChoice,
)
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import LARGE, theme
from gdviz.ui.widgets.basics import (
    allow_squeezing,
    boxed,
    button,
    digits_wide,
    label,
    on_theme,
    primary,
    row,
    tool,
)
from gdviz.ui.widgets.bound import DropDown
from gdviz.ui.widgets.input_guard import InputGuard
from gdviz.ui.widgets.maths.formula import Formula
from gdviz.ui.widgets.number_box import NumberBox


class Stage(QObject):
    changed = Signal()

    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window)
        self._window, self._offstage = window, [window.menuBar(), window.statusBar()]
        self.on = False

    def toggle(self) -> None:
        (self.leave if self.on else self._enter)()

    def fit_type(self) -> None:
        """A projector shows the same picture whatever its number of pixels."""
        if self.on:
            zoom = min(self._window.width() / 1280, self._window.height() / 720)
            theme().choose(presenting=True, large=max(round(LARGE * zoom, 1), 1.0))

    def leave(self) -> None:
        if not self.on:
            return
        self.on = False
        theme().choose(presenting=self._was_large, large=LARGE)
        for part in self._offstage:
            part.show()
        self.changed.emit()
        self._window.setWindowState(self._state)
        if self._state == Qt.WindowState.WindowNoState:
            self._window.setGeometry(self._place)

    def _enter(self) -> None:
        window, self.on = self._window, True
        self._state, self._place = window.windowState(), window.geometry()
        self._was_large = theme().presenting
        # The shortcuts of a hidden menu bar would be dead.
        window.addActions([each for each in window.findChildren(QAction) if _has_shortcut(each)])
        for part in self._offstage:
            part.hide()
        self.changed.emit()
        window.showFullScreen()
        self.fit_type()


def _has_shortcut(action: QAction) -> bool:
    is_global = action.shortcutContext() == Qt.ShortcutContext.WindowShortcut
    return is_global and not action.shortcut().isEmpty()


class StageBar(QWidget):
    """One line above the plots, which stands in for the tabs and the sidebar."""

    def __init__(
        self,
        workspace: Workspace,
        tabs: Callable[[], Sequence[str]],
        train: Callable[[], None],
        toggle_sidebar: Callable[[], None],
        leave: Callable[[], None],
    ) -> None:
        super().__init__()
        self._workspace, self._tabs = workspace, tabs
        self.tab = DropDown("View", lambda tab: workspace.display.show(tab=tab), letters=7)
        self.tab.setToolTip("The view on show (Ctrl+1 and on)")
        self.solver = SolverChoice(workspace)
        self.alpha = AlphaControl(workspace, slim=True)
        self.beta = MomentumControl(workspace, slim=True)
        self.lam = LambdaControl(workspace, slim=True)
        self.delta = DeltaControl(workspace, slim=True)
        self.train = primary(button("Train", train, "Train from the start (Ctrl+R)"))
        self.leave = tool("✕", "Leave the stage (F5 or Esc)", leave)
        self.sidebar = tool("☰", "Show or hide the other settings (Ctrl+B)", toggle_sidebar)
        bound = bound_settings(workspace, self)
        self.on_request = {
            name: boxed(row(label(SETTINGS[name].label), control(name, bound)))
            for name in ("scaling", "degree")
        }
        """Only for a scene that names them."""
        sliders = row((self.alpha, 8), (self.beta, 4), (self.delta, 4), (self.lam, 4), spacing=12)
        sliders.addStretch()
        self.formula = Formula(inline=True, centred=True, lines=2.2)
        subject = self.tab, self.formula
        choices = row(self.sidebar, *subject, self.solver, *self.on_request.values(), spacing=4)
        self.setLayout(row(choices, (sliders, 1), row(self.train, self.leave, spacing=2)))
        workspace.throttled.runs_changed.connect(self._show_formula)
        workspace.display.changed.connect(self._show)
        workspace.lesson.changed.connect(self._show)
        allow_squeezing(self)
        InputGuard(self)
        for part in (self.solver, self.alpha, self.beta, self.delta, self.lam):
            part.refresh()
        for box in self.findChildren(NumberBox):
            box.refused.connect(workspace.messages.complain)
        self._show()
        on_theme(self, self._show_formula)

    def _show_formula(self) -> None:
        """A surface has only one view, so its formula takes the place of that choice."""
        surface = as_surface(self._workspace.runs.current)
        self.tab.setVisible(surface is None)
        self.formula.setVisible(surface is not None)
        self.formula.setMaximumWidth(digits_wide(32))
        if surface:
            self.formula.show_formula(surface.formula.latex, surface.text)

    def _show(self) -> None:
        display = self._workspace.display
        self.tab.offer({name: name for name in self._tabs()}, display.views.tab)
        self.solver.setVisible(display.shows("solver"))
        for name, part in self.on_request.items():
            part.setVisible(name in (display.views.controls or ()))
