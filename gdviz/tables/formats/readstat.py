"""pyreadstat in a process of its own: a damaged file can crash it, and it cannot be cancelled."""

import io
import pickle
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial

import polars as pl

from gdviz.support.errors import GdvizError
from gdviz.support.limits import require_memory
from gdviz.support.progress import Progress

Labels = dict[object, str]

# The library holds each cell as a Python object on the way.
_BYTES_PER_CELL = 48


def read_stat(
    data: bytes, name: str, reader: str, encoding: str | None, progress: Progress
) -> tuple[pl.DataFrame, dict[str, Labels]]:
    """The cells, null where the file declares a code missing, and the columns' value labels."""
    command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
    with (
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe) as child,
        ThreadPoolExecutor(1) as pool,
    ):
        try:
            answer = pool.submit(child.communicate, pickle.dumps((data, name, reader, encoding)))
            while not wait([answer], 0.1).done:
                progress("Reading", 0.0)
        finally:
            child.kill()
    output, errors = answer.result()
    if child.returncode:
        cause = errors.decode(errors="replace").strip().rpartition("\n")[2].split(": ", 1)[-1]
        raise GdvizError(
            f"{name} cannot be read as an SPSS or Stata file ({cause[:200] or 'it is damaged'}). "
            "Get a whole copy, or save it again as CSV."
        )
    result: tuple[pl.DataFrame, dict[str, Labels]] | GdvizError = pickle.loads(output)
    if isinstance(result, GdvizError):
        raise result
    return result


def _read(data: bytes, name: str, reader: str, encoding: str | None) -> object:
    import pyreadstat

    read = partial(getattr(pyreadstat, reader), encoding=encoding, output_format="polars")
    _, about = read(io.BytesIO(data), metadataonly=True)
    cells = (about.number_rows or 0) * about.number_columns
    try:
        require_memory(_BYTES_PER_CELL * cells, name, "Use fewer rows or columns.")
    except GdvizError as error:
        return error
    # The library knows only the commonest of Stata's ways to show a date.
    shown = [*filter(None, about.original_variable_types.values())]
    frame, about = read(
        io.BytesIO(data),
        extra_date_formats=[form for form in shown if re.match("%-?t?d", form)],
        extra_datetime_formats=[form for form in shown if re.match("%-?t[cC]", form)],
    )
    return frame, about.variable_value_labels


if __name__ == "__main__":
    pickle.dump(_read(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
