"""Writing files so that nothing is ever lost."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from gdviz.support.errors import GdvizError

PathLike = str | os.PathLike[str]


@contextmanager
def atomic_write(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> Iterator[BinaryIO]:
    """Open a file that replaces `path` only once it is whole. `inputs` are never replaced."""
    require_writable(path, inputs)
    target = Path(os.path.realpath(path))
    draft = target.parent / f".gdviz-{os.urandom(6).hex()}.part"
    try:
        try:
            with draft.open("xb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise GdvizError(
            f"Cannot write {path}: {error.strerror or error}. Choose another place."
        ) from error


def require_writable(path: PathLike, inputs: Iterable[PathLike | None]) -> None:
    """Raise if `path` is no place for a file, or is one of the files that it is made from."""
    # os.path, unlike Path, answers False for a name that cannot be looked up.
    exists = os.path.exists(path)  # noqa: PTH110
    nameless = not os.path.basename(path) or "\0" in os.fspath(path)  # noqa: PTH119
    if nameless or (exists and not Path(path).is_file()):
        raise GdvizError(f"Cannot write {path}: it is not a file. Give a file name.")
    if not os.path.isdir(Path(path).parent):  # noqa: PTH112
        raise GdvizError(f"Cannot write {path}: its folder does not exist. Choose another place.")
    for source in filter(None, inputs):
        if exists and os.path.exists(source) and Path(path).samefile(source):  # noqa: PTH110
            raise GdvizError(f"{path} is also the input. Choose another name for the output.")
