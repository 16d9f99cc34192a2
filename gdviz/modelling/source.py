"""Where a table came from, so that it can be read again or put into a project."""

import zlib
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from gdviz.support.progress import Progress
from gdviz.tables.options import ReadOptions
from gdviz.tables.table import Table

LARGEST_EMBEDDED = 16 * 2**20


@dataclass(eq=False)
class Source:
    name: str
    path: Path | None = None
    data: bytes | None = None
    """The bytes of a small file, of an example or of pasted cells."""
    stamp: tuple[int, int] | None = None
    """A large file's size and time of change when it was read."""
    known_checksum: int | None = None

    @classmethod
    def of_file(cls, path: Path) -> "Source":
        path = path.absolute()
        try:
            stamp = _stamp(path)
            small = path.is_file() and stamp[0] <= LARGEST_EMBEDDED
            return cls(path.name, path, path.read_bytes() if small else None, stamp)
        except (OSError, ValueError):
            # Reading it will fail too, and say why.
            return cls(path.name, path)

    @property
    def has_contents(self) -> bool:
        """If not, no reading option can help."""
        return bool(self.data or (self.stamp and self.stamp[0]))

    def refreshed(self) -> "Source":
        """To read again from. A large file is not held in memory, and may have changed."""
        return self if self.data is not None or self.path is None else self.of_file(self.path)

    def read(self, options: ReadOptions, progress: Progress) -> Table:
        from gdviz.tables.reading import read_bytes, read_table

        if self.data is not None:
            return replace(read_bytes(self.data, self.name, options, progress), path=self.path)
        assert self.path is not None
        return read_table(self.path, options, progress)

    def checksum(self, progress: Progress) -> int | None:
        """CRC-32 of a large file as it was read, or None if it is no longer so."""
        assert self.path is not None
        with suppress(OSError):
            if self.known_checksum is None and self.stamp and _stamp(self.path) == self.stamp:
                running = 0
                with self.path.open("rb") as stream:
                    while chunk := stream.read(2**20):
                        progress("Checking the table", stream.tell() / max(self.stamp[0], 1))
                        running = zlib.crc32(chunk, running)
                self.known_checksum = running
        return self.known_checksum


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns
