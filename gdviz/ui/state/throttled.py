"""Signals for the controls. They come at once, or a few times a second under a drag in a plot."""

from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from gdviz.ui.state.document import Document
from gdviz.ui.state.runs import Runs
from gdviz.ui.state.trainer import Trainer

_MILLISECONDS = 200


class Throttled(QObject):
    """Refreshing every control for every frame would take a quarter of the drag's time."""

    settings_changed = Signal()
    runs_changed = Signal()
    judged = Signal()

    def __init__(self, parent: QObject, document: Document, runs: Runs, trainer: Trainer) -> None:
        super().__init__(parent)
        self._dragging, self._due = False, dict[str, None]()
        self._later = QTimer(self, singleShot=True, interval=_MILLISECONDS)
        self._later.timeout.connect(self._catch_up)
        document.settings_changed.connect(partial(self._pass_on, "settings_changed"))
        runs.changed.connect(partial(self._pass_on, "runs_changed"))
        trainer.judged.connect(partial(self._pass_on, "judged"))

    def set_dragging(self, dragging: bool) -> None:
        self._dragging = dragging
        self._catch_up()

    def _pass_on(self, name: str) -> None:
        self._due[name] = None
        if not self._dragging:
            self._catch_up()
        elif not self._later.isActive():
            self._later.start()

    def _catch_up(self) -> None:
        due, self._due = self._due, {}
        for name in due:
            getattr(self, name).emit()
