"""Standard output and standard error, whatever they are connected to."""

import codecs
import errno
import io
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress

import msgspec

from gdviz.support.errors import GdvizError
from gdviz.support.printing import printable
from gdviz.support.progress import Progress, silent

_IN_ASCII = str.maketrans(
    {"α": "alpha", "β": "beta", "θ": "theta", "λ": "lambda", "σ": "sigma", "²": "^2", "−": "-"}
    | {"“": '"', "”": '"', "…": "..."}
)


def prepare_streams() -> None:
    codecs.register_error("gdviz", _spelled_out)
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:
            # Windows starts a program that has no console without them.
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="gdviz")
    if isinstance(raw := getattr(sys.stdout, "buffer", None), io.FileIO):
        # Under PYTHONUNBUFFERED a write may stop short without an error. A buffer finishes it.
        buffer = io.BufferedWriter(io.FileIO(raw.fileno(), "w", closefd=False))
        sys.stdout = io.TextIOWrapper(buffer, sys.stdout.encoding, "gdviz")


def tell(message: str) -> None:
    """On standard error and on one line, where a script can search it."""
    with suppress(OSError):
        print(f"gdviz: {printable(message)}", file=sys.stderr)


@contextmanager
def writing_output() -> Iterator[None]:
    """A reader that hangs up has what it wanted, so the command goes on to its own status."""
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        # Python flushes once more as it exits, which would fail aloud.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        closed_on_windows = sys.platform == "win32" and error.errno == errno.EINVAL
        if not (isinstance(error, BrokenPipeError) or closed_on_windows):
            raise GdvizError(f"Cannot write the output: {error.strerror}.") from error


def show(text: str) -> None:
    with writing_output():
        print(text)


@contextmanager
def showing_afterwards() -> Iterator[None]:
    """Hold back what is printed, for code that ignores a failed write, as argparse does."""
    printed = io.StringIO()
    try:
        with redirect_stdout(printed):
            yield
    finally:
        with writing_output():
            sys.stdout.write(printed.getvalue())


def as_json(facts: object) -> str:
    """Strict, with null for what is not finite, and in ASCII, which every encoding shares."""
    return json.dumps(msgspec.json.decode(msgspec.json.encode(facts)), indent=2)


@contextmanager
def progress_bar(shown: bool = True) -> Iterator[Progress]:
    """Shown on a terminal only, and only once the work has taken a moment."""
    if not (shown and sys.stderr.isatty()):
        yield silent
        return
    from tqdm import tqdm

    layout = "{desc:<24} {percentage:3.0f}% {bar} {elapsed}"
    with tqdm(total=1.0, bar_format=layout, delay=0.3, leave=False, miniters=0) as bar:

        def advance(stage: str, share: float) -> None:
            bar.set_description_str(stage, refresh=False)
            # Each stage starts again from nothing, and tqdm only draws steps forward.
            bar.n, bar.last_print_n = min(share, 1.0), 0
            bar.update(0)

        yield advance


def _spelled_out(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    text = error.object[error.start : error.end].translate(_IN_ASCII)
    return text.encode("ascii", "backslashreplace").decode(), error.end
