"""A column of cells that is too large to hold, and is worked on a piece at a time."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from gdviz.support import limits
from gdviz.support.scratch import ScratchFile

if TYPE_CHECKING:
    import polars as pl

_SAMPLE = 100_000


class Piece(NamedTuple):
    rows: int
    size: int
    """In bytes, once it is loaded."""
    load: Callable[[], pl.Series]


def stored_piece(cells: pl.Series, file: ScratchFile) -> Piece:
    cells.alias("").to_frame().write_ipc(packed := io.BytesIO())
    stored = file.store(np.frombuffer(packed.getbuffer(), np.uint8))
    return Piece(len(cells), size_of(cells), partial(_unpacked, stored))


def size_of(cells: pl.Series | pl.DataFrame) -> int:
    """polars leaves out the 16 bytes that say where each string is."""
    import polars as pl

    types = [cells.dtype] if isinstance(cells, pl.Series) else cells.dtypes
    return int(cells.estimated_size()) + 16 * len(cells) * sum(
        isinstance(x, pl.String) for x in types
    )


def _unpacked(stored: NDArray[np.uint8]) -> pl.Series:
    import polars as pl

    return pl.read_ipc(stored[:].tobytes()).to_series()


class DiskSeries:
    """Stands in for a polars Series. What it has no method for loads the whole, if that fits."""

    def __init__(self, pieces: Sequence[Piece], dtype: pl.DataType, file: ScratchFile) -> None:
        self.dtype, self.file, self.size = dtype, file, sum(piece.size for piece in pieces)
        self._pieces, self._starts = pieces, np.cumsum([0, *(piece.rows for piece in pieces)])
        self.shape = (len(self),)

    def __len__(self) -> int:
        return int(self._starts[-1])

    def __getitem__(self, row: int) -> Any:
        return self.gather([row])[0]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.whole(), name)

    def whole(self) -> pl.Series:
        import polars as pl

        # polars ends the process when it runs out, so there must be room for what comes next too.
        limits.require_memory(3 * self.size, "A whole column", "Use fewer rows, or leave it out.")
        return pl.concat(self.pieces())

    def pieces(self) -> Iterator[pl.Series]:
        return (piece.load() for piece in self._pieces)

    def mapped(self, change: Callable[[pl.Series], pl.Series]) -> DiskSeries:
        """`change` is applied each time that a piece is loaded. It gives as many strings."""
        import polars as pl

        def load(piece: Piece) -> pl.Series:
            return change(piece.load())

        pieces = [piece._replace(load=partial(load, piece)) for piece in self._pieces]
        return DiskSeries(pieces, pl.String(), self.file)

    def array(self, parts: Iterable[NDArray[Any]], dtype: type) -> NDArray[Any]:
        """On disk, from a part for each piece."""
        found = self.file.empty(len(self), dtype)
        for start, part in zip(self._starts, parts, strict=False):
            found[start : start + len(part)] = part
        return found

    def gather(self, rows: Sequence[int] | NDArray[np.intp]) -> pl.Series:
        import polars as pl

        wanted, positions = np.unique(np.asarray(rows, np.intp), return_inverse=True)
        by_piece = np.split(wanted, np.searchsorted(wanted, self._starts[1:-1]))
        found = [
            # Through a list, since gathered strings would keep their whole piece in memory.
            pl.Series("", piece.load().gather(some - start).to_list(), self.dtype)
            for piece, start, some in zip(self._pieces, self._starts, by_piece, strict=False)
            if len(some)
        ]
        return pl.concat([pl.Series(dtype=self.dtype), *found]).gather(positions)

    def head(self, count: int) -> pl.Series:
        return self.gather(np.arange(min(count, len(self))))

    def sample(self) -> pl.Series:
        """Seeded, from all over, and in order."""
        rows = np.random.default_rng(0).integers(len(self), size=_SAMPLE)
        return self.gather(np.arange(len(self)) if len(self) <= _SAMPLE else np.unique(rows))

    def is_null(self) -> pl.Series:
        return flags(as_series(self), lambda cells: cells.is_null())

    def null_count(self) -> int:
        return sum(piece.null_count() for piece in self.pieces())

    def n_unique(self) -> int:
        hashes = np.concatenate([piece.unique().hash().to_numpy() for piece in self.pieces()])
        hashes.sort()
        return 1 + int(np.count_nonzero(hashes[1:] != hashes[:-1]))

    def distinct(self, most: int) -> pl.Series | None:
        """Without null. None if there are more than `most`."""
        import polars as pl

        found = set[str]()
        for piece in self.pieces():
            found.update(piece.drop_nulls().unique().to_list())
            if len(found) > most:
                return None
        return pl.Series(sorted(found), dtype=pl.String)


def as_series(cells: DiskSeries) -> pl.Series:
    """For the type checker."""
    return cast("pl.Series", cells)


def stored_series(pieces: Iterable[pl.Series], file: ScratchFile) -> pl.Series:
    """Of strings."""
    import polars as pl

    return as_series(DiskSeries([stored_piece(each, file) for each in pieces], pl.String(), file))


def pieces_of(cells: pl.Series | DiskSeries) -> Iterable[pl.Series]:
    return cells.pieces() if isinstance(cells, DiskSeries) else [cells]


def flags(cells: pl.Series, test: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """A test of each cell, wherever the cells are."""
    import polars as pl

    return pl.concat(map(test, pieces_of(cells)))
