"""The two exceptions that gdviz raises on purpose."""

from collections.abc import Iterator
from contextlib import contextmanager


class GdvizError(ValueError):
    """Bad input. The message names the cause and a remedy, and is fit to show as it is."""


class Cancelled(Exception):
    """Raised by a progress callback to abandon the work that called it."""


@contextmanager
def needing_qt() -> Iterator[None]:
    """Around an import of the window."""
    try:
        yield
    except ImportError as error:
        raise GdvizError(
            f"Qt cannot be loaded: {error}. On Linux, install the libraries that the README lists. "
            "gdviz fit needs none of them."
        ) from error
