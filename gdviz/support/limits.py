"""The sizes past which input is refused. docs/limits.md lists them for users."""

import sys
from contextlib import suppress
from pathlib import Path

from gdviz.support.errors import GdvizError

MAX_COLUMNS = 20_000
MAX_CELL_CHARACTERS = 1_000_000
MAX_UNPACKED_BYTES = 16 * 2**30
MAX_TERMS = 5_000
MAX_DEGREE = 30
MAX_ITERATIONS = 100_000_000
MAX_DOCUMENT_BYTES = 64 * 2**20
MAX_PROJECT_BYTES = 4 * 2**30
MAX_KEPT_RUNS = 200
MAX_NESTING = 32

_TOO_SMALL_TO_ASK = 32 * 2**20


def require_memory(needed: float, what: str, remedy: str) -> None:
    """Refuse work that would not fit in memory, before the system kills the process for it."""
    if needed < _TOO_SMALL_TO_ASK:
        return
    free = _free_memory()
    if needed > free:
        raise GdvizError(
            f"{what} needs about {needed / 2**30:.1f} GB of memory, "
            f"and {free / 2**30:.1f} GB is free. {remedy}"
        )


def _free_memory() -> int:
    """The least of what the machine, a container and a cap on address space leave."""
    import psutil

    free = int(psutil.virtual_memory().available)
    if sys.platform == "linux":
        process = psutil.Process()
        cap = process.rlimit(psutil.RLIMIT_AS)[0]
        if cap != psutil.RLIM_INFINITY:
            free = min(free, cap - process.memory_info().vms)
        # Where there is no cap, the file is absent or says "max".
        with suppress(OSError, ValueError):
            cap = int(Path("/sys/fs/cgroup/memory.max").read_text())
            free = min(free, cap - process.memory_info().rss)
    return max(free, 0)
