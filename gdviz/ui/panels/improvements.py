"""The steps that Improve has found, beside the plots. Each can be taken out and put back."""

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QFrame, QListWidget, QListWidgetItem, QProgressBar

from gdviz.modelling.display.improvement import Heading, heading_of, remark_on_dates
from gdviz.modelling.improvement import Step
from gdviz.modelling.improving.ticks import is_ticked, ticking
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.widgets.basics import (
    STRETCH,
    Card,
    boxed,
    clipped,
    column,
    digits_wide,
    label,
    named,
    on_theme,
    rich,
    row,
    tool,
)
from gdviz.ui.widgets.form import heading

_TIP = "Each share is what the step took off the search's error, when it was found."
_FIXED = Qt.ItemFlag.ItemIsEnabled
_TICKABLE = _FIXED | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsUserCheckable


class ImprovementsPanel(Card):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._steps = workspace, tuple[Step, ...]()
        show = workspace.display.show
        self.put_away = tool("✕", "Put the improvements away", lambda: show(improvements=False))
        self.bring_back = tool(
            "Improvements", "Show the steps that Improve found", lambda: show(improvements=True)
        )
        """For the window to place."""
        self.errors, self.remark = label(bold=True, wrap=True), label(faint=True, wrap=True)
        self.progress = named(QProgressBar(maximum=1000, textVisible=False), "Progress of Improve")
        self.progress.setFixedHeight(8)
        self.steps = named(QListWidget(), "Improvements", _TIP)
        self.steps.setWordWrap(True)
        self.steps.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.steps.viewport().setAutoFillBackground(False)
        self.steps.setSpacing(1)
        self.steps.setAlternatingRowColors(True)
        self.steps.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.steps.setFrameShape(QFrame.Shape.NoFrame)
        self.steps.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.steps.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.steps.itemChanged.connect(self._tick)
        title = row(heading("Improvements"), STRETCH, self.put_away)
        self._head = boxed(column(self.errors, self.progress, self.remark, STRETCH, spacing=4))
        self.setLayout(column(title, self._head, (self.steps, 1), margin=8, spacing=4))
        self._poll = QTimer(self, interval=100)
        self._poll.timeout.connect(self._show_progress)
        for signal in (
            workspace.improver.changed,
            workspace.throttled.settings_changed,
            workspace.throttled.runs_changed,
            workspace.display.changed,
        ):
            signal.connect(self._show)
        on_theme(self, self._fit)
        self.hide()
        self.bring_back.hide()

    def _fit(self) -> None:
        self.setMinimumWidth(digits_wide(24))
        self.setMaximumWidth(digits_wide(52))

    def _show(self) -> None:
        workspace = self._workspace
        improver, settings = workspace.improver, workspace.document.settings
        searching = improver.job is not None
        exists = searching or (improver.applies and settings.improvement is not None)
        self.setVisible(exists and workspace.display.views.improvements)
        self.bring_back.setVisible(exists and not workspace.display.views.improvements)
        self.progress.setVisible(searching)
        if searching != self._poll.isActive():
            (self._poll.start if searching else self._poll.stop)()
            self.steps.scrollToTop()
        shown = improver.so_far if searching else settings
        self._list(shown.improvement.steps if shown and shown.improvement else (), searching)
        if searching:
            self._show_progress()
        elif exists:
            dataset = run.problem.dataset if (run := workspace.runs.fit) else None
            metric = next(iter(dataset.family.metrics)) if dataset else None
            errors, remark = heading_of(settings, metric)
            dates = remark_on_dates(settings, dataset) if dataset else ""
            self._say(Heading(errors, f"{remark} {dates}".strip()))

    def _show_progress(self) -> None:
        if job := self._workspace.improver.job:
            self._say(Heading(f"{job.stage}…", "Stopping keeps the best so far."))
            self.progress.setValue(round(1000 * job.share))

    def _say(self, said: Heading) -> None:
        for widget, text in zip((self.errors, self.remark), said, strict=True):
            widget.setText(text)
            widget.setVisible(bool(text))

    def _list(self, steps: tuple[Step, ...], searching: bool) -> None:
        settings = self._workspace.document.settings
        with QSignalBlocker(self.steps):
            if steps != self._steps:
                self._steps = steps
                self.steps.clear()
                self._head.setMinimumHeight(0)
                for step in steps:
                    item = QListWidgetItem(_written(step), self.steps)
                    item.setToolTip(
                        rich(clipped(step.subject, 1000)) if step.kind == "term" else ""
                    )
                if searching:
                    self.steps.scrollToBottom()
            for index, step in enumerate(steps):
                item, on = self.steps.item(index), searching or is_ticked(step, settings)
                # Until the search ends, its steps are not the settings'.
                item.setFlags(_FIXED if searching else _TICKABLE)
                item.setCheckState(Qt.CheckState.Checked if on else Qt.CheckState.Unchecked)

    def _tick(self, item: QListWidgetItem) -> None:
        step, on = self._steps[self.steps.row(item)], item.checkState() == Qt.CheckState.Checked
        settings = self._workspace.document.settings
        # The list must not move from under the pointer when the errors go.
        self._head.setMinimumHeight(self._head.height())
        if settings.improvement and not self._workspace.improver.job:
            self._workspace.editor.change(**ticking(step, on, settings))
        self._show()


def _written(step: Step) -> str:
    """However long the words, the gain stays, and not on a line of its own."""
    gain = step.text.removeprefix(step.words).replace(" ", "\N{NO-BREAK SPACE}")
    return clipped(step.words, 200) + gain
