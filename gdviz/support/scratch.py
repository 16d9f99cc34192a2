"""Scratch files, for what does not fit in memory.

They have no name, so no other user can open one, and the system frees it however the process ends.
"""

import mmap
import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, cast

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike, NDArray

from gdviz.support.errors import GdvizError
from gdviz.support.words import in_gigabytes

# Unlike /tmp, it is never a RAM disk.
_FOR_LARGE_FILES = "/var/tmp"
_SPARE_BYTES = 64 * 2**20
# A map holds a file descriptor, and for a few pages it is slower than a copy.
_LEAST_MAPPED_BYTES = 8 * 2**20
_MOST_ROWS_SPANNED = 2**20
_REMEDY = "Make room there, or set TMPDIR to a folder on another disk."


class ScratchFile:
    def __init__(self, expected_bytes: float = 0) -> None:
        usual = "TMPDIR" not in os.environ and os.access(_FOR_LARGE_FILES, os.W_OK)
        self._size, self._lock = 0, threading.Lock()
        self._folder = _FOR_LARGE_FILES if usual else tempfile.gettempdir()
        with self._explaining():
            self._require_space(expected_bytes)
            self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        weakref.finalize(self, _discard, self._file)

    def empty(self, length: int, dtype: DTypeLike = np.float64) -> NDArray[Any]:
        """A `DiskArray`, typed as the array that it stands in for."""
        size = length * np.dtype(dtype).itemsize
        with self._lock, self._explaining():
            self._require_space(size)
            start, self._size = self._size, self._size + -(-size // 8) * 8
            self._file.truncate(self._size)
        return cast(NDArray[Any], DiskArray(self, start, length, np.dtype(dtype)))

    def store(self, values: NDArray[Any]) -> NDArray[Any]:
        if on_disk(values) or not len(values):
            return values
        stored = self.empty(len(values), values.dtype)
        stored[:] = values
        return stored

    def write(self, start: int, data: memoryview) -> None:
        # Not through a map, where a full disk would kill the process.
        with self._lock, self._explaining():
            self._file.seek(start)
            self._file.write(data)
            self._file.flush()

    def read(self, start: int, size: int) -> memoryview:
        if size < _LEAST_MAPPED_BYTES:
            copy = np.empty(size, np.uint8).data
            with self._lock:
                self._file.seek(start)
                self._file.readinto(copy)
            return copy
        before = start % mmap.ALLOCATIONGRANULARITY
        try:
            pages = mmap.mmap(
                self._file.fileno(), before + size, access=mmap.ACCESS_READ, offset=start - before
            )
        except OSError as error:
            raise MemoryError from error
        return memoryview(pages)[before:]

    def _require_space(self, needed: float) -> None:
        free = shutil.disk_usage(self._folder).free
        if needed + _SPARE_BYTES > free:
            raise GdvizError(
                f"Working from disk needs about {in_gigabytes(needed + _SPARE_BYTES)} in "
                f"{self._folder}, and {in_gigabytes(free)} is free. {_REMEDY}"
            )

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise GdvizError(
                f"Cannot write a scratch file in {self._folder}: {error.strerror}. {_REMEDY}"
            ) from error


class DiskArray(NDArrayOperatorsMixin):
    """Stands in for a flat array. Each use loads the rows that it needs, and then lets them go.

    A lasting map of every column would count in full against a cap on address space.
    """

    def __init__(self, file: ScratchFile, start: int, length: int, dtype: np.dtype[Any]) -> None:
        self._file, self._start, self._length, self.dtype = file, start, length, dtype

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, rows: Any) -> Any:
        if isinstance(rows, int | np.integer):
            row = range(self._length)[rows]
            return self._stretch(row, row + 1)[0]
        if isinstance(rows, slice) and rows.step is None:
            return self._stretch(*rows.indices(self._length)[:2])
        whole_numbers = isinstance(rows, np.ndarray) and rows.dtype.kind == "i" and rows.size
        if whole_numbers and (first := int(rows.min())) >= 0:
            end = int(rows.max()) + 1
            if end - first <= max(_MOST_ROWS_SPANNED, 8 * rows.size):
                return self[first:end][rows - first if first else rows]
            # For a sample from all over it, a map of the whole would count against a cap.
            found = np.empty(rows.shape, self.dtype)
            for start in range(first, end, _MOST_ROWS_SPANNED):
                here = (rows >= start) & (rows < start + _MOST_ROWS_SPANNED)
                found[here] = self[start : start + _MOST_ROWS_SPANNED][rows[here] - start]
            return found
        found = self[:][rows]
        return found.copy() if isinstance(rows, slice) else found

    def __setitem__(self, rows: slice, values: NDArray[Any]) -> None:
        first, end, _ = rows.indices(self._length)
        assert len(values) == end - first
        data = np.ascontiguousarray(values, self.dtype).data
        self._file.write(self._start + first * self.dtype.itemsize, data)

    def __iter__(self) -> Iterator[Any]:
        yield from self[:]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self[:], dtype, copy=copy)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if any(map(on_disk, options.get("out", ()))):
            return NotImplemented
        return getattr(ufunc, method)(*(x[:] if on_disk(x) else x for x in inputs), **options)

    def __getattr__(self, name: str) -> Any:
        # NumPy would take __array_interface__ for a lasting address.
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self[:], name)

    def _stretch(self, first: int, end: int) -> NDArray[Any]:
        if end <= first:
            return np.empty(0, self.dtype)
        size = self.dtype.itemsize
        return np.frombuffer(
            self._file.read(self._start + first * size, (end - first) * size), self.dtype
        )


def on_disk(values: object) -> bool:
    return isinstance(values, DiskArray)


def kept_like(original: NDArray[Any], derived: NDArray[Any]) -> NDArray[Any]:
    """What is derived from a long column on disk goes to disk too."""
    long = on_disk(original) and derived.nbytes >= _LEAST_MAPPED_BYTES
    return ScratchFile().store(derived) if long else derived


def shortened(values: NDArray[Any], length: int) -> NDArray[Any]:
    """The first values, which stay where they are."""
    if isinstance(stored := cast(object, values), DiskArray):
        return cast(NDArray[Any], DiskArray(stored._file, stored._start, length, stored.dtype))
    return values[:length]


def _discard(file: Any) -> None:
    # Closing tries once more to write what a full disk refused.
    with suppress(OSError):
        file.close()
