"""The settings, with the main buttons always in view below them."""

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QMenu, QScrollArea, QWidget

from gdviz.ui.panels.settings.data_section import DataSection
from gdviz.ui.panels.settings.generator_section import GeneratorSection
from gdviz.ui.panels.settings.model_section import ModelSection
from gdviz.ui.panels.settings.surface_section import SurfaceSection
from gdviz.ui.panels.settings.training_section import TrainingSection
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import theme
from gdviz.ui.widgets.basics import (
    STRETCH,
    boxed,
    button,
    column,
    digits_wide,
    on_theme,
    primary,
    rich,
    row,
)
from gdviz.ui.widgets.input_guard import InputGuard

# In lines of text: what all but the feature list need, and where there is room for every formula.
_TAKEN, _ROOMY = 48, 56
_IMPROVE = (
    "Search for curves, pairs, a transform of the target and a penalty that lower the error on new "
    "rows."
)


class Sidebar(QWidget):
    def __init__(
        self,
        workspace: Workspace,
        train: Callable[[], None],
        comparisons: QMenu,
        export: Callable[[], None],
    ) -> None:
        super().__init__()
        self._workspace, self._guessing = workspace, False
        self.data = DataSection(workspace)
        self.surface = SurfaceSection(workspace, train)
        self.generator = GeneratorSection(workspace)
        self.model = ModelSection(workspace)
        self.training = TrainingSection(workspace)
        self._scroller = scroller = QScrollArea(widgetResizable=True)
        scroller.setFrameShape(QFrame.Shape.NoFrame)
        scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        parts = self.surface, self.data, self.generator, self.model, self.training
        sections = column(*parts, STRETCH, spacing=8)
        sections.setContentsMargins(0, 0, 4, 0)
        contents = boxed(sections)
        # It cannot scroll sideways, so a wide section must give way.
        contents.setMinimumWidth(1)
        scroller.setWidget(contents)

        self.train = primary(button("Train", train, "Train from the start, and play the run."))
        self.improve = button("Improve", workspace.improver.toggle, _IMPROVE)
        self.stop = button("Stop", workspace.controls.stop, "End the run where it is.")
        self.keep = button(
            "Keep run", workspace.runs.keep, "Keep this run, to compare others with."
        )
        self.compare = button("Compare", lambda: None, "Try several α, scalings or solvers.")
        self.compare.setMenu(comparisons)
        self.export = button(
            "Export…", export, "Save the model as JSON, ONNX, Python, SQL or Excel."
        )
        self._after = boxed(row(self.keep, self.compare, self.export, spacing=4))
        self._buttons = row((self.train, 1), (self.improve, 1), (self.stop, 1), spacing=4)
        self.setLayout(
            column(
                (scroller, 1),
                self._buttons,
                self._after,
                spacing=4,
            )
        )
        self._solver: str | None = None
        self._laid_out = QTimer(self, singleShot=True, interval=0)
        self._laid_out.timeout.connect(self._reveal_alpha)
        workspace.document.table_changed.connect(self._laid_out.start)
        workspace.throttled.judged.connect(self._enable)
        workspace.playback.toggled.connect(self._enable)
        workspace.throttled.runs_changed.connect(self._enable)
        workspace.throttled.settings_changed.connect(self._arrange)
        workspace.display.changed.connect(self._arrange)
        workspace.improver.changed.connect(self._show_search)
        on_theme(self, self._fit)
        InputGuard(self)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _arrange(self) -> None:
        """A section is on show if it applies, and a scene leaves it any of its `CONTROLS`."""
        shows = self._workspace.display.shows
        tabular = self._workspace.document.settings.formula is None
        self.surface.setVisible(not tabular and shows("surface"))
        self.export.setVisible(tabular)
        self.data.setVisible(tabular and shows("data"))
        generated = self._workspace.document.settings.generator is not None
        self.generator.setVisible(tabular and generated and shows("generator"))
        self.model.setVisible(
            tabular and shows("task", "delta", "scaling", "degree", "lam", "holdout", "cost")
        )
        self.training.setVisible(shows("solver", "alpha", "momentum", "options", "start"))
        self._after.setVisible(shows("compare"))
        self._show_search()
        # The question about the target may have pushed the top out of view, and the exact
        # solver has no α.
        guessing = self._workspace.document.settings.target is None
        solver = self._workspace.document.settings.solver
        if (self._guessing and not guessing) or (solver and not self._solver):
            self._laid_out.start()
        self._guessing, self._solver = guessing, solver

    def _show_search(self) -> None:
        """While it searches, its button stops it, and takes the place of the run's Stop."""
        improver = self._workspace.improver
        searching = improver.job is not None
        self.improve.setVisible(improver.applies or searching)
        self.improve.setText("Stop improving" if searching else "Improve")
        self.improve.setToolTip(rich("Keep the best so far (Esc)." if searching else _IMPROVE))
        self.stop.setVisible(not searching)
        self._buttons.setStretchFactor(self.improve, 2 if searching else 1)
        self._buttons.setStretchFactor(self.train, 2 if self.improve.isHidden() else 1)

    def _enable(self) -> None:
        self.stop.setEnabled(self._workspace.trainer.stoppable)
        self.keep.setEnabled(self._workspace.runs.keepable)

    def _fit(self) -> None:
        line = theme().metrics.height()
        self.setMinimumWidth(digits_wide(36))
        for widget in (self.train, self.improve, self.stop):
            widget.setMinimumHeight(2 * line)
        lines = self.height() / line
        self.data.allow_rows(max(int((lines - _TAKEN) / 2), 0) + 3)
        self.model.formula.setVisible(lines >= _ROOMY)
        self._laid_out.start()

    def _reveal_alpha(self) -> None:
        """Where not everything fits, α is what must be in view."""
        self._scroller.verticalScrollBar().setValue(0)
        if self.training.alpha.isVisible():
            self._scroller.ensureWidgetVisible(self.training.alpha, 0, 0)
