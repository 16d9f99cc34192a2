"""The entry point: runs a command, and turns whatever goes wrong into a message and a status."""

import os
import sys
from collections.abc import Sequence

from gdviz.cli import terminal
from gdviz.cli.arguments import parse
from gdviz.support.errors import GdvizError

_BAD_INPUT = 2
_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    terminal.prepare_streams()
    try:
        try:
            given = parse(sys.argv[1:] if arguments is None else arguments)
            return int(given.run(given))
        finally:
            sys.stdout.flush()
    except GdvizError as error:
        terminal.tell(str(error))
    except MemoryError:
        terminal.tell("There is not enough memory. Use fewer rows, columns or terms.")
    except KeyboardInterrupt:
        terminal.tell("Interrupted.")
        return _INTERRUPTED
    except OSError as error:
        # Python flushes once more as it exits, which would fail aloud.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return 0
        terminal.tell(f"Cannot write the output: {error.strerror or error}.")
    return _BAD_INPUT
