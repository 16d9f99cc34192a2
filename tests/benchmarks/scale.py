"""How gdviz grows, in time and in memory, from a table to one ten times as long, or past memory."""

import operator
import shutil
import sys
from pathlib import Path

from tests.benchmarks.commands import GDVIZ, compile_both_sides, process
from tests.benchmarks.job import Contest, Reading

_TIMES, _TIMES_PAST_MEMORY = 10, 12
_CAPPED = "sh", "-c", 'ulimit -v 1464843 && exec "$@"', "sh"
"""1.5 GB."""
_WINDOW = """
import gdviz, sys
from pathlib import Path
sys.path.insert(0, sys.argv[2])
from tests.benchmarks.window import _app
app = _app(Path(sys.argv[1]).parent).open(Path(sys.argv[1])).train()
for name in app.window.tabs.names:
    app.tab(name)
print(app.run.outcome, app.run.final_cost)
"""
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


def capped_fit(shape):
    return _beside_uncapped(shape, GDVIZ, "fit", _longer(shape, _TIMES_PAST_MEMORY))


def capped_logistic(shape):
    return _beside_uncapped(shape, GDVIZ, "fit", _longer(shape, _TIMES_PAST_MEMORY, "two_classes"))


def capped_window(shape):
    """Open, train, and visit every tab."""
    table, root = _longer(shape, _TIMES_PAST_MEMORY), Path(__file__).parents[2]
    return _beside_uncapped(shape, sys.executable, "-c", _WINDOW, table, root)


def predict_memory(shape):
    model, out = shape.folder / "scale.json", shape.folder / "scale.csv"
    process(shape, GDVIZ, "fit", shape.csv, "--out", model)()

    def peak_on(table):
        command = GDVIZ, "predict", model, table, "--out", out
        peak = process(shape, sys.executable, "-c", _PEAK, *command)
        return lambda: Reading(int(peak()) / 1e9, "GB")

    longer = _longer(shape, _TIMES_PAST_MEMORY)
    return Contest(peak_on(longer), {"gdviz, on a twelfth of the rows": peak_on(shape.csv)})


def _beside_uncapped(shape, *command):
    compile_both_sides(shape.folder)
    uncapped = {"gdviz, with no cap": process(shape, *command)}
    return Contest(process(shape, *_CAPPED, *command), uncapped, operator.eq)


def _longer(shape, times=_TIMES, variant="frame"):
    short = shape.csv_of(variant)
    path = short.with_suffix(f".{times}.csv")
    if not path.exists():
        with path.open("wb") as longer:
            for index in range(times):
                with short.open("rb") as source:
                    if index:
                        source.readline()
                    shutil.copyfileobj(source, longer)
    return path
