"""Round numbers along an axis, labelled with as many digits as tell them apart."""

import math
from collections.abc import Sequence

import numpy as np

from gdviz.core.arrays import Vector
from gdviz.support.words import figure


def tick_labels(numbers: Sequence[float]) -> list[str]:
    for digits in range(2, 17):
        if all(math.isclose(float(f"{x:.{digits}g}"), x, rel_tol=1e-13) for x in numbers):
            break
    return [figure(number, max(digits, 3)) for number in numbers]


def round_ticks(low: float, high: float, least: float) -> Vector:
    unit = 10.0 ** math.floor(math.log10(max(least, 1e-300)))
    spacing = next(unit * step for step in (1, 2, 5, 10, 20) if unit * step >= least * 0.999)
    return multiples(low, high, spacing)


def multiples(low: float, high: float, spacing: float) -> Vector:
    first = math.ceil(low / spacing)
    count = min(math.floor(high / spacing) - first + 1, 50)
    return (float(first) + np.arange(count, dtype=float)) * spacing
