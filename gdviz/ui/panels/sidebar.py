"""The settings, with the main buttons always in view below them."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QMenu, QScrollArea, QWidget

from gdviz.ui.panels.data_section import DataSection
from gdviz.ui.panels.model_section import ModelSection
from gdviz.ui.panels.training_section import TrainingSection
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import theme
from gdviz.ui.widgets.basics import boxed, button, column, digits_wide, on_theme, primary, row
from gdviz.ui.widgets.input_guard import InputGuard


class Sidebar(QWidget):
    def __init__(
        self,
        workspace: Workspace,
        train: Callable[[], None],
        comparisons: QMenu,
        export: Callable[[], None],
    ) -> None:
        super().__init__()
        self._workspace = workspace
        self.data = DataSection(workspace)
        self.model = ModelSection(workspace)
        self.training = TrainingSection(workspace)
        scroller = QScrollArea(widgetResizable=True)
        scroller.setFrameShape(QFrame.Shape.NoFrame)
        scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        sections = column((self.data, 1), self.model, self.training, spacing=8)
        sections.setContentsMargins(0, 0, 4, 0)
        scroller.setWidget(boxed(sections))

        self.train = primary(button("Train", train, "Train from the start, and play the run."))
        self.stop = button("Stop", workspace.controls.stop, "End the run where it is.")
        self.keep = button(
            "Keep run", workspace.runs.keep, "Keep this run, to compare others with."
        )
        self.compare = button("Compare", lambda: None)
        self.compare.setMenu(comparisons)
        self.export = button(
            "Export…", export, "Save the model as JSON, ONNX, Python, SQL or Excel."
        )
        self.setLayout(
            column(
                (scroller, 1),
                row((self.train, 2), (self.stop, 1), spacing=4),
                row(self.keep, self.compare, self.export, spacing=4),
                spacing=4,
            )
        )
        workspace.trainer.judged.connect(self._enable)
        workspace.playback.toggled.connect(self._enable)
        workspace.runs.changed.connect(self._enable)
        on_theme(self, self._fit)
        InputGuard(self)

    def _enable(self) -> None:
        self.stop.setEnabled(self._workspace.trainer.stoppable)
        self.keep.setEnabled(self._workspace.runs.keepable)

    def _fit(self) -> None:
        metrics = theme().metrics
        self.setMinimumWidth(digits_wide(34))
        for widget in (self.train, self.stop):
            widget.setMinimumHeight(2 * metrics.height())
