"""Writing files so that nothing is ever lost."""

import os
import stat
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from gdviz.support.errors import GdvizError

PathLike = str | os.PathLike[str]

_OWNER_ONLY = 0o600
_TABLE_ENDINGS = {".csv", ".tsv", ".parquet", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".gz"}
_TABLE_ENDINGS |= {".arff", ".sav", ".zsav", ".dta"}
ENDINGS_OF_NO_TABLE = {".json", ".onnx", ".py", ".sql", ".gdviz", ".zip", ".pdf"}


class CannotWrite(GdvizError):
    """The fault is with the output, and not with what was read."""


@contextmanager
def atomic_write(
    path: PathLike, inputs: Iterable[PathLike | None] = (), *, private: bool = False
) -> Iterator[BinaryIO]:
    """Open a file that replaces `path` only once it is whole. `inputs` are never replaced.

    Only its owner can read the draft, or the finished file if it is `private`.
    """
    require_writable(path, inputs)
    target = Path(os.path.realpath(path))
    draft = target.parent / f".gdviz-{os.urandom(6).hex()}.part"
    try:
        try:
            mode = _OWNER_ONLY if private else _usual_mode(target, draft)
            with _drafting(draft) as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            # Some network and removable drives have no modes to set.
            with suppress(OSError):
                draft.chmod(mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise CannotWrite(
            f"Cannot write {path}: {error.strerror or error}. Choose another place."
        ) from error


@contextmanager
def _drafting(draft: Path) -> Iterator[BinaryIO]:
    """Where the disk allows, it gets its name only once it is whole, so a crash leaves nothing."""
    try:
        unnamed = os.open(draft.parent, os.O_WRONLY | getattr(os, "O_TMPFILE", 0), _OWNER_ONLY)
    except OSError:
        with open(draft, "xb", opener=partial(os.open, mode=_OWNER_ONLY)) as stream:
            yield stream
        return
    with os.fdopen(unnamed, "wb") as stream:
        yield stream
        # Without a descriptor, Python would link to the link.
        os.link(f"/proc/self/fd/{unnamed}", draft, src_dir_fd=unnamed)


def require_writable(path: PathLike, inputs: Iterable[PathLike | None]) -> None:
    """Raise if `path` is no place for a file, is write-protected, or is one of `inputs`."""
    # os.path, unlike Path, answers False for a name that cannot be looked up.
    exists = os.path.exists(path)  # noqa: PTH110
    nameless = not os.path.basename(path) or "\0" in os.fspath(path)  # noqa: PTH119
    if nameless or (exists and not Path(path).is_file()):
        raise CannotWrite(f"Cannot write {path}: it is not a file. Give a file name.")
    if not os.path.isdir(Path(path).parent):  # noqa: PTH112
        raise CannotWrite(f"Cannot write {path}: its folder does not exist. Choose another place.")
    for source in filter(None, inputs):
        if same_file(path, source):
            raise CannotWrite(f"{path} is also the input. Choose another name for the output.")
    # A rename ignores the file's own mode, and os.access lets root write anything.
    if exists and not (os.access(path, os.W_OK) and Path(path).stat().st_mode & stat.S_IWUSR):
        raise CannotWrite(f"Cannot write {path}: it is write-protected. Choose another name.")


def same_file(first: PathLike, second: PathLike) -> bool:
    try:
        return Path(first).samefile(second)
    except (OSError, ValueError):
        return False


def require_ending(path: PathLike, endings: Collection[str]) -> None:
    """Raise if the ending of `path` promises some other format."""
    ending = Path(path).suffix.lower()
    if ending in _TABLE_ENDINGS | ENDINGS_OF_NO_TABLE and ending not in endings:
        raise CannotWrite(f"Cannot write {path} as {ending}. Use one of {', '.join(endings)}.")


def _usual_mode(target: Path, unused: Path) -> int:
    """The mode of `target`, or else that of a new file beside it."""
    if target.exists():
        return stat.S_IMODE(target.stat().st_mode)
    # The umask cannot be read without changing it for every thread.
    unused.touch(exist_ok=False)
    mode = stat.S_IMODE(unused.stat().st_mode)
    unused.unlink()
    return mode
