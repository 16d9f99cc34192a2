"""Which background jobs end, for each reason that there is to end them."""

from PySide6.QtCore import QObject, Signal

from gdviz.ui.state.jobs.worker import Job, Worker

_UNWATCHED = {"copy", "verdict", "scalings"}
_OF_THE_SETTINGS = {"compare", "exact"}
_OPENING = {"load", "model"}


class Cancelling(QObject):
    requested = Signal()
    """The user has cancelled. It comes before the jobs end, so that their owners can say so."""
    carried_out = Signal()
    """It comes after they have ended, so that jobs which it starts go on."""

    def __init__(self, parent: QObject, worker: Worker) -> None:
        super().__init__(parent)
        self._worker = worker

    def watched_jobs(self) -> dict[str, Job]:
        """Those that the user waits for."""
        return {name: job for name, job in self._worker.jobs.items() if name not in _UNWATCHED}

    def by_user(self) -> None:
        self.requested.emit()
        self._worker.cancel(*self.watched_jobs())
        self.carried_out.emit()

    def for_new_settings(self) -> None:
        self._worker.cancel(*_OF_THE_SETTINGS)

    def for_new_reading(self) -> None:
        worker = self._worker
        worker.cancel(*worker.jobs.keys() - worker.writing.keys() - _OPENING)

    def for_new_table(self) -> None:
        """Files that are being written go on."""
        self._worker.cancel(*self._worker.jobs.keys() - self._worker.writing.keys())
