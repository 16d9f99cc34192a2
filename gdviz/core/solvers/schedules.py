"""How α shrinks over a run. A line here puts a schedule in the menus, in --help and the tests."""

from collections.abc import Callable
from typing import NamedTuple


class Schedule(NamedTuple):
    label: str
    formula: str
    """What stands for α."""
    share: Callable[[float, float, int], float]
    """Of α, from the number of steps so far, the decay and the iteration limit."""
    options: tuple[str, ...] = ()
    """The solver options that it reads."""


SCHEDULES = {
    "constant": Schedule("Constant", "α", lambda t, decay, limit: 1.0),
    "inverse": Schedule(
        "Inverse time", "α/(1 + decay·t)", lambda t, decay, limit: 1 / (1 + decay * t), ("decay",)
    ),
}
