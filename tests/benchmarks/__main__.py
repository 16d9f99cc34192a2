"""Times gdviz beside its peers on synthetic tables, and prints a Markdown table.

A ratio is the peer's reading over gdviz's, so under 1× gdviz is behind.
"""

import argparse
import os
import platform
import tempfile
from importlib.metadata import version
from pathlib import Path

from gdviz.support.words import figure
from tests.benchmarks.job import best_of
from tests.benchmarks.registry import JOBS
from tests.benchmarks.shapes import SHAPES, Shape

_COLUMNS = ["job", "interface", "shape", "gdviz", "peer", "peer's", "ratio"]
_PACKAGES = ["numpy", "polars", "pandas", "scikit-learn", "glum"]


def main():
    options = _options()
    print(_line(_COLUMNS), "|" + "---|" * len(_COLUMNS), sep="\n")
    with tempfile.TemporaryDirectory() as folder:
        for shape_name in options.shapes:
            rows, features = SHAPES[shape_name]
            if options.quick and rows > 1000:
                rows //= 10
            shape = Shape(shape_name, rows, features, Path(folder))
            for name in options.jobs:
                if shape_name in JOBS[name].shapes and JOBS[name].interface in options.interfaces:
                    print(_line(_measure(name, shape, options.quick)), flush=True)
    packages = ", ".join(f"{package} {version(package)}" for package in _PACKAGES)
    machine = f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}"
    print(f"\n{machine}, Python {platform.python_version()}, {packages}")


def _options():
    parser = argparse.ArgumentParser("python -m tests.benchmarks", description=__doc__)
    usual = [name for name, job in JOBS.items() if job.by_default]
    others = ", ".join(name for name in JOBS if name not in usual)
    parser.add_argument(
        "--jobs", nargs="+", choices=JOBS, default=usual, help=f"default: all but {others}"
    )
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=[*SHAPES])
    interfaces = sorted({job.interface for job in JOBS.values()})
    parser.add_argument("--interfaces", nargs="+", choices=interfaces, default=interfaces)
    parser.add_argument("--quick", action="store_true", help="a tenth of the rows")
    return parser.parse_args()


def _measure(name, shape, quick):
    job = JOBS[name]
    contest = job.contest(shape)
    ours, result = best_of(contest.ours, quick)
    peers = {peer: best_of(contender, quick) for peer, contender in contest.peers.items()}
    peer = min(peers, key=lambda peer: peers[peer][0])
    theirs, their_result = peers[peer]
    ratio = f"{figure(theirs.value / ours.value, 3)}×"
    if not contest.agree(result, their_result):
        ratio = "**the answers differ**"
    return [name, job.interface, str(shape), _shown(ours), peer, _shown(theirs), ratio]


def _shown(reading):
    value, unit = reading
    if unit == "s" and value < 1:
        value, unit = 1000 * value, "ms"
    return f"{figure(value, 3)} {unit}"


def _line(cells):
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    main()
