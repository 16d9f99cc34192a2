"""Reading gdviz's own JSON documents, which are data only and trusted in nothing."""

from typing import TypeVar

import msgspec

from gdviz.support.errors import GdvizError
from gdviz.support.limits import MAX_DOCUMENT_BYTES

Document = TypeVar("Document")


class _Header(msgspec.Struct):
    format: str = ""
    version: int = 0


def decode(data: bytes, schema: type[Document], kind: str, newest: int, name: str) -> Document:
    """Parse and validate a `gdviz-<kind>` document of a version up to `newest`."""
    if len(data) > MAX_DOCUMENT_BYTES:
        raise GdvizError(f"{name} is over the limit of {MAX_DOCUMENT_BYTES >> 20} MB for a {kind}.")
    try:
        header = msgspec.json.decode(data, type=_Header)
        if header.format != f"gdviz-{kind}" or header.version < 1:
            raise GdvizError(f"{name} is not a gdviz {kind}. Choose a {kind} that gdviz saved.")
        if header.version > newest:
            raise GdvizError(
                f"{name} is from a newer gdviz (format version {header.version}; this one reads up "
                f"to {newest}). Upgrade gdviz to open it."
            )
        return msgspec.json.decode(data, type=schema)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise damaged(name, kind, str(error)) from error


def damaged(name: str, kind: str, detail: str) -> GdvizError:
    return GdvizError(
        f"{name} is damaged or is no gdviz {kind} ({detail}). Use another copy, or save it again."
    )
