"""Counts, lists and numbers as they are written in messages."""

import math
from collections.abc import Sequence

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def counted(count: int, noun: str) -> str:
    """`1 row`, `1,200 rows`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], most: int = 8) -> str:
    """`a, b and c`, or `a, b and 40 more`."""
    if len(names) > most:
        return f"{', '.join(names[:most])} and {len(names) - most:,} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def figure(value: float, digits: int = 4) -> str:
    """A number to `digits` significant digits, with an exponent only where it is needed."""
    if 10**digits <= abs(round(value, 0)) < 1e9:
        return f"{value:,.0f}"
    return f"{value + 0.0:.{digits}g}".replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")


def in_gigabytes(size: float) -> str:
    return f"{size / 2**30:.{1 if size >= 2**30 else 2}f} GB"


def readable(value: float, resolution: float) -> str:
    """With thousands set off, and without digits that are finer than `resolution`."""
    decimals = decimals_for(resolution)
    if decimals is None or not abs(value) < 1e15:
        return figure(value, 7)
    return f"{round(value, decimals) + 0.0:,.{decimals}f}"


def decimals_for(resolution: float) -> int | None:
    """None if it is too fine to write out."""
    return max(-math.floor(math.log10(resolution)), 0) if 1e-7 < resolution < math.inf else None


def chance(p: float) -> str:
    """A p-value."""
    return "<1e-99" if p < 1e-99 else figure(p, 2)


def power_of_ten(exponent: int) -> str:
    if -3 <= exponent <= 4:
        return f"{10.0**exponent:,g}"
    return f"10{str(exponent).translate(_SUPERSCRIPTS)}"
