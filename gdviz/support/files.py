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
    refuse_overwrite(path, inputs)
    target = Path(os.path.realpath(path))
    draft = target.parent / f".gdviz-{os.urandom(6).hex()}.part"
    try:
        if target.exists() and not target.is_file():
            raise GdvizError(f"Cannot write {path}: it is not a file. Give a file name.")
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


def refuse_overwrite(path: PathLike, inputs: Iterable[PathLike | None]) -> None:
    """Raise if writing `path` would destroy one of the files that it is made from."""
    for source in inputs:
        # os.path.exists, unlike Path.exists, answers False for a name that cannot be looked up.
        both_exist = source and os.path.exists(source) and os.path.exists(path)  # noqa: PTH110
        if source and both_exist and Path(path).samefile(source):
            raise GdvizError(f"{path} is also the input. Choose another name for the output.")
