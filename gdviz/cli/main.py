"""The entry point: runs a command, and turns whatever goes wrong into a message and a status."""

import sys
from collections.abc import Callable, Sequence
from functools import partial

from gdviz.cli.capped import require_enough, watched
from gdviz.cli.terminal import prepare_streams, showing_afterwards, tell
from gdviz.support import address_space, limits
from gdviz.support.errors import GdvizError

_FAULT = 1
_BAD_INPUT = 2
_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    prepare_streams()
    if arguments is not None:
        return _reported(partial(_run, arguments))
    return _reported(partial(_run_as_process, sys.argv[1:]))


def _run_as_process(arguments: Sequence[str]) -> int:
    require_enough(window=False)
    if address_space.cap() is None:
        return _run(arguments)
    return watched(partial(_reported, partial(_run, arguments)))


def _run(arguments: Sequence[str]) -> int:
    from gdviz.cli.arguments import parse

    with showing_afterwards():
        given = parse(arguments)
    return int(given.run(given))


def _reported(command: Callable[[], int]) -> int:
    try:
        return command()
    except GdvizError as error:
        tell(str(error))
    except KeyboardInterrupt:
        tell("Interrupted.")
        return _INTERRUPTED
    except SystemExit:
        raise
    # polars' panics are no Exception.
    except BaseException as error:
        if limits.is_for_lack_of_memory(error):
            cap = address_space.cap()
            under = f" in the {cap // 2**20:,} MB that ulimit -v allows" if cap else ""
            tell(f"There is not enough memory{under}. Use fewer rows, columns or terms.")
            return _BAD_INPUT
        if sys.flags.dev_mode:
            raise
        tell(f"Unexpected {type(error).__name__}: {error}. Set PYTHONDEVMODE=1 to see where.")
        return _FAULT
    return _BAD_INPUT
