"""The progress of whatever takes long enough to notice, with a way to cancel it."""

import time

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QBoxLayout, QProgressBar, QStatusBar

from gdviz.ui.state.workspace import Workspace
from gdviz.ui.widgets.basics import boxed, label, named, row, tool

_NOTICEABLE_SECONDS = 0.25


class StatusBar(QStatusBar):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(sizeGripEnabled=False)
        self._workspace = workspace
        self.stage = label()
        self.bar = named(QProgressBar(maximum=1000, textVisible=False), "Progress")
        self.cancel = tool("Cancel", "Cancel what is running (Esc)", workspace.cancelling.by_user)
        self.progress = boxed(row(self.stage, self.bar, self.cancel))
        self._home = row()
        self.addPermanentWidget(boxed(self._home))
        self.lend_progress(None)
        self.progress.hide()
        self._poll = QTimer(self, interval=100)
        self._poll.timeout.connect(self.refresh)
        workspace.worker.busy_changed.connect(self._wake)
        workspace.document.table_changed.connect(self.clearMessage)
        workspace.messages.status.connect(lambda text: self.showMessage(text, 15_000))

    def lend_progress(self, place: QBoxLayout | None) -> None:
        """Show it elsewhere while this bar is hidden. None brings it back."""
        policy = self.progress.sizePolicy()
        policy.setRetainSizeWhenHidden(place is None)
        self.progress.setSizePolicy(policy)
        self.bar.setFixedSize(180 if place is None else 70, 12)
        (self._home if place is None else place).addWidget(self.progress)

    def refresh(self) -> None:
        jobs, now = self._workspace.cancelling.watched_jobs().values(), time.monotonic()
        slow = [job for job in jobs if now - job.started > _NOTICEABLE_SECONDS]
        self.progress.setVisible(bool(slow))
        if slow:
            self.stage.setText(f"{slow[0].stage}…")
            self.bar.setValue(round(1000 * slow[0].share))
        if not jobs:
            self._poll.stop()

    def _wake(self) -> None:
        if not self._poll.isActive():
            self._poll.start()
