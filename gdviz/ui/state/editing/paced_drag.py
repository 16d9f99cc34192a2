"""A drag that makes one change for each run that is drawn. More would only cancel each other."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer

from gdviz.ui.state.workspace import Workspace


class PacedDrag(QObject):
    def __init__(self, parent: QObject, workspace: Workspace) -> None:
        super().__init__(parent)
        self._history, self._trainer = workspace.document.history, workspace.trainer
        self._throttled = workspace.throttled
        self._wanted: Callable[[], None] | None = None
        """The change to where the pointer is, while the drag has not yet followed it."""
        self._awaiting_run = self._moving = False
        self._next_frame = QTimer(self, singleShot=True)
        self._next_frame.timeout.connect(self._catch_up)
        self._trainer.run_changed.connect(self._run_shown)

    def move(self, change: Callable[[], None]) -> None:
        self._set_moving(True)
        self._wanted = change
        if not self._awaiting_run:
            self._catch_up()

    def drop(self) -> None:
        self._catch_up()
        self._awaiting_run = False
        self._set_moving(False)

    def abandon(self) -> None:
        self._wanted = None
        self.drop()

    def _set_moving(self, moving: bool) -> None:
        if moving != self._moving:
            self._moving = moving
            self._history.set_dragging(moving)
            self._trainer.set_dragging(moving)
            self._throttled.set_dragging(moving)

    def _catch_up(self) -> None:
        change, self._wanted = self._wanted, None
        if change:
            change()
        self._awaiting_run = change is not None and self._trainer.busy

    def _run_shown(self) -> None:
        if self._awaiting_run:
            self._next_frame.start(0)
