"""The sizes past which input is refused. docs/limits.md lists them for users."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from gdviz.support import address_space
from gdviz.support.errors import GdvizError
from gdviz.support.words import in_gigabytes

MAX_COLUMNS = 20_000
MAX_CELL_CHARACTERS = 1_000_000
MAX_UNPACKED_BYTES = 16 * 2**30
MAX_PACKING_RATIO = 200
MAX_BYTES_AT_ANY_PACKING = 2**30
MAX_TERMS = 5_000
MAX_CLASSES = 50
MAX_DEGREE = 30
MAX_SPLINE_PIECES = 200
MAX_FOLDS = 100
MAX_ITERATIONS = 100_000_000
MAX_DOCUMENT_BYTES = 64 * 2**20
MAX_PROJECT_BYTES = 4 * 2**30
MAX_KEPT_RUNS = 200
MAX_SCENES = 200
MAX_SCENE_CHARACTERS = 1_000
MAX_TITLE_CHARACTERS = 80
MAX_COMPARED_RUNS = 20
MAX_EDITED_ROWS = 5_000
MAX_NUMBERED_ROWS = 5_000
"""The most that the window excludes by number, so that the copied command fits in a shell."""
MAX_GENERATED_ROWS = 100_000
MAX_NESTING = 32
MAX_FORMULA_CHARACTERS = 1_000
MAX_FORMULA_TOKENS = 300
MAX_DERIVATIVE_OPERATIONS = 5_000
AMPLE_ROWS_PER_TERM = 1000
"""From this many on, the training error is too little flattered to be worth cross-validating."""
BATCH_BYTES = 24 * 2**20
"""How much of a file is scored at a time, as its cells are held in memory."""

_WORKING_BYTES_PER_ROW = 40
_LARGEST_LIBRARY = 128 * 2**20
_TOO_SMALL_TO_ASK = 32 * 2**20
_OWN_CGROUPS, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def require_memory(needed: float, what: str, remedy: str) -> None:
    """Refuse work that would not fit in memory, before the system kills the process for it."""
    if needed < _TOO_SMALL_TO_ASK:
        return
    free = _free_memory()
    if needed > free:
        raise GdvizError(
            f"{what} needs about {in_gigabytes(needed)} of memory, "
            f"and {in_gigabytes(free)} is free. {remedy}"
        )


def fits_in_memory(needed: float) -> bool:
    """Whether something that could be kept on disk, or worked out again, may be held instead.

    It may take half of what is free, which leaves room for the work on it.
    """
    return needed < _TOO_SMALL_TO_ASK or 2 * needed <= _free_memory()


def require_room_for_rows(rows: float) -> None:
    """Wherever a table's cells are, the work on it holds a few numbers for each row."""
    require_memory(
        _WORKING_BYTES_PER_ROW * rows,
        f"Even from disk, a table of about {rows:,.0f} rows",
        "Use fewer rows, or allow more memory.",
    )


def is_for_lack_of_memory(error: BaseException) -> bool:
    """Near a cap, threads do not start and libraries do not load, each with an error of its own."""
    if isinstance(error, MemoryError):
        return True
    return address_space.cap() is not None and _free_memory() < _LARGEST_LIBRARY


def container_cap() -> int | None:
    return min(_cgroup_caps(), default=None)


def _free_memory() -> int:
    """The least of what the machine, a container and a cap on address space leave."""
    import psutil

    free = int(psutil.virtual_memory().available)
    if sys.platform == "linux":
        process = psutil.Process()
        if (cap := address_space.cap()) is not None:
            free = min(free, cap - process.memory_info().vms)
        if (cap := container_cap()) is not None:
            free = min(free, cap - process.memory_info().rss)
    return max(free, 0)


def _cgroup_caps() -> Iterator[int]:
    """The memory caps of this process's control group and of each one above it."""
    with suppress(OSError):
        for line in _OWN_CGROUPS.read_text(errors="surrogateescape").splitlines():
            _, controllers, group = line.split(":", 2)
            if not controllers:
                top, name = _CGROUPS, "memory.max"  # cgroup v2
            elif "memory" in controllers.split(","):
                top, name = _CGROUPS / controllers, "memory.limit_in_bytes"  # cgroup v1
            else:
                continue
            own = PurePosixPath(group.lstrip("/"))
            for folder in (own, *own.parents):
                # Where there is no cap, the file is absent or says "max".
                with suppress(OSError, ValueError):
                    yield int((top / folder / name).read_text())
