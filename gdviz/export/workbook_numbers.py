"""Numbers in a workbook's formulas, where Excel cuts each short after 15 digits."""

import math

_DIGITS, _LARGEST = 15, 9.99999999999999e307
_HALF_THE_BITS = 26


def constant(number: float) -> str:
    """A longer number is a sum of two."""
    written = _short(number)
    if (rest := number - float(written)) and 1e-290 < abs(number) < _LARGEST:
        return f"({written}{rest:+.3G})"
    return written


def difference(value: str, number: float) -> str:
    """With the true sign, even where a spreadsheet would round a tiny difference to 0.

    The number is taken away in two parts, and the first leaves no tiny difference.
    """
    if number.is_integer() or not abs(number) > 1e-280:
        return f"({value}-{constant(number)})"
    fraction, exponent = math.frexp(number)
    high = round(fraction * 2**_HALF_THE_BITS) - 1
    low = round(fraction * 2**53) - high * 2 ** (53 - _HALF_THE_BITS)
    return f"({value}-({high})*2^({exponent - _HALF_THE_BITS})-{low}*2^({exponent - 53}))"


def equals(cell: str, number: float) -> str:
    """A typed number is cut short too."""
    if abs(number) > _LARGEST:
        return f"ABS({cell})>={_short(_LARGEST)}"
    written = _short(number)
    return f"{cell}={written}" if float(written) == number else f"ABS({cell}/{written}-1)<2E-14"


def _short(number: float) -> str:
    return f"{number:.{_DIGITS}G}"
