"""Background work. A new job cancels the last on its channel, unless they write files."""

import gc
import itertools
import math
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from gdviz.support.errors import Cancelled, GdvizError

Result = TypeVar("Result")

_SECONDS_TO_END = 2.0

# Long enough to reach from a change to the painting that follows it.
_SECONDS_OF_GRACE = 0.002
_LONGEST_YIELD = 0.05
_gui_busy_until = 0.0


@contextmanager
def gui_first() -> Iterator[None]:
    """Hold jobs at their next progress call. Sharing the GIL with one makes a frame crawl."""
    global _gui_busy_until
    outermost, _gui_busy_until = _gui_busy_until < math.inf, math.inf
    try:
        yield
    finally:
        if outermost:
            _gui_busy_until = time.perf_counter() + _SECONDS_OF_GRACE


def yield_to_gui() -> None:
    latest = time.perf_counter() + _LONGEST_YIELD
    while time.perf_counter() < min(_gui_busy_until, latest):
        time.sleep(_SECONDS_OF_GRACE)


class Job:
    def __init__(
        self, stage: str, output: Path | None, post: Callable[["Job", Callable[[], None]], None]
    ) -> None:
        self.stage, self.share, self.output = stage, 0.0, output
        self.cancelled, self.started = False, time.monotonic()
        self.running = threading.Event()
        self.running.set()
        self.post = partial(post, self)
        """Calls a function on the GUI thread, unless the job is cancelled first."""

    def progress(self, stage: str, share: float) -> None:
        self.stage, self.share = stage or self.stage, share
        yield_to_gui()
        self.running.wait()
        if self.cancelled:
            raise Cancelled

    def ask(self, call: Callable[[], Result]) -> Result:
        """Call a function on the GUI thread, and wait for its answer."""
        answer: Future[Result] = Future()
        self.post(lambda: answer.set_result(call()))
        while not wait([answer], 0.02).done:
            self.progress(self.stage, self.share)
        return answer.result()


class Worker(QObject):
    failed = Signal(GdvizError)
    """For jobs that were given no handler of their own."""
    busy_changed = Signal()
    write_failed = Signal()
    _posted = Signal(object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.jobs: dict[str, Job] = {}
        self._threads: dict[str, ThreadPoolExecutor] = {}
        self._retired: list[ThreadPoolExecutor] = []
        self._unfinished: dict[Future[None], str] = {}
        """With their channels."""
        self._serials = itertools.count()
        self._closed = False
        self.threads_left = False
        """Whether a cancelled job, deep in a call that cannot be interrupted, outlived `close`."""
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        # Qt objects must die on the GUI thread, so garbage is collected only there.
        gc.disable()
        ticks = itertools.count(1)
        self._collector = QTimer(self, interval=500)
        self._collector.timeout.connect(lambda: gc.collect(1 if next(ticks) % 40 else 2))
        self._collector.timeout.connect(self._retire)
        self._collector.start()

    @property
    def writing(self) -> dict[str, Path]:
        """The jobs that write files, with those files."""
        return {name: job.output for name, job in self.jobs.items() if job.output}

    def submit(
        self,
        channel: str,
        stage: str,
        work: Callable[[Job], Result],
        done: Callable[[Result], Any],
        failed: Callable[[GdvizError], Any] | None = None,
        threads: int = 1,
        output: Path | None = None,
    ) -> None:
        """A job with an `output` file waits its turn on the channel, and replaces no other."""
        if self._closed:
            return
        name = f"{channel} {next(self._serials)}" if output else channel
        self.cancel(name)
        job = self.jobs[name] = Job(stage, output, self._posted.emit)
        on_failure = failed or self.failed.emit

        def run() -> None:
            succeeded = False
            try:
                job.progress(stage, 0.0)
                then: Callable[[], Any] = partial(done, work(job))
                succeeded = True
            except Cancelled:
                return
            except GdvizError as error:
                then = partial(on_failure, error)
            except MemoryError:
                short = GdvizError(f"{stage} ran out of memory. Use fewer rows or terms.")
                then = partial(on_failure, short)
            except Exception as error:
                then = partial(_raise, error)
            job.post(partial(self._finish, name, then, succeeded))

        if channel not in self._threads:
            self._threads[channel] = ThreadPoolExecutor(threads, f"gdviz-window {channel}")
        self._unfinished[self._threads[channel].submit(run)] = channel
        self.busy_changed.emit()

    def cancel(self, *channels: str) -> None:
        for channel in channels:
            if job := self.jobs.pop(channel, None):
                job.cancelled = True
                job.running.set()
                self.busy_changed.emit()

    def hold(self, channel: str, held: bool) -> None:
        if job := self.jobs.get(channel):
            (job.running.clear if held else job.running.set)()

    def close(self) -> None:
        """Cancel every job, and wait for the threads."""
        self._closed = True
        self.cancel(*self.jobs)
        self.threads_left = bool(wait(self._unfinished, _SECONDS_TO_END).not_done)
        for thread in (*self._threads.values(), *self._retired):
            thread.shutdown(wait=not self.threads_left)
        self._collector.stop()
        if not self.threads_left:
            gc.enable()

    def _retire(self) -> None:
        """There are scores of channels, and each idle thread would keep its stack."""
        used = set(self._unfinished.values())
        self._unfinished = {job: name for job, name in self._unfinished.items() if not job.done()}
        self._retired = [self._threads.pop(name) for name in self._threads.keys() - used]
        for thread in self._retired:
            thread.shutdown(wait=False)

    def _deliver(self, job: Job, call: Callable[[], None]) -> None:
        if not job.cancelled:
            with gui_first():
                call()

    def _finish(self, name: str, then: Callable[[], None], succeeded: bool) -> None:
        if self.jobs.pop(name).output and not succeeded:
            self.write_failed.emit()
        try:
            then()
        finally:
            self.busy_changed.emit()


def _raise(error: Exception) -> None:
    raise error
