"""The entry point: runs a command, and turns whatever goes wrong into a message and a status."""

import sys
from collections.abc import Sequence

from gdviz.cli.terminal import prepare_streams, showing_afterwards, tell
from gdviz.support.errors import GdvizError

_FAULT = 1
_BAD_INPUT = 2
_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    prepare_streams()
    try:
        from gdviz.cli.arguments import parse

        with showing_afterwards():
            given = parse(sys.argv[1:] if arguments is None else arguments)
        return int(given.run(given))
    except GdvizError as error:
        tell(str(error))
    except MemoryError:
        tell("There is not enough memory. Use fewer rows, columns or terms.")
    except KeyboardInterrupt:
        tell("Interrupted.")
        return _INTERRUPTED
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        tell(f"Unexpected {type(error).__name__}: {error}. Set PYTHONDEVMODE=1 to see where.")
        return _FAULT
    return _BAD_INPUT
