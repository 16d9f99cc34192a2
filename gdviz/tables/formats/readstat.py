"""pyreadstat in a process of its own: a damaged file can crash it, and it cannot be cancelled."""

import io
import json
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
    command = [sys.executable, "-P", "-m", __name__, json.dumps([name, reader, encoding])]
    pipe = subprocess.PIPE
    with (
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe) as child,
        ThreadPoolExecutor(1) as pool,
    ):
        try:
            answer = pool.submit(child.communicate, data)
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
    line, _, cells = output.partition(b"\n")
    if isinstance(said := json.loads(line), str):
        raise GdvizError(said)
    return pl.read_ipc(cells), {column: dict(labels) for column, labels in said.items()}


def _read(data: bytes, name: str, reader: str, encoding: str | None) -> bytes:
    """A line of JSON, with the labels or a refusal, and then the cells in Arrow's format."""
    import pyreadstat

    read = partial(getattr(pyreadstat, reader), encoding=encoding, output_format="polars")
    _, about = read(io.BytesIO(data), metadataonly=True)
    cells = (about.number_rows or 0) * about.number_columns
    try:
        require_memory(_BYTES_PER_CELL * cells, name, "Use fewer rows or columns.")
    except GdvizError as error:
        return json.dumps(str(error)).encode()
    # The library knows only the commonest of Stata's ways to show a date.
    shown = [*filter(None, about.original_variable_types.values())]
    frame, about = read(
        io.BytesIO(data),
        extra_date_formats=[form for form in shown if re.match("%-?t?d", form)],
        extra_datetime_formats=[form for form in shown if re.match("%-?t[cC]", form)],
    )
    labels = {column: [*each.items()] for column, each in about.variable_value_labels.items()}
    frame.write_ipc(packed := io.BytesIO())
    return json.dumps(labels).encode() + b"\n" + packed.getvalue()


if __name__ == "__main__":
    sys.stdout.buffer.write(_read(sys.stdin.buffer.read(), *json.loads(sys.argv[1])))
