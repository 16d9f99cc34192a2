"""Numbers such as −9999 that stand for a blank, told by how far they lie from all the others."""

from collections.abc import Collection, Iterable
from itertools import product

import numpy as np
from numpy.typing import NDArray

from gdviz.support.words import counted, listed
from gdviz.tables.table import Column

_NINES = {
    sign * float(precision(f"{'9' * whole}.{'9' * decimals}")): whole + decimals
    for whole, decimals, sign in product(range(1, 13), range(5), (1, -1))
    for precision in ((float, np.float32) if whole + decimals <= 7 else (float,))
    if whole > 1 or (decimals and sign < 0)
}
"""How many nines each has: 99, 999.9, -9.99."""
# Surveys and loggers have other codes beside the nines: 98, 7777, −7999.
_CODES = {*_NINES, -7, -8, -9} | {
    sign * int(digits)
    for length, sign in product(range(1, 9), (1, -1))
    for digits in (
        *(f"{'9' * length}{last}" for last in "678"),
        *(f"{first}{'9' * (length + 2)}" for first in range(1, 9)),
        *(digit * (length + 2) for digit in "78"),
    )
}
# How many times the largest other value one must be, to be asked about.
_NINES_RATIO, _FAR_RATIO = 1.5, 4
# Nothing between these is a code.
_BELOW, _ABOVE = -9, 96
_SAMPLE, _HEAD = 50, 2**15
_FEWEST_ROWS = 3


def find_codes(
    present: NDArray[np.float64], low: float, high: float, kept: Collection[float]
) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """The all-nines values that are surely codes, and the repeated values that may be."""
    suspects = [low] * (low <= _BELOW) + [high] * (high >= _ABOVE)
    if len(present) < _FEWEST_ROWS or not any(_may_be_code(present, x) for x in suspects):
        return (), ()
    values, counts = np.unique(present, return_counts=True)
    plain = np.flatnonzero(~np.isin(values, list(_CODES)))
    # What lies between two plain values is real. So is one at an end, unless it proves not to be.
    real = np.zeros(len(values), bool)
    if len(plain):
        real[plain[0] : plain[-1] + 1] = True
    elif not all(value in _NINES for value in values):
        return (), ()
    codes, doubtful = [], []
    ends = {0, len(values) - 1, *np.flatnonzero(~real).tolist()}
    # From the inside outward, since a value that is no code widens the range for the next.
    for at in sorted(ends, key=lambda at: abs(values[at])):
        real[at] = False
        value, count, others = float(values[at]), int(counts[at]), values[real]
        if float(written(value)) in kept:
            continue
        if _is_code(value, count, others):
            codes.append(value)
        elif _is_doubtful(value, count, others):
            doubtful.append(value)
        else:
            real[at] = True
    # A 32-bit 999.9 is another number than the 999.9 of a file that is scored later.
    return tuple(sorted({*codes, *(float(written(code)) for code in codes)})), tuple(doubtful)


def could_be_codes(extremes: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Of many columns' lowest and highest values, those that `find_codes` would look into."""
    round_enough = (np.modf(100 * extremes)[0] == 0) | np.isin(extremes, list(_NINES))
    return np.asarray(round_enough & ((extremes <= _BELOW) | (extremes >= _ABOVE)))


def written(value: float) -> str:
    """Without the digits that rounding to 32 bits adds."""
    single = abs(value) < 1e6 and float(np.float32(value)) == value
    return (str(np.float32(value)) if single else repr(float(value))).removesuffix(".0")


def notes_on_codes(columns: Collection[Column]) -> list[str]:
    """One for each code, however many columns have it."""
    return [
        f"{text} If it is a real value, keep it (--keep-values {code})."
        for code, text in certainties(columns).items()
    ] + [
        f"{text} It was kept. If it stands for a blank, read it as missing (--missing-values "
        f"{code}); if it is real, say so (--keep-values {code})."
        for code, text in doubts(columns).items()
    ]


def certainties(columns: Iterable[Column]) -> dict[str, str]:
    """A sentence on each code that was read as missing."""
    found: dict[str, dict[str, None]] = {}
    for column in columns:
        for code in column.missing_codes:
            found.setdefault(written(code), {})[column.name] = None
    return {
        code: f"In {listed([*names])}, {code} was read as a code for a missing value."
        for code, names in found.items()
    }


def doubts(columns: Iterable[Column]) -> dict[str, str]:
    """A sentence on each value that only the user can judge."""
    found: dict[str, dict[str, int]] = {}
    for column in columns:
        for code in column.doubtful_codes:
            found.setdefault(written(code), {})[column.name] = int((column.numbers == code).sum())
    return {
        code: f"{code} is in {counted(sum(counts.values()), 'cell')} of "
        f"{listed([*counts], most=4)}, far from all other values."
        for code, counts in found.items()
    }


def _may_be_code(present: NDArray[np.float64], extreme: float) -> bool:
    """Spares nearly every ordinary column the sort, and any further pass."""
    if not (is_nines := extreme in _NINES) and not (100 * extreme).is_integer():
        return False
    near = 1 / (_NINES_RATIO if is_nines else _FAR_RATIO)
    sample = present[:: len(present) // _SAMPLE + 1].tolist()
    if len(present) > _HEAD:
        # A long tail is seldom among a few values, but it shows in the first rows' extremes.
        sample += [present[:_HEAD].min(), present[:_HEAD].max()]
    if any(x / extreme > near and x != extreme and x not in _CODES for x in sample):
        return False
    return is_nines or bool(np.count_nonzero(present == extreme) > 1)


def _is_code(value: float, count: int, others: NDArray[np.float64]) -> bool:
    if value not in _NINES:
        return False
    # 99.99 among 4.99 and 19.99 is a price.
    some = others[:: len(others) // 100 + 1]
    if 2 * sum(written(other).endswith("99") for other in some) > len(some):
        return False
    nines, ratio = _NINES[value], _ratio(value, others)
    if len(others) < 2:
        # With no range to judge by, only what is seldom a real value is a code.
        return (value < 0 or nines > 3) and ratio > 10
    # 999 has to stand out among wind directions, which reach 360.
    return ratio > (6 if count == 1 else 2 if value < 0 else 2.5 if nines > 2 else 3)


def _is_doubtful(value: float, count: int, others: NDArray[np.float64]) -> bool:
    if count < (2 if value < 0 else 3) or len(others) < 3 or _BELOW < value < _ABOVE:
        return False
    least = _NINES_RATIO if value in _NINES else _FAR_RATIO
    return bool(value < 0 <= others[0]) or _ratio(value, others) > least


def _ratio(value: float, others: NDArray[np.float64]) -> float:
    """To the largest of the sorted `others`. Only negative ones make a large negative one usual."""
    reach = float(max(0, -others[0], others[-1] if value > -99 else 0)) if len(others) else 0
    return abs(value) / reach if reach else np.inf
