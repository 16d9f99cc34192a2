"""One pass over blocks of rows, spread over the processor's cores."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import numpy as np

from gdviz.support.progress import Progress, silent

Block = TypeVar("Block")
Result = TypeVar("Result")

# Past this many threads a pass waits on memory, not on arithmetic.
_THREADS = min(os.cpu_count() or 1, 6)
_limiting_blas = threading.Lock()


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


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    # The limit is process-wide, so only the first of two overlapping passes sets and lifts it.
    if not _limiting_blas.acquire(blocking=False):
        yield
        return
    try:
        with _blas().limit(limits=1, user_api="blas"):
            yield
    finally:
        _limiting_blas.release()


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
