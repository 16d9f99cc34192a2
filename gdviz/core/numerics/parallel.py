"""One pass over blocks of rows, spread over the processor's cores."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

import numpy as np

from gdviz.support.address_space import threads_allowed
from gdviz.support.progress import Progress, silent

Block = TypeVar("Block")
Result = TypeVar("Result")

# Past this many threads a pass waits on memory, not on arithmetic.
_THREADS = min(threads_allowed(), 6)
_FEW_TERMS, _FEW_CELLS, _WORTH_BLAS_THREADS = 16, 2000, 2000
_current_progress = ContextVar[Progress]("watcher", default=silent)


def spans_of(count: int, step: int) -> list[slice]:
    return [slice(start, start + step) for start in range(0, count, step)]


def over_blocks(
    work: Callable[[Block], Result],
    blocks: Sequence[Block],
    progress: Progress = silent,
    stage: str = "Reading the rows",
) -> Iterator[Result]:
    """Yield `work(block)` in order, so that sums do not depend on the number of threads.

    `work` should multiply with `dot`: for a small result, `@` keeps the other threads waiting.
    """

    def quietly(block: Block) -> Result:
        # Callers test their results for overflow.
        with np.errstate(all="ignore"):
            return work(block)

    if progress is silent:
        progress = _current_progress.get()
    if len(blocks) < 3:
        for index, block in enumerate(blocks):
            progress(stage, index / len(blocks))
            yield quietly(block)
        return
    with _one_blas_thread():
        pool, ahead = ThreadPoolExecutor(_THREADS), 2 * _THREADS
        try:
            pending = deque(pool.submit(quietly, block) for block in blocks[:ahead])
            for index in range(len(blocks)):
                progress(stage, index / len(blocks))
                yield pending.popleft().result()
                if index + ahead < len(blocks):
                    pending.append(pool.submit(quietly, blocks[index + ahead]))
        finally:
            pool.shutdown(cancel_futures=True)


def added(total: Sequence[Any], more: Sequence[Any]) -> list[Any]:
    """The running sums of several arrays that each block gives."""
    return list(map(np.add, total, more)) if total else list(more)


@contextmanager
def reporting_to(progress: Progress) -> Iterator[None]:
    """Work with no callback of its own, such as a gradient's pass, answers to this one."""
    before = _current_progress.set(progress)
    try:
        yield
    finally:
        _current_progress.reset(before)


def check_cancelled() -> None:
    """Give whoever is watching the chance to cancel, between two long products."""
    _current_progress.get()("Solving", 0.0)


def blas_for(rows: int, terms: int) -> AbstractContextManager[None]:
    """Hold BLAS to one thread for a problem of middling size.

    Its threads wait for each other by spinning, so beside a window or any other load, a
    factorisation that takes one thread 40 ms can take two of them a second.
    """
    small = terms <= _FEW_TERMS and rows * terms <= _FEW_CELLS
    middling = not small and min(rows, terms) < _WORTH_BLAS_THREADS
    return _one_blas_thread() if middling else nullcontext()


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    # MKL keeps a limit for each thread. The others keep one for the whole process.
    with _shared_limit, _blas("mkl").limit(limits=1):
        yield


class _SharedLimit:
    """Set by the first job to enter and lifted by the last to leave, whatever their threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._jobs = 0
        self._usual: object = None

    def __enter__(self) -> None:
        with self._lock:
            if not self._jobs:
                self._usual = self._swap(1)
            self._jobs += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._jobs -= 1
            if not self._jobs:
                self._swap(self._usual)

    def _swap(self, limits: object) -> object:
        blas = _blas("openblas", "blis", "flexiblas")
        before = blas.info()
        blas.limit(limits=limits)
        # Until this thread leaves a `with` block, threadpoolctl ignores every other thread.
        with blas.limit():
            return before


_shared_limit = _SharedLimit()


@cache
def _blas(*libraries: str) -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(internal_api=list(libraries))
