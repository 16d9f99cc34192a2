"""Living under a cap on address space (`ulimit -v`), which counts what is only reserved too."""

import os
import sys

_BYTES_PER_THREAD = 2**30
_M_ARENA_MAX = -8


def cap() -> int | None:
    """Only Linux enforces one."""
    if sys.platform != "linux":
        return None
    import resource

    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    return None if limit == resource.RLIM_INFINITY else limit


def threads_allowed() -> int:
    """Each has a stack, and buffers in every library."""
    cores, limit = os.cpu_count() or 1, cap()
    return cores if limit is None else min(cores, limit // _BYTES_PER_THREAD + 1)


def reserve_sparingly() -> None:
    """Before NumPy and polars are imported. Left alone, their threads reserve over 1 GB."""
    if cap() is None:
        return
    import ctypes

    ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    threads = threads_allowed()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", str(max(threads // 2, 1)))
    os.environ.setdefault("POLARS_MAX_THREADS", str(threads))
    # polars' allocator would otherwise never give back what it has reserved.
    os.environ.setdefault("_RJEM_MALLOC_CONF", "retain:false,narenas:1,muzzy_decay_ms:0")
