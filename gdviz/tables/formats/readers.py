"""What text files and worksheets have in common: records at the top, frames below."""

import re
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import Protocol

import polars as pl

from gdviz.support.errors import GdvizError
from gdviz.support.limits import require_memory
from gdviz.tables.formats.blocks import ParsePlan, parse_block
from gdviz.tables.formats.records import Record, records
from gdviz.tables.formats.sniffing import sniff
from gdviz.tables.formats.sources import TextStream
from gdviz.tables.options import ReadOptions

HEAD_LINES = 250

Frames = Generator[tuple[pl.DataFrame, float], None, None]
"""Batches of rows, each with the share read so far."""

_BLOCKS_AHEAD = 2
_COPIES_TO_PARSE = 20
_HEAD_BYTES = 2**17
_MIN_HEAD_LINES = 12
_DOCUMENT = re.compile(r'(?i)\s*(?:\[?\s*\{\s*"[^"]*"\s*:|<(?:\?xml|!doctype|html|table)\b)')
_LINE = re.compile(rb"[^\r\n]*+(?:\r{0,2}\n|\r)|[^\r\n]+")


class CellReader(Protocol):
    head: list[Record]
    sheets: tuple[str, ...]

    def start_at(self, line: int, notes: list[str]) -> None:
        """Say, once, where the data starts."""

    def shows_percentages(self, column: int) -> bool | None:
        """Whether the column stores as 0.1 what it shows as 10%. None if that is unknown."""

    def decided(self) -> ReadOptions:
        """The encoding, separator and sheet, as far as they apply."""

    def frames(self, plan: ParsePlan, as_text: bool) -> Frames:
        """The rows of data."""


class TextReader:
    sheets: tuple[str, ...] = ()

    def __init__(self, text: TextStream, options: ReadOptions, notes: list[str]) -> None:
        self._text, source = text, text.source
        skipped = max((options.header_row or 0) - 1, 0)
        lines = list(self._first_lines(skipped))
        if not any(line.strip() for line in lines):
            raise GdvizError(f"{source.name} is empty. Choose a table with rows of data.")
        if _DOCUMENT.match("".join(lines[:3])):
            raise GdvizError(f"{source.name} holds JSON, XML or a web page. Save its table as CSV.")
        self._dialect = sniff(lines[skipped:] or lines, options.separator, notes)
        self.head = [
            record._replace(as_prose=self._dialect.is_prose(lines[record.line]))
            for record in records(lines, self._dialect)
        ]

    def start_at(self, line: int, notes: list[str]) -> None:
        self._first_line = line

    def shows_percentages(self, column: int) -> bool | None:
        return False

    def decided(self) -> ReadOptions:
        return ReadOptions(encoding=self._text.encoding, separator=self._dialect.separator)

    def frames(self, plan: ParsePlan, as_text: bool) -> Frames:
        def parsed(block: bytes, share: float) -> tuple[pl.DataFrame, float]:
            return parse_block(block, self._dialect, plan, as_text), share

        # The next blocks are parsed while the caller stores this one.
        with ThreadPoolExecutor(_BLOCKS_AHEAD) as pool:
            waiting: deque[Future[tuple[pl.DataFrame, float]]] = deque()
            for block, share in self._blocks_from(self._first_line):
                if share < 1:
                    # polars ends the process if it runs out.
                    require_memory(_COPIES_TO_PARSE * len(block), "Reading", "Allow more memory.")
                waiting.append(pool.submit(parsed, block, share))
                if len(waiting) > _BLOCKS_AHEAD:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()

    def _blocks_from(self, first_line: int) -> Iterator[tuple[bytes, float]]:
        for block, share in self._text.blocks():
            start = 0
            for line in islice(_LINE.finditer(block), first_line):
                start, first_line = line.end(), first_line - 1
            block = block[start:]
            if share == 1 and block.endswith((b"\n\n", b"\n\r\n", b"\x1a")):
                block = block.rstrip(b"\r\n\x1a") + b"\n"
            if block:
                yield block, share

    def _first_lines(self, skipped: int) -> Iterator[str]:
        """Enough lines to see past any comments and titles, and few enough to be quick."""
        lines = (line[0] for block, _ in self._text.blocks() for line in _LINE.finditer(block))
        count = size = 0
        for line in islice(lines, min(skipped, 10**6) + 20 * HEAD_LINES):
            yield line.decode()
            skipped -= 1
            if skipped < 0 and line.strip() and not line.startswith(b"#"):
                count, size = count + 1, size + len(line)
            if count >= HEAD_LINES or (count >= _MIN_HEAD_LINES and size > _HEAD_BYTES):
                return
