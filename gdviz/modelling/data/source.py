"""Where a table came from, so that it can be read again or put into a project."""

import zlib
from dataclasses import dataclass, replace
from pathlib import Path

from gdviz.support.errors import GdvizError
from gdviz.support.progress import Progress
from gdviz.tables.options import ReadOptions
from gdviz.tables.table import Table

LARGEST_EMBEDDED = 16 * 2**20

Stamp = tuple[int, int]
"""A file's size and time of change."""


@dataclass(eq=False)
class Source:
    name: str
    path: Path | None = None
    data: bytes | None = None
    """The bytes of a small file, of an example or of pasted cells."""
    stamp: Stamp | None = None
    """Of the file as it was read."""
    known_checksum: int | None = None

    @classmethod
    def of_nothing(cls, name: str) -> "Source":
        """For a project without a file. Its table is empty."""
        return cls(name, data=b"")

    @classmethod
    def of_file(cls, path: Path) -> "Source":
        path = path.absolute()
        stamp = stamp_of(path)
        if stamp is None or stamp[0] > LARGEST_EMBEDDED or not path.is_file():
            return cls(path.name, path, stamp=stamp)
        try:
            data = path.read_bytes()
        except OSError:
            # Reading the table will fail too, and say why.
            return cls(path.name, path)
        if stamp_of(path) != stamp:
            raise GdvizError(
                f"{path.name} changed while it was being read. Open it again once it is written."
            )
        return cls(path.name, path, data, stamp)

    @property
    def has_contents(self) -> bool:
        """If not, no reading option can help."""
        return bool(self.data or (self.stamp and self.stamp[0]))

    def refreshed(self) -> "Source":
        """To read again from. A large file is not held in memory, and may have changed."""
        return self if self.data is not None or self.path is None else self.of_file(self.path)

    def read(self, options: ReadOptions, progress: Progress) -> Table:
        if self.data == b"" and self.path is None:
            return Table(self.name, 0, ())
        from gdviz.tables.reading import read_bytes, read_table

        if self.data is not None:
            return replace(read_bytes(self.data, self.name, options, progress), path=self.path)
        assert self.path is not None
        return read_table(self.path, options, progress)

    def checksum(self, progress: Progress) -> int | None:
        """CRC-32 of a large file as it was read, or None if it is no longer so."""
        assert self.path is not None
        stamp, known = stamp_of(self.path), self.known_checksum
        if stamp == self.stamp and known is not None:
            return known
        # Only a checksum from before can tell a file that was merely touched from a changed one.
        if stamp is None or (stamp != self.stamp and known is None):
            return None
        running = 0
        try:
            with self.path.open("rb") as stream:
                while chunk := stream.read(2**20):
                    progress("Checking the table", stream.tell() / max(stamp[0], 1))
                    running = zlib.crc32(chunk, running)
        except OSError:
            return None
        if stamp_of(self.path) != stamp or known not in (None, running):
            return None
        self.stamp, self.known_checksum = stamp, running
        return running


def stamp_of(path: Path) -> Stamp | None:
    """None if there is no such file."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns
