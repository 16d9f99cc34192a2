"""What a benchmark job is, and how its contenders are timed."""

from collections.abc import Callable, Mapping, Sequence
from time import perf_counter
from typing import Any, NamedTuple

from tests.benchmarks.shapes import Shape

_SECONDS_PER_CONTENDER = 1.0
_MOST_SECONDS, _LONG_ENOUGH_ONCE = 3.0, 8.0
_FEWEST_RUNS, _MOST_RUNS = 3, 100


class Reading(NamedTuple):
    """A contender may return one to say what to count, in place of the time that its call took."""

    value: float
    unit: str = "s"


class Contest(NamedTuple):
    ours: Callable[[], Any]
    peers: Mapping[str, Callable[[], Any]]
    """The fastest one is reported."""
    agree: Callable[[Any, Any], bool] = lambda ours, theirs: True
    """Whether our result is as good as a peer's. Speed counts for nothing otherwise."""


class Job(NamedTuple):
    interface: str
    contest: Callable[[Shape], Contest]
    """Does the set-up that is not timed."""
    shapes: Sequence[str]
    by_default: bool = True


def best_of(contender, quick):
    """The least reading of several runs, and the last result. A slow contender runs once."""
    readings, spent = [], 0.0
    while True:
        started = perf_counter()
        result = contender()
        seconds = perf_counter() - started
        readings.append(result if isinstance(result, Reading) else Reading(seconds))
        spent += seconds
        enough = len(readings) >= _FEWEST_RUNS and (quick or spent > _SECONDS_PER_CONTENDER)
        # A first run may have been slowed by imports or by other work, so it seldom stands alone.
        tired = spent > (_MOST_SECONDS if len(readings) > 1 else _LONG_ENOUGH_ONCE)
        if enough or tired or len(readings) == _MOST_RUNS:
            return min(readings), result
