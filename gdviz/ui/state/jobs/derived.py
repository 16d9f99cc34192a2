"""A result that a view needs, worked out in the background whenever what it depends on changes."""

from collections.abc import Callable
from typing import Generic, TypeVar

from gdviz.support.errors import GdvizError
from gdviz.support.progress import Progress
from gdviz.ui.state.jobs.worker import Worker

Value = TypeVar("Value")


class Derived(Generic[Value]):
    def __init__(self, worker: Worker, stage: str, arrived: Callable[[], None]) -> None:
        self._worker, self._stage, self._arrived = worker, stage, arrived
        self._channel = f"{stage} {id(self)}"
        self._key: object = None
        self._error, self._fresh = "", False
        self.value: Value | None = None

    @property
    def busy(self) -> bool:
        return self._channel in self._worker.jobs

    @property
    def placeholder(self) -> str:
        """The text to show while there is no value."""
        return self._error or (f"{self._stage}…" if self.busy else "")

    def want(
        self, key: object, work: Callable[[Progress], Value], keep: bool = False
    ) -> Value | None:
        """With `keep`, the last value stands in until the new one arrives, so nothing flickers."""
        if key != self._key or not (self._fresh or self.busy):
            self._key, self._error, self._fresh = key, "", False
            self.value = self.value if keep else None
            self._worker.submit(
                self._channel, self._stage, lambda job: work(job.progress), self._done, self._failed
            )
        return self.value

    def suspend(self) -> None:
        """Stop working. The next `want` starts again."""
        self._worker.cancel(self._channel)
        self._fresh &= not self._error

    def cancel(self) -> None:
        if self.busy:
            self.suspend()
            self._failed(GdvizError("Cancelled. Leave this tab and come back to try again."))

    def clear(self) -> None:
        self.suspend()
        self._key, self._error, self._fresh, self.value = None, "", False, None

    def _done(self, value: Value | None) -> None:
        self.value, self._fresh = value, True
        self._arrived()

    def _failed(self, error: GdvizError) -> None:
        self._error = str(error)
        self._done(None)
