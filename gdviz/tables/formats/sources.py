"""Where bytes come from, and how they become blocks of whole UTF-8 lines."""

import codecs
import gzip
import io
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import BinaryIO

import chardet
import numpy as np

from gdviz.support import limits
from gdviz.support.errors import GdvizError
from gdviz.support.progress import Progress

BLOCK_BYTES = 4 * 2**20

# Chunks that fit the processor's cache decode three times as fast as a whole block.
_CHUNKS_PER_BLOCK = 32
_LONGEST_LINE = 64 * 2**20
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")


@dataclass(frozen=True)
class ByteSource:
    name: str
    size: int
    open: Callable[[], BinaryIO]

    def start(self, count: int) -> bytes:
        with self.open() as stream:
            return stream.read(count)


def require_small_unpacked(name: str, size: float) -> None:
    if size > limits.MAX_UNPACKED_BYTES:
        raise GdvizError(
            f"{name} unpacks to more than the limit of {limits.MAX_UNPACKED_BYTES / 2**30:g} GB. "
            "Use a part of it."
        )


def _require_usual_packing(name: str, unpacked: int, packed: int) -> None:
    """Stops a decompression bomb long before the limit on size would."""
    if unpacked > max(limits.MAX_BYTES_AT_ANY_PACKING, limits.MAX_PACKING_RATIO * packed):
        raise GdvizError(
            f"{name} unpacks to more than {limits.MAX_BYTES_AT_ANY_PACKING / 2**30:g} GB, at more "
            f"than the limit of {limits.MAX_PACKING_RATIO} to 1. If you trust it, unpack it first."
        )


class TextStream:
    """A text file, packed or not, that can be read through more than once."""

    def __init__(self, source: ByteSource, encoding: str | None, progress: Progress) -> None:
        self.source = source
        self._packed = source.start(2) == b"\x1f\x8b"
        self._size, sample = self._survey(encoding is None, progress)
        self.encoding = self._detected_encoding(sample) if encoding is None else encoding

    def start(self) -> bytes:
        return next(self._decoded(), (b"", 0))[0]

    def blocks(self) -> Iterator[tuple[bytes, float]]:
        """Blocks that end where a record ends, each with the share of the file read so far."""
        ready, pending = None, b""
        chunks = self._decoded()
        while batch := list(islice(chunks, _CHUNKS_PER_BLOCK)):
            text, share = b"".join([pending, *(chunk for chunk, _ in batch)]), batch[-1][1]
            if b"\0" in text:
                raise GdvizError(
                    f"{self.source.name} is not a table in a format that gdviz reads: it holds "
                    "NUL bytes. If it is text in UTF-16, set the encoding to utf-16-le."
                )
            # Yield one block behind, so that the last one can include an unfinished line.
            if ready:
                yield ready
            end = _last_record_end(text)
            ready, pending = ((text[:end], min(share, 0.999)) if end else None), text[end:]
            if len(pending) > _LONGEST_LINE:
                raise long_cell_error()
        yield (ready[0] + pending if ready else pending), 1.0

    def _survey(self, sampled: bool, progress: Progress) -> tuple[int, bytes]:
        """The unpacked size and, if `sampled`, the first chunk with letters beyond ASCII.

        Only such letters tell the encodings apart, however late the first one comes.
        """
        size, sample = self.source.size, b""
        for chunk, total in self._unpacked():
            progress("Reading", 0.0)
            if sampled and not sample and not chunk.isascii():
                sample = chunk
            if self._packed:
                size = total
            elif sample or not sampled:
                break
        return size, sample

    def _detected_encoding(self, sample: bytes) -> str:
        found = chardet.detect(sample, max_bytes=BLOCK_BYTES, include_encodings=_ENCODINGS)
        if found["encoding"] is None:
            raise GdvizError(
                f"{self.source.name} is binary, and not a workbook, Parquet, SPSS or Stata file. "
                "If it is text, set the encoding that it was saved in."
            )
        return found["encoding"].lower()

    def _decoded(self) -> Iterator[tuple[bytes, float]]:
        decoder = _decoder(self.encoding)
        try:
            for chunk, total in chain(self._unpacked(), [(b"", self._size)]):
                # Files that were joined end to end have byte-order marks in the middle.
                if text := decoder.decode(chunk, final=not chunk).replace("\ufeff", ""):
                    yield text.encode(), total / max(self._size, 1)
        except UnicodeError as error:
            raise GdvizError(
                f"{self.source.name} is binary, or is not all {self.encoding} text. If it is a "
                "table, set the encoding that it was saved in, or save it again as UTF-8."
            ) from error

    def _unpacked(self) -> Iterator[tuple[bytes, int]]:
        """Each chunk, and the count of bytes up to its end."""
        name, total, size = self.source.name, 0, BLOCK_BYTES // _CHUNKS_PER_BLOCK
        with self.source.open() as raw:
            stream: BinaryIO | io.BufferedIOBase
            stream = gzip.GzipFile(fileobj=raw) if self._packed else raw
            try:
                # A chunk runs on to its line's end, so that the detector sees whole letters.
                while chunk := stream.read(size) + stream.readline(size):
                    total += len(chunk)
                    if self._packed:
                        require_small_unpacked(name, total)
                        _require_usual_packing(name, total, raw.tell())
                    yield chunk, total
            except (EOFError, zlib.error, gzip.BadGzipFile) as error:
                raise GdvizError(f"{name} is damaged or cut short. Get a whole copy.") from error


def count_bytes(block: bytes | memoryview, sign: str) -> int:
    """Several times quicker than `bytes.count`, and other threads can run meanwhile."""
    codes, step = np.frombuffer(block, np.uint8), 2**18
    starts = range(0, len(codes), step)
    return sum(int(np.count_nonzero(codes[at : at + step] == ord(sign))) for at in starts)


def long_cell_error() -> GdvizError:
    return GdvizError(
        f"A cell is longer than the limit of {limits.MAX_CELL_CHARACTERS:,} characters. "
        "Shorten it, or check the separator and the quotes."
    )


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        "".encode(encoding)
    except (LookupError, ValueError) as error:
        raise GdvizError(
            f"“{encoding}” is not an encoding. Use a name such as utf-8, cp1250 or shift_jis."
        ) from error
    return codecs.getincrementaldecoder(encoding)()


def _last_record_end(text: bytes) -> int:
    """Just past the last line end outside quotes, or 0. Blank lines stay with what follows."""
    newline = b"\n" if b"\n" in text else b"\r"
    ending = text[-4096:]
    end = last = text.rfind(newline, 0, len(text) - len(ending) + len(ending.rstrip(b"\r\n")))
    if b'"' in text:
        inside = count_bytes(memoryview(text)[: max(end, 0)], '"') % 2
        while inside and end > max(last - limits.MAX_CELL_CHARACTERS, 0):
            quote = text.rfind(b'"', 0, end)
            start = text.rfind(newline, 0, quote)
            inside ^= text.count(b'"', max(start, 0), end) % 2
            end = start
        if end < last - limits.MAX_CELL_CHARACTERS or inside:
            # No cell is this long, so the quote is a stray one.
            end = last
    return end + 1
