"""How α shrinks over a run. A line here puts a schedule in the menus, in --help and the tests."""

import math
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
    latex: str = ""
    """The formula, to typeset."""


SCHEDULES = {
    "constant": Schedule("Constant", "α", lambda t, decay, limit: 1.0, latex=r"\alpha"),
    "inverse": Schedule(
        "Inverse time",
        "α/(1 + decay·t)",
        lambda t, decay, limit: 1 / (1 + decay * t),
        ("decay",),
        r"\frac{\alpha}{1 + \mathrm{decay}\cdot t}",
    ),
    "step": Schedule(
        "Step (halving)",
        "α/2^⌊decay·t⌋",
        lambda t, decay, limit: 0.5 ** math.floor(decay * t),
        ("decay",),
        r"\frac{\alpha}{2^{\lfloor \mathrm{decay}\cdot t \rfloor}}",
    ),
    "cosine": Schedule(
        "Cosine",
        "α·cos²(π·t/(2·limit))",
        lambda t, decay, limit: math.cos(math.pi / 2 * t / max(limit, t, 1)) ** 2,
        latex=r"\alpha \cos^2\frac{\pi t}{2\cdot\mathrm{limit}}",
    ),
}
