"""Reading gdviz's own JSON documents, which are data only and trusted in nothing."""

import codecs
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import msgspec
import numpy as np

from gdviz.support.errors import GdvizError
from gdviz.support.limits import MAX_DOCUMENT_BYTES, MAX_NESTING

Document = TypeVar("Document")
Upgrade = Callable[[Any], Any]

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?')
_NESTED = (dict, list, tuple)
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))


class _Header(msgspec.Struct):
    format: str = ""
    version: int = 0


def decode(
    data: bytes,
    schema: type[Document],
    kind: str,
    upgrades: Sequence[Upgrade],
    name: str,
    required: Callable[[Document], Any] = msgspec.to_builtins,
) -> tuple[Document, int]:
    """A validated `gdviz-<kind>` document in the newest version, and the version it was stored in.

    `upgrades` take each version to the next, from version 1 on. `required` gives the fields that
    must have been stored.
    """
    newest = len(upgrades) + 1
    if len(data) > MAX_DOCUMENT_BYTES:
        raise GdvizError(f"{name} is over the limit of {MAX_DOCUMENT_BYTES >> 20} MB for a {kind}.")
    data = data.removeprefix(codecs.BOM_UTF8)
    if data.lstrip().startswith((b"{", b"[")) and _depth(data) > MAX_NESTING:
        raise damaged(name, kind, f"it is nested deeper than the limit of {MAX_NESTING}")
    try:
        header = msgspec.json.decode(data, type=_Header)
        if header.format != f"gdviz-{kind}" or header.version < 1:
            raise GdvizError(f"{name} is not a gdviz {kind}. Choose a {kind} that gdviz saved.")
        if header.version > newest:
            raise GdvizError(
                f"{name} is from a newer gdviz (format version {header.version}; this one reads up "
                f"to {newest}). Upgrade gdviz to open it."
            )
        stored = msgspec.json.decode(data)
        for upgrade in upgrades[header.version - 1 :]:
            stored = upgrade(stored)
        document = msgspec.convert(stored | {"version": newest}, schema)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise damaged(name, kind, str(error)) from error
    if absent := next(_absent(stored, required(document)), None):
        raise damaged(name, kind, f"it lacks the field {absent}")
    return document, header.version


def _absent(stored: Any, decoded: Any) -> Iterator[str]:
    """The fields that decoding gave a default, which need not be what the file's writer meant."""
    if isinstance(decoded, dict):
        for field, value in decoded.items():
            if field not in stored:
                yield field
            elif isinstance(value, _NESTED):
                yield from _absent(stored[field], value)
    elif isinstance(decoded, list | tuple):
        for pair in zip(stored, decoded, strict=True):
            yield from _absent(*pair)


def _depth(data: bytes) -> int:
    brackets = np.frombuffer(_STRING.sub(b"", data).translate(None, _NOT_BRACKETS), np.uint8)
    opens = (brackets == ord("[")) | (brackets == ord("{"))
    return int((2 * opens.view(np.int8) - 1).cumsum(dtype=np.int32).max(initial=0))


def damaged(name: str, kind: str, detail: str) -> GdvizError:
    return GdvizError(
        f"{name} is damaged or is no gdviz {kind} ({detail[:200]}). "
        "Use another copy, or save it again."
    )
