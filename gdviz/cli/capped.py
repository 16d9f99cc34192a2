"""Running a command under a cap on memory, where native libraries die without saying why."""

import os
import signal
import sys
from collections.abc import Callable

from gdviz.support import address_space, limits
from gdviz.support.errors import GdvizError

_MB = 2**20
# What the libraries take once they are loaded: of address space, and of a container's memory.
_LEAST_FOR_A_COMMAND, _LEAST_FOR_THE_WINDOW = (400 * _MB, 128 * _MB), (700 * _MB, 256 * _MB)
_PR_SET_PDEATHSIG = 1
_ENDED_BY_ITSELF = 64


def require_enough(window: bool) -> None:
    caps = address_space.cap(), limits.container_cap()
    needs = _LEAST_FOR_THE_WINDOW if window else _LEAST_FOR_A_COMMAND
    for cap, least, setter in zip(caps, needs, ("ulimit -v", "its container"), strict=True):
        if cap is not None and cap < least:
            raise GdvizError(
                f"There is not enough memory to start: {'the window' if window else 'gdviz'} needs "
                f"{least // _MB} MB, and {setter} allows {cap // _MB} MB. Raise that limit."
            )


def watched(command: Callable[[], int]) -> int:
    """Its status. It runs in a child, since polars, Qt and BLAS end a process that runs out."""
    import ctypes
    import resource

    if not (child := os.fork()):
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        os.environ["RUST_BACKTRACE"] = "0"
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.signal(signal.SIGINT, _interrupt)
        sys.exit(_ENDED_BY_ITSELF + command())
    signal.signal(signal.SIGINT, lambda *_: os.kill(child, signal.SIGINT))
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status >= _ENDED_BY_ITSELF:
        return status - _ENDED_BY_ITSELF
    if status in (1, -signal.SIGABRT, -signal.SIGSEGV):
        raise MemoryError
    return status if status >= 0 else 128 - status


def _interrupt(*_: object) -> None:
    """A terminal's Ctrl+C comes twice: once directly, and once through the parent."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    raise KeyboardInterrupt
