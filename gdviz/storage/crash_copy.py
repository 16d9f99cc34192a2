"""A project kept in pieces, so that a new copy writes only what has changed.

Each piece is a file named by its contents, in a folder beside an index of them. The index is
replaced last, so it always lists a whole project.
"""

import hashlib
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Annotated
from weakref import WeakKeyDictionary

import msgspec

from gdviz.modelling.projects.project import Project
from gdviz.storage import project_file
from gdviz.storage.documents import damaged
from gdviz.support.files import atomic_write
from gdviz.support.progress import Progress

ENDING = ".copy"

_Piece = Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{16}$")]


class _Index(msgspec.Struct):
    table: str
    document: _Piece
    """`project.json` without its kept runs, whose settings can be long."""
    kept: list[_Piece]
    members: dict[str, _Piece]


class CrashCopy:
    def __init__(self, path: Path) -> None:
        self.path, self._folder = path, path.with_suffix("")
        self._pieces = WeakKeyDictionary[object, str]()
        """Of the records and tables, which never change, and are slow to hash again."""

    def write(self, project: Project, progress: Progress) -> None:
        text, members = project_file.packed(project, self.path, progress, check_link=False)
        document = msgspec.json.decode(text)
        kept, document["kept"] = document["kept"], []
        # If it cannot be made, the first write says why.
        with suppress(OSError):
            self._folder.mkdir(0o700)
        pieces: dict[str, str] = {}
        for name, (owner, data) in members.items():
            progress("", len(pieces) / len(members))
            pieces[name] = self._pieces[owner] = self._put(data, self._pieces.get(owner))
        head, *runs = (self._put(msgspec.json.encode(part)) for part in (document, *kept))
        with atomic_write(self.path, private=True) as stream:
            stream.write(msgspec.json.encode(_Index(project.source.name, head, runs, pieces)))
        used = {head, *runs, *pieces.values()}
        with suppress(OSError):
            for file in self._folder.iterdir():
                if file.name not in used:
                    file.unlink()

    def _put(self, data: bytes | memoryview, piece: str | None = None) -> str:
        file = self._folder / (piece or _name_of(data))
        if not file.exists():
            with atomic_write(file, private=True) as stream:
                stream.write(data)
        return file.name


def open_copy(
    path: Path, progress: Progress, table: Path | None = None, accept_changed: bool = False
) -> Project:
    """As `open_project`. Earlier releases left project files as their copies."""
    if path.suffix != ENDING:
        return project_file.open_project(path, progress, table, accept_changed)

    def read(piece: str) -> bytes:
        data = (path.with_suffix("") / piece).read_bytes()
        if _name_of(data) != piece:
            raise damaged(path.name, "project", "a piece of it has changed")
        return data

    try:
        index = _index(path)
        document, *kept = (msgspec.json.decode(read(p)) for p in (index.document, *index.kept))
        members = {name: read(piece) for name, piece in index.members.items()}
    except (OSError, msgspec.DecodeError) as error:
        raise damaged(path.name, "project", str(error)) from error
    members["project.json"] = msgspec.json.encode(document | {"kept": kept})
    return project_file.opened(members, path, progress, table, accept_changed)


def table_name(path: Path) -> str:
    """Empty if the copy does not say."""
    with suppress(OSError, msgspec.DecodeError):
        return _index(path).table if path.suffix == ENDING else ""
    return ""


def remove(path: Path) -> None:
    """The index goes first, so that no part of a copy is ever offered."""
    with suppress(OSError):
        path.unlink(missing_ok=True)
        shutil.rmtree(path.with_suffix(""))


def _index(path: Path) -> _Index:
    return msgspec.json.decode(path.read_bytes(), type=_Index)


def _name_of(data: bytes | memoryview) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
