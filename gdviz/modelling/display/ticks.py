"""Round numbers along an axis, labelled with as many digits as tell them apart."""

import math
from collections.abc import Sequence
from typing import Any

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


def written_number(value: float, digits: int = 6) -> str:
    """With separators from 10,000 up, so that a year has none."""
    return f"{value:,.{digits}g}" if 1e4 <= abs(value) < 10**digits - 1 else figure(value, digits)


def span(values: Any, margin: float = 0.0) -> tuple[float, float]:
    """From the least finite one to the greatest, with some width even if they are all the same."""
    values = np.asarray(values, float)
    finite = np.isfinite(values)
    values = values if finite.all() else values[finite]
    ends = (values.min(), values.max()) if values.size else (0.0, 1.0)
    low, high = np.clip(ends, -1e150, 1e150).tolist()
    if high - low <= 1e-13 * abs(high) + 1e-300:
        room = 0.05 * abs(high) if abs(high) > 1e-290 else 0.5
        return low - room, high + room
    return low - margin * (high - low), high + margin * (high - low)
