"""How `gdviz fit` grows, in time and in memory, from a table to one ten times as long."""

import shutil
import sys

from tests.benchmarks.commands import GDVIZ, compile_both_sides, process
from tests.benchmarks.job import Contest, Reading

_TIMES = 10
# A child's peak counts its parent's memory at the fork, so a small process stands in between.
_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(peak if sys.platform == "darwin" else peak * 1024)
"""


def time_growth(shape):
    compile_both_sides(shape.folder)
    return Contest(
        process(shape, GDVIZ, "fit", _longer(shape)),
        {"gdviz, on a tenth of the rows": process(shape, GDVIZ, "fit", shape.csv)},
    )


def peak_memory(shape):
    peak = process(shape, sys.executable, "-c", _PEAK, GDVIZ, "fit", _longer(shape))
    numbers = 8 * _TIMES * shape.rows * (shape.features + 1)
    return Contest(
        lambda: Reading(int(peak()) / 1e9, "GB"),
        {"the numbers as float64": lambda: Reading(numbers / 1e9, "GB")},
    )


def _longer(shape):
    path = shape.csv.with_suffix(".longer.csv")
    if not path.exists():
        with path.open("wb") as longer:
            for index in range(_TIMES):
                with shape.csv.open("rb") as source:
                    if index:
                        source.readline()
                    shutil.copyfileobj(source, longer)
    return path
