"""Whether 01/02/2024 has its day or its month first, from the other cells of its column."""

from collections.abc import Callable, Mapping

import numpy as np

from gdviz.support.errors import GdvizError
from gdviz.tables.kinds.conversion import Numbers
from gdviz.tables.kinds.spellings import quoted
from gdviz.tables.options import DateOrder

FIRST: dict[DateOrder, str] = {"dmy": "day", "mdy": "month", "ymd": "year"}

_FEWEST_DATES = 4
_MUCH_MORE = 10


def settle_order(
    name: str, readings: Mapping[DateOrder, Numbers], cell: Callable[[int], str], notes: list[str]
) -> DateOrder:
    """`readings` has each row's days under each order in FIRST, and `cell` gives a row's text."""
    dmy, mdy, ymd = (readings[order] for order in FIRST)
    example = next((cell(row) for row in np.flatnonzero(~np.isnan(ymd))[:1]), "")
    if _is_year_first(ymd, [dmy, mdy], "-" in example[:3]):
        notes.append(
            f"In {name}, {quoted(example)} was read with the year first. If that is wrong, set its "
            "kind to day-first or month-first."
        )
        return "ymd"
    order = _day_or_month_first(name, dmy, mdy, cell, notes)
    days = readings.get(order, dmy)
    could_be_years = np.isnan(ymd).sum() <= np.isnan(days).sum() and (abs(ymd - days) > 0).any()
    if could_be_years and not (_is_more_ordered(days, ymd) or 2 * _span(days) < _span(ymd)):
        notes.append(
            f"In {name}, {quoted(example)} was read with the year last, but no cell settles that. "
            "If the year comes first, set its kind to year-first."
        )
    return order


def _day_or_month_first(
    name: str, dmy: Numbers, mdy: Numbers, cell: Callable[[int], str], notes: list[str]
) -> DateOrder:
    only_dmy, only_mdy = (
        np.flatnonzero(np.isnan(b) > np.isnan(a)) for a, b in [(dmy, mdy), (mdy, dmy)]
    )
    if len(only_dmy) and len(only_dmy) >= _MUCH_MORE * len(only_mdy):
        return "dmy"
    if len(only_mdy) and len(only_mdy) >= _MUCH_MORE * len(only_dmy):
        return "mdy"
    remedy = (
        f"Set its kind to day-first or month-first (--kind {name}=day-first), or write its dates "
        "as 2024-01-31."
    )
    if len(only_dmy):
        raise GdvizError(
            f"{name} has the day first in {quoted(cell(only_dmy[0]))}, and the month first in "
            f"{quoted(cell(only_mdy[0]))}. {remedy}"
        )
    doubtful = np.flatnonzero(abs(dmy - mdy) > 0)
    if not len(doubtful):
        return "iso"
    example = cell(doubtful[0])
    if "." in example[:3]:
        # Those who put the month first write no dots.
        return "dmy"
    for evidence, suits in (("evenly spaced", _is_more_even), ("in order", _is_more_ordered)):
        if suits(dmy, mdy) or suits(mdy, dmy):
            order: DateOrder = "dmy" if suits(dmy, mdy) else "mdy"
            other = "month" if order == "dmy" else "day"
            notes.append(
                f"In {name}, {quoted(example)} was read with the {FIRST[order]} first, since the "
                f"dates are then {evidence}. If that is wrong, set its kind to {other}-first."
            )
            return order
    raise GdvizError(
        f"In {name}, {quoted(example)} could have the day or the month first, and no other cell "
        f"settles it. {remedy}"
    )


def _is_year_first(ymd: Numbers, others: list[Numbers], dashes: bool) -> bool:
    """24-01-31 is rare, and so has to beat both of the usual orders."""

    def beats(other: Numbers) -> bool:
        blanks, other_blanks = np.isnan(ymd).sum(), np.isnan(other).sum()
        if blanks != other_blanks:
            return bool(blanks * _MUCH_MORE < other_blanks)
        # Days that are read as years scatter the dates over decades.
        if dashes and _MUCH_MORE * _span(ymd) < 2 * _span(other):
            return not (_is_more_ordered(other, ymd) or _is_more_even(other, ymd))
        # Any dates that were sorted as text are in order year first, but then span decades.
        return _is_more_ordered(ymd, other) and 2 * _span(ymd) < _span(other)

    return all(map(beats, others))


def _span(days: Numbers) -> float:
    return float(np.nanmax(days) - np.nanmin(days))


def _is_more_even(days: Numbers, other: Numbers) -> bool:
    """Days read as months come in bunches, with long gaps between them."""
    gaps, other_gaps = (np.diff(np.unique(each[~np.isnan(each)])) for each in (days, other))
    if min(len(gaps), len(other_gaps)) + 1 < _FEWEST_DATES:
        return False
    usual, longest = np.median(gaps), gaps.max()
    bunching = other_gaps.max() / np.median(other_gaps)
    return bool(longest <= _MUCH_MORE * usual and bunching > _MUCH_MORE * longest / usual)


def _is_more_ordered(days: Numbers, other: Numbers) -> bool:
    enough = len(np.unique(days[~np.isnan(days)])) >= _FEWEST_DATES
    return enough and _is_ordered(days) and not _is_ordered(other)


def _is_ordered(days: Numbers) -> bool:
    steps = np.diff(np.floor(days[~np.isnan(days)]))
    return bool((steps >= 0).all() or (steps <= 0).all())
